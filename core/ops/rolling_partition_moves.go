package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// KeepsNullInMoves reports whether a filled column may hold a NULL that a change of partition must not replace.
func (b Between) KeepsNullInMoves(column schema.ID) bool {
	final := b.End.Get(column)
	return (final == nil || !final.Column().NotNull) && len(b.Partitions(b.Get(column).Parent)) > 0
}

// sparingMovedRows makes a fill's trigger pass over the insert half of an UPDATE that takes a row to another partition.
//
// PostgreSQL fires the row's BEFORE UPDATE, BEFORE DELETE and BEFORE INSERT triggers in turn, and tells none of them
// that it is a move. So each leaves a note for the next in a setting: first the row's place, then that it has left it.
// A real DELETE meets a later version of the row, in another place.
func (w *Script) sparingMovedRows(t releaseTrigger, isNull ddl.Text) releaseTrigger {
	const (
		note  = "pg_catalog.current_setting(_note, true)"
		place = "pg_catalog.concat(TG_RELID, _old.ctid)"
		// The time voids the note if another trigger skips the insert.
		left = "pg_catalog.concat('left ', pg_catalog.date_part('epoch', pg_catalog.statement_timestamp()))"
	)
	write := func(value ddl.Text) ddl.Text { return "_note := pg_catalog.set_config(_note, " + value + ", true);" }
	t.onDelete = true
	t.declarations += w.F(" _note text := pg_catalog.concat(%v, pg_catalog.pg_trigger_depth());", ddl.Literal("retrofit."+t.name+"_"))
	t.body = w.F(`
        IF TG_OP = 'DELETE' THEN
            IF %[1]v = %[2]v THEN %[4]v END IF;
            RETURN _old;
        ELSIF TG_OP = 'INSERT' AND %[1]v = %[3]v THEN
            %[5]v
            RETURN _new;
        END IF;%[6]v
        IF TG_OP = 'UPDATE' AND %[7]v THEN %[8]v END IF;`,
		ddl.Text(note), ddl.Text(place), ddl.Text(left), write(left), write("''"), t.body, isNull, write(place))
	return t
}
