package ddl

import (
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Routine is a function's or procedure's definition, as it follows CREATE or CREATE OR REPLACE.
func (w Writer) Routine(e *schema.Element) Text {
	routine := e.Routine()
	var params, columns []schema.Param
	for _, p := range routine.Params {
		if p.Mode == "table" {
			p.Mode = ""
			columns = append(columns, p)
		} else {
			params = append(params, p)
		}
	}
	text := w.F("%v %v(%v)", Keyword(e.Kind), e, w.Params(params))
	switch {
	case len(columns) > 0:
		text += w.F(" RETURNS TABLE (%v)", w.Params(columns))
	case !routine.Returns.IsZero():
		text += w.F(" RETURNS %v%v", w.If(routine.ReturnsSet, "SETOF "), routine.Returns)
	}
	text += w.F("\n    LANGUAGE %v", routine.Language) + Join(routine.Traits, "", func(trait string) Text { return Text(" " + trait) })
	switch {
	case !routine.SQLBody.IsZero():
		return text + w.F("\n    %v", routine.SQLBody)
	case routine.Symbol != "":
		return text + w.F("\n    AS %v, %v", Literal(routine.Body), Literal(routine.Symbol))
	}
	return text + "\n    AS " + Text(syntax.Dollar(routine.Body))
}

// Params formats a routine's parameters.
func (w Writer) Params(params []schema.Param) Text {
	return List(params, func(p schema.Param) Text {
		return w.If(p.Mode != "", "%v ", Words(p.Mode)) + w.If(p.Name != "", "%v ", p.Name) + w.F("%v", p.Type) +
			w.If(!p.Default.IsZero(), " DEFAULT %v", p.Default)
	})
}
