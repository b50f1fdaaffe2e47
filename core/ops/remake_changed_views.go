package ops

import (
	"regexp"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// clockLiteral matches a constant that the server reads as the time at which it was written, so that no two readings compare.
var clockLiteral = regexp.MustCompile(`(?i)'\s*(now|today|tomorrow|yesterday)\b[^']*'`)

// stopAtChangedViews stops the script at a view whose query or options have been edited by hand, and would come back as the oplog
// has them.
func (w *Script) stopAtChangedViews(set *rebuildSet) {
	var queries []expectedSQL
	var options []ddl.Text
	var about []schema.ID
	for _, id := range set.whole {
		e := w.Get(id)
		if !e.Kind.Is(schema.AnyView) || set.redefined != nil && id == set.redefined.ID {
			continue
		}
		about = append(about, id)
		from := w.F("FROM pg_class WHERE oid = %v", w.regclassOrNull(id))
		if query := e.View().Query; !clockLiteral.MatchString(query.Text) {
			queries = append(queries, expectedSQL{"the query of " + w.Describe(e), id, query, "SELECT rtrim(pg_get_viewdef(oid), ';') " + from})
		}
		if e.Kind == schema.KindView {
			for _, option := range e.View().Options {
				options = append(options, w.F("(%v, (SELECT %v %v))", ddl.Literal("the option "+option.Name+" of "+w.Describe(e)), w.hasViewOption(option), from))
			}
		}
	}
	w.stopUnlessAll(options, about, "stop at a view's option that has been changed by hand")
	w.stopAtChangedSQL(queries, comparison{form: "SELECT FROM (%2$s) query"}, about, "stop at a view's query that has been changed by hand")
}

// hasViewOption is a condition on a view's row of pg_class. PostgreSQL keeps a value as it was spelled.
func (w *Script) hasViewOption(option schema.Option) ddl.Text {
	actual := w.F("(SELECT option_value FROM pg_options_to_table(reloptions) WHERE option_name = %v)", ddl.Literal(option.Name))
	if option.Name == "check_option" {
		return w.F("lower(%v) IS NOT DISTINCT FROM lower(%v)", actual, ddl.Literal(option.Value))
	}
	return w.F("coalesce(%v::boolean, false) = %v::boolean", actual, ddl.Literal(option.Value))
}
