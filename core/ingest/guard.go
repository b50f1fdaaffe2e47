package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A guard is a condition on PostgreSQL's catalog, such as NOT EXISTS (SELECT FROM pg_type WHERE typname = 'mood').
// It is answered from the catalog that the import has built. Every value is text, booleans and NULL included.
const (
	yes  = "true"
	no   = "false"
	null = "\x00"
)

func truth(holds bool) string { return strconv.FormatBool(holds) }

// row is one row of a system catalog, under the name that the query gives its table.
type row struct {
	table string
	// facts says which fact about the element each column holds.
	facts   map[string]string
	element *schema.Element
}

func (im *importer) holds(condition string, at int) bool {
	query := im.parseNested("SELECT "+condition, at).Tree.GetSelectStmt()
	return im.scalar(query, nil) == yes
}

func (im *importer) refuseCondition() string {
	im.needsObserve("a condition in the DO block is about more than which objects exist")
	return null
}

func (im *importer) value(node *syntax.Node, scope []row) string {
	switch n := unwrap(node).(type) {
	case *syntax.A_Const:
		if n.Isnull {
			return null
		}
		return constant(node)
	case *syntax.ColumnRef:
		for _, r := range slices.Backward(scope) {
			if fact := r.fact(node); fact != "" {
				return im.fact(r.element, fact)
			}
		}
	case *syntax.NullTest:
		return truth((im.value(n.Arg, scope) == null) == (n.Nulltesttype == syntax.IS_NULL))
	case *syntax.BoolExpr:
		return im.logic(n, scope)
	case *syntax.A_Expr:
		return im.comparison(n, scope)
	case *syntax.TypeCast:
		return im.call("::"+last(syntax.Strings(n.TypeName.Names)), im.value(n.Arg, scope))
	case *syntax.FuncCall:
		if name := last(syntax.Strings(n.Funcname)); len(n.Args) == 1 {
			return im.call(name, im.value(n.Args[0], scope))
		} else if name == "current_schema" {
			return im.currentSchema()
		}
	case *syntax.SQLValueFunction:
		if strings.HasSuffix(n.Op.String(), "CURRENT_SCHEMA") {
			return im.currentSchema()
		}
	case *syntax.SubLink:
		if query := n.Subselect.GetSelectStmt(); n.SubLinkType == syntax.EXISTS_SUBLINK {
			return truth(len(im.matches(query, scope)) > 0)
		} else if n.SubLinkType == syntax.EXPR_SUBLINK {
			return im.scalar(query, scope)
		}
	}
	return im.refuseCondition()
}

// fact returns what a column reference reads of the row, or "" if it is none, or another table's.
func (r row) fact(n *syntax.Node) string {
	return r.factNamed(syntax.Strings(n.GetColumnRef().GetFields()))
}

func (r row) factNamed(names []string) string {
	if len(names) == 0 || len(names) > 1 && names[len(names)-2] != r.table {
		return ""
	}
	return r.facts[last(names)]
}

func (im *importer) currentSchema() string {
	for _, name := range im.path {
		if name == schema.Public || im.FindSchema(name) != nil {
			return name
		}
	}
	return null
}

func (im *importer) logic(n *syntax.BoolExpr, scope []row) string {
	if n.Boolop == syntax.NOT_EXPR {
		return map[string]string{yes: no, no: yes, null: null}[im.value(n.Args[0], scope)]
	}
	decisive := truth(n.Boolop == syntax.OR_EXPR)
	result := truth(n.Boolop != syntax.OR_EXPR)
	for _, arg := range n.Args {
		switch im.value(arg, scope) {
		case decisive:
			return decisive
		case null:
			result = null
		}
	}
	return result
}

func (im *importer) comparison(n *syntax.A_Expr, scope []row) string {
	operator, others := last(syntax.Strings(n.Name)), []*syntax.Node{n.Rexpr}
	if n.Kind == syntax.AEXPR_IN {
		others = n.Rexpr.GetList().Items
	} else if n.Kind != syntax.AEXPR_OP || n.Lexpr == nil {
		return im.refuseCondition()
	}
	left := im.value(n.Lexpr, scope)
	for _, other := range others {
		right := im.value(other, scope)
		for _, r := range scope {
			right, left = asFact(r.fact(n.Lexpr), right), asFact(r.fact(other), left)
		}
		a, errA := strconv.Atoi(left)
		b, errB := strconv.Atoi(right)
		order, ordered := map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[operator]
		switch {
		case left == null || right == null:
			return null
		case ordered && cmp.Or(errA, errB) == nil:
			return truth(order)
		case operator != "=" && operator != "<>":
			return im.refuseCondition()
		case left == right:
			return truth(operator == "=")
		}
	}
	return truth(operator == "<>")
}

// asFact converts a value that is compared with a fact to that fact's type.
func asFact(fact, value string) string {
	switch {
	case value == null:
	case fact == "name", fact == "table", fact == "schema":
		return schema.CutName(value, schema.MaxNameBytes)
	case fact == "notNull", fact == "isInternal", fact == no:
		return truth(isTrue(value))
	}
	return value
}

// oidTypes gives the kinds that each object identifier type names.
var oidTypes = map[string]schema.Kind{
	"regclass": schema.ClassNames, "regtype": schema.TypeNames, "regproc": schema.AnyRoutine, "regnamespace": schema.KindSchema,
}

// call applies a function of one argument, or a cast. An object identifier is "#" and the element's id.
func (im *importer) call(name, argument string) string {
	kinds, isOIDType := oidTypes[strings.TrimPrefix(strings.TrimPrefix(name, "to_"), "::")]
	isIdentifier := strings.HasPrefix(argument, "#")
	switch {
	case argument == null, isIdentifier && (isOIDType || name == "::oid"), !isIdentifier && (name == "::text" || name == "::name"):
		return argument
	case name == "lower":
		return strings.ToLower(argument)
	case name == "pg_table_is_visible" || name == "pg_type_is_visible":
		id, _ := schema.ParseID(strings.TrimPrefix(argument, "#"))
		return truth(slices.Contains(im.path, im.SchemaOf(id).Name))
	case !isOIDType:
		return im.refuseCondition()
	}
	ts := syntax.Tokenize(argument)
	if ts.Len() == 0 || strings.Contains(argument, "/*") || strings.Contains(argument, "--") {
		im.refuseCondition()
	}
	names := ts.Names(0)
	e := im.find(names, kinds)
	if kinds == schema.KindSchema {
		e = im.FindSchema(names[0])
	}
	if e != nil {
		return oid(e.ID)
	}
	if isSystem(names[0]) || slices.Contains(im.path, "information_schema") {
		im.needsObserve("the DO block asks about " + argument + ", which may be one of PostgreSQL's own objects")
	}
	if !strings.HasPrefix(name, "to_") {
		im.missing(kinds, names)
	}
	return null
}
