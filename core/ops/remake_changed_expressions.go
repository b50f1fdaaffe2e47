package ops

import (
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// stopAtEditedExpressions stops the script at a check, an index's predicate or a generated column that has been edited by hand, and
// would come back as the oplog has it. A column that the op redefines is not compared.
func (w *Script) stopAtEditedExpressions(exposures []exposure, redefined *schema.Element) {
	var forms []string
	expected, about := map[string][]expectedSQL{}, map[string][]schema.ID{}
	seen := map[schema.ID]bool{}
	for _, x := range exposures {
		if x.losesValues || redefined != nil && redefined.Kind == schema.KindColumn && redefined.ID == x.element.ID {
			seen[x.element.ID] = true
		}
	}
	for _, e := range w.exposedDefinitions(exposures) {
		form, x := w.expectedExpression(e)
		if seen[e.ID] || x.recorded.IsZero() || clockLiteral.MatchString(x.recorded.Text) {
			continue
		}
		if expected[form] == nil {
			forms = append(forms, form)
		}
		seen[e.ID], expected[form], about[form] = true, append(expected[form], x), append(about[form], e.ID)
	}
	for _, form := range forms {
		w.stopAtChangedSQL(expected[form], comparison{form: form, ignoresCasts: true}, about[form], "stop at an expression that has been changed by hand")
	}
}

// expectedExpression returns an element's expression, and the form of a query that reads it. An inherited one is checked through its origin.
func (w *Script) expectedExpression(e *schema.Element) (form string, x expectedSQL) {
	switch {
	case e.AttachedTo != 0 || len(w.Origins(e)) > 0:
	case e.Kind == schema.KindCheck:
		form = asCondition
		if domain := w.Get(e.Parent); domain.Kind == schema.KindDomain {
			form = "SELECT FROM (SELECT NULL::" + strings.ReplaceAll(string(w.F("%v", domain.Column().Type)), "%", "%%") + ") domain (value) WHERE (%2$s)"
		}
		return form, expectedSQL{"the expression of " + w.Describe(e), e.Parent, e.Check().Expr, "SELECT pg_get_expr(conbin, conrelid) FROM " + w.constraintRow(e)}
	case e.Index() != nil:
		return asCondition, expectedSQL{"the predicate of " + w.Describe(e), e.Parent, e.Index().Where,
			w.F("SELECT pg_get_expr(indpred, indrelid) FROM pg_index WHERE indexrelid = %v", w.indexOID(e))}
	// A bare constant is read as a value of its column's type, which a query would not do.
	case e.Kind == schema.KindColumn && len(e.Column().Generated.Refs) > 0:
		return "SELECT FROM %s WHERE (%s) IS NULL", expectedSQL{"the expression of " + w.Describe(e), e.Parent, e.Column().Generated,
			w.F("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = %v AND attname = %v",
				w.regclassOrNull(e.Parent), ddl.Literal(e.Name))}
	}
	return "", expectedSQL{}
}
