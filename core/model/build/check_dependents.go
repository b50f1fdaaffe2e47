package build

import (
	"cmp"
	"fmt"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// checkChangedColumns fails a step where something on its table needs a column that the query retypes or no longer selects.
func (p *Plan) checkChangedColumns(tx *state.Tx) {
	var steps []*Step
	var tables, columns, storedNames, changes []string
	var inPlace []bool
	for _, step := range p.Steps {
		for _, c := range step.Columns {
			stored := c.Column
			if c.Change == state.Retyped && step.fit != nil {
				stored = step.fit.oldNames([]string{c.Column})[0]
			}
			if c.Change == state.Dropped || c.Change == state.Kept || c.Change == state.Retyped && step.keepsRows() {
				steps, tables, inPlace = append(steps, step), append(tables, step.lineage.StoredIn.SQL()), append(inPlace, step.keepsRows())
				columns, storedNames, changes = append(columns, c.Column), append(storedNames, stored), append(changes, string(c.Change))
			}
		}
	}
	if steps == nil {
		return
	}
	var i int
	var obstacle, remedy string
	tx.Scan([]any{&i, &obstacle, &remedy}, func() {
		step, does, undo := steps[i], "no longer selects", "select the column again"
		if changes[i] == string(state.Retyped) {
			does, undo = "changes the type of", "cast the column to its old type"
		}
		step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s %s %s, which is needed by %s", step.Model, does, columns[i], obstacle).
			At(diag.Place{File: step.File}).WithHint("%s %s first, or %s", remedy, step.lineage.StoredIn, undo))
	}, `SELECT i - 1, obstacle, remedy
		FROM unnest($1::text[]::regclass[], $2::text[], $3::text[], $4::bool[]) WITH ORDINALITY changed (relation, name, change, in_place, i)
		JOIN pg_attribute a ON attrelid = relation AND attname = name JOIN pg_type t ON t.oid = atttypid, LATERAL (
			SELECT 'its NOT NULL constraint', 'drop that from' WHERE change = 'kept' AND attnotnull AND NOT atthasdef AND attidentity = ''
			UNION ALL (
				WITH RECURSIVE domains AS (
					SELECT t.oid, t.typnotnull, t.typbasetype
					UNION ALL SELECT b.oid, b.typnotnull, b.typbasetype FROM domains d JOIN pg_type b ON b.oid = d.typbasetype)
				SELECT 'the NOT NULL constraint of its domain ' || oid::regtype, 'give the column its base type in' FROM domains
				WHERE change = 'kept' AND typnotnull AND NOT atthasdef AND t.typdefault IS NULL)
			UNION ALL
			SELECT 'the policy ' || polname, 'drop that from' FROM pg_depend JOIN pg_policy p ON p.oid = objid AND polrelid = relation
			WHERE change = 'dropped' AND classid = 'pg_policy'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = relation AND refobjsubid = attnum
			UNION ALL
			-- Before PostgreSQL 15 the dependency is the generated column's own, and since then its expression's.
			SELECT 'the generated column ' || g.attname, 'drop that from' FROM pg_attribute g
			JOIN pg_attrdef e ON adrelid = relation AND adnum = g.attnum
			JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = relation AND refobjsubid = a.attnum
				AND (classid, objid, objsubid) IN (('pg_attrdef'::regclass, e.oid, 0), ('pg_class'::regclass, relation::oid, g.attnum))
			WHERE in_place AND change <> 'kept' AND g.attrelid = relation AND g.attgenerated <> '' AND g.attnum <> a.attnum
		) obstacles (obstacle, remedy)`, tables, storedNames, changes, inPlace)
}

