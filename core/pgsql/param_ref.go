package pgsql

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

const parameterOp = "parameter"

func (b *binding) inputs() []schema.Param {
	return slices.DeleteFunc(slices.Clone(b.site.Params), func(p schema.Param) bool { return !p.IsInput() })
}

func (b *binding) paramNumber(name string) int {
	return slices.IndexFunc(b.inputs(), func(p schema.Param) bool { return p.Name == name }) + 1
}

func (b *binding) param(number int) *term {
	if t := b.numberedVariable(number); t != nil {
		return t
	}
	t := newTerm(parameterOp).with(strconv.Itoa(number))
	if inputs := b.inputs(); number >= 1 && number <= len(inputs) {
		t.typ = typing.Of(inputs[number-1].Type).Bare()
	}
	return t
}

// qualifiedParam binds parameter.field and routine.parameter. The latter becomes $n, since the routine may be renamed.
func (b *binding) qualifiedParam(names []string, at int) (*term, label) {
	if t, l, found := b.variableRef(names, at); found {
		return t, l
	}
	b.lacks(at, true, names[:len(names)-1]...)
	number, rest := b.paramNumber(names[0]), 1
	if number == 0 || !b.rules.IsRow(b.rules.Underlying(b.param(number).typ)) && b.paramNumber(names[1]) > 0 {
		number, rest = b.paramNumber(names[1]), 2
		if number == 0 || len(names) > 3 {
			return b.fail(unresolved("no table or alias %s is in scope", dotted(names[:len(names)-1])).
				WithHint("check the name; a field of a composite column is written (column).field")), label{}
		}
		b.replace(at, at+3, "$"+strconv.Itoa(number))
	} else if len(b.sources) > 0 {
		b.yield(at, "$"+strconv.Itoa(number))
	}
	t, l := b.param(number), label{name: names[rest-1], lost: true}
	if rest < len(names) && names[rest] != "" {
		t, l = b.field(t, names[rest], at+2*rest)
	}
	return t, l
}
