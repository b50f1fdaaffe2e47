package pgsql

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// statement binds what is allowed in a routine's body or a rule.
func (b *binding) statement(n *pg.Node) *term {
	switch v := n.GetNode().(type) {
	case nil:
		return nil
	case *pg.Node_List:
		t := newTerm("statements")
		for _, item := range v.List.Items {
			t.args = append(t.args, b.statement(item))
		}
		return t
	case *pg.Node_ReturnStmt:
		t := b.expr(v.ReturnStmt.Returnval)
		b.retype(t, typing.Text)
		return newTerm("return", t)
	case *pg.Node_SelectStmt:
		return b.query(v.SelectStmt).term
	case *pg.Node_NotifyStmt:
		return newTerm("notify").with(v.NotifyStmt.Conditionname + " " + v.NotifyStmt.Payload)
	}
	return b.asText(b.modification(n)).term
}

// modification binds INSERT, UPDATE, DELETE and MERGE.
func (b *binding) modification(n *pg.Node) result {
	defer b.push()()
	var t *term
	var returning []*pg.Node
	switch v := n.Node.(type) {
	case *pg.Node_InsertStmt:
		t, returning = b.insertion(v.InsertStmt), v.InsertStmt.ReturningList
	case *pg.Node_UpdateStmt:
		update := v.UpdateStmt
		head, table := b.modified(update.WithClause, update.Relation)
		t = newTerm("update", head, b.from(update.FromClause), b.assignments(table, update.TargetList), b.exprAs(update.WhereClause, typing.Boolean))
		returning = update.ReturningList
	case *pg.Node_DeleteStmt:
		head, _ := b.modified(v.DeleteStmt.WithClause, v.DeleteStmt.Relation)
		t = newTerm("delete", head, b.from(v.DeleteStmt.UsingClause), b.exprAs(v.DeleteStmt.WhereClause, typing.Boolean))
		returning = v.DeleteStmt.ReturningList
	case *pg.Node_MergeStmt:
		t, returning = b.mergeStatement(v.MergeStmt)
	default:
		return result{term: b.fail(frames[b.site.Clause].refuse(b.Text))}
	}
	if table := b.scope.named; len(returning) > 0 && len(table) > 0 {
		// From PostgreSQL 18, unless something else has the name.
		for _, place := range []string{"old", "new"} {
			if name := b.returningName(returning[0], place); name != place || b.findSource([]string{name}) == nil && b.paramNumber(name) == 0 {
				b.scope.named = append(slices.Clip(b.scope.named), &source{name: name, place: place, relation: table[0].relation, implied: true, open: table[0].open})
			}
		}
	}
	targets, outputs := b.targets(returning)
	return result{newTerm("modification", t, targets), outputs}
}

// returningName returns the name that a WITH (…) before the first item of a RETURNING gives to old or new.
func (b *binding) returningName(first *pg.Node, row string) string {
	end := b.Index(first.GetResTarget().Location-b.offset) - 1
	for i := end; b.Get(end).Is(")") && i > 0 && !b.Get(i).Is("("); i-- {
		if b.Match(i, row, "as") {
			return b.Get(i + 2).Name()
		}
	}
	return row
}

func (b *binding) modified(with *pg.WithClause, relation *pg.RangeVar) (*term, *source) {
	ctes := b.with(with)
	t, table := b.relation(relation, false)
	b.scope.namespace = table.namespace()
	return newTerm("into", ctes, t), table
}

// assignee binds a column that is set, with any subscripts and fields after it.
func (b *binding) assignee(table *source, n *pg.ResTarget) *term {
	at, c := b.token(n.Location), b.columnOf(table, n.Name)
	switch {
	case c != nil:
		b.refer(columnRef, at, at+1, c.id)
	case table.open:
		c = b.unknownColumn(table, n.Name)
	default:
		b.lacks(at, true, n.Name)
		return b.noColumn(Ident(n.Name), table.columns)
	}
	b.take(at)
	t, _ := b.follow(b.typed(c.term), label{}, n.Indirection)
	return t
}

func (b *binding) assignments(table *source, list []*pg.Node) *term {
	t := newTerm("set")
	var row []*term
	for _, n := range list {
		assignee, value := b.assignee(table, n.GetResTarget()), n.GetResTarget().Val
		multiple := value.GetMultiAssignRef()
		if multiple == nil {
			t.args = append(t.args, newTerm("assign", assignee, b.exprAs(value, assignee.typ)))
			continue
		}
		if multiple.Colno == 1 {
			if source := b.expr(multiple.Source); source.op == rowOp {
				row = source.args
			} else {
				row = []*term{source.as(typing.Type{})}
			}
		}
		var item *term
		if int(multiple.Colno) <= len(row) {
			item = b.assigned(row[multiple.Colno-1], assignee.typ)
		}
		t.args = append(t.args, newTerm("assign", assignee, item))
	}
	return t
}

