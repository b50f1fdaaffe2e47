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

// codeCall finds the elements that a call at a token names through the values of its arguments, and replaces those arguments.
func (b *binding) codeCall(names []string, at int, args []*term) {
	if b.code == nil {
		return
	}
	if own := b.findAll(names, schema.AnyRoutine); len(own) > 0 {
		if slices.ContainsFunc(own, takesAnyRow) {
			b.noteKeys(at, args)
		}
		return
	}
	if slices.Contains(keyedFunctions, last(names)) {
		b.noteKeys(at, args)
	}
	if spec, found := nameArguments[last(names)]; found && len(withoutCatalog(names)) == 1 && len(args) >= spec.fromEnd {
		b.bindNameArgument(spec, args[len(args)-spec.fromEnd:], strings.HasPrefix(last(names), "to_reg"))
	}
}

// columnAsCall binds mail(p), which is p.mail where no function has the name. It returns nil for any other call.
func (b *binding) columnAsCall(names []string, at int, args []*term) (*term, label) {
	if b.code == nil || len(names) != 1 || len(args) != 1 {
		return nil, label{}
	}
	row := b.rules.Underlying(args[0].typ)
	if !b.rules.IsRow(row) || b.Catalog.Child(row.Element, schema.KindColumn, names[0]) == nil || len(b.overloads(names)) > 0 {
		return nil, label{}
	}
	return b.field(args[0], names[0], at)
}

// bindNameArgument binds the first of some arguments, if it is a string. mayLack says that the function gives NULL for no such element.
func (b *binding) bindNameArgument(spec nameArgument, args []*term, mayLack bool) {
	isString := func(t *term) bool {
		return t.op == constantOp && t.typ == typing.Untyped && b.Get(t.token).Kind == syntax.StringToken
	}
	if !isString(args[0]) || mayLack && len(b.findObjects(args[0].detail, spec.as)) == 0 && !b.namesMember(args[0].detail, spec.as) {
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
