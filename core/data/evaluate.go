package data

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// datum is a value as far as it can be known with no server. The zero value is one that cannot.
type datum struct {
	class  datumClass
	text   string
	number *big.Rat
}

type datumClass uint8

const (
	unknownDatum datumClass = iota
	nullDatum
	// untypedDatum is a string constant, which takes the class of what it is compared with.
	untypedDatum
	numberDatum
	booleanDatum
	dateDatum
	// textDatum has no order here, since that is the collation's.
	textDatum
)

func truth(holds bool) datum { return datum{class: booleanDatum, text: strconv.FormatBool(holds)} }

func (d datum) is(holds bool) bool { return d == truth(holds) }

// as reads an untyped constant as a class.
func (d datum) as(class datumClass) datum {
	if d.class != untypedDatum {
		return d
	}
	switch word := strings.ToLower(strings.TrimSpace(d.text)); class {
	case numberDatum:
		if plainNumber().MatchString(word) {
			number, _ := new(big.Rat).SetString(word) // it is digits
			return datum{class: numberDatum, number: number}
		}
	case booleanDatum:
		if at := slices.Index([]string{"t", "f", "true", "false"}, word); at >= 0 {
			return truth(at%2 == 0)
		}
	case dateDatum:
		if plainDate().MatchString(word) {
			return datum{class: dateDatum, text: word}
		}
	case textDatum, untypedDatum:
		return datum{class: textDatum, text: d.text}
	}
	return datum{}
}

// stored gives a value as a type holds it, where that is the value as written.
func (d datum) stored(c *schema.Catalog, t schema.Type) datum {
	t = ops.Underlying(c, t)
	parts := t.Parts()
	switch e := c.Get(t.Element); {
	case d.class == nullDatum:
		return d
	case parts.Array:
	case e != nil && e.Kind == schema.KindEnum, e == nil && isText(parts) && !strings.HasSuffix(d.text, " "):
		d = d.as(textDatum)
		if d.class == textDatum && (parts.Modifiers == "" || fitsLength(d.text, parts.Modifiers)) {
			return d
		}
	case e != nil:
	case isInteger(parts), parts.Base == "numeric", parts.Base == "double precision", parts.Base == "real":
		d = d.as(numberDatum)
		if d.class == numberDatum && keepsDigits(d.number, parts) {
			return d
		}
	case parts.Base == "boolean" && d.as(booleanDatum).class == booleanDatum:
		return d.as(booleanDatum)
	case parts.Base == "date" && d.as(dateDatum).class == dateDatum:
		return d.as(dateDatum)
	}
	return datum{}
}

func fitsLength(text, limit string) bool {
	most, _ := strconv.Atoi(limit)
	return utf8.RuneCountInString(text) <= most
}

// keepsDigits reports whether a type stores a number with no rounding.
func keepsDigits(number *big.Rat, parts schema.TypeParts) bool {
	digits, _ := number.FloatPrec()
	_, scaleText, _ := strings.Cut(parts.Modifiers, ",")
	scale, _ := strconv.Atoi(scaleText)
	switch parts.Base {
	case "numeric":
		return parts.Modifiers == "" || digits <= scale
	case "real":
		_, exact := number.Float32()
		return exact
	case "double precision":
		_, exact := number.Float64()
		return exact
	}
	return number.IsInt()
}

// evaluator works out a check for one row. Whatever it does not understand is unknown, and breaks nothing.
type evaluator struct {
	catalog *schema.Catalog
	column  func(name string) datum
}

func (e evaluator) value(node *syntax.Node) datum {
	switch {
	case node.GetAConst() != nil:
		return constantDatum(node.GetAConst())
	case node.GetColumnRef() != nil:
		fields := node.GetColumnRef().Fields
		return e.column(fields[len(fields)-1].GetString_().GetSval())
	case node.GetTypeCast() != nil:
		return e.cast(e.value(node.GetTypeCast().Arg), node.GetTypeCast().TypeName, false)
	case node.GetNullTest() != nil:
		if arg := e.value(node.GetNullTest().Arg); arg.class != unknownDatum {
			return truth(arg.class == nullDatum == (node.GetNullTest().Nulltesttype == syntax.IS_NULL))
		}
	case node.GetBoolExpr() != nil:
		return e.logic(node.GetBoolExpr())
	case node.GetAExpr() != nil:
		return e.operator(node.GetAExpr())
	case node.GetFuncCall() != nil:
		return e.length(node.GetFuncCall())
	}
	return datum{}
}

