package pgsql

import (
	"example.com/retrofit/core/pgsql/syntax"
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
	for _, option := range syntax.JSONOptions(b.Tokens, at+1) {
		for i := option[0]; i < option[1]; i++ {
			if b.Get(i).Is("returning") {
				t.typ = b.typeAt(i + 1)
				i = b.TypeEnd(i+1) - 1
			} else if b.Get(i).Kind == syntax.WordToken {
				t.detail += " " + b.Get(i).Name()
			} else {
				t.detail += " " + b.Get(i).Text
			}
		}
	}
	t.args = append(t.args, newTerm(nullOp).as(t.typ))
	return t
}
