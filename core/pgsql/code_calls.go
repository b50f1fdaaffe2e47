package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// nameArgument is where a built-in function takes an element's name as text.
type nameArgument struct {
	// fromEnd counts from the last argument, since the privilege functions may start with a role.
	fromEnd int
	// as is the object identifier type that reads such a name.
	as string
	// withColumn says that the next argument names a column of that relation.
	withColumn bool
}

var nameArguments = map[string]nameArgument{
	"to_regclass":              {1, "regclass", false},
	"to_regtype":               {1, "regtype", false},
	"to_regproc":               {1, "regproc", false},
	"to_regprocedure":          {1, "regprocedure", false},
	"to_regnamespace":          {1, "regnamespace", false},
	"row_security_active":      {1, "regclass", false},
	"pg_get_serial_sequence":   {2, "regclass", true},
	"has_table_privilege":      {2, "regclass", false},
	"has_sequence_privilege":   {2, "regclass", false},
	"has_any_column_privilege": {2, "regclass", false},
	"has_column_privilege":     {3, "regclass", true},
	"has_function_privilege":   {2, "regprocedure", false},
	"has_type_privilege":       {2, "regtype", false},
}

// keyedFunctions turn the names of a row's fields into keys, or keys into fields.
var keyedFunctions = strings.Fields(`to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg
	json_build_object jsonb_build_object json_build_array jsonb_build_array
	json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset hstore populate_record`)

// MayHaveKeys reports whether a text may call a function that takes the names of a row's fields for keys.
func MayHaveKeys(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(keyedFunctions, func(name string) bool { return strings.Contains(text, name) })
}

// codeCall finds the elements that a call at a token names through the values of its arguments, and replaces those arguments.
func (b *binding) codeCall(names []string, at int, args []*term) {
	if b.code == nil || b.find(names, schema.AnyRoutine) != nil {
		return
	}
	if slices.Contains(keyedFunctions, last(names)) {
		b.noteKeys(at, args)
	}
	if spec, found := nameArguments[last(names)]; found && len(withoutCatalog(names)) == 1 && len(args) >= spec.fromEnd {
		b.bindNameArgument(spec, args[len(args)-spec.fromEnd:], strings.HasPrefix(last(names), "to_reg"))
	}
}

func (b *binding) noteKeys(at int, args []*term) {
	for _, arg := range args {
		if row := b.rules.Underlying(b.rules.Underlying(arg.typ).Item()); b.rules.IsRow(row) {
			for _, column := range b.Catalog.Columns(row.Element) {
				b.code.reader.keys = append(b.code.reader.keys, Use{ID: column.ID, At: b.code.at + b.Get(at).At})
			}
		}
	}
}

// bindNameArgument binds the first of some arguments, if it is a string. mayLack says that the function gives NULL for no such element.
func (b *binding) bindNameArgument(spec nameArgument, args []*term, mayLack bool) {
	isString := func(t *term) bool {
		return t.op == constantOp && t.typ == typing.Untyped && b.Get(t.token).Kind == syntax.StringToken
	}
	if !isString(args[0]) || mayLack && len(b.findObjects(args[0].detail, spec.as)) == 0 {
		return
	}
	if mayLack {
		b.code.optional = append(b.code.optional, b.Get(args[0].token).At)
	}
	id, rest := b.objectConstant(args[0], spec.as)
	if id == 0 {
		return
	}
	args[0] = &term{op: "object name", id: id, detail: rest, typ: typing.Text}
	if !spec.withColumn || !isString(args[1]) {
		return
	}
	columns := b.Catalog.Columns(id)
	at := slices.IndexFunc(columns, func(e *schema.Element) bool { return e.Name == args[1].detail })
	if at < 0 {
		b.lacks(args[1].token, false, args[1].detail)
		return
	}
	b.referInConstant(args[1], schema.Ref{Form: labelRef, Target: columns[at].ID})
	args[1] = &term{op: "column name", id: columns[at].ID, typ: typing.Text}
}
