package build

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// builder builds one model in one transaction.
type builder struct {
	*model.Model
	plan  *Plan
	step  *Step
	query string
	old   state.Relation // what had the model's name when the plan was made

	tx        *state.Tx
	described state.Description // of the query, where the model goes on from its rows
	record    state.Record
	rows      int64
	leftover  *move.Leftover

	hasDelta, archived bool
}

func (b *builder) table() string { return b.step.Relation.SQL() }

func (b *builder) build(tx *state.Tx) {
	b.tx, b.record = tx, b.step.record
	upToDate := b.upToDate()
	if !upToDate && (b.step.fit == nil || b.step.keepsRows()) {
		b.describe()
	}
	switch {
	case !tx.OK():
		return
	case upToDate:
		b.audit(b.table())
	case b.Kind == model.View:
		b.audit("(" + b.query + ")")
		b.buildView()
	case !b.step.keepsRows():
		b.buildTable()
	case b.Kind == model.Snapshot:
		b.snapshot(b.reshape())
		b.audit(b.table())
	default:
		b.increment(b.reshape(), b.step.fit.columnsChanged(state.Added))
		b.audit(b.table())
	}
	if b.step.lineage.Abandons.Name != "" {
		b.step.abandonment().Append(tx)
	}
	b.record.Save(tx)
	if b.step.renames() && !b.step.lineage.Copies() {
		b.step.Move.Event(b.step.inherited()).Append(tx)
	}
}

// describe compiles the query against its upstream as that now is, and plans the step again if the plan did not foresee the result.
func (b *builder) describe() {
	b.described = state.Describe(b.tx, b.query)[0]
	b.tx.Fail(b.described.Err)
	if !b.tx.OK() || b.step.fit != nil && slices.Equal(b.described.Columns, b.step.fit.queryColumns) {
		return
	}
	f := b.plan.fitTable(b.step, b.described)
	b.step.fit, b.step.Columns, b.record = f, f.changes, b.step.record
	refusal := cmp.Or(f.blocked, f.failure)
	if refusal == nil {
		refusal = b.plan.checkTracking(b.tx, b.step, b.step.Relation)
	}
	if refusal != nil {
		b.tx.Fail(refusal)
	}
	for _, advisory := range f.advisories {
		b.tx.Advise(advisory)
	}
}

func (b *builder) buildView() {
	if b.old.Kind == state.View && !b.step.renames() && !b.changesCollationUnnoticed() {
		b.tx.Exclusive()
		if b.tx.Try(func() {
			renameColumns(b.tx, b.step.Relation, b.step.storedColumns.Names(), b.step.fit.renamed)
			move.ReplaceView(b.tx, b.step.Relation, b.query)
		}, state.ColumnsDisagree) == nil {
			return
		}
	}
	if b.like().Name == "" {
		b.tx.Exec("CREATE VIEW %s AS %s", b.table(), b.query)
		return
	}
	for _, grant := range move.WriteGrants(b.tx, b.like()) {
		b.tx.Advise(diag.Warn(move.LeftBehind, "%s does not carry over to the view %s, through which it would reach the source", grant, b.step.Relation).
			WithHint("grant it again if that is what you want"))
	}
	stage := move.NewStage(b.tx, b.step.Relation)
	b.tx.Exec("CREATE VIEW %s AS %s", stage.Name.SQL(), b.query)
	b.promote(stage, state.View)
}

// changesCollationUnnoticed reports whether CREATE OR REPLACE VIEW would keep a column's old collation. Since PostgreSQL 15 it refuses instead.
func (b *builder) changesCollationUnnoticed() bool {
	if !state.Value[bool](b.tx, `SELECT current_setting('server_version_num')::int < 150000
		AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = $1::text::regclass AND attcollation <> 0)`, b.table()) {
		return false
	}
	probe := move.NewStage(b.tx, b.step.Relation).Name.SQL()
	b.tx.Exec("CREATE VIEW %s AS %s", probe, b.query)
	changes := state.Value[bool](b.tx, `SELECT EXISTS (SELECT FROM pg_attribute a JOIN pg_attribute b USING (attnum)
		WHERE a.attrelid = $1::text::regclass AND b.attrelid = $2::text::regclass AND a.attcollation <> b.attcollation)`, b.table(), probe)
	b.tx.Exec("DROP VIEW %s", probe)
	return changes
}

