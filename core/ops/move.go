package ops

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// The codes of the row-moving operators.
const (
	// RuleFollows is the code for a dependent that cannot follow the columns or rows that move.
	RuleFollows diag.Code = "rule-dependent-follows"
	// LeftBehind is the advisory for something that a move does not carry over.
	LeftBehind diag.Code = "not-carried-over"
	// CascadeWidens is the advisory for an ON DELETE CASCADE that a move points at another table's rows.
	CascadeWidens diag.Code = "cascade-widens"
)

func init() { ruleHints[RuleFollows] = "drop it first, and create it again after this op" }

// moveEdit collects the catalog changes of a row-moving operator. The operator edits elements without writing SQL, and
// says how rows move in each direction. movePlan derives the steps from the edits, and reversal the inverse.
type moveEdit struct {
	*Tx
	// up and back are how the rows move in each direction.
	up, down rowMove
	// unnamed are new constraints, indexes and sequences, which get their names once the old ones have gone.
	unnamed []schema.ID
	remarks []func(w *Script)
	// keepsAccess is the op's KeepsAccess.
	keepsAccess bool
}

// moveRows runs the edits of a row-moving operator, and writes its steps and its inverse.
func (tx *Tx) moveRows(access KeepsAccess, edit func(r *moveEdit) error) error {
	r, mark := &moveEdit{Tx: tx, keepsAccess: access.Keeps}, tx.mark()
	if err := tx.silently(func() error { return edit(r) }); err != nil {
		return err
	}
	if err := r.followPublications(mark); err != nil {
		return err
	}
	if err := r.checkEdits(mark); err != nil {
		return err
	}
	r.down.remade = r.up.remade
	tx.write(func(w *Script) {
		for _, remark := range r.remarks {
			remark(w)
		}
		tx.inverse(&reversal{slices.Clone(tx.changes[mark:]), r.down})
	})
	return tx.movePlan(mark, r.up)
}

// checkEdits names the new elements, and enforces the rules that the edits were allowed to break on the way.
func (r *moveEdit) checkEdits(mark int) error {
	for _, id := range r.unnamed {
		if e := r.Get(id); e != nil && (e.Name == "" || r.NameConflict(e) != nil) {
			r.edit(id, func(e *schema.Element) { e.Name = r.GeneratedName(e) })
		}
	}
	for _, change := range r.changes[mark:] {
		id := change.Element().ID
		if e := r.Get(id); e != nil {
			if err := r.checkName(e); err != nil {
				return err
			}
		} else if users := r.Dependents(id, schema.AnyKind); len(users) > 0 {
			return r.cannotFollow(users[0], "it depends on %s", r.Describe(r.Last(id)))
		}
	}
	return nil
}

func (r *moveEdit) cannotFollow(e *schema.Element, why string, args ...any) error {
	return violation(RuleFollows, e.ID, "%s cannot follow: "+why, append([]any{r.Describe(e)}, args...)...)
}

func (r *moveEdit) advise(advisory diag.Advisory) {
	r.remarks = append(r.remarks, func(w *Script) { w.advisories = append(w.advisories, advisory) })
}

// add inserts a new element unchanged. checkEdits checks its name later, or chooses one if it has none.
func (r *moveEdit) add(e *schema.Element) error {
	if earlier := r.Last(e.ID); earlier != nil {
		return violation(RuleFreshID, e.ID, "the id %s was already given to %s", e.ID, r.Describe(earlier))
	}
	e.Rank = 0
	r.put(e)
	if e.Kind.Is(schema.AnyConstraint | schema.KindIndex | schema.KindSequence) {
		r.unnamed = append(r.unnamed, e.ID)
	}
	return nil
}

// discard removes a table with its parts, partitions and sequences. Whatever still depends on them is refused at the end.
func (r *moveEdit) discard(table schema.ID) { r.removeAll(closureOf(r.Catalog, r.Get(table))) }

