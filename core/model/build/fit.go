package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// tableFit lists the changes that make a model's relation fit its compiled query.
type tableFit struct {
	// queryColumns are the query's columns, and finalColumns the relation's once it is built.
	queryColumns, finalColumns state.Columns
	changes                    []state.ColumnChange
	// renamed has the new name of each column that gets one. refills and actions come after that, in this order.
	renamed map[string]string
	refills []refill
	actions []string
	// cursorWas is the cursor's earlier type in the query, where that has changed.
	cursorWas string
	// stable are the columns whose values no edit of the query can have changed.
	stable []string
	// retypes is whether any column has another type in the query than it had.
	retypes bool
	// archives is set where the table is archived before its rows change. deduplicates is set where a new merge strategy keeps only each key's newest row.
	archives, deduplicates bool

	advisories       []diag.Advisory
	blocked, failure *diag.Refusal
}

// fitTable works out the changes to a step's relation. It also completes the step's record and chooses its action.
func (p *Plan) fitTable(step *Step, described state.Description) *tableFit {
	m, prior := step.model, step.lineage.Prior
	names := p.matchColumns(step, described)
	p.setVersion(step, names)
	f := &tableFit{queryColumns: described.Columns, renamed: names.renamed, changes: names.changes(), blocked: p.chooseAction(step), failure: checkQuery(described.Columns, m)}
	if f.blocked != nil || f.failure != nil {
		return f
	}
	if m.Kind == model.Snapshot && step.keepsRows() && p.options.FullRefresh {
		f.advisories = append(f.advisories, diag.Note(SnapshotKept, "--full-refresh keeps the history of the snapshot %s", m.Name).
			WithHint("to start it afresh, use --rebuild-snapshot %s", m.Name))
	}
	if step.keepsRows() {
		p.fitHistory(step, f, names)
	} else {
		f.finalColumns = withValidity(m, f.queryColumns)
		if step.storedColumns != nil {
			f.changes = append(f.changes, state.Replacing(step.storedColumns.Renamed(f.renamed), f.finalColumns)...)
		}
	}
	f.blocked = cmp.Or(f.blocked, names.refuseOutdatedTracking())
	step.record.Columns = names.recorded(f.finalColumns)
	if m.Kind == model.Incremental && m.Strategy == model.Append && len(m.UniqueKey) == 0 {
		step.record.Query = p.standalone(step, len(f.renamed) > 0)
	}
	if step.keepsRows() && step.timeZoneChanged() {
		f.advisories = append(f.advisories, diag.Warn(TimeZoneChanged, "the rows of %s were built in the time zone %s, and new ones are built in %s", step.Relation, prior.TimeZone, p.TimeZone).
			WithHint("if its query depends on the zone, set timezone = %q under [targets.%s], or build it again whole", prior.TimeZone, p.target.Name))
	}
	return f
}

// withValidity adds a snapshot's valid_from and valid_to to the query's columns.
func withValidity(m *model.Model, columns state.Columns) state.Columns {
	if m.Kind != model.Snapshot {
		return columns
	}
	since := state.Timestamptz
	if updatedAt, ok := columns.Find(m.UpdatedAt); ok {
		since = updatedAt.Type
	}
	return append(slices.Clip(columns), state.Column{Name: model.ValidFrom, Type: since}, state.Column{Name: model.ValidTo, Type: since})
}

// fitHistory works out the changes to a table whose rows are kept.
func (p *Plan) fitHistory(step *Step, f *tableFit, names *columnMatch) {
	m, l := step.model, step.lineage
	f.advisories = append(f.advisories, names.ambiguities()...)
	f.blocked = names.refusal(p.overrides.Resume[m])
	if f.blocked != nil {
		return
	}
	if l.Copies() && l.Prior == nil && m.Kind != model.Snapshot && hasValidity(step.storedColumns) && !hasValidity(f.queryColumns) {
		f.blocked = move.RefuseOtherKind(m, l.StoredIn, model.Snapshot)
		return
	}
	have := step.storedColumns.Renamed(f.renamed)
	f.refills = names.refills
	for _, r := range f.refills {
		if r.adds != nil {
			have = append(have, *r.adds)
		}
		f.changes = append(f.changes, state.ColumnChange{Change: state.Refilled, Column: r.to, From: r.from, Discovery: r.discovery, Archives: r.adds == nil})
		if r.empties {
			column, _ := f.queryColumns.Find(r.from)
			f.changes = append(f.changes, state.ColumnChange{Change: state.Added, Column: r.from, Type: column.SQL})
		}
	}
	reshaping, err := state.Reshape(have, f.queryColumns, &m.Config)
	if err != nil {
		f.failure = refuseColumns(step, err)
		return
	}
	f.finalColumns, f.actions, f.changes = reshaping.Columns, reshaping.Actions, append(f.changes, reshaping.Changes...)
	f.changes = slices.DeleteFunc(f.changes, func(c state.ColumnChange) bool { return c.Change == state.Kept && names.removedEarlier(c.Column) })

	step.record.Unmatchable, step.record.Overlap = state.Unmatchable{}, state.Overlap{}
	if prior := l.Prior; prior != nil && (prior.Cursor == "" || cmp.Or(f.renamed[prior.Cursor], prior.Cursor) == m.Cursor) {
		step.record.Unmatchable, step.record.Overlap = state.Unmatchable{Columns: f.newNames(prior.Unmatchable.Columns), Until: prior.Unmatchable.Until}, prior.Overlap
		step.record.RowHashes = prior.RowHashes // for a build that finds nothing to write
		step.record.KeptUntil = prior.KeptUntil
	}
	f.retypes = slices.ContainsFunc(f.queryColumns, func(c state.Column) bool { return cmp.Or(names.earlierType(c.Name), c.SQL) != c.SQL }) || f.columnsChanged(state.Retyped) != nil
	if cursor, ok := f.queryColumns.Find(m.Cursor); ok {
		f.stable = names.stable()
		stored, _ := have.Find(m.Cursor)
		was := cmp.Or(names.earlierType(m.Cursor), stored.SQL)
		if comparesDifferently(was, cursor.Type) {
			f.cursorWas = was
			f.advisories = append(f.advisories, diag.Note(CursorRetyped, "the cursor of %s was %s and is %s, so its last rows are matched with the query's", m.Name, was, cursor.SQL))
		}
	}
	refusal := names.refuseEditedTracking(f.cursorWas != "")
	if p.overrides.Resume[m] {
		f.archives = refusal != nil
	} else {
		f.blocked = refusal
	}
	f.archives = f.archives || step.startsReplacingWindow(f)
	if step.switchesStrategy(model.ByTimestamp, model.ByCheck) {
		f.widenValidity()
	}
}

