package pgsql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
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
		if f := call.GetFuncCall(); len(f.GetArgs()) > 1 && dotted(syntax.Strings(f.Funcname)) == "unnest" {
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
	// Only a single function gives its alias to its column, and can take column aliases.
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
				s.columns = append(s.columns, b.elementColumn(s, e))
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
