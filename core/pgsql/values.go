package pgsql

import (
	"cmp"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func (b *binding) values(lists []*pg.Node) result {
	var columns [][]*term
	for _, list := range lists {
		for i, item := range b.spread(list.GetList().Items) {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(columns[i], item)
		}
	}
	r, s := result{term: newTerm("values")}, b.newSource("*VALUES*")
	for i, items := range columns {
		items, common := b.unify(items)
		c := s.addColumn("column"+strconv.Itoa(i+1), common)
		r.term.args, r.outputs = append(r.term.args, newTerm("items", items...)), append(r.outputs, output{name: c.name, term: c.term})
	}
	b.scope.namespace = s.namespace()
	return r
}

// onlyValues returns the VALUES in SELECT column1 AS a, … FROM (VALUES …), which is how PostgreSQL prints
// a VALUES whose columns have been given names.
func (b *binding) onlyValues(n *pg.SelectStmt, r result) *term {
	if len(n.FromClause) != 1 || len(n.FromClause[0].GetRangeSubselect().GetSubquery().GetSelectStmt().GetValuesLists()) == 0 ||
		len(n.DistinctClause)+len(n.GroupClause)+len(n.SortClause) > 0 || cmp.Or(n.WhereClause, n.HavingClause, n.LimitCount, n.LimitOffset) != nil || n.WithClause != nil {
		return nil
	}
	for i, o := range r.outputs {
		if len(b.scope.columns) != len(r.outputs) || o.term != b.scope.columns[i].term {
			return nil
		}
	}
	if len(r.outputs) == 0 {
		return nil
	}
	return r.term.args[selectSources].args[0]
}