// widenValidity turns a snapshot's valid_from and valid_to from date into timestamptz.
// Under check, two versions of one day would otherwise start at the same time.
func (f *tableFit) widenValidity() {
	for i, c := range f.finalColumns {
		if (c.Name == model.ValidFrom || c.Name == model.ValidTo) && c.OID == pgtype.DateOID {
			f.finalColumns[i].Type = state.Timestamptz
			f.actions = append(f.actions, "ALTER COLUMN "+c.Name+" TYPE "+state.Timestamptz.SQL)
			f.changes = append(f.changes, state.ColumnChange{Change: state.Retyped, Column: c.Name, Type: state.Timestamptz.SQL, From: c.SQL, Archives: true})
		}
	}
}

func hasValidity(columns state.Columns) bool {
	return slices.Contains(columns.Names(), model.ValidFrom) && slices.Contains(columns.Names(), model.ValidTo)
}

func refuseColumns(step *Step, err error) *diag.Refusal {
	m := step.model
	if step.lineage.Copies() {
		return diag.Refuse(move.Incompatible, "%s cannot move to %s: %v", step.Move.Origin, step.Relation, err).
			At(m.Place("migrate_from")).WithHint("make the query's columns match, with casts or renamed_columns if need be, and change them after the move")
	}
	return diag.Refuse(SchemaChanged, "%s cannot take its query's rows: %v", step.Relation, err).At(m.Place("on_schema_change")).
		WithHint("change the query or the table, declare a rename in renamed_columns, or archive the table and start afresh with %s", rebuildFlags(m))
}

// rebuildFlags are the flags that archive a model's table and build it from scratch.
func rebuildFlags(m *model.Model) string {
	if m.Kind == model.Snapshot {
		return "--rebuild-snapshot " + m.Name
	}
	return "--full-refresh --select " + m.Name
}

func (f *tableFit) newNames(names []string) []string { return renameAll(names, f.renamed) }
func (f *tableFit) oldNames(names []string) []string { return renameAll(names, reversed(f.renamed)) }

// columnsByOldNames are the final columns as a view or a policy names them. It leaves out a new column that has taken an old name.
func (f *tableFit) columnsByOldNames() state.Columns {
	back := reversed(f.renamed)
	return slices.DeleteFunc(slices.Clone(f.finalColumns), func(c state.Column) bool { return f.renamed[c.Name] != "" && back[c.Name] == "" }).Renamed(back)
}

func renameAll(names []string, to map[string]string) (renamed []string) {
	for _, name := range names {
		renamed = append(renamed, cmp.Or(to[name], name))
	}
	return renamed
}

func reversed(renamed map[string]string) map[string]string {
	back := map[string]string{}
	for from, to := range renamed {
		back[to] = from
	}
	return back
}

// columnsChanged lists the columns to which one of these changes happens.
func (f *tableFit) columnsChanged(changes ...state.Change) (names []string) {
	for _, c := range f.changes {
		if slices.Contains(changes, c.Change) {
			names = append(names, c.Column)
		}
	}
	return names
}

// renameColumns renames in two steps, so that names may be swapped. Another column that is in the way
// is given a spare name, and the result says how to undo it all.
func renameColumns(tx *state.Tx, relation model.Name, columns []string, renamed map[string]string) (back map[string]string) {
	renamed = maps.Clone(renamed)
	for i, to := range slices.Sorted(maps.Values(renamed)) {
		if slices.Contains(columns, to) && renamed[to] == "" {
			renamed[to] = fmt.Sprint("_sqb_spare_", i)
		}
	}
	const rename = "ALTER TABLE %s RENAME COLUMN %s TO %s"
	names := slices.Sorted(maps.Keys(renamed))
	for i, from := range names {
		tx.Exec(rename, relation.SQL(), pgsql.Ident(from), fmt.Sprint("_sqb_renaming_", i))
	}
	for i, from := range names {
		tx.Exec(rename, relation.SQL(), fmt.Sprint("_sqb_renaming_", i), pgsql.Ident(renamed[from]))
	}
	return reversed(renamed)
}
