package build

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/move"
)

// builder builds one model in one transaction.
type builder struct {
	*model.Model
	step  *Step
	query string
	old   built.Relation // what had the model's name when the plan was made
	stays func(view model.Name) bool

	tx        *built.Tx
	described built.Description // of the query, where the model holds history
	record    built.Record
	rows      int64
	leftover  *move.Leftover
}

func (b *builder) table() string { return b.step.Relation.SQL() }

func (b *builder) build(tx *built.Tx) {
	b.tx, b.record = tx, b.step.record
	if b.Kind.HoldsHistory() {
		b.described = built.Describe(tx, b.query)[0]
		tx.Fail(cmp.Or(b.described.Err, checkQuery(b.described.Columns, b.Model)))
	}
	switch {
	case b.Kind == model.View:
		b.buildView()
	case b.step.Action != Increment && b.step.Action != Replay:
		b.buildTable()
	case b.Kind == model.Snapshot:
		shared, _ := b.reshape()
		b.snapshot(shared)
	default:
		b.increment(b.reshape())
	}
	b.record.Save(tx)
	if b.step.renames() && !b.step.lineage.Copies() {
		b.step.Move.Event(b.step.inherited()).Append(tx)
	}
}

func (b *builder) buildView() {
	if b.old.Kind == built.View {
		b.tx.Exclusive()
		if b.tx.Try(func() { move.ReplaceView(b.tx, b.step.Relation, b.query) }, built.ColumnsDisagree) == nil {
			return
		}
	}
	if b.step.lineage.Holder.Name == "" {
		b.tx.Exec("CREATE VIEW %s AS %s", b.table(), b.query)
		return
	}
	stage := move.NewStage(b.tx, b.step.Relation)
	b.tx.Exec("CREATE VIEW %s AS %s", stage.Name.SQL(), b.query)
	b.promote(stage, built.View)
}

// buildTable fills a new table out of sight, so that readers wait only for the swap.
func (b *builder) buildTable() {
	stage := move.NewStage(b.tx, b.step.Relation)
	b.rows = b.tx.Exec("CREATE %s TABLE %s AS %s", move.Persistence(b.Unlogged), stage.Name.SQL(), firstRows(b.Model, b.query))
	if b.Strategy == model.Merge || b.Kind == model.Snapshot {
		b.rows -= b.oneRowAKey(stage.Name.SQL())
	}
	if b.step.Action == Replace && b.old.Kind == built.Table && b.old.Unlogged == b.Unlogged && move.Pinned(b.tx, b.step.Relation) {
		if columns := built.ColumnsOf(b.tx, b.step.Relation, stage.Name); slices.Equal(columns[0], columns[1]) {
			// Slower than a swap, but materialized views, triggers and other roles' views stay with the table.
			b.tx.Exec("DELETE FROM %s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE %s; DROP TABLE %[2]s", b.table(), stage.Name.SQL())
			return
		}
	}
	b.tx.Exec("ANALYZE %s", stage.Name.SQL()) // the models downstream are planned before autovacuum comes by
	b.promote(stage, built.Table)
}

func (b *builder) promote(stage *move.Stage, kind built.RelationKind) {
	like := b.step.lineage.Holder
	if b.step.lineage.Copies() {
		like = b.step.Relation
	}
	if like.Name != "" {
		stage.Furnish(like, false)
	}
	b.leftover = stage.Promote(move.Swap{Kind: kind, Keep: b.step.Action == Rebuild, Stays: b.stays})
}

// reshape fits the table to the query under on_schema_change. It returns the columns that the
// build fills, and those of them that are new.
func (b *builder) reshape() (shared, added []string) {
	want, have := b.described.Columns, built.ColumnsOf(b.tx, b.step.Relation)[0]
	change, err := built.Reshape(have, want, &b.Config)
	if err != nil {
		again := "--full-refresh --select "
		if b.Kind == model.Snapshot {
			again = "--rebuild-snapshot "
		}
		b.tx.Fail(diag.Refuse(SchemaChanged, "%s cannot take its query's rows: %v", b.step.Relation, err).At(b.Place("on_schema_change")).
			WithHint("change the query or the table, or archive the table and start afresh with %s%s", again, b.Name))
	}
	if b.old.Unlogged != b.Unlogged && !b.step.lineage.Copies() {
		change.Actions = append(change.Actions, "SET "+cmp.Or(move.Persistence(b.Unlogged), "LOGGED"))
	}
	if change.Actions != nil {
		b.alter(strings.Join(change.Actions, ", "))
	}
	stored := append(have.Stored().Names(), change.Added...)
	return slices.DeleteFunc(want.Names(), func(name string) bool { return !slices.Contains(stored, name) }), change.Added
}

// alter changes the table in place, or through a copy where a view reads a column that changes.
func (b *builder) alter(actions string) {
	b.tx.Exclusive()
	if b.tx.Try(func() { b.tx.Exec("ALTER TABLE %s %s", b.table(), actions) }, built.HasDependents, built.NotSupported) == nil {
		return
	}
	stage := move.NewStage(b.tx, b.step.Relation)
	stage.Copy(b.step.Relation, b.Unlogged)
	b.tx.Exec("ALTER TABLE %s %s", stage.Name.SQL(), actions)
	stage.Furnish(b.step.Relation, false)
	b.leftover = stage.Promote(move.Swap{Kind: built.Table, Stays: b.stays})
}
