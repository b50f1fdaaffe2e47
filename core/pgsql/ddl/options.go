package ddl

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/schema"
)

var bareValue = text.Pattern(`^(-?(0|[1-9]\d*)(\.\d+)?|true|false|on|off|local|cascaded|auto)$`)

func (w Writer) optionName(name string) Text {
	return Join(strings.SplitN(name, ".", 2), ".", func(part string) Text { return w.F("%v", part) })
}

func optionValue(value string) Text {
	if bareValue().MatchString(value) {
		return Text(value)
	}
	return Literal(value)
}

func (w Writer) optionList(options schema.Options) Text {
	return List(options, func(o schema.Option) Text { return w.optionName(o.Name) + " = " + optionValue(o.Value) })
}

func (w Writer) with(options schema.Options) Text {
	return w.If(len(options) > 0, " WITH (%v)", w.optionList(options))
}

func (w Writer) storage(s schema.Storage) Text {
	return w.If(s.Method != "", " USING %v", s.Method) + w.with(s.Options) + w.If(s.Tablespace != "", " TABLESPACE %v", s.Tablespace)
}

// SetOptions returns the statements that set and reset options of a relation, index, key or column.
func (w Writer) SetOptions(e *schema.Element, set schema.Options, reset []string) []Text {
	var statements []Text
	var alter Text
	switch {
	case e.Kind == schema.KindColumn:
		alter = w.AlterColumn(e, true)
		statements, set, reset = w.columnClauses(e, set, reset)
	case e.Kind.Is(schema.AnyIndexed):
		alter = "ALTER INDEX " + w.Qualified(e)
	default:
		alter = w.Alter(e.ID)
	}
	if len(reset) > 0 {
		statements = append(statements, w.F("%v RESET (%v)", alter, List(reset, w.optionName)))
	}
	if len(set) > 0 {
		statements = append(statements, w.F("%v SET (%v)", alter, w.optionList(set)))
	}
	return statements
}

// columnClauses handles the settings that have clauses of their own, and returns the others.
func (w Writer) columnClauses(e *schema.Element, set schema.Options, reset []string) ([]Text, schema.Options, []string) {
	// SET STORAGE DEFAULT would do, but only from PostgreSQL 16. Most types of extensions are extended.
	usual := map[string]string{"statistics": "-1", "compression": "default", "storage": cmp.Or(w.DefaultStorage(w.TypeOf(e)), "extended")}
	var statements []Text
	clause := func(name, value string) bool {
		_, own := usual[name]
		switch {
		case name == "statistics":
			statements = append(statements, w.F("%v SET STATISTICS %v", w.AlterColumn(e, true), optionValue(value)))
		case own && value == "default":
			statements = append(statements, w.F("%v SET %v DEFAULT", w.AlterColumn(e, true), Words(name)))
		case own:
			statements = append(statements, w.F("%v SET %v %v", w.AlterColumn(e, true), Words(name), value))
		}
		return own
	}
	var otherSet schema.Options
	var otherReset []string
	for _, name := range reset {
		if !clause(name, usual[name]) {
			otherReset = append(otherReset, name)
		}
	}
	for _, option := range set {
		if !clause(option.Name, option.Value) {
			otherSet = append(otherSet, option)
		}
	}
	return statements, otherSet, otherReset
}
