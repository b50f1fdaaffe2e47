package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// sqlStatements binds the statements of an SQL function or a query.
func (r *codeReader) sqlStatements(outputs consumer) {
	for from := 0; from < r.Len(); {
		to := r.Until(from, ";")
		if to > from {
			shape := r.bind(request{from: from, to: to, consumer: outputs, whole: r.returnsRows(), isResult: to >= r.Len()-1})
			// A lone output of a row type is itself the result.
			if rowType := r.rowTypeOf(shape); rowType != 0 && to >= r.Len()-1 && r.Site.Routine != nil && r.returnsRecord() {
				r.fixNames(rowOf(r.catalog, rowType))
			}
		}
		from = to + 1
	}
}

// returnsRows reports whether the routine's result is a relation's row type, which a * goes on fitting.
func (r *codeReader) returnsRows() bool {
	return r.Site.Routine != nil && typing.Rules{Catalog: r.catalog}.IsRow(typing.Of(r.Site.Routine.Routine().Returns))
}

// returnsRecord reports whether the routine's result takes the names of its fields from the body, where a caller's to_json shows them.
func (r *codeReader) returnsRecord() bool {
	routine := r.Site.Routine.Routine()
	return routine.Returns.Text == "record" && !slices.ContainsFunc(routine.Params, func(p schema.Param) bool { return !p.IsInput() || p.Mode == "inout" })
}

// codeStatement binds any statement. whole is false where some of its names were passed over.
func (b *binding) codeStatement(n *pg.Node) (bound result, whole bool) {
	switch v := n.Node.(type) {
	case *pg.Node_SelectStmt:
		into := v.SelectStmt.IntoClause
		v.SelectStmt.IntoClause = nil
		return b.createdAs(into, b.selection(v.SelectStmt, nil)), true
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return b.modification(n), true
	case *pg.Node_CallStmt:
		t, _ := b.call(v.CallStmt.Funccall)
		return result{term: t}, true
	case *pg.Node_CreateTableAsStmt:
		bound, whole = b.codeStatement(v.CreateTableAsStmt.Query)
		return b.createdAs(v.CreateTableAsStmt.Into, bound), whole
	case *pg.Node_ViewStmt:
		if v.ViewStmt.View.Relpersistence == "t" {
			bound, whole = b.codeStatement(v.ViewStmt.Query)
			return b.createdAs(&pg.IntoClause{Rel: v.ViewStmt.View, ColNames: v.ViewStmt.Aliases}, bound), whole
		}
	case *pg.Node_ExplainStmt:
		return b.codeStatement(v.ExplainStmt.Query)
	case *pg.Node_DeclareCursorStmt:
		return b.codeStatement(v.DeclareCursorStmt.Query)
	case *pg.Node_CopyStmt:
		return b.copyStatement(v.CopyStmt)
	case *pg.Node_VacuumStmt:
		return b.vacuum(v.VacuumStmt), true
	case *pg.Node_CreateStmt:
		return b.createdTable(v.CreateStmt), len(v.CreateStmt.InhRelations) == 0
	case *pg.Node_VariableSetStmt:
		if v.VariableSetStmt.Name == "search_path" && len(v.VariableSetStmt.Args) > 0 {
			return b.setSearchPath(), true
		}
	case *pg.Node_NotifyStmt:
		return result{}, true
	}
	t := newTerm("utility")
	syntax.Walk(n, func(node syntax.Tree) bool {
		if relation, ok := node.(*pg.RangeVar); ok && n.GetConstraintsSetStmt() != nil {
			t.args = append(t.args, b.objectAt(b.token(relation.Location), schema.AnyConstraint))
		} else if ok && b.code.reader.tables[relation.Relname] == nil {
			t.args = append(t.args, b.objectAt(b.token(relation.Location), schema.ClassNames))
		}
		return true
	})
	if refresh := n.GetRefreshMatViewStmt(); refresh.GetConcurrent() {
		b.relyOnUniqueIndex(b.find(namesOf(refresh.Relation), schema.KindMaterializedView))
	}
	return result{term: t}, n.GetTruncateStmt() != nil || n.GetLockStmt() != nil || n.GetRefreshMatViewStmt() != nil
}

// objectAt binds the name of an element of some kinds that starts at a token.
func (b *binding) objectAt(token int, kinds schema.Kind) *term {
	e := b.find(b.Names(token), kinds)
	if e == nil {
		b.lacks(token, false, b.Names(token)...)
		return nil
	}
	b.refer(nameRef, token, b.NameEnd(token), e.ID)
	return &term{op: "object", id: e.ID}
}

