package ops

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// expectedColumn is a column of a table, and the definitions that it may have in the database.
type expectedColumn struct {
	column *schema.Element
	defs   []schema.Column
}

func asRecorded(columns ...*schema.Element) (expected []expectedColumn) {
	for _, e := range columns {
		expected = append(expected, expectedColumn{e, []schema.Column{*e.Column()}})
	}
	return expected
}

// exposedColumns returns the columns whose values a change copies or computes again.
func (w *Script) exposedColumns(exposures []exposure) (expected []expectedColumn) {
	for _, x := range exposures {
		switch e := x.element; {
		case x.losesValues:
		case e.Kind == schema.KindColumn:
			expected = append(expected, asRecorded(e)...)
		case e.Kind == schema.KindTable:
			expected = append(expected, asRecorded(w.Columns(e.ID)...)...)
		}
	}
	return expected
}

// stopAtChangedColumns stops the script at a column whose type, collation or generation is not the recorded one. A cast or copy that
// is written for the recorded column might round or truncate its values, compare them differently, or compute them again.
func (w *Script) stopAtChangedColumns(expected []expectedColumn) {
	var rows []ddl.Text
	var about []schema.ID
	for _, x := range expected {
		table := w.Get(x.column.Parent)
		if table.Kind != schema.KindTable || table.Table().PartitionOf != 0 || slices.Contains(about, x.column.ID) {
			continue
		}
		about = append(about, x.column.ID)
		rows = append(rows, ddl.List(x.defs, func(def schema.Column) ddl.Text {
			return w.F("(%v, %v, %v, %v, %v, %v)", w.regclass(table.ID), ddl.Literal(x.column.Name),
				ddl.Literal(string(w.F("%v", def.Type))), ddl.Literal(storedModifiers(def.Type)), ddl.Literal(def.Collation), !def.Generated.IsZero())
		}))
	}
	if len(rows) == 0 {
		return
	}
	// Only the built-in types are known to print their modifiers as they were written.
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(description, ', ') INTO lacking FROM (
        SELECT format('%%s %%s.%%I', min(difference), id, name) FROM (VALUES %v) recorded (id, name, type, modifiers, collated, generated)
        JOIN pg_attribute ON (attrelid, attname) = (id, name) JOIN pg_type t ON t.oid = atttypid, LATERAL (SELECT CASE
            WHEN atttypid <> to_regtype(type) OR typnamespace = 'pg_catalog'::regnamespace
                AND coalesce(substring(format_type(atttypid, atttypmod) FROM '[(](.*)[)]'), '') <> modifiers THEN 'the type ' || format_type(atttypid, atttypmod) || ' of'
            WHEN attcollation <> CASE collated WHEN '' THEN typcollation ELSE to_regcollation(nullif(collated, '')) END THEN 'the collation ' || attcollation::regcollation || ' of'
            WHEN generated <> (attgenerated <> '') THEN CASE WHEN generated THEN 'the plain column' ELSE 'the generated column' END
        END) compared (difference) GROUP BY id, name HAVING every(difference IS NOT NULL)
    ) changed (description)`, ddl.Join(rows, ",\n        ", func(row ddl.Text) ddl.Text { return row })), "and this change would lose it"))
	step.About, step.Purpose = about, "stop at a column that is not as the oplog has it"
}

// storedModifiers returns the numbers in a type's parentheses, as PostgreSQL keeps them.
func storedModifiers(t schema.Type) string {
	parts := t.Parts()
	digits := strings.TrimLeft(parts.Modifiers, "abcdefghijklmnopqrstuvwxyz ") // an interval's fields come first
	precision, _ := strconv.Atoi(digits)
	if precision > 6 && (strings.HasPrefix(parts.Base, "time") || parts.Base == "interval") {
		return "6"
	}
	return digits
}