// checkPolicies fails a step where a policy on its table does not compile against the columns' new types.
func (p *Plan) checkPolicies(tx *state.Tx) {
	var steps []*Step
	var tables []string
	for _, step := range p.Steps {
		if step.fit != nil && step.Kind != model.View && step.fit.columnsChanged(state.Retyped) != nil {
			steps, tables = append(steps, step), append(tables, step.lineage.StoredIn.SQL())
		}
	}
	if steps == nil {
		return
	}
	var i int
	var policy, condition string
	var policies, queries []string
	var owners []*Step
	tx.Scan([]any{&i, &policy, &condition}, func() {
		step := steps[i]
		owners, policies = append(owners, step), append(policies, policy)
		queries = append(queries, fmt.Sprintf("SELECT FROM (%s) %s WHERE %s", step.fit.columnsByOldNames().Placeholder(), pgsql.Ident(step.lineage.StoredIn.Name), condition))
	}, `SELECT i - 1, polname, pg_get_expr(condition, polrelid) FROM unnest($1::text[]::regclass[]) WITH ORDINALITY changed (relation, i)
		JOIN pg_policy ON polrelid = relation, LATERAL (VALUES (polqual), (polwithcheck)) conditions (condition) WHERE condition IS NOT NULL`, tables)
	for i, described := range state.Describe(tx, queries...) {
		if step := owners[i]; described.Err != nil {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s changes a column's type, and the policy %s no longer compiles: %s", step.Model, policies[i], state.Explain(described.Err)).
				At(diag.Place{File: step.File}).WithHint("change that policy on %s first, or cast the column to its old type", step.lineage.StoredIn))
		}
	}
}

// changesInPlace reports whether a step writes to the table that it has. A table model does so only if a swap would leave something behind.
func (p *Plan) changesInPlace(step *Step) bool {
	return step.fit != nil && step.Kind != model.View && p.targetState.Exists(step.Relation) && !p.swaps(step, nil)
}

// checkInheritedColumns fails a step that changes in place a column which its table has from a parent, or adds one to a partition.
func (p *Plan) checkInheritedColumns(tx *state.Tx) {
	var steps []*Step
	var tables, columns []string
	for _, step := range p.Steps {
		if p.changesInPlace(step) {
			for _, name := range step.fit.oldNames(step.fit.columnsChanged(state.Renamed, state.Retyped, state.Dropped, state.Added)) {
				steps, tables, columns = append(steps, step), append(tables, step.Relation.SQL()), append(columns, name)
			}
		}
	}
	if steps == nil {
		return
	}
	var i int
	var parent string
	tx.Scan([]any{&i, &parent}, func() {
		step := steps[i]
		step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s cannot change its column %s apart from its parent table %s", step.Relation, columns[i], parent).
			At(diag.Place{File: step.File}).WithHint("detach it from %s first", parent))
	}, `SELECT i - 1, inhparent::regclass::text FROM unnest($1::text[]::regclass[], $2::text[]) WITH ORDINALITY changed (relation, name, i)
		JOIN pg_inherits ON inhrelid = relation JOIN pg_class c ON c.oid = relation
		WHERE relispartition OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = inhparent AND attname = name)`, tables, columns)
}

// checkReplicaIdentities fails a step that deletes or updates rows of a published table which has no replica identity.
func (p *Plan) checkReplicaIdentities(tx *state.Tx) {
	var steps []*Step
	var tables []string
	var deletes []bool
	for _, step := range p.Steps {
		if p.changesInPlace(step) && step.model.Strategy != model.Append {
			steps, tables = append(steps, step), append(tables, step.Relation.SQL())
			deletes = append(deletes, step.Kind == model.Table || step.model.Strategy == model.DeleteInsert)
		}
	}
	if steps == nil {
		return
	}
	publications := make([]string, len(steps))
	var i int
	var publication string
	tx.Scan([]any{&i, &publication}, func() { publications[i] = publication }, `
		SELECT i - 1, pubname FROM unnest($1::text[]::regclass[], $2::bool[]) WITH ORDINALITY written (relation, deletes, i)
		JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
		JOIN pg_publication_tables ON schemaname = nspname AND tablename = relname JOIN pg_publication USING (pubname)
		WHERE CASE WHEN deletes THEN pubdelete ELSE pubupdate END AND relreplident <> 'f' AND NOT EXISTS (
			SELECT FROM pg_index WHERE indrelid = relation AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)`, tables, deletes)
	for i, step := range steps {
		if publications[i] != "" && (step.keepsRows() || move.HasUnmovableDependents(tx, step.Relation)) {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(QueryFailed, "%s is in the publication %s and has no replica identity, so its rows cannot be replaced", step.Relation, publications[i]).
				At(diag.Place{File: step.File}).WithHint("give it a primary key, or set REPLICA IDENTITY FULL"))
		}
	}
}

