// Package rehearse runs a migration up and down on a throwaway cluster, and compares the results with pg_dump.
package rehearse

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/server/scratch"
)

// Plan is what a rehearsal runs.
type Plan struct {
	// Cluster makes the roles and tablespaces that the scripts assume.
	Cluster string
	// Prelude makes, in each database, what the scripts refer to and do not make.
	Prelude string
	// Remains is SQL for the effects of the window that its reverse does not undo.
	Remains string
	// Start and End are the snapshots on each side of the window.
	Start, End *emit.Script
	// Rows is SQL that runs after Start, so that the migration runs on some data.
	Rows string
	Up   *emit.Script
	// Down is nil where there is none, and NoDown then says why.
	Down   *emit.Script
	NoDown error
	// UpOnly ends the rehearsal before the reverse.
	UpOnly bool
	// Release is set for a rolling deploy.
	Release *Release
}

// Stage is one part of a rehearsal that has ended.
type Stage struct {
	// Name is start, rows, up, compare-up, bodies, down or compare-down; for a release also expand, clients, queries, give-up and contract.
	Name    string        `json:"stage"`
	Summary string        `json:"summary"`
	Passed  bool          `json:"passed"`
	Took    time.Duration `json:"nanoseconds"`
	// Detail is the server's error with its statement, or the differences between two dumps.
	Detail string `json:"detail,omitempty"`
}

// Report is the stages that ran. They end at the first that fails.
type Report struct {
	// Server is the major version of PostgreSQL that ran them.
	Server     int
	Stages     []Stage
	Advisories []diag.Advisory
	// Unchecked names the queries that the server refuses even with no release.
	Unchecked []string
}

// Passed reports whether every stage did.
func (r *Report) Passed() bool { return len(r.Stages) > 0 && r.Stages[len(r.Stages)-1].Passed }

// Run rehearses a plan. progress, if not nil, is called for each stage as it ends.
func Run(ctx context.Context, plan Plan, progress func(Stage)) (_ *Report, err error) {
	cluster, err := scratch.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &rehearsal{ctx: ctx, cluster: cluster, Plan: plan}
	r.wanted = sync.OnceValues(func() (string, error) { return r.dumpOf(plan.End, "") })
	report := &Report{Server: cluster.Major}
	stages := []stage{
		{"start", "the snapshot at the window's start builds", r.start},
		{"rows", "the rows load", r.load},
		{"up", "the migration runs", func() error { return r.apply(r.db, plan.Up) }},
		{"compare-up", "the schema is that of the snapshot at the window's end", r.compareUp},
		{"bodies", "the routines' bodies pass the server's check", r.compareBodies},
		{"down", "the reverse runs", r.down},
		{"compare-down", "the schema is back as it was, column order aside", r.compareDown},
	}
	if plan.Release != nil {
		stages = r.releaseStages()
	}
	for _, stage := range stages {
		if stage.name == "rows" && plan.Rows == "" || plan.UpOnly && strings.HasSuffix(stage.name, "down") {
			continue
		}
		began, failure := time.Now(), stage.run()
		ended := Stage{Name: stage.name, Summary: stage.summary, Passed: failure == nil, Took: time.Since(began)}
		if found, ok := errors.AsType[finding](failure); ok {
			ended.Detail = string(found)
		} else if failure != nil {
			return nil, failure
		}
		report.Stages = append(report.Stages, ended)
		if progress != nil {
			progress(ended)
		}
		if failure != nil {
			break
		}
	}
	report.Unchecked = r.unchecked
	return report, nil
}

type stage struct {
	name, summary string
	run           func() error
}

// finding is why a stage fails. Any other error means that the rehearsal could not run.
type finding string

func (f finding) Error() string { return string(f) }

type rehearsal struct {
	Plan
	ctx     context.Context
	cluster *scratch.Cluster
	db      *scratch.Database
	before  string
	// brokenBefore are the routines whose bodies the server refuses at the window's start.
	brokenBefore []string
	wanted       func() (string, error)
	unchecked    []string
}

