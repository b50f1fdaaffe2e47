package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// remadeDefaults returns the columns and domains whose recorded defaults a change sets again: those of ids, and those in what it drops.
func (w *Script) remadeDefaults(ids []schema.ID, exposures []exposure) (defaulted []*schema.Element) {
	ids = slices.Clone(ids)
	for _, x := range exposures {
		if !x.onlyRead {
			ids = append(append(ids, x.element.ID), schema.IDs(w.Children(x.element.ID, schema.KindColumn))...)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		e := w.Get(id)
		if def := e.Column(); def != nil && !def.Default.IsZero() && !clockLiteral.MatchString(def.Default.Text) {
			defaulted = append(defaulted, e)
		}
	}
	return defaulted
}

// stopAtChangedDefaults stops the script at a default that has been edited or dropped by hand, and would come back as the oplog has it.
//
// A default keeps the types of its constants when a plain ALTER TABLE changes its column's type. So each text is cast to the
// column's type and planned, which folds the constants and calls no volatile function.
func (w *Script) stopAtChangedDefaults(ids []schema.ID, exposures []exposure) {
	defaulted := w.remadeDefaults(ids, exposures)
	if len(defaulted) == 0 {
		return
	}
	rows := ddl.Join(defaulted, ",\n        ", func(e *schema.Element) ddl.Text {
		id := w.F("to_regtype(%v)", ddl.Literal(string(w.Name(e))))
		column := ddl.Text("NULL")
		if e.Kind == schema.KindColumn {
			id, column = w.regclassOrNull(e.Parent), ddl.Literal(e.Name)
		}
		return w.F("(%v, %v::oid, %v, %v)", ddl.Literal("the default of "+w.PathOf(e)), id, column, w.asText(e.Column().Default))
	})
	step := w.step(nil, ddl.Housekeeping("c record; plan json; forms text[]; lacking text;", w.F(`
    FOR c IN SELECT description, type, ARRAY[recorded, coalesce(actual, 'NULL')] AS texts FROM (VALUES %v) defaults (description, id, col, recorded), LATERAL (
        SELECT format_type(atttypid, atttypmod), pg_get_expr(adbin, adrelid) FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = id AND attname = col
        UNION ALL SELECT format_type(typbasetype, typtypmod), pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = id AND col IS NULL) held (type, actual)
    LOOP
        CONTINUE WHEN c.texts[1] IN (c.texts[2], regexp_replace(c.texts[2], '::[^'':()]+$', ''));
        BEGIN
            FOR i IN 1..2 LOOP
                EXECUTE format('EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) SELECT (%%s)::%%s', c.texts[i] || chr(10), c.type) INTO plan;
                forms[i] := plan #>> '{0,Plan,Output}';
            END LOOP;
        EXCEPTION WHEN insufficient_privilege THEN CONTINUE;
        END;
        IF forms[1] <> forms[2] THEN lacking := concat_ws(', ', lacking, c.description); END IF;
    END LOOP;`, rows)+raiseIfAny(oplogLacks+"and this change would lose it", recordOrRemove)))
	step.About, step.Purpose = schema.IDs(defaulted), "stop at a default that has been changed by hand"
}
