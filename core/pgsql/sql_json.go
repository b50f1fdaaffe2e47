package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// jsonTableColumns reads the COLUMNS at a token, which the bridge has kept from the parser.
func (b *binding) jsonTableColumns(s *source, at int) {
	var nested []int
	for _, item := range b.Items(at+2, b.Next(at+1)-1) {
		name := item[0]
		switch inner := b.Find(name, "columns", "("); {
		case b.Get(name).Is("nested") && inner >= 0 && inner < item[1]:
			nested = append(nested, inner)
		case b.Match(name+1, "for", "ordinality"):
			s.addColumn(b.Get(name).Name(), typing.Integer)
		default:
			s.addColumn(b.Get(name).Name(), b.typeAt(name+1))
		}
	}
	for _, inner := range nested {
		b.jsonTableColumns(s, inner)
	}
}

// typeAt binds a type name that the parser has not seen.
func (b *binding) typeAt(i int) typing.Type {
	t, err := b.Type(b.Cut(i, b.TypeEnd(i)))
	if err != nil {
		b.fail(err)
	} else if t.Element != 0 {
		b.refer(nameRef, i, b.NameEnd(i), t.Element)
	}
	return typing.Of(t)
}

var sqlJSONTypes = map[string]string{"json": "json", "json_scalar": "json", "json_value": "text", "json_query": "jsonb", "json_exists": "boolean", "json_serialize": "text"}

// sqlJSON binds JSON_VALUE and its kin. Their options count as they are written.
func (b *binding) sqlJSON(at int, args []*term) *term {
	name := b.Get(at).Name()
	t := b.loose(name, b.guessConstants(args, false)...).as(typing.Of(schema.Type{Text: sqlJSONTypes[name]}))
	for _, option := range jsonOptions(b.Tokens, at+1) {
		for i := option[0]; i < option[1]; i++ {
			if b.Get(i).Is("returning") {
				t.typ = b.typeAt(i + 1)
				i = b.TypeEnd(i+1) - 1
			} else if b.Get(i).Kind == WordToken {
				t.detail += " " + b.Get(i).Name()
			} else {
				t.detail += " " + b.Get(i).Text
			}
		}
	}
	t.args = append(t.args, newTerm(nullOp).as(t.typ))
	return t
}

func isSQLJSON(name string) bool {
	return strings.HasPrefix(name, "json") &&
		slices.Contains([]string{"json", "json_scalar", "json_table", "json_value", "json_query", "json_exists", "json_serialize"}, name)
}

// startsOperand reports whether what follows a token is part of an expression, as false is in DEFAULT false ON EMPTY.
func startsOperand(before Token) bool {
	return before.Kind == OperatorToken || before.IsAny("default", "is", "not", "and", "or", "from", "::", ".")
}

// jsonOptions returns the runs of tokens in an SQL/JSON call that are not its expressions.
func jsonOptions(ts Tokens, open int) [][2]int {
	var options [][2]int
	for i := open + 1; ; {
		start := ts.Until(i, "passing", "returning", "as", "format", "columns", "with", "without", "keep", "omit",
			"default", "on", "error", "null", "true", "false", "unknown", "empty")
		word := ts.Get(start)
		switch {
		case word.Kind != WordToken:
			return options
		case word.IsAny("error", "null", "true", "false", "unknown") && (!ts.Get(start+1).Is("on") || startsOperand(ts.Get(start-1))),
			word.IsAny("empty", "keep", "omit", "format", "columns") && (start == i || ts.Get(start-1).IsAny(".", ",")):
			i = start + 1
			continue
		case word.IsAny("passing", "default"):
			i = start + 1
		default:
			i = ts.Until(start+1, "passing", "default", ",")
			if ts.Get(i).IsAny("passing", "default") {
				i++
			}
		}
		options = append(options, [2]int{start, i})
	}
}
