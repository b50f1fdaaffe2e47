package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// A copy of a schema has the same catalog as a database with its rows. So a first ledger
// takes reference rows as loaded only if they are there, and other rows only if their table has some.

// assumedLoad is a record from before the position of a database that has no ledger.
type assumedLoad struct {
	*data.Record
	tableRows
}

// tableRows is what a database has in a table.
type tableRows struct {
	// empty says that it has no rows, and unread that the role cannot tell.
	empty, unread bool
	// reference is nil if the table has no reference rows. Where it has any rows, lacking counts those that are not
	// among them, and uncompared says that they could not be counted.
	reference  *data.Reference
	lacking    int
	uncompared bool
}

// findAssumedLoads looks at the table of each such record.
func (p *placement) findAssumedLoads(ctx context.Context, conn *pgx.Conn) error {
	anchors := map[oplog.OpID]bool{}
	for _, l := range p.logs {
		for _, i := range l.own {
			if op := p.history.Entries[i].ID; l.selected && !l.hasLedger() && !l.ledger.Denied && p.has[i] && p.loads[op] != nil {
				anchors[op] = true
			}
		}
	}
	set, err := p.draft.dataFiles()
	if err != nil || len(anchors) == 0 {
		return err
	}
	count := len(slices.DeleteFunc(slices.Clone(p.has), func(has bool) bool { return !has }))
	had := p.history.Staged(p.stages(func(int) int { return 0 })).First(count)
	references, err := set.References(had)
	if err != nil {
		return err
	}
	records, err := p.recordsByAnchor()
	p.assumed = map[oplog.OpID][]assumedLoad{}
	tables := map[schema.ID]tableRows{}
	for op := range anchors {
		for _, r := range records[op] {
			load, table := assumedLoad{Record: r}, had.Catalog.Get(r.TableID)
			if table != nil && r.Purpose != data.Transition && r.Purpose != data.Cleanse {
				if _, known := tables[table.ID]; !known {
					tables[table.ID] = readTableRows(ctx, conn, pgx.Identifier{had.Catalog.SchemaOf(table.ID).Name, table.Name}, references[table.ID])
				}
				load.tableRows = tables[table.ID]
			}
			p.assumed[op] = append(p.assumed[op], load)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// readTableRows fails under row security, which could hide them all.
func readTableRows(ctx context.Context, conn *pgx.Conn, table pgx.Identifier, reference *data.Reference) tableRows {
	rows := tableRows{unread: true, reference: reference}
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SET LOCAL row_security = off; SET LOCAL lock_timeout = '5s'"); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, "SELECT NOT EXISTS (SELECT FROM "+table.Sanitize()+")", pgx.QueryExecModeSimpleProtocol).Scan(&rows.empty)
		rows.unread = err != nil
		if err == nil && !rows.empty && reference != nil && reference.Known() {
			rows.lacking, err = reference.CountLacking(ctx, tx)
		}
		return err
	})
	rows.uncompared = reference != nil && !rows.empty && !rows.unread && (err != nil || !reference.Known())
	return rows
}

// givesReferenceRows is false for a record that a later capture supersedes.
func (load assumedLoad) givesReferenceRows() bool {
	return load.reference != nil &&
		slices.ContainsFunc(load.reference.Records, func(r *data.Record) bool { return r.Anchor == load.Anchor && r.Name() == load.Name() })
}

// settleAssumedLoads asks about the rows that the database may lack, and makes them due under --if-unsure run.
func (d *deployment) settleAssumedLoads() error {
	if d.options.Down || d.options.preview {
		return nil
	}
	var empty, lacking, seeded []string
	runs := d.options.Unsure == emit.RunUnsure
	for _, op := range slices.Sorted(maps.Keys(d.assumed)) {
		at, _ := d.history.Find(op)
		entry, loads := &d.history.Entries[at], d.assumed[op]
		if !d.has[at] {
			continue
		}
		named := slices.ContainsFunc(d.logs, func(l *placedLog) bool { return l.index == entry.Log && entry.Position < l.from })
		for _, load := range loads {
			wanted := load.Label == "" || slices.Contains(d.options.Data.Labels, load.Label)
			switch {
			case !wanted || d.reloads.has(load.Record):
			case load.empty || load.unread && !named:
				empty = append(empty, load.Table)
				if runs {
					d.reloads.add(withItsSources, load.Record)
				}
			case load.givesReferenceRows() && (load.lacking > 0 || load.uncompared && !named):
				lacking = append(lacking, load.describeLacking())
				if runs && !load.reference.Upserts {
					return refuseReload(load.reference).WithHint("insert those that it lacks by hand, or empty the table; --if-unsure skip takes them as loaded")
				}
				if runs {
					d.reloads.add(asUpserts, load.Record)
				}
			case load.Label != "" && !named:
				seeded = append(seeded, load.Table)
			}
		}
		if d.reloads[op] == nil && d.leftOut[op].Label != "" && !slices.ContainsFunc(loads, func(load assumedLoad) bool { return !load.empty }) {
			row := d.foundRow(at)
			row.Detail.LeftOut = d.leftOut[op]
			d.open(entry.Log, row)
		}
	}
	if len(seeded) > 0 {
		d.advisories = append(d.advisories, diag.Warn(data.BehindWindow, "the database has no ledger, and the rows in %s are taken to include the seeds", someOf(seeded)).
			WithHint("if they do not, capture the seeds again"))
	}
	if len(empty)+len(lacking) == 0 || d.options.Unsure == emit.SkipUnsure || runs && d.options.Phase == "" {
		return nil
	}
	var reasons []string
	if len(empty) > 0 {
		reasons = append(reasons, "its catalog puts it after the rows of "+someOf(empty)+", but none can be seen there")
	}
	if len(lacking) > 0 {
		reasons = append(reasons, "it lacks "+someOf(lacking)+", or has other values there")
	}
	return diag.Refuse(emit.MayHaveRun, "the database has no ledger, and %s", strings.Join(reasons, "; and ")).
		WithHint("add --if-unsure run to load them, as a copy of the schema alone needs, in a deploy with no --phase; or --if-unsure skip to take them as loaded")
}

func (load assumedLoad) describeLacking() string {
	if load.uncompared {
		return "perhaps some reference rows of " + load.Table
	}
	return text.Count(load.lacking, "reference row") + " of " + load.Table
}

func someOf(names []string) string {
	return text.Some(slices.Compact(slices.Sorted(slices.Values(names))))
}