func constantDatum(c *syntax.A_Const) datum {
	switch {
	case c.Isnull:
		return datum{class: nullDatum}
	case c.GetIval() != nil:
		return datum{class: numberDatum, number: big.NewRat(int64(c.GetIval().Ival), 1)}
	case c.GetFval() != nil:
		return datum{class: untypedDatum, text: c.GetFval().Fval}.as(numberDatum)
	case c.GetBoolval() != nil:
		return truth(c.GetBoolval().Boolval)
	case c.GetSval() != nil:
		return datum{class: untypedDatum, text: c.GetSval().Sval}
	}
	return datum{}
}

func (e evaluator) cast(d datum, to *syntax.TypeNameNode, ofItem bool) datum {
	names := syntax.Strings(to.Names)
	if len(to.Typmods) > 0 || len(to.ArrayBounds) > 0 != ofItem {
		return datum{}
	}
	t := schema.Type{Text: names[len(names)-1]}
	if own := find(e.catalog, nil, names, schema.AnyType); own != nil {
		t.Element = own.ID
	}
	return d.stored(e.catalog, t)
}

func (e evaluator) length(call *syntax.FuncCall) datum {
	name := strings.TrimPrefix(strings.Join(syntax.Strings(call.Funcname), "."), "pg_catalog.")
	if len(call.Args) != 1 || !slices.Contains([]string{"length", "char_length", "character_length"}, name) {
		return datum{}
	}
	if arg := e.value(call.Args[0]); arg.class == textDatum {
		return datum{class: numberDatum, number: big.NewRat(int64(utf8.RuneCountInString(arg.text)), 1)}
	}
	return datum{}
}

func (e evaluator) logic(expr *syntax.BoolExpr) datum {
	args := make([]datum, len(expr.Args))
	for i, arg := range expr.Args {
		args[i] = e.value(arg)
	}
	if expr.Boolop == syntax.NOT_EXPR {
		return negated(args[0])
	}
	return combined(expr.Boolop == syntax.OR_EXPR, args...)
}

func negated(d datum) datum {
	if d.class == booleanDatum {
		return truth(d.is(false))
	}
	return d
}

// combined is OR if the decisive value is true, and AND if it is false.
func combined(decisive bool, args ...datum) datum {
	result := truth(!decisive)
	for _, arg := range args {
		switch {
		case arg.is(decisive):
			return arg
		case arg.class == nullDatum && result.class != unknownDatum:
			result = arg
		case arg.class != booleanDatum:
			result = datum{}
		}
	}
	return result
}

func (e evaluator) operator(expr *syntax.A_Expr) datum {
	if len(expr.Name) != 1 || expr.Lexpr == nil {
		return datum{}
	}
	name, left := syntax.Strings(expr.Name)[0], e.value(expr.Lexpr)
	if expr.Kind == syntax.AEXPR_OP {
		return compared(left, name, e.value(expr.Rexpr))
	}
	items := e.items(expr.Rexpr)
	switch {
	case items == nil:
	case expr.Kind == syntax.AEXPR_BETWEEN:
		return combined(false, compared(left, ">=", items[0]), compared(left, "<=", items[1]))
	case expr.Kind == syntax.AEXPR_NOT_BETWEEN:
		return combined(true, compared(left, "<", items[0]), compared(left, ">", items[1]))
	case expr.Kind == syntax.AEXPR_IN, expr.Kind == syntax.AEXPR_OP_ANY, expr.Kind == syntax.AEXPR_OP_ALL:
		for i, item := range items {
			items[i] = compared(left, name, item)
		}
		return combined(expr.Kind == syntax.AEXPR_OP_ANY || expr.Kind == syntax.AEXPR_IN && name == "=", items...)
	}
	return datum{}
}

// items gives the values of a list or an ARRAY[…], or nil for anything else.
func (e evaluator) items(node *syntax.Node) (items []datum) {
	if cast := node.GetTypeCast(); cast != nil {
		items = e.items(cast.Arg)
		for i, item := range items {
			items[i] = e.cast(item, cast.TypeName, true)
		}
		return items
	}
	for _, item := range slices.Concat(node.GetList().GetItems(), node.GetAArrayExpr().GetElements()) {
		items = append(items, e.value(item))
	}
	return items
}

func compared(a datum, operator string, b datum) datum {
	holds, known := map[string][3]bool{
		"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
		">": {false, false, true}, ">=": {false, true, true}, "<>": {true, false, true},
	}[operator]
	if known && (a.class == nullDatum || b.class == nullDatum) {
		return datum{class: nullDatum}
	}
	a = a.as(b.class)
	b = b.as(a.class)
	switch {
	case !known || a.class != b.class || a.class == unknownDatum, a.class == textDatum && holds[0] != holds[2]:
		return datum{}
	case a.class == numberDatum:
		return truth(holds[a.number.Cmp(b.number)+1])
	}
	return truth(holds[strings.Compare(a.text, b.text)+1])
}
