package core

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

// The codes of plan.
const (
	PositionAmbiguous diag.Code = "position-ambiguous"
	TargetDrifted     diag.Code = "target-drifted"
	EngineOlder       diag.Code = "server-older-than-engine"
)

// PlanOptions are plan's --target, --as, --from and --online.
type PlanOptions struct {
	Target, As string
	From       []string
	Online     bool
}

// TargetPlan is a target's position in the selected logs, and what it has yet to run.
type TargetPlan struct {
	// Target was inspected through the connection of the target Through, which leads to Database.
	Target, Through, Database string
	Positions                 []Position
	History                   *history.History
	// Window and Script are the pending ops and their steps. Script is nil while any position is Ambiguous.
	Window emit.Window
	Script *emit.Script
	// Release is the one that is open on the target, or nil. Window and Script are then those of its next phase.
	Release *release.Record
	// Sizes are those of the tables that the window changes, as the target has them now.
	Sizes      map[schema.ID]inspect.Size
	Advisories []diag.Advisory

	placement *placement
	// placed are the advisories about the positions, and disagrees the refusal of a ledger that the log contradicts.
	placed    []diag.Advisory
	disagrees *diag.Refusal
}

// Position is a target's place in one log.
type Position struct {
	Schema string `json:"schema"`
	// At is the target's point or, if it has Differences, the nearest one.
	At          Point              `json:"at"`
	Pending     int                `json:"pending"`
	Differences []drift.Difference `json:"differences,omitempty"`
	// Fits lists the points that the catalog cannot tell apart, if there are several.
	Fits []Point `json:"fits,omitempty"`
	// Ahead lists the later ops that the target has out of their turn, and HalfDone names those that a script has only begun.
	Ahead    []Point  `json:"ahead,omitempty"`
	HalfDone []string `json:"half_done,omitempty"`
	// Ledger is what scripts have recorded there, the oldest first.
	Ledger []ledger.Row `json:"-"`

	reused string
}

// Point is the place in a log after its first Ops ops, of which Op is the last.
type Point struct {
	Ops   int        `json:"ops"`
	Op    oplog.OpID `json:"op"`
	Title string     `json:"title"`
}

func (p Point) String() string { return p.Op.String() + " (" + p.Title + ")" }

// Ambiguous reports whether the user must say which op the target is at.
func (s Position) Ambiguous() bool { return len(s.Fits) > 1 }

// LastDeploy says when a script last wrote to the ledger, and as whom. It is empty where there is no ledger.
func (s Position) LastDeploy() string {
	if len(s.Ledger) == 0 {
		return ""
	}
	return s.Ledger[len(s.Ledger)-1].When()
}

// PlanTarget places a target in each selected log, from its catalog and its ledgers. It writes nothing.
func (d *Draft) PlanTarget(ctx context.Context, options PlanOptions) (*TargetPlan, error) {
	planned, through, err := d.PlanTargets(options.Target, options.As)
	if err != nil {
		return nil, err
	}
	plan := &TargetPlan{Target: planned.Name, Through: through.Name, Script: &emit.Script{}}
	if len(d.config.Schemas) == 0 {
		plan.History = d.History()
		return plan, nil
	}
	conn, source, err := d.readTarget(ctx, through)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := d.locate(ctx, plan, conn, source, options.From); err != nil {
		return nil, err
	}
	plan.Advisories = slices.Concat(source.Advisories, plan.placed)
	if plan.Refusal() == nil {
		plan.warnOfAssumed()
	}
	if err := plan.findPending(options.Online); err != nil || plan.Script == nil {
		return plan, err
	}
	plan.Advisories = append(plan.Advisories, d.ModelWarnings(plan.firstPending(d.History()))...)
	if err := plan.warnOfBlockers(ctx, conn, d.modelStateTable() != ""); err != nil {
		return nil, err
	}
	plan.Sizes, err = plan.measure(ctx, conn)
	return plan, err
}

// readTarget reads a target while the logs replay; a replay error cancels the read. The caller closes the connection.
func (d *Draft) readTarget(ctx context.Context, target project.Target) (*pgx.Conn, *Source, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	clean := sync.OnceValues(d.ValidHistory)
	go func() {
		if _, err := clean(); err != nil {
			stop()
		}
	}()
	var source *Source
	conn, readErr := connector(target)(reading)
	if readErr == nil {
		source, readErr = d.SelectAll().ReadDatabase(reading, target.Name, conn)
	}
	_, err := clean()
	if conn != nil && cmp.Or(err, readErr) != nil {
		conn.Close(ctx)
	}
	return conn, source, cmp.Or(err, readErr)
}

// locate fills in the plan's positions. typed holds the opids that the user gave.
func (d *Draft) locate(ctx context.Context, plan *TargetPlan, conn *pgx.Conn, source *Source, typed []string) error {
	p, err := d.place(ctx, source, typed)
	if err != nil {
		return err
	}
	if err := p.loadRecordDigests(); err != nil {
		return err
	}
	if err := p.findAssumedLoads(ctx, conn); err != nil {
		return err
	}
	plan.Database, plan.History, plan.placement, plan.Release = inspect.Describe(conn), p.history, p, source.release
	for _, l := range p.logs {
		if !l.selected {
			continue
		}
		place := p.position(l)
		plan.Positions = append(plan.Positions, place)
		plan.warn(place, p.history.Logs[l.index].Engine, inspect.Engine(conn))
		if l.ledger.Schema != "" {
			advisories, refusal := p.report(plan.Target, l, p.disagreement(l))
			plan.placed, plan.disagrees = append(plan.placed, advisories...), cmp.Or(plan.disagrees, refusal)
		}
	}
	return nil
}

