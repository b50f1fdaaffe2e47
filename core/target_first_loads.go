package core

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// A copy of a schema has the same catalog as a database with its rows. So a first ledger
// takes rows as loaded only if their table has some.

// assumedLoad is a record from before the position of a database that has no ledger.
type assumedLoad struct {
	*data.Record
	// empty says that its table has no rows, and unread that the role cannot tell.
	empty, unread bool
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
	c := p.history.Staged(p.stages(func(int) int { return 0 })).CursorAt(count).Seek(count)
	p.assumed = map[oplog.OpID][]assumedLoad{}
	tables := map[schema.ID]assumedLoad{}
	for _, f := range set.Files {
		records, err := f.Records()
		if err != nil {
			return err
		}
		table, loads := c.Get(f.TableID), f.Purpose != data.Transition && f.Purpose != data.Cleanse
		for _, r := range records {
			if !anchors[r.Anchor] {
				continue
			}
			var load assumedLoad
			if table != nil && loads {
				if _, known := tables[table.ID]; !known {
					has, err := hasRows(ctx, conn, pgx.Identifier{c.SchemaOf(table.ID).Name, table.Name})
					tables[table.ID] = assumedLoad{empty: err == nil && !has, unread: err != nil}
				}
				load = tables[table.ID]
			}
			load.Record = r
			p.assumed[r.Anchor] = append(p.assumed[r.Anchor], load)
		}
	}
	return ctx.Err()
}

// hasRows fails under row security, which could hide them all.
func hasRows(ctx context.Context, conn *pgx.Conn, table pgx.Identifier) (has bool, err error) {
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SET LOCAL row_security = off; SET LOCAL lock_timeout = '5s'"); err != nil {
			return err
		}
		return tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+table.Sanitize()+")", pgx.QueryExecModeSimpleProtocol).Scan(&has)
	})
	return has, err
}

// settleAssumedLoads asks about the rows that the database may lack, and makes them due under --if-unsure run.
func (d *deployment) settleAssumedLoads() error {
	if d.options.Down || d.options.preview {
		return nil
	}
	var doubted, seeded []string
	for _, op := range slices.Sorted(maps.Keys(d.assumed)) {
		at, _ := d.history.Find(op)
		entry, loads := &d.history.Entries[at], d.assumed[op]
		if !d.has[at] {
			continue
		}
		named := slices.ContainsFunc(d.logs, func(l *placedLog) bool { return l.index == entry.Log && entry.Position < l.from })
		var skipped []ledger.Row
		for _, load := range loads {
			wanted := load.Label == "" || slices.Contains(d.options.Data.Labels, load.Label)
			if wanted && (load.empty || load.unread && !named) {
				doubted = append(doubted, load.Table)
				continue
			}
			if wanted && load.Label != "" && !named {
				seeded = append(seeded, load.Table)
			}
			skipped = append(skipped, ledger.Row{Op: op, Event: ledger.Skipped, Title: d.history.Title(at), Step: load.Name(), Detail: ledger.Detail{Record: load.Name()}})
		}
		row := d.foundRow(at)
		switch {
		case len(skipped) < len(loads) && d.options.Unsure == emit.RunUnsure:
			row.Event = ledger.Anchored
			d.open(entry.Log, append([]ledger.Row{row}, skipped...)...)
		case d.leftOut[op] != "" && !slices.ContainsFunc(loads, func(load assumedLoad) bool { return !load.empty }):
			row.Detail.LeftOut = d.leftOut[op]
			d.open(entry.Log, row)
		}
	}
	if len(seeded) > 0 {
		d.advisories = append(d.advisories, diag.Warn(data.BehindWindow, "the database has no ledger, and the rows in %s are taken to include the seeds", someOf(seeded)).
			WithHint("if they do not, capture the seeds again"))
	}
	if len(doubted) == 0 || d.options.Unsure == emit.SkipUnsure || d.options.Unsure == emit.RunUnsure && d.options.Phase == "" {
		return nil
	}
	return diag.Refuse(emit.MayHaveRun, "the database has no ledger, and its catalog puts it after the rows of %s, but none can be seen there", someOf(doubted)).
		WithHint("add --if-unsure run to load them, as a copy of the schema alone needs, in a deploy with no --phase; or --if-unsure skip to take them as loaded")
}

func someOf(names []string) string {
	return text.Some(slices.Compact(slices.Sorted(slices.Values(names))))
}
