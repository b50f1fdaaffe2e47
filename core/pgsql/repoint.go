package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Repoint makes a view's query, as the server prints it, read another relation, which is given as SQL.
// visible says whether the search path finds the old one without its schema.
func Repoint(query, schema, name string, visible bool, replacement string) (string, error) {
	p, f := syntax.Parse(query)
	if f != nil {
		return "", f.Refusal
	}
	var relations []*pg.RangeVar
	syntax.Walk(p.Trees[0], func(t syntax.Tree) bool {
		switch n := t.(type) {
		case *pg.CommonTableExpr: // the server then prints the table with its schema
			visible = visible && n.Ctename != name
		case *pg.LockingClause: // its names are aliases
			return false
		case *pg.RangeVar:
			relations = append(relations, n)
		}
		return true
	})
	ts := syntax.Tokenize(query)
	var splices []Splice
	for _, r := range relations {
		if r.Relname == name && (r.Schemaname == schema || r.Schemaname == "" && visible) {
			i := ts.Index(r.Location)
			splice := Splice{ts.Get(i).At, ts.Get(ts.NameEnd(i) - 1).End(), replacement}
			if r.Alias == nil {
				splice.Text += " AS " + Ident(name)
			}
			splices = append(splices, splice)
		}
	}
	return Spliced(query, splices), nil
}

// Spliced applies splices that do not overlap.
func Spliced(text string, splices []Splice) string {
	for _, s := range slices.Backward(sortedSplices(splices)) {
		text = text[:s.Start] + s.Text + text[s.End:]
	}
	return text
}
