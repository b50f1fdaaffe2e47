package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// stopAtUnrecordedParents stops the script at a table that has been attached or made to inherit by hand, since its rows would leave that parent.
func (w *Script) stopAtUnrecordedParents(exposures []exposure) {
	var tables []*schema.Element
	for _, x := range exposures {
		if x.element.Kind == schema.KindTable && !x.onlyRead {
			tables = append(tables, x.element)
		}
	}
	if len(tables) == 0 {
		return
	}
	rows := ddl.List(tables, func(e *schema.Element) ddl.Text {
		return w.F("(%v, ARRAY[%v]::regclass[])", w.regclassOrNull(e.ID), ddl.List(e.Table().Parents(), w.regclassOrNull))
	})
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(format('%%s as a partition or child of %%s', id, inhparent::regclass), ', ') INTO lacking
    FROM (VALUES %v) recorded (id, parents) JOIN pg_inherits ON inhrelid = id AND inhparent <> ALL (parents)`, rows), "and this change would lose it"))
	step.About, step.Purpose = schema.IDs(tables), "stop at a parent that the oplog lacks"
}

// stopUnlessDescends stops the script at a table that no longer inherits from another, which would not show the rows that move to it.
func (w *Script) stopUnlessDescends(table, ancestor schema.ID) {
	row := w.F(`(%v, %v IN (WITH RECURSIVE line (id) AS (SELECT %v::oid UNION SELECT inhparent FROM line JOIN pg_inherits ON inhrelid = id) TABLE line))`,
		ddl.Literal("the detaching of "+w.Path(table)+" from "+w.Path(ancestor)), w.regclass(ancestor), w.regclass(table))
	w.stopUnlessAll([]ddl.Text{row}, []schema.ID{table}, "stop at a table that has left its parent")
}