func (r *rehearsal) start() (err error) {
	r.db, err = r.cluster.NewDatabase(r.ctx)
	if err != nil {
		return err
	}
	// The prelude comes first, since it may make roles too.
	if r.Prelude != "" {
		if err := r.psql(r.db, r.Prelude); err != nil {
			return err
		}
	}
	if _, err := r.db.Psql(r.ctx, r.Cluster); err != nil {
		return err
	}
	go r.wanted() //nolint:errcheck // start it early; compareUp waits for the result
	if err := r.apply(r.db, r.Start); err != nil {
		return err
	}
	r.brokenBefore, err = r.brokenBodies(r.db)
	if err != nil {
		return err
	}
	r.before, err = r.dump(r.db)
	return err
}

func (r *rehearsal) load() error { return r.psql(r.db, r.Rows) }

func (r *rehearsal) down() error {
	if r.Down == nil {
		why := diag.From(r.NoDown)
		return finding(why.Error() + "\nhint: " + why.Hint)
	}
	return r.apply(r.db, r.Down)
}

// dumpOf builds a snapshot in a database of its own, and then runs some SQL, whose errors are ignored.
func (r *rehearsal) dumpOf(snapshot *emit.Script, afterwards string) (string, error) {
	fresh, err := r.built(snapshot)
	if err != nil {
		return "", err
	}
	if err := r.runLoosely(fresh, afterwards); err != nil {
		return "", err
	}
	return r.dump(fresh)
}

// built returns a new database with a snapshot in it.
func (r *rehearsal) built(snapshot *emit.Script) (*scratch.Database, error) {
	fresh, err := r.cluster.NewDatabase(r.ctx)
	if err != nil {
		return nil, err
	}
	if err := r.runLoosely(fresh, r.Prelude); err != nil {
		return nil, err
	}
	return fresh, r.apply(fresh, snapshot)
}

// runLoosely goes on after an error, such as that of making a role for the second time.
func (r *rehearsal) runLoosely(db *scratch.Database, sql string) (err error) {
	if sql != "" {
		_, err = db.Psql(r.ctx, sql, "--set=ON_ERROR_STOP=0")
	}
	return err
}

func (r *rehearsal) compareUp() error {
	got, err := r.dump(r.db)
	if err != nil {
		return err
	}
	want, err := r.wanted()
	if err != nil {
		return err
	}
	if r.Release != nil {
		want, got = AnyColumnOrder(want), AnyColumnOrder(got)
	}
	return differ("snapshot", want, got)
}

func (r *rehearsal) compareDown() error {
	got, err := r.dump(r.db)
	if err != nil {
		return err
	}
	if r.Remains != "" {
		r.before, err = r.dumpOf(r.Start, WithOptionalLabels(r.Remains))
		if err != nil {
			return err
		}
	}
	return differ("start", AnyColumnOrder(r.before), AnyColumnOrder(got))
}

func differ(label, want, got string) error {
	if want == got {
		return nil
	}
	return finding(udiff.Unified(label, "migrated", want, got))
}

func (r *rehearsal) dump(db *scratch.Database) (string, error) {
	dump, err := db.Dump(r.ctx, "--schema-only")
	if r.Prelude != "" {
		dump = withoutHostedExtensions(dump)
	}
	return AnyNotNullName(AnyGrantOrder(dump)), err
}

func (r *rehearsal) apply(db *scratch.Database, script *emit.Script) error {
	if script.Envelope == emit.Caller {
		return r.psql(db, WithOptionalLabels(script.Text()), "--single-transaction")
	}
	return r.psql(db, WithOptionalLabels(script.Text()))
}

func (r *rehearsal) psql(db *scratch.Database, script string, flags ...string) error {
	_, err := db.Psql(r.ctx, script, flags...)
	if !diag.Is(err, scratch.ScriptFailed) {
		return err
	}
	// psql gives the line on which the statement ends; its paragraph starts with the op's title.
	const shown = 12
	failure := diag.From(err)
	lines := strings.Split(script, "\n")
	lines = lines[:min(failure.Line, len(lines))]
	paragraph := strings.Join(lines[max(len(lines)-shown, 0):], "\n")
	if at := strings.LastIndex(paragraph, "\n\n"); at >= 0 {
		paragraph = paragraph[at+2:]
	}
	return finding(failure.Message + "\n" + paragraph)
}