func (p *placement) position(l *placedLog) Position {
	all, leading := p.count(l)
	place := Position{
		Schema: l.name, At: pointAfter(p.history, l.own[:leading]), Pending: len(l.own) - all, Differences: l.differences, Fits: l.fits,
		HalfDone: p.halfDone(l), Ledger: l.ledger.Rows, reused: l.reused,
	}
	for _, i := range l.own[leading:] {
		if p.has[i] {
			place.Ahead = append(place.Ahead, pointAfter(p.history, emit.Window{i}))
		}
	}
	return place
}

func (plan *TargetPlan) warn(s Position, logEngine, serverEngine int) {
	if len(s.Differences) > 0 {
		plan.placed = append(plan.placed,
			diag.Warn(TargetDrifted, "%s differs from %s at %s, so the steps from there may fail or miss something", plan.Target, s.Schema, s.At).
				WithHint("record its changes with retrofit drift %s --schema %s --dry-run, or take them away with retrofit migrate --target %[1]s --repair", plan.Target, s.Schema))
	}
	if serverEngine < logEngine && s.Pending > 0 {
		plan.placed = append(plan.placed,
			diag.Note(EngineOlder, "%s runs PostgreSQL %d, and the SQL for %s is written for %d", plan.Target, serverEngine, s.Schema, logEngine).
				WithHint("retrofit schema engine %d --schema %s", serverEngine, s.Schema))
	}
}

// Refusal asks for --from if the target fits several points of a log, and is nil otherwise.
func (plan *TargetPlan) Refusal() error {
	for _, s := range plan.Positions {
		if !s.Ambiguous() {
			continue
		}
		points := make([]string, len(s.Fits))
		for i, fit := range s.Fits {
			points[i] = fit.String()
		}
		if s.reused != "" {
			return diag.Refuse(PositionAmbiguous, "the ledger and the catalog of %s give different points of %s, between which %s takes the name of another: %s",
				plan.Target, s.Schema, s.reused, strings.Join(points, ", ")).
				WithHint("say which op it is at: add --from OPID; if it was changed by hand, that is the last op that was deployed")
		}
		return diag.Refuse(PositionAmbiguous, "%s fits %d points of %s, between which ops change rows and leave no trace in the catalog: %s",
			plan.Target, len(points), s.Schema, strings.Join(points, ", ")).WithHint("say which op it is at: add --from OPID")
	}
	return nil
}

// Drifted reports whether the target differs from every point of some log, or has run ops that the log has otherwise.
func (plan *TargetPlan) Drifted() bool {
	for _, s := range plan.Positions {
		if len(s.Differences) > 0 {
			return true
		}
	}
	return plan.disagrees != nil
}

// HalfDone reports whether a script has begun some op on the target and not finished it.
func (plan *TargetPlan) HalfDone() bool {
	return slices.ContainsFunc(plan.Positions, func(s Position) bool { return len(s.HalfDone) > 0 })
}

// CheckWindow refuses where no --from says what the target has, so that only migrate --target can write its script.
func (plan *TargetPlan) CheckWindow() error {
	if !plan.HalfDone() && !slices.ContainsFunc(plan.Positions, func(s Position) bool { return len(s.Ahead) > 0 }) {
		return nil
	}
	return diag.Refuse(WindowInvalid, "%s has an op half done or out of turn, so no window of the log is what it lacks", plan.Target).
		WithHint("deploy with retrofit migrate --target %s", plan.Target)
}

// firstPending returns the index of the earliest pending op in the project's own replay.
func (plan *TargetPlan) firstPending(replay *history.History) int {
	first := len(replay.Entries)
	for _, i := range plan.Window {
		at, _ := replay.Find(plan.History.Entries[i].ID)
		first = min(first, at)
	}
	return first
}

// measure finds the tables of the pending steps under the names that they have before the window.
func (plan *TargetPlan) measure(ctx context.Context, conn *pgx.Conn) (map[schema.ID]inspect.Size, error) {
	sizes, ids := map[schema.ID]inspect.Size{}, map[string]schema.ID{}
	if len(plan.Window) == 0 {
		return sizes, nil
	}
	before := plan.History.CursorAt(plan.Window[0]).Seek(plan.Window[0])
	var names []string
	for _, step := range plan.Script.Steps {
		for _, id := range append([]schema.ID{step.TableID}, step.Copies...) {
			if e := before.Get(id); e != nil && e.Kind != schema.KindView {
				if name := pgsql.Name(before, e.ID); ids[name] == 0 {
					ids[name], names = e.ID, append(names, name)
				}
			}
		}
	}
	byName, err := inspect.Sizes(ctx, conn, names)
	for name, size := range byName {
		sizes[ids[name]] = size
	}
	return sizes, err
}