// refuseInheritance refuses tables that have a parent or children, since their columns are shared.
func (r *moveEdit) refuseInheritance(tables ...schema.ID) error {
	for _, id := range tables {
		switch table := r.Get(id); {
		case table.IsPartitioned():
			return r.invalid(table, "is partitioned: use DepartitionTable first")
		case len(table.Table().Parents()) > 0 || len(r.ChildTables(id)) > 0:
			return r.invalid(table, "has a parent or child tables: use DetachPartition or Disinherit first")
		}
	}
	return nil
}

// redirectReaders rewrites the views, routines and other tables' policies that read some of a table's columns, to read
// them from their new place. With no columns, it rewrites everything that reads the table. Call it before the columns
// move, since it finds them by name.
func (r *moveEdit) redirectReaders(table schema.ID, columns []schema.ID, rows sourceQuery) error {
	for _, reader := range r.Dependents(table, schema.AnyView|schema.AnyRoutine|schema.KindPolicy) {
		if reader.Parent == table {
			continue
		}
		e, changed, fits := reader.Clone(), false, true
		e.Walk(&schema.Walker{Writes: true, SQL: func(sql *schema.SQL) {
			if !sql.Mentions(table) || columns != nil && !slices.ContainsFunc(columns, sql.Mentions) && !pgsql.ReadsWholeRow(r.Catalog, *sql, table) {
				return
			}
			spliced, ok := pgsql.ReadThrough(r.Catalog, *sql, table, rows.query)
			spliced.Outputs = slices.Clone(spliced.Outputs)
			for i, output := range spliced.Outputs {
				spliced.Outputs[i].Source = rows.sourceColumn(output.Source)
				ok = ok && output.Type.Element != table
			}
			*sql, changed, fits = spliced, true, fits && ok
		}})
		if !changed {
			continue
		}
		if view := e.View(); view != nil {
			_, checked := view.Options.Get("check_option")
			fits = fits && !checked
		}
		if !fits {
			return r.cannotFollow(reader, "it needs %s to be one table (to write to it, group by its key, or use its row type or a system column)", r.Path(table))
		}
		r.put(e)
		if e.Kind == schema.KindView {
			r.up.breaks = append(r.up.breaks, "writes through "+r.Describe(e))
		}
	}
	return nil
}

// remap makes an element refer to other elements.
func (r *moveEdit) remap(e *schema.Element, ids mapping) *schema.Element {
	now := r.Get(e.ID).Remap(func(id schema.ID) schema.ID {
		if id == e.ID {
			return id
		}
		return ids.to(id)
	})
	r.put(now)
	return now
}

// warnOfBodies names the functions whose bodies mention something that has moved.
func (r *moveEdit) warnOfBodies(e *schema.Element) {
	r.remarks = append(r.remarks, func(w *Script) { w.warnOfBodies(e, true) })
}

// reversal is the inverse of a row-moving operator: its edits undone, with the rows sent back.
type reversal struct {
	changes []schema.Change
	rowMove rowMove
}

func (*reversal) About() About { return About{"Restore", CategoryRaw, "Moves rows back."} }
func (*reversal) Slots(*Slots) {}

func (o *reversal) Run(tx *Tx) error {
	mark := tx.mark()
	var returning []*schema.Element
	for _, change := range schema.NetChanges(o.changes) {
		if was, is := change.Before, change.After; was != nil && was.Kind == schema.KindColumn && tx.Get(was.Parent) != nil && (is == nil || is.Parent != was.Parent) {
			returning = append(returning, was)
		}
	}
	for _, change := range slices.Backward(o.changes) {
		if change.Before == nil {
			tx.remove(change.After.ID)
		} else {
			tx.put(change.Before)
		}
	}
	// Returning columns come last in their table, which matters to a view that gives its columns aliases by position.
	slices.SortFunc(returning, schema.ByRank)
	for _, column := range generatedLast(returning) {
		tx.edit(column.ID, func(e *schema.Element) { e.Rank = 0 })
	}
	return tx.movePlan(mark, o.rowMove)
}

// nthID returns the id of the nth table that an op creates: the op's own id for the first, and a derived one for the others.
func nthID(id schema.ID, n int) schema.ID {
	if n == 0 {
		return id
	}
	return id.Derive("table " + strconv.Itoa(n))
}
