package pgsql

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

var xmlType, jsonType, jsonbType = typing.Type{Base: "xml"}, typing.Type{Base: "json"}, typing.Type{Base: "jsonb"}

// construct gathers the parts of one piece of XML or JSON syntax, field by field.
type construct struct {
	*binding
	term *term
	name string
	// at is the token of that name.
	at int
	// values are the plain expressions among the term's arguments.
	values []*term
}

// otherSyntax binds the expressions inside XML and JSON syntax, and takes its options as they are.
func (b *binding) otherSyntax(n *pg.Node) (*term, label) {
	c := construct{binding: b, term: b.loose("")}
	syntax.Walk(n, c.visit)
	switch {
	case n.GetJsonIsPredicate() != nil, n.GetXmlExpr().GetOp() == pg.XmlExprOp_IS_DOCUMENT:
		return c.term.as(typing.Boolean), label{}
	case n.GetXmlExpr() != nil:
		c.term.typ = xmlType
	case b.code != nil && n.GetXmlSerialize() == nil:
		b.noteKeys(c.at, c.values)
	}
	if c.term.typ.IsZero() {
		// A JSON constructor gives json, unless it is given jsonb.
		c.term.typ = jsonType
		if slices.Contains(typesOf(c.values), jsonbType) {
			c.term.typ = jsonbType
		}
	}
	c.term.args = append(c.term.args, newTerm(nullOp).as(c.term.typ))
	return c.term, label{name: c.name}
}

func (c *construct) visit(t syntax.Tree) bool {
	switch n := t.(type) {
	case *pg.TypeName:
		c.term.typ, _ = c.typeName(n)
		return false
	case *pg.JsonFormat:
		if n.FormatType != pg.JsonFormatType_JS_FORMAT_DEFAULT {
			c.term.detail += " format json"
		}
		return false
	case *pg.WindowDef:
		c.term.args = append(c.term.args, c.window(n))
		return false
	}
	for field, value := range reflect.ValueOf(t).Elem().Fields() {
		if field.IsExported() && !value.IsZero() {
			c.field(field.Name, value)
		}
	}
	return false
}

func (c *construct) field(name string, value reflect.Value) {
	switch v := value.Interface().(type) {
	case *pg.Node:
		c.operand(v)
	case []*pg.Node:
		for _, item := range v {
			c.operand(item)
		}
	case syntax.Tree:
		syntax.Walk(v, c.visit)
	default:
		if name != "Location" {
			c.term.detail += fmt.Sprint(" ", name, "=", v)
		} else if i := c.token(int32(value.Int())); c.name == "" && c.Get(i+1).Is("(") {
			c.name, c.at = c.Get(i).Name(), i
		}
	}
}

// operand binds a node that is an expression unless it is a part of the syntax.
func (c *construct) operand(n *pg.Node) {
	var t *term
	switch v := n.GetNode().(type) {
	case *pg.Node_SelectStmt:
		// PostgreSQL prints JSON_ARRAY(SELECT …) as another query.
		t, c.formless = c.query(v.SelectStmt).term, true
	case *pg.Node_ResTarget:
		// XMLFOREST(a) takes a tag's name from a column, and keeps it.
		o := c.target(v.ResTarget)
		t = newTerm("named", o.term).with(o.name)
	case *pg.Node_SortBy:
		t = sortKey(v.SortBy, c.expr(v.SortBy.Node))
	case *pg.Node_String_, *pg.Node_JsonKeyValue, *pg.Node_JsonValueExpr:
		syntax.Walk(n, c.visit)
		return
	default:
		t = c.expr(n)
		if t != nil {
			c.values = append(c.values, c.typed(t))
		}
	}
	c.term.args = append(c.term.args, t)
}

func (b *binding) xmlTable(n *pg.RangeTableFunc) (*term, *source) {
	s := b.newSource("xmltable")
	t := b.loose("", b.exprAs(n.Rowexpr, typing.Text), b.exprAs(n.Docexpr, xmlType))
	for _, namespace := range n.Namespaces {
		t.args = append(t.args, b.exprAs(namespace.GetResTarget().Val, typing.Text))
	}
	for _, node := range n.Columns {
		c, typ := node.GetRangeTableFuncCol(), typing.Integer
		if !c.ForOrdinality {
			typ, _ = b.typeName(c.TypeName)
		}
		s.addColumn(c.Colname, typ)
		t.args = append(t.args, newTerm(castOp, b.exprAs(c.Colexpr, typing.Text), b.exprAs(c.Coldefexpr, typ)).with(c.Colname+strconv.FormatBool(c.IsNotNull)).as(typ))
	}
	b.alias(s, n.Alias)
	return t, s
}
