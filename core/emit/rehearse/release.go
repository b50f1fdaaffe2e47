package rehearse

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/server/scratch"
)

// Release is what the rehearsal of a rolling deploy runs. The Plan's Up is then expand, and its Down gives the release up.
type Release struct {
	// Contract is nil to end after giving up.
	Contract *emit.Script
	// Probes are made from the schema, and Queries are the application's.
	Probes, Queries []release.Probe
	// OldPath and NewPath are the search_path of each version.
	OldPath, NewPath string
}

func (r *rehearsal) releaseStages() []stage {
	var failing, unchecked []string
	stages := []stage{
		{"start", "the snapshot at the window's start builds", r.start},
		{"rows", "the rows load", r.load},
		{"expand", "expand runs", func() (err error) {
			// What fails with no release is none of its doing.
			failing, unchecked, err = r.failingAnyway()
			if err != nil {
				return err
			}
			return r.apply(r.db, r.Up)
		}},
		{"clients", "both versions read and write each table, and find the same rows", func() error { return r.probe(r.Release.Probes, failing) }},
		{"queries", "the server takes both versions' queries", func() error {
			r.unchecked = unchecked
			return r.probe(r.Release.Queries, unchecked)
		}},
		{"give-up", "the release can be given up", r.down},
		{"compare-down", "the schema is back as it was, column order aside", r.compareDown},
		{"contract", "expand runs again, and then contract", r.expandAndContract},
		{"compare-up", "the schema is that of the snapshot at the window's end, column order aside", r.compareUp},
		{"bodies", "the routines' bodies pass the server's check", r.compareBodies},
	}
	if r.Release.Contract == nil {
		stages = stages[:len(stages)-3]
	}
	return slices.DeleteFunc(stages, func(s stage) bool { return s.name == "queries" && len(r.Release.Queries) == 0 })
}

func (r *rehearsal) expandAndContract() error {
	// Giving up does not undo data records, and they may not bear running twice.
	if len(r.Up.Records) > 0 {
		fresh, err := r.built(r.Start)
		if err != nil {
			return err
		}
		r.db = fresh
		if err := r.load(); err != nil {
			return err
		}
	}
	if err := r.apply(r.db, r.Up); err != nil {
		return err
	}
	return r.apply(r.db, r.Release.Contract)
}

// failingAnyway returns the subjects of the probes that fail at the window's start, and of the queries that fail at their own end of it.
func (r *rehearsal) failingAnyway() (probes, queries []string, err error) {
	of := func(all []release.Probe, isNew bool) []release.Probe {
		return slices.DeleteFunc(slices.Clone(all), func(p release.Probe) bool { return p.IsNew != isNew })
	}
	err = r.try(r.db, of(r.Release.Probes, false), func(p release.Probe, _ string) { probes = append(probes, p.Subject) })
	note := func(p release.Probe, _ string) { queries = append(queries, p.Subject) }
	err = errors.Join(err, r.try(r.db, of(r.Release.Queries, false), note))
	if newer := of(r.Release.Queries, true); err == nil && len(newer) > 0 {
		var end *scratch.Database
		end, err = r.built(r.End)
		if err == nil {
			err = r.try(end, newer, note)
		}
	}
	return probes, queries, err
}

func (r *rehearsal) probe(probes []release.Probe, ignored []string) error {
	var failures []string
	err := r.try(r.db, probes, func(p release.Probe, why string) {
		if !slices.Contains(ignored, p.Subject) {
			failures = append(failures, p.Title+": "+why)
		}
	})
	for _, p := range probes {
		if p.Fails != "" {
			failures = append(failures, p.Title+": "+p.Fails)
		}
	}
	if err != nil || failures == nil {
		return err
	}
	return finding(strings.Join(failures, "\n"))
}

// try runs each probe under its version's path, in a transaction that it rolls back.
func (r *rehearsal) try(db *scratch.Database, probes []release.Probe, failed func(p release.Probe, why string)) error {
	conn, err := db.Connect(r.ctx)
	if err != nil {
		return err
	}
	defer conn.Close(r.ctx)
	for _, p := range probes {
		path := r.Release.OldPath
		if p.IsNew {
			path = r.Release.NewPath
		}
		if _, err := conn.Exec(r.ctx, fmt.Sprintf("BEGIN; SET LOCAL search_path = %s", path)); err != nil {
			return err
		}
		if p.OnlyPrepared {
			_, err = conn.PgConn().Prepare(r.ctx, "", p.SQL, nil)
		} else {
			_, err = conn.Exec(r.ctx, p.SQL)
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
			failed(p, refusal.Message)
		} else if err != nil {
			return err
		}
		if _, err := conn.Exec(r.ctx, "ROLLBACK"); err != nil {
			return err
		}
	}
	return nil
}