// inserted pairs values with the columns that they go to: those listed, or else the table's first. listAt is where a
// list of them would go.
func (b *binding) inserted(table *source, listed []*pg.Node, rows [][]*term, listAt int) *term {
	var assignees []*term
	for _, n := range listed {
		assignees = append(assignees, b.assignee(table, n.GetResTarget()))
	}
	for i := 0; len(listed) == 0 && len(rows) > 0 && i < min(len(rows[0]), len(table.columns)); i++ {
		assignees = append(assignees, b.typed(table.columns[i].term))
		if table.columns[i].id != 0 {
			b.depend(table.columns[i].id)
		}
	}
	if len(listed) == 0 {
		b.listColumns(table.columns[:len(assignees)], listAt)
	}
	t := newTerm("insert", assignees...)
	var unlisted schema.ID
	if len(listed) == 0 {
		unlisted = table.relation
	}
	for _, row := range rows {
		b.pairInserted(row, assignees, unlisted)
		for i, value := range row {
			if i < len(assignees) {
				b.retype(value, assignees[i].typ)
				value = b.assigned(value, assignees[i].typ)
			}
			t.args = append(t.args, value)
		}
	}
	return t
}

// listColumns writes out the columns of an INSERT in a routine or a rule, since a database may have them in another order.
func (b *binding) listColumns(columns []*column, at int) {
	if b.site.Clause != RoutineBody && !b.inRule || b.formless || len(columns) == 0 || columns[0].id == 0 {
		return
	}
	before := " ("
	for _, c := range columns {
		b.late = append(b.late, schema.Ref{Form: textRef, At: at, Text: before}, schema.Ref{Form: columnRef, At: at, Target: c.id})
		before = ", "
	}
	b.late = append(b.late, schema.Ref{Form: textRef, At: at, Text: ")"})
}

func (b *binding) insertion(n *pg.InsertStmt) *term {
	head, table := b.modified(n.WithClause, n.Relation)
	var rows [][]*term
	var query *term
	b.seeing(namespace{}, func() {
		selection := n.SelectStmt.GetSelectStmt()
		if len(selection.GetValuesLists()) > 0 && selection.SortClause == nil && selection.LimitCount == nil && selection.WithClause == nil {
			for _, list := range selection.ValuesLists {
				rows = append(rows, b.spread(list.GetList().Items))
			}
		} else if selection != nil {
			r := b.selection(selection, nil)
			query, rows = r.term, [][]*term{termsOf(r.outputs)}
		}
	})
	return newTerm("insertion", head, b.inserted(table, n.Cols, rows, table.listAt), query, b.onConflict(table, n.OnConflictClause)).with(fmt.Sprint(int(n.Override)))
}

func (b *binding) onConflict(table *source, n *pg.OnConflictClause) *term {
	if n == nil {
		return nil
	}
	t := newTerm("on conflict").with(fmt.Sprint(int(n.Action)))
	if infer := n.Infer; infer != nil {
		at := b.token(infer.Location)
		firstRef := len(b.refs)
		keys, columns := b.indexKeys(infer.IndexElems, at+1)
		b.referToArbiter(table, infer, columns, at, firstRef)
		if key := b.Catalog.Child(table.relation, schema.AnyIndexed, infer.Conname); key != nil {
			b.refer(columnRef, at+2, at+3, key.ID)
			t.id = key.ID
		}
		t.args = append(t.args, keys, b.exprAs(infer.WhereClause, typing.Boolean))
	}
	excluded := &source{name: "excluded", place: "excluded", relation: table.relation, implied: true, open: table.open}
	b.seeing(namespace{append(slices.Clip(b.scope.named), excluded), b.scope.leaves, b.scope.columns}, func() {
		t.args = append(t.args, b.assignments(table, n.TargetList), b.exprAs(n.WhereClause, typing.Boolean))
	})
	return t
}

func (b *binding) mergeStatement(n *pg.MergeStmt) (_ *term, returning []*pg.Node) {
	head, table := b.modified(n.WithClause, n.Relation)
	from, incoming := b.fromItem(n.SourceRelation)
	b.scope.namespace = b.scope.plus(incoming)
	t := newTerm("merge", head, from, b.exprAs(n.JoinCondition, typing.Boolean))
	for _, node := range n.MergeWhenClauses {
		when, visible := node.GetMergeWhenClause(), incoming
		if when.CommandType == syntax.CMD_SELECT {
			// RETURNING * gives the source's columns first.
			returning, b.scope.columns = when.TargetList, slices.Concat(incoming.columns, table.columns)
			break
		}
		matched := b.claim(func(i int) bool { return b.Get(i).Is("matched") && b.Get(i-1).IsAny("when", "not") })
		bySource := b.Match(matched+1, "by", "source")
		if bySource {
			visible = table.namespace()
		} else if when.Matched {
			visible = b.scope.namespace
		}
		b.seeing(visible, func() {
			action := newTerm("when", b.exprAs(when.Condition, typing.Boolean)).with(fmt.Sprint(when.Matched, bySource, int(when.CommandType)))
			if when.CommandType == syntax.CMD_INSERT {
				listAt := b.Get(b.Find(matched, "then", "insert") + 1).End()
				action.args = append(action.args, b.inserted(table, when.TargetList, [][]*term{b.spread(when.Values)}, listAt))
			} else {
				action.args = append(action.args, b.assignments(table, when.TargetList))
			}
			t.args = append(t.args, action)
		})
	}
	return t, returning
}
