package pgsql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

var paramsFrame = frame{"a list of parameters such as a integer, OUT b text", "CREATE FUNCTION f(", ")"}

var paramModes = map[pg.FunctionParameterMode]string{
	pg.FunctionParameterMode_FUNC_PARAM_OUT:      "out",
	pg.FunctionParameterMode_FUNC_PARAM_INOUT:    "inout",
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: "variadic",
}

// Params reads a routine's parameters. The word TABLE before one makes it a column of RETURNS TABLE.
func (b Binder) Params(text string) ([]schema.Param, error) {
	ts := trimmed(text)
	if ts.Len() == 0 {
		return nil, nil
	}
	items, parsed := ts.Items(0, ts.Len()), []byte(ts.Text)
	for _, item := range items {
		if mode := ts.Get(item[0]); mode.Is("table") {
			copy(parsed[mode.At:], "OUT  ")
		}
	}
	tree, err := paramsFrame.parse(syntax.Tokens{Text: string(parsed), List: ts.List})
	if err != nil {
		return nil, err
	}
	params := make([]schema.Param, len(items))
	for i, node := range tree.GetCreateFunctionStmt().Parameters {
		n, p := node.GetFunctionParameter(), &params[i]
		p.Mode, p.Name = paramModes[n.Mode], n.Name
		if ts.Get(items[i][0]).Is("table") {
			p.Mode = "table"
		}
		start := ts.Index(n.ArgType.Location - int32(len(paramsFrame.before)))
		end := ts.TypeEnd(start)
		p.Type, err = b.RoutineType(ts.Cut(start, end))
		if err != nil {
			return nil, err
		}
		if n.Defexpr != nil {
			p.Default, err = b.Bind(Site{Clause: Default, Type: p.Type}, ts.Cut(end+1, items[i][1]))
			if err != nil {
				return nil, err
			}
		}
	}
	return params, nil
}

// RoutineType is Type for a routine's parameter or result, which may also be table.column%TYPE.
func (b Binder) RoutineType(text string) (schema.Type, error) {
	if !strings.Contains(text, "%") {
		return b.Type(text)
	}
	ts := trimmed(text)
	names := ts.Names(0)
	if end := ts.NameEnd(0); len(names) < 2 || end != ts.Len()-2 || !ts.Match(end, "%", "type") {
		return b.Type(text)
	}
	if parent := b.find(names[:len(names)-1], schema.AnyRelation|schema.KindComposite); parent != nil {
		if column := b.Catalog.Child(parent.ID, schema.KindColumn, last(names)); column != nil {
			if t := b.Catalog.TypeOf(column); !t.IsZero() {
				return t, nil
			}
		}
	}
	return schema.Type{}, unresolved("the type of column %s is not known", dotted(names)).WithHint("check the name, or write the type itself")
}