// setSearchPath binds the schemas of a SET search_path, which holds for the statements after it.
func (b *binding) setSearchPath() result {
	first := b.Until(0, "to", "=") + 1
	b.code.reader.path = schemasIn(b.Tokens, first)
	for _, item := range b.Items(first, b.Len()) {
		if home := b.Catalog.FindSchema(wordOf(b.Get(item[0]))); home != nil {
			b.refer(columnRef, item[0], item[1], home.ID)
		}
	}
	return result{}
}

// createdAs notes the table that a query fills, if any.
func (b *binding) createdAs(into *pg.IntoClause, query result) result {
	if into == nil {
		return query
	}
	shape := shapeOf(query.outputs, len(b.code.reader.fragments)-1)
	for i, name := range syntax.Strings(into.ColNames) {
		if i < len(shape.columns) {
			shape.columns[i].name, shape.columns[i].follows = name, 0
		}
	}
	b.noteTable(into.Rel, shape)
	return result{term: query.term}
}

// createdTable notes a table that the code makes for itself.
func (b *binding) createdTable(n *pg.CreateStmt) result {
	shape, t := &rowShape{open: len(n.InhRelations) > 0 || n.OfTypename != nil, fragment: -1}, newTerm("create")
	for _, element := range n.TableElts {
		if column := element.GetColumnDef(); column.GetTypeName() != nil {
			var typ typing.Type
			if _, serial := (schema.Type{Text: last(syntax.Strings(column.TypeName.Names))}).Serial(); !serial {
				typ, _ = b.typeName(column.TypeName)
			}
			shape.columns = append(shape.columns, output{name: column.Colname, term: newTerm(nullOp).as(typ)})
		} else if like := element.GetTableLikeClause(); like != nil {
			model := b.objectAt(b.token(like.Relation.Location), schema.AnyRelation|schema.KindComposite)
			shape.open = shape.open || model == nil
			if model != nil {
				shape.columns, t.args = append(shape.columns, rowOf(b.Catalog, model.id).columns...), append(t.args, model)
			}
		}
	}
	b.passOverConstraints(n, shape)
	if n.Relation.Relpersistence == "t" || b.find(namesOf(n.Relation), schema.AnyRelation) == nil {
		b.noteTable(n.Relation, shape)
	} else {
		b.unbound(0, b.Text)
	}
	return result{term: t}
}

// passOverConstraints notes the names in the constraints and defaults of a table that the code makes, except those of the columns that it declares.
func (b *binding) passOverConstraints(n *pg.CreateStmt, shape *rowShape) {
	var constraints []*pg.Node
	for _, element := range n.TableElts {
		constraints = append(append(constraints, element), element.GetColumnDef().GetConstraints()...)
	}
	for _, node := range constraints {
		constraint := node.GetConstraint()
		if constraint == nil || constraint.Location < 0 {
			continue
		}
		from := b.token(constraint.Location)
		for i, end := from, b.Until(from, ",", ")"); i < end; i++ {
			isDeclared := func(o output) bool { return o.follows == 0 && o.name == b.Get(i).Name() }
			isFunction := b.Get(i + 1).Is("(")
			if b.Get(i).IsName() && (isFunction || constraint.Pktable != nil || !slices.ContainsFunc(shape.columns, isDeclared)) {
				b.unbound(i, b.Get(i).Text)
			}
		}
	}
}

// noteTable records a table that the code makes. Other code that reads it cannot follow the names that it takes from a * or a LIKE.
func (b *binding) noteTable(name *pg.RangeVar, shape *rowShape) {
	r := b.code.reader
	r.tables[name.Relname] = shape
	if !slices.ContainsFunc(shape.columns, func(o output) bool { return o.follows != 0 }) || !b.mayBeReadElsewhere(name.Relname) {
		return
	}
	for _, o := range shape.columns {
		if o.follows != 0 {
			r.keys = append(r.keys, Use{ID: o.follows, At: b.code.at + b.Get(b.token(name.Location)).At})
		}
	}
}

// mayBeReadElsewhere reports whether the rest of the code has no use for a table that it makes, or another routine names that table.
func (b *binding) mayBeReadElsewhere(table string) bool {
	r := b.code.reader
	return r.Site.Routine == nil || !HasWord(r.Code.Text[b.code.at+len(b.Text):], table) ||
		slices.ContainsFunc(StringRoutines(b.Catalog), func(other *schema.Element) bool {
			return other.ID != r.Site.Routine.ID && HasWord(other.Routine().Body, table)
		})
}

// localTable returns the temporary or transition table of a name, or nil.
func (b *binding) localTable(names []string) *rowShape {
	if b.code == nil || len(names) > 1 && names[0] != "pg_temp" {
		return nil
	}
	shape := b.code.reader.tables[last(names)]
	if shape != nil {
		b.code.feeds = append(b.code.feeds, shape.fragment)
	}
	return shape
}
