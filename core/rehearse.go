package core

import (
	"cmp"
	"context"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
)

// RehearsedElsewhere is the code of the note that a rehearsal's server is not of the schema's engine version.
const RehearsedElsewhere diag.Code = "rehearsed-on-other-version"

// QueriesUnchecked is the code for the queries that the rehearsal of a release leaves out.
const QueriesUnchecked diag.Code = "queries-not-rehearsed"

// Stage is one part of a rehearsal, and Rehearsal all of them.
type (
	Stage     = rehearse.Stage
	Rehearsal = rehearse.Report
)

// Rehearse runs a migration up and down on a throwaway cluster, and compares the schema with the snapshot on each side.
func (d *Draft) Rehearse(ctx context.Context, options MigrateOptions, progress func(Stage)) (*Rehearsal, error) {
	return d.RehearseWith(ctx, options, "", progress)
}

// RehearseWith is Rehearse on a database into which some SQL has put rows.
func (d *Draft) RehearseWith(ctx context.Context, options MigrateOptions, rows string, progress func(Stage)) (*Rehearsal, error) {
	h, window, err := d.Window(options.Bounds)
	if err != nil {
		return nil, err
	}
	plan := rehearse.Plan{Cluster: rehearse.ClusterFor(h), Rows: syntax.WithLineFeeds(rows)}
	plan.Prelude, err = d.prelude()
	if err != nil {
		return nil, err
	} else if plan.Prelude == "" {
		plan.Prelude = rehearse.StandIns(h.Catalog, rehearse.ElementsOf(h.Entries))
	}
	plan.Remains = rehearse.Remains(h, window)
	plan.Start, plan.End, err = d.sides(h, window, options)
	if err != nil {
		return nil, err
	}
	options.Down = false
	if options.Phase != "" {
		options.Release = cmp.Or(options.Release, DefaultRelease)
		plan.Release, err = d.rehearsedRelease(h, window, options)
		if err != nil {
			return nil, err
		}
		options.Phase = Expand
	}
	plan.Up, err = d.MigrateWindow(h, window, options)
	if err != nil {
		return nil, err
	}
	plan.Cluster += rehearse.RolesSetBy(plan.Up)
	options.Down = true
	plan.Down, plan.NoDown = d.MigrateWindow(h, window, options)
	if plan.NoDown != nil && !diag.Is(plan.NoDown, ops.NoDown) {
		return nil, plan.NoDown
	}
	// No database goes back to before the first op, so an observed statement in a window that starts there needs no
	// reverse.
	plan.UpOnly = plan.NoDown != nil && len(window) > 0 && window[0] == 0
	report, err := rehearse.Run(ctx, plan, progress)
	if err != nil {
		return nil, err
	}
	report.Advisories = plan.Up.Advisories
	if report.Unchecked != nil {
		report.Advisories = append(report.Advisories, diag.Warn(QueriesUnchecked, "the server refuses these queries even with no release, so they were not checked: %s", text.Some(report.Unchecked)))
	}
	if plan.Release != nil && len(plan.Release.Queries) > 0 && options.Since == "" {
		report.Advisories = append(report.Advisories, diag.Note(QueriesUnchecked, "only the new version's queries were checked").WithHint("--since REF checks those at that revision too"))
	}
	if plan.UpOnly {
		why := diag.From(plan.NoDown)
		warning := diag.Warn(why.Code, "the reverse was not rehearsed: %s", why.Message).WithHint("%s", why.Hint)
		warning.Place = why.Place
		report.Advisories = append(report.Advisories, warning)
	}
	if selected, _ := d.Selected(); h.Logs[d.indexOf(selected[0].Name)].Engine != report.Server {
		report.Advisories = append(report.Advisories,
			diag.Note(RehearsedElsewhere, "this ran on PostgreSQL %d, and the schema is for %d", report.Server, h.Logs[d.indexOf(selected[0].Name)].Engine).
				WithHint("PG_BIN names the folder of another version's programs"))
	}
	return report, nil
}

// sides returns the snapshots before and after a window. They hold the other schemas too, as far as the database has them.
func (d *Draft) sides(h *history.History, window emit.Window, options MigrateOptions) (start, end *emit.Script, err error) {
	first, last := len(h.Entries), len(h.Entries)
	if len(window) > 0 {
		first, last = window[0], window[len(window)-1]+1
	}
	for n, i := range window {
		if i != first+n {
			return nil, nil, diag.Refuse(WindowInvalid, "ops of the schema %s must run in the middle of this window", h.Logs[h.Entries[first+n].Log].Name).
				At(h.Place(first + n)).WithHint("rehearse them together, with --all-schemas and one --from for each")
		}
	}
	rows, err := d.snapshotData(h, first, options.Data)
	if err != nil {
		return nil, nil, err
	}
	cursor := h.CursorAt(first)
	start, err = emit.Snapshot(cursor.Seek(first), emit.SnapshotOptions{Data: rows.Pieces})
	if err != nil {
		return nil, nil, err
	}
	end, err = emit.Snapshot(cursor.Seek(last), emit.SnapshotOptions{})
	return start, end, err
}
