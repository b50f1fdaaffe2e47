package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// forgetRowTypes makes open sessions look up again the row types of the tables and views that the swap replaces. PostgreSQL does
// not tie a cached plan to a row type, as in NULL::people, nor a compiled PL/pgSQL routine to a variable of type people[]. Both would
// fail with "cache lookup failed for type" until their session ends.
//
// Any change to pg_operator discards every cached plan, and any change to a routine's row has it compiled again. Neither waits for a client.
func (s *shadowPlan) forgetRowTypes(w *Script) {
	replaced := s.dropped.of(schema.KindTable)
	for _, id := range s.obstacles.whole {
		if e := s.before.Get(id); e.Kind.Is(schema.AnyView) {
			replaced = append(replaced, e)
		}
	}
	if len(replaced) == 0 {
		return
	}
	w.step(nil, ddl.Housekeeping("_statement text;", w.F(`
    CREATE OPERATOR %[1]v.#@#@# (RIGHTARG = integer, FUNCTION = pg_catalog.int4um);
    DROP OPERATOR %[1]v.#@#@# (NONE, integer);
    FOR _statement IN SELECT format('ALTER ROUTINE %%s SECURITY %%s', p.oid::regprocedure, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE lanname = 'plpgsql' AND pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE') AND NOT pg_is_other_temp_schema(pronamespace)
            AND NOT starts_with(proname, '_retrofit_') AND EXISTS (SELECT FROM unnest(ARRAY[%[2]v]) name WHERE strpos(lower(prosrc), lower(name)) > 0)
        ORDER BY p.oid
    LOOP EXECUTE _statement; END LOOP`, s.home, ddl.List(replaced, func(e *schema.Element) ddl.Text { return ddl.Literal(e.Name) })))).
		Purpose = "have open sessions forget the old row types, which their cached plans and routines hold"
}