// checkTableTypes fails a step where a foreign key or a publication does not allow its table's new table_type.
func (p *Plan) checkTableTypes(tx *state.Tx) {
	for _, step := range p.Steps {
		if step.fit == nil || !step.keepsRows() || step.lineage.Copies() || p.targetState.Relations[step.Relation].Unlogged == step.model.Unlogged {
			continue
		}
		var obstacle string
		tx.Scan([]any{&obstacle}, func() {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s cannot change its table_type because of %s", step.Relation, obstacle).
				At(step.model.Place("table_type")).WithHint("remove that first, or keep the table_type that it has"))
		}, `SELECT pg_describe_object(k.tableoid, k.oid, 0) FROM pg_constraint k
			JOIN pg_class other ON other.oid = CASE WHEN $2 THEN conrelid ELSE confrelid END
			WHERE contype = 'f' AND conrelid <> confrelid AND $1::text::regclass = CASE WHEN $2 THEN confrelid ELSE conrelid END AND (relpersistence = 'p') = $2
			UNION ALL
			SELECT pg_describe_object(tableoid, oid, 0) FROM pg_publication_rel WHERE $2 AND prrelid = $1::text::regclass`, step.Relation.SQL(), step.model.Unlogged)
	}
}

// checkNewViews fails a model that becomes a view while its table has row security or a policy, which no view can take over.
// It also lists the grants that the view does not get.
func (p *Plan) checkNewViews(tx *state.Tx) {
	for _, step := range p.Steps {
		stored := step.lineage.StoredIn
		if step.fit == nil || step.Kind != model.View || stored.Name == "" || p.targetState.Relations[stored].Kind == state.View {
			continue
		}
		step.LeftBehind = append(step.LeftBehind, move.WriteGrants(tx, stored)...)
		var obstacle string
		tx.Scan([]any{&obstacle}, func() {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s becomes a view, which cannot have %s of %s", step.Model, obstacle, stored).
				At(step.model.Place("materialized")).WithHint("keep it a table, or first drop its policies and turn its row security off"))
		}, `SELECT 'the row security' FROM pg_class WHERE oid = $1::text::regclass AND (relrowsecurity OR relforcerowsecurity)
			UNION ALL SELECT 'the policy ' || polname FROM pg_policy WHERE polrelid = $1::text::regclass ORDER BY 1`, stored.SQL())
	}
}

// checkNewTables fails a model that becomes a table while its view has security_invoker. The view's grants
// would carry over, and show each reader the rows that the source's grants and policies had kept from it.
func (p *Plan) checkNewTables(tx *state.Tx) {
	for _, step := range p.Steps {
		stored := step.lineage.StoredIn
		if step.Kind == model.View || p.targetState.Relations[stored].Kind != state.View {
			continue
		}
		if state.Value[bool](tx, `SELECT option_value::bool FROM pg_class, pg_options_to_table(reloptions)
			WHERE oid = $1::text::regclass AND option_name = 'security_invoker'`, stored.SQL()) {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s becomes a table, which cannot have the security_invoker of %s, so each reader would see all rows", step.Model, stored).
				At(step.model.Place("materialized")).WithHint("keep it a view, or first revoke it from those who may not see all rows and run ALTER VIEW %s RESET (security_invoker)", stored))
		}
	}
}

// checkNewSnapshots fails a model that becomes a snapshot while its table has a unique index, which would
// carry over and refuse a key's second version. One that includes updated_at tells versions apart.
func (p *Plan) checkNewSnapshots(tx *state.Tx) {
	for _, step := range p.Steps {
		if step.fit == nil || step.Kind != model.Snapshot || step.storedColumns == nil || hasValidity(step.storedColumns) {
			continue
		}
		var index string
		tx.Scan([]any{&index}, func() {
			step.Failure = cmp.Or(step.Failure, diag.Refuse(SchemaChanged, "%s becomes a snapshot, but the unique index %s would not let a key have a second version", step.Model, index).
				At(step.model.Place("materialized")).WithHint("drop that index or its constraint first; after the build, you can create it again with WHERE valid_to IS NULL"))
		}, `SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = $1::text::regclass AND indisunique
			AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey) AND attname = $2) ORDER BY 1`,
			step.lineage.StoredIn.SQL(), step.fit.oldNames([]string{step.model.UpdatedAt})[0])
	}
}