// buildTable fills a staging table, so that readers wait only for the swap.
func (b *builder) buildTable() {
	stage, renamed := move.NewStage(b.tx, b.step.Relation), b.step.fit.renamed
	b.rows = b.tx.Exec("CREATE %s TABLE %s %s AS %s", move.Persistence(b.Unlogged), stage.Name.SQL(), move.Tablespace(b.tx, b.like()), firstRows(b.Model, b.query))
	if b.Strategy == model.Merge || b.Kind == model.Snapshot {
		b.rows -= b.keepOneRowPerKey(stage.Name.SQL())
	}
	b.audit(stage.Name.SQL())
	if b.step.action == Replace && !b.step.renames() && b.old.Kind == state.Table && b.old.Unlogged == b.Unlogged && move.HasUnmovableDependents(b.tx, b.step.Relation) {
		columns := state.ColumnsOf(b.tx, b.step.Relation, stage.Name)
		if slices.Equal(columns[0].Renamed(renamed), columns[1]) {
			// Slower than a swap, but materialized views, triggers and other roles' views stay with the table.
			b.renameInPlace()
			replacement{b, "ONLY " + b.table(), stage.Name.SQL(), columns[1].Names(), []string{"true"}, true}.run()
			b.tx.Exec("DROP TABLE %s", stage.Name.SQL())
			return
		}
	}
	b.tx.Exec("ANALYZE %s", stage.Name.SQL()) // the models downstream are planned before autovacuum comes by
	b.promote(stage, state.Table)
}

// promote swaps a staging relation in. During the swap its columns have their old names,
// because the indexes, grants and views that are carried over refer to those.
func (b *builder) promote(stage *move.Stage, kind state.RelationKind) {
	like := b.like()
	back := renameColumns(b.tx, stage.Name, b.step.fit.finalColumns.Names(), b.namesInLike())
	if like.Name != "" {
		stage.CopyDependents(like, false)
	}
	b.leftover = stage.Promote(move.Swap{Kind: kind, Keep: b.step.action == Rebuild, ViewMayStay: b.plan.viewMayStay})
	if b.step.renames() && like != b.step.Relation {
		move.LeaveOrigin(b.tx, like, b.step.Relation, b.plan.viewsFollow(b.step), b.plan.viewMayStay)
	}
	renameColumns(b.tx, b.step.Relation, nil, back)
}

func (b *builder) renameInPlace() {
	if renamed := b.step.fit.renamed; len(renamed) > 0 {
		b.tx.Exclusive()
		renameColumns(b.tx, b.step.Relation, nil, renamed)
	}
}

// archive keeps a copy of the table as it is, once in a build.
func (b *builder) archive() {
	if !b.archived {
		move.ArchiveCopy(b.tx, b.step.Relation)
	}
	b.archived = true
}

// reshape fits the table to the query under on_schema_change, and returns the columns that the build fills.
func (b *builder) reshape() []string {
	f := b.step.fit
	if f.archives || slices.ContainsFunc(f.changes, func(c state.ColumnChange) bool { return c.Archives }) {
		b.archive()
	}
	b.renameInPlace()
	b.refill()
	actions := slices.Clip(f.actions)
	if b.old.Unlogged != b.Unlogged && !b.step.lineage.Copies() {
		actions = append(actions, "SET "+cmp.Or(move.Persistence(b.Unlogged), "LOGGED"))
	}
	if actions != nil {
		b.alter(strings.Join(actions, ", "))
	}
	stored := f.finalColumns.Stored().Names()
	return slices.DeleteFunc(f.queryColumns.Names(), func(name string) bool { return !slices.Contains(stored, name) })
}

// refill copies values between columns. It uses one UPDATE, since a column may be both a source and a destination.
func (b *builder) refill() {
	values := map[string]string{}
	for _, r := range b.step.fit.refills {
		if r.adds != nil {
			b.alter("ADD COLUMN " + pgsql.Ident(r.to) + " " + r.adds.SQL)
		}
		sources := make([]string, len(r.sources))
		for i, name := range r.sources {
			sources[i] = pgsql.Ident(name)
			if name == r.to {
				sources[i] = cmp.Or(values[name], sources[i])
			}
		}
		values[r.to] = "coalesce(" + strings.Join(sources, ", ") + ")"
		if r.empties {
			values[r.from] = "NULL"
		}
	}
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		assignments = append(assignments, pgsql.Ident(name)+" = "+values[name])
	}
	if assignments != nil {
		b.tx.Exec("UPDATE %s SET %s", b.table(), strings.Join(assignments, ", "))
	}
}

// alter changes the table in place, or through a copy where a view reads a column that changes.
func (b *builder) alter(actions string) {
	b.tx.Exclusive()
	if b.tx.Try(func() { b.tx.Exec("ALTER TABLE %s %s", b.table(), actions) }, state.HasDependents, state.NotSupported) == nil {
		return
	}
	stage := move.NewStage(b.tx, b.step.Relation)
	stage.Copy(b.step.Relation, b.Unlogged)
	b.tx.Exec("ALTER TABLE %s %s", stage.Name.SQL(), actions)
	stage.CopyDependents(b.step.Relation, false)
	b.leftover = stage.Promote(move.Swap{Kind: state.Table, ViewMayStay: b.plan.viewMayStay})
}
