package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// forgetTypes makes open sessions look up again the types that were dropped and recreated, the row types of tables and views
// included. PostgreSQL does not tie a cached plan to such a type, as in NULL::people, nor a compiled PL/pgSQL routine to the types
// of its variables. Both would fail with "cache lookup failed for type" until their session ends.
//
// Any change to pg_operator discards every cached plan, and any change to a routine's row has it compiled again. Neither waits for a client.
func (w *Script) forgetTypes(dropped []*schema.Element) {
	var words []string
	var home schema.ID
	for _, old := range dropped {
		const typed = schema.KindTable | schema.AnyView | schema.AnyType
		if !old.Kind.Is(typed) || w.Find(old.Parent, typed, old.Name) == nil {
			continue
		}
		home, words = old.Parent, append(words, old.Name)
		if old.Kind.Is(schema.AnyType) {
			words = append(words, "%type") // a variable may take the type from a column
		}
	}
	if words == nil {
		return
	}
	slices.Sort(words)
	w.step(nil, ddl.Housekeeping("_statement text;", w.F(`
    CREATE OPERATOR %[1]v.#@#@# (RIGHTARG = integer, FUNCTION = pg_catalog.int4um);
    DROP OPERATOR %[1]v.#@#@# (NONE, integer);
    FOR _statement IN SELECT format('ALTER ROUTINE %%s SECURITY %%s', p.oid::regprocedure, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE lanname = 'plpgsql' AND pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE') AND NOT pg_is_other_temp_schema(pronamespace)
            AND NOT starts_with(proname, '_retrofit_') AND EXISTS (SELECT FROM unnest(ARRAY[%[2]v]) name WHERE strpos(lower(prosrc), lower(name)) > 0)
        ORDER BY p.oid
    LOOP EXECUTE _statement; END LOOP`, home, ddl.List(slices.Compact(words), ddl.Literal)))).
		Purpose = "have open sessions forget the old types, which their cached plans and routines hold"
}
