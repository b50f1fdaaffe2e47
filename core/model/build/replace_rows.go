package build

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// replacement puts new rows in the place of the stored ones that meet any of the conditions, which call the table t.
type replacement struct {
	*builder
	// stored is the model's table, with ONLY if its children keep their rows. from has the new rows.
	stored, from string
	columns      []string
	conditions   []string
	// adds is whether the new rows that replace no stored one are inserted.
	adds bool
}

// referencedKey is the columns of a model's table that a foreign key references.
type referencedKey struct {
	foreignKey string
	columns    []string
	// acts is whether a DELETE changes the referencing rows, rather than failing.
	acts bool
}

// replace puts the delta's rows in the place of the stored ones that meet any of the conditions.
func (b *builder) replace(columns []string, conditions ...string) {
	b.rows += replacement{b, b.table(), delta, columns, conditions, true}.run()
}

// makeRoom is replace for a caller that then adds the rows which the table lacks.
func (b *builder) makeRoom(columns []string, condition string) {
	replacement{b, b.table(), delta, columns, []string{condition}, false}.run()
}

// run returns the number of new rows.
func (r replacement) run() int64 {
	if keys := r.referencedKeys(); keys != nil {
		return r.updateReferenced(keys)
	}
	intercepted := state.Value[bool](r.tx, "SELECT relhastriggers OR relhasrules FROM pg_class WHERE oid = $1::text::regclass", r.table())
	for _, condition := range r.conditions {
		var due int64
		if intercepted {
			due = r.count(condition)
		}
		r.checkDeleted(r.tx.Exec("DELETE FROM %s t WHERE %s", r.stored, condition), due)
	}
	if !r.adds {
		return 0
	}
	return r.insertRows(r.columns, r.from+" d", "true")
}

func (r replacement) count(condition string) int64 {
	return state.Value[int64](r.tx, fmt.Sprintf("SELECT count(*) FROM %s t WHERE %s", r.stored, condition))
}

func (r replacement) checkDeleted(deleted, due int64) {
	if deleted < due {
		r.tx.Fail(diag.Refuse(QueryFailed, "%s: a trigger or a rule keeps its old rows from being deleted, so they would stay beside the new ones", r.Name).
			WithHint("let the building role delete from %s", r.step.Relation))
	}
}

func (b *builder) referencedKeys() (keys []referencedKey) {
	var key referencedKey
	b.tx.Scan([]any{&key.foreignKey, &key.columns, &key.acts}, func() { keys = append(keys, key) }, `
		SELECT pg_describe_object(tableoid, oid, 0), ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey)),
			confdeltype NOT IN ('a', 'r')
		FROM pg_constraint WHERE contype = 'f' AND confrelid = $1::text::regclass ORDER BY 1`, b.table())
	return keys
}

// updateReferenced updates each row whose key stays. Deleting it would run ON DELETE, even though it comes back.
// It uses one statement, so that a foreign key from the table to itself is checked on the end result.
func (r replacement) updateReferenced(keys []referencedKey) int64 {
	replaced := "(" + strings.Join(r.conditions, " OR ") + ")"
	same := r.sameRow(keys)
	gone := replaced + " AND NOT " + r.hasNewRow(same)
	r.checkKeys(keys, gone)
	due := r.count(gone)
	var deleted, rows int64
	// The count of gone makes the DELETE run first, which frees its rows' unique values.
	r.tx.Scan([]any{&deleted, &rows}, nil, fmt.Sprintf(`WITH
		_sqb_gone AS (DELETE FROM %[1]s t WHERE %[3]s RETURNING 1),
		_sqb_kept AS (UPDATE %[1]s t SET %[4]s FROM %[2]s d WHERE %[5]s AND %[6]s
			AND (SELECT count(*) FROM _sqb_gone) >= 0 RETURNING d.ctid AS id),
		_sqb_added AS (INSERT INTO %[7]s (%[8]s) OVERRIDING SYSTEM VALUE SELECT %[8]s FROM %[2]s d
			WHERE %[9]t AND NOT EXISTS (SELECT FROM _sqb_kept k WHERE k.id = d.ctid) AND (SELECT count(*) FROM _sqb_gone) + (SELECT count(*) FROM _sqb_kept) >= 0)
		SELECT (SELECT count(*) FROM _sqb_gone), (SELECT count(*) FROM %[2]s)`,
		r.stored, r.from, gone, r.assignments(keys), same, replaced, r.table(), state.List("", r.columns), r.adds))
	r.checkDeleted(deleted, due)
	return rows
}

func (r replacement) hasNewRow(condition string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM %s d WHERE %s)", r.from, condition)
}

func (r replacement) fills(key referencedKey) bool { return len(without(key.columns, r.columns)) == 0 }

// sameRow is the condition for d and t to agree on every key that the build fills. A row with a NULL in each is not referenced.
func (r replacement) sameRow(keys []referencedKey) string {
	var distinct [][]string
	for _, key := range keys {
		if r.fills(key) && !slices.ContainsFunc(distinct, func(columns []string) bool { return slices.Equal(columns, key.columns) }) {
			distinct = append(distinct, key.columns)
		}
	}
	if distinct == nil {
		return "false"
	}
	var terms, either []string
	for _, columns := range distinct {
		either = append(either, equalColumns(columns))
		for _, column := range columns {
			terms = append(terms, fmt.Sprintf("ARRAY[d.%s] = ARRAY[t.%[1]s]", pgsql.Ident(column)))
		}
	}
	if len(distinct) == 1 {
		return either[0]
	}
	return strings.Join(terms, " AND ") + " AND (" + strings.Join(either, " OR ") + ")"
}

func equalColumns(columns []string) string {
	return "(" + state.List("d.", columns) + ") = (" + state.List("t.", columns) + ")"
}

// checkKeys fails where ON DELETE would run for a row that may be among the new ones.
func (r replacement) checkKeys(keys []referencedKey, gone string) {
	for _, key := range keys {
		mayStay, why := strconv.FormatBool(!slices.ContainsFunc(keys, r.fills)), "the query does not give"
		if r.fills(key) {
			mayStay, why = r.hasNewRow(equalColumns(key.columns)), "another referenced key changes in a row that keeps its"
		}
		if key.acts && r.count(gone+" AND "+mayStay) > 0 {
			r.tx.Fail(diag.Refuse(QueryFailed, "%s: replacing its rows would run the ON DELETE of %s, since %s (%s)", r.Name, key.foreignKey, why, strings.Join(key.columns, ", ")).
				WithHint("let every foreign key reference the same columns of the query"))
		}
	}
}

// assignments give a stored row the values that it would have as a new one, but for the referenced columns that the
// query does not give. UPDATE cannot set a GENERATED ALWAYS identity, so a referenced one is left out too.
func (r replacement) assignments(keys []referencedKey) string {
	var assignments []string
	var name string
	var identity bool
	r.tx.Scan([]any{&name, &identity}, func() {
		referenced := slices.ContainsFunc(keys, func(key referencedKey) bool { return slices.Contains(key.columns, name) })
		switch {
		case slices.Contains(r.columns, name) && (!identity || !referenced):
			assignments = append(assignments, pgsql.Ident(name)+" = d."+pgsql.Ident(name))
		case !referenced:
			assignments = append(assignments, pgsql.Ident(name)+" = DEFAULT")
		}
	}, `SELECT attname, attidentity = 'a' FROM pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`, r.table())
	return strings.Join(assignments, ", ")
}
