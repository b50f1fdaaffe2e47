package pgsql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// scan is one function in FROM, with the columns that are declared for it.
type scan struct {
	call     *pg.Node
	declared []*pg.Node
}

// scans lists the functions of a FROM item, where unnest(a, b) is unnest(a) and unnest(b).
func scans(n *pg.RangeFunction) []scan {
	var list []scan
	for _, pair := range n.Functions {
		call, declared := pair.GetList().Items[0], pair.GetList().Items[1].GetList().GetItems()
		if f := call.GetFuncCall(); len(f.GetArgs()) > 1 && dotted(Strings(f.Funcname)) == "unnest" {
			for _, arg := range f.Args {
				list = append(list, scan{call: pg.MakeFuncCallNode(f.Funcname, []*pg.Node{arg}, -1)})
			}
		} else {
			list = append(list, scan{call, slices.Concat(declared, n.Coldeflist)})
		}
	}
	return list
}

func (b *binding) functionScan(n *pg.RangeFunction) (*term, *source) {
	s, list := b.newSource(""), scans(n)
	t := newTerm("scan").with(strconv.FormatBool(n.Ordinality))
	// Only a lone function lends its alias to its column, and has a place for column aliases.
	alias, lone := "", len(list) == 1 && !n.IsRowsfrom
	if len(list) == 1 {
		alias = n.Alias.GetAliasname()
	}
	for _, f := range list {
		call, l := b.labelled(f.call)
		s.name, t.args = cmp.Or(s.name, l.name), append(t.args, call)
		at := -1
		if f.call.GetFuncCall() != nil {
			at = b.token(f.call.GetFuncCall().Location)
		}
		end := b.Next(b.NameEnd(at))
		if n.Ordinality {
			end += 2
		}
		if lone && at >= 0 && n.Alias == nil && l.follows != 0 {
			b.insert(outputRef, end-1, l.follows, l.name)
		}
		switch row := b.rules.Underlying(call.typ); {
		case b.Get(at).Is("json_table"):
			b.jsonTableColumns(s, b.Find(at+2, "columns", "("))
		case len(f.declared) > 0:
			t.args = append(t.args, b.declaredColumns(s, f.declared))
		case b.rules.IsRow(row):
			for _, e := range b.Catalog.Columns(row.Element) {
				s.columns = append(s.columns, s.elementColumn(e))
			}
			if lone && at >= 0 && n.Alias != nil && !n.Ordinality {
				s.relation = row.Element
				b.placeAliases(s, end, n.Alias)
			}
		case len(call.yields) > 1 && call.id == 0 && strings.HasPrefix(l.name, "pg_"):
			s.leaveOpen() // these gain columns from one version to the next
		case len(call.yields) > 1:
			for i, c := range call.yields {
				s.addColumn(cmp.Or(c.Name, "column"+strconv.Itoa(i+1)), c.Type)
			}
		case call.typ.IsZero() || call.typ == typing.Record:
			s.leaveOpen()
		default:
			name := cmp.Or(alias, l.name)
			if len(call.yields) == 1 {
				name = cmp.Or(call.yields[0].Name, name)
			}
			s.addColumn(name, call.typ)
			s.scalar = len(list) == 1 && !n.Ordinality
		}
	}
	if n.Ordinality {
		s.addColumn("ordinality", typing.Bigint)
	}
	b.alias(s, n.Alias)
	return t, s
}

func (b *binding) declaredColumns(s *source, definitions []*pg.Node) *term {
	t := newTerm("columns")
	for _, n := range definitions {
		typ, _ := b.typeName(n.GetColumnDef().TypeName)
		s.addColumn(n.GetColumnDef().Colname, typ)
		t.args = append(t.args, newTerm(nullOp).with(n.GetColumnDef().Colname).as(typ))
	}
	return t
}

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

var sqlJSONTypes = map[string]string{"json": "json", "json_value": "text", "json_query": "jsonb", "json_exists": "boolean", "json_serialize": "text"}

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
