package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/schema"
)

// Bind checks that text is the clause that site asks for, and binds the names in it.
func (b Binder) Bind(site Site, text string) (schema.SQL, error) {
	ts, f := trimmed(text), frames[site.Clause]
	sql := schema.SQL{Text: ts.Text}
	if site.Clause >= Statement {
		return sql, f.enclose(ts)
	}
	tree, err := f.parse(ts)
	if err != nil {
		return schema.SQL{}, err
	}
	index := func(location int32) int { return ts.Index(location - int32(len(f.before))) }
	add := func(form schema.RefForm, from, to int, target schema.ID) {
		sql.Refs = append(sql.Refs, schema.Ref{Form: form, At: ts.Get(from).At, Len: len(ts.Cut(from, to)), Target: target})
	}
	column := func(i int) schema.ID {
		e := b.Catalog.Child(site.On, schema.KindColumn, ts.Get(i).Name())
		if e == nil {
			if !ts.Get(i).Is("value") {
				err = diag.Refuse(Unresolved, "column %s does not exist", ts.Get(i).Text).WithHint("check the name")
			}
			return 0
		}
		add(columnRef, i, i+1, e.ID)
		return e.ID
	}
	named := func(i int, kinds schema.Kind) {
		if e := b.find(ts.Names(i), kinds); e != nil {
			add(nameRef, i, ts.NameEnd(i), e.ID)
		}
	}
	keys := func(from, to int) {
		for _, item := range ts.Items(from, to) {
			if i := item[0]; ts.Get(i).IsName() && !ts.Get(ts.NameEnd(i)).Is("(") {
				sql.Outputs = append(sql.Outputs, schema.Output{Name: ts.Get(i).Name(), Source: column(i)})
			} else {
				sql.Outputs = append(sql.Outputs, schema.Output{Name: "expr"})
			}
		}
	}
	switch site.Clause {
	case IndexKeys, ExclusionKeys:
		keys(0, ts.Len())
	case PartitionKey:
		keys(2, ts.Len()-1)
	case TriggerCall:
		named(0, schema.KindFunction)
	case Query:
		query := tree.GetViewStmt().Query.GetSelectStmt()
		for query.Larg != nil {
			query = query.Larg
		}
		for _, target := range query.TargetList {
			name := target.GetResTarget().Name
			if fields := Strings(target.GetResTarget().Val.GetColumnRef().GetFields()); name == "" && len(fields) > 0 {
				name = fields[len(fields)-1]
			}
			sql.Outputs = append(sql.Outputs, schema.Output{Name: name})
		}
	}
	Walk(tree, func(t Tree) bool {
		switch n := t.(type) {
		case *pg.ColumnRef:
			if site.Clause != Query && site.Clause != RoutineBody && site.Clause != PolicyExpr && n.Fields[len(n.Fields)-1].GetAStar() == nil {
				column(ts.NameEnd(index(n.Location)) - 1)
			}
		case *pg.RangeVar:
			if int(n.Location) >= len(f.before) {
				named(index(n.Location), schema.AnyRelation)
			}
		case *pg.FuncCall:
			named(index(n.Location), schema.KindFunction)
		case *pg.TypeName:
			named(index(n.Location), schema.TypeNames)
		}
		return true
	})
	slices.SortStableFunc(sql.Refs, func(a, b schema.Ref) int { return a.At - b.At })
	return sql, err
}
