package pgsql

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// anonymizer numbers a query's CTEs and relations in place of their names, by PostgreSQL's scoping rules.
type anonymizer struct {
	query   *ModelQuery
	calls   map[int32]*ModelCall // by location, until the tree shows each as a relation
	numbers int
	fault   *ModelFault

	tokens     syntax.Tokens
	namesModel NamesModel
	plain      []*ModelCall // the plain table names that stand for models
}

// visible is a chain of the names in scope, innermost first.
type visible struct {
	isRelation   bool // and not a subquery, a join or a function
	name, number string
	cte          bool
	call         *ModelCall // where the name is a call's own, not an alias
	schema       string     // of a table that is named with no alias and no __ref
	// reads are the calls that the name stands for: its own, or those in the FROM of its subquery.
	reads []*ModelCall
	outer *visible
}

func (v *visible) find(name string, cte bool) *visible {
	for v != nil && (v.name != name || v.cte != cte) {
		v = v.outer
	}
	return v
}

func (q *ModelQuery) analyze(tree *pg.SelectStmt, ts syntax.Tokens, newer []syntax.Newer, namesModel NamesModel) *ModelFault {
	a := anonymizer{query: q, calls: map[int32]*ModelCall{}, tokens: ts, namesModel: namesModel}
	for i, call := range q.calls {
		a.calls[int32(call.Start)] = &q.calls[i]
	}
	q.tree, q.aliases, q.newer = tree, map[string]string{}, map[int32]string{}
	for _, call := range a.selectStmt(tree, nil) {
		call.InFrom = true
	}
	for _, call := range q.calls {
		if a.calls[int32(call.Start)] != nil {
			return &ModelFault{"__ref and __source stand for a relation, so they go after FROM or JOIN", call.Start}
		}
	}
	for _, call := range a.plain {
		q.calls = append(q.calls, *call)
	}
	slices.SortFunc(q.calls, func(a, b ModelCall) int { return a.Start - b.Start })
	rendered := appendTree(nil, reflect.ValueOf(tree), nil)
	for _, form := range newer { // the tree holds only part of these
		i := ts.Index(int32(form.At))
		for _, t := range ts.List[i:ts.Next(i+1)] {
			rendered = append(rendered, t.Text+"\x00"...)
			q.newer[int32(form.At)] += t.Text + "\x00"
		}
	}
	sum := sha256.Sum256(rendered)
	q.Shape = hex.EncodeToString(sum[:8])
	return a.fault
}

func (a *anonymizer) declare(name string, cte bool, outer *visible) *visible {
	a.numbers++
	number := "\x00" + strconv.Itoa(a.numbers)
	a.query.aliases[number] = name
	return &visible{name: name, number: number, cte: cte, outer: outer}
}

// selectStmt returns the calls in its FROM, and in those of the subqueries there.
func (a *anonymizer) selectStmt(s *pg.SelectStmt, scope *visible) (reads []*ModelCall) {
	if s.IntoClause != nil {
		a.fault = &ModelFault{"a model's query cannot have INTO", int(s.IntoClause.Rel.Location)}
	}
	scope = a.with(s.WithClause, scope)
	outer := scope
	for _, item := range s.FromClause {
		scope = a.from(item, outer, scope)
	}
	for item := scope; item != outer; item = item.outer {
		reads = append(reads, item.reads...)
		for _, call := range item.reads {
			call.Locked = call.Locked || locks(s, item.name)
		}
		if item.isRelation && item.reads != nil && locksByName(s, item.name) {
			call := item.reads[0]
			call.lockedByName = true
			call.qualifies = call.qualifies || item.call != nil
			call.unprefix = a.unprefix(call)
		}
	}
	from, with := s.FromClause, s.WithClause
	s.FromClause, s.WithClause = nil, nil
	syntax.Walk(s, func(t syntax.Tree) bool { return t == syntax.Tree(s) || a.visit(t, scope) })
	s.FromClause, s.WithClause = from, with
	return reads
}

// locks reports whether a locking clause applies to the FROM item of that name.
func locks(s *pg.SelectStmt, name string) bool {
	return locksByName(s, name) || slices.ContainsFunc(s.LockingClause, func(clause *pg.Node) bool { return len(clause.GetLockingClause().LockedRels) == 0 })
}

func locksByName(s *pg.SelectStmt, name string) bool {
	return slices.ContainsFunc(s.LockingClause, func(clause *pg.Node) bool {
		return slices.ContainsFunc(clause.GetLockingClause().LockedRels, func(item *pg.Node) bool { return item.GetRangeVar().Relname == name })
	})
}

// unprefix replaces the TABLE and the ONLY before a call, which cannot stand before a subquery.
func (a *anonymizer) unprefix(call *ModelCall) (splices []Splice) {
	i := a.tokens.Index(int32(call.Start)) - 1
	if only := a.tokens.Get(i); only.Is("only") {
		splices = append(splices, Splice{only.At, only.End(), ""})
		i--
	}
	if table := a.tokens.Get(i); table.Is("table") {
		splices = append(splices, Splice{table.At, table.End(), "SELECT * FROM"})
	}
	return splices
}

func (a *anonymizer) with(clause *pg.WithClause, scope *visible) *visible {
	sees := make([]*visible, len(clause.GetCtes()))
	for i, node := range clause.GetCtes() {
		cte := node.GetCommonTableExpr()
		sees[i], scope = scope, a.declare(cte.Ctename, true, scope)
		cte.Ctename = scope.number
	}
	for i, node := range clause.GetCtes() {
		cte := node.GetCommonTableExpr()
		if cte.Ctequery.GetSelectStmt() == nil {
			a.fault = &ModelFault{"a model's query cannot change rows", int(cte.Location)}
		}
		if clause.Recursive {
			sees[i] = scope
		}
		a.expression(cte.Ctequery, sees[i])
	}
	return scope
}

// from adds an item's names to scope. Only a subquery without LATERAL cannot see the items before it.
func (a *anonymizer) from(item *pg.Node, outer, scope *visible) *visible {
	name := func(alias **pg.Alias, implicit string) *visible {
		if *alias == nil {
			*alias = &pg.Alias{Aliasname: implicit}
		}
		declared := a.declare((*alias).Aliasname, false, scope)
		(*alias).Aliasname = declared.number
		return declared
	}
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return a.relation(n.RangeVar, scope, name)
	case *pg.Node_RangeTableSample:
		return a.sample(n.RangeTableSample, outer, scope)
	case *pg.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			outer = scope
		}
		reads := a.selectStmt(n.RangeSubselect.Subquery.GetSelectStmt(), outer)
		declared := name(&n.RangeSubselect.Alias, "")
		declared.reads = reads
		return declared
	case *pg.Node_RangeFunction:
		a.expression(item, scope)
		called := n.RangeFunction.Functions[0].GetList().Items[0].GetFuncCall().GetFuncname()
		return name(&n.RangeFunction.Alias, last(slices.Insert(syntax.Strings(called), 0, "")))
	case *pg.Node_JoinExpr:
		joined := a.from(n.JoinExpr.Rarg, outer, a.from(n.JoinExpr.Larg, outer, scope))
		a.expression(n.JoinExpr.Quals, joined)
		if n.JoinExpr.Alias != nil {
			declared := name(&n.JoinExpr.Alias, "")
			for item := joined; item != scope; item = item.outer {
				declared.reads = append(declared.reads, item.reads...)
			}
			return declared
		}
		return joined
	}
	a.expression(item, scope)
	return scope
}

func (a *anonymizer) relation(r *pg.RangeVar, scope *visible, name func(**pg.Alias, string) *visible) *visible {
	call, aliased := a.calls[r.Location], r.Alias != nil
	delete(a.calls, r.Location)
	if call != nil {
		r.Schemaname, r.Relname = call.Schema, call.Name
	}
	schema := cmp.Or(r.Schemaname, "public")
	isCTE := r.Schemaname == "" && scope.find(r.Relname, true) != nil
	if (call == nil || call.source) && !isCTE && a.namesModel != nil && a.namesModel(r.Schemaname, r.Relname, call != nil) {
		if call == nil {
			call = a.plainCall(r)
		}
		call.source, call.AsTable, r.Catalogname, r.Schemaname = false, true, "", ""
	}
	declared := name(&r.Alias, r.Relname)
	declared.isRelation = true
	if call != nil {
		declared.reads = []*ModelCall{call}
	}
	if !aliased {
		declared.call = call
		if call == nil && !isCTE || call != nil && (call.source || call.AsTable) {
			declared.schema = schema
		}
	}
	if call != nil && !call.source {
		r.Relname = "\x00ref"
	} else if cte := scope.find(r.Relname, true); cte != nil && r.Schemaname == "" {
		r.Relname = cte.number
	} else {
		a.query.Tables = append(a.query.Tables, namesOf(r))
	}
	return declared
}

// sample records where the TABLESAMPLE clause of a call is.
func (a *anonymizer) sample(s *pg.RangeTableSample, outer, scope *visible) *visible {
	at := s.Relation.GetRangeVar().Location
	call := a.calls[at]
	scope = a.from(s.Relation, outer, scope)
	if n := len(a.plain); n > 0 && a.plain[n-1].Start == int(at) {
		call = a.plain[n-1]
	}
	if call != nil {
		method := a.tokens.Index(s.Location)
		next := a.tokens.Next(a.tokens.NameEnd(method))
		if s.Repeatable != nil {
			next = a.tokens.Next(next + 1)
		}
		call.unsample = []Splice{{a.tokens.Get(method - 1).At, a.tokens.Get(next - 1).End(), " "}}
	}
	return scope
}

// plainCall adds the call for a model's plain table name.
func (a *anonymizer) plainCall(r *pg.RangeVar) *ModelCall {
	first := a.tokens.Index(r.Location)
	next := a.tokens.NameEnd(first)
	call := &ModelCall{Start: int(r.Location), End: a.tokens.Get(next - 1).End(), Schema: r.Schemaname, Name: r.Relname, Plain: true, lead: a.lead(first)}
	if after := a.tokens.Get(next); after.IsName() && after.At == call.End {
		call.gap = " "
	}
	a.plain = append(a.plain, call)
	return call
}

func (a *anonymizer) expression(node *pg.Node, scope *visible) {
	syntax.Walk(node, func(t syntax.Tree) bool { return a.visit(t, scope) })
}

func (a *anonymizer) visit(t syntax.Tree, scope *visible) bool {
	switch n := t.(type) {
	case *pg.SelectStmt:
		a.selectStmt(n, scope)
		return false
	case *pg.ResTarget:
		if n.Name != "" {
			a.query.outputs = append(a.query.outputs, readModelOutput(n))
		}
	case *pg.ColumnRef:
		if len(n.Fields) > 2 {
			a.columnWithSchema(n, scope)
			break
		}
		first := n.Fields[0].GetString_()
		if relation := scope.find(first.GetSval(), false); relation != nil && first != nil {
			if relation.call != nil {
				a.qualify(relation.call, n)
			}
			if len(n.Fields) == 1 || n.Fields[1].GetAStar() != nil {
				for _, call := range relation.reads {
					call.WholeRow = true
				}
			}
			if len(n.Fields) == 2 { // a lone name is more often a column than the whole row
				first.Sval = relation.number
			}
		}
	}
	return true
}

// columnWithSchema resolves schema.name.column, which means the nearest table of that schema and name that has no alias.
func (a *anonymizer) columnWithSchema(ref *pg.ColumnRef, scope *visible) {
	dotted := syntax.Strings(ref.Fields[len(ref.Fields)-3 : len(ref.Fields)-1])
	var found *visible
	namesakes := 0
	for v := scope.find(dotted[1], false); v != nil; v = v.outer.find(dotted[1], false) {
		namesakes++
		if found == nil && v.schema == dotted[0] {
			found = v
		}
	}
	if found == nil || found.call == nil {
		return
	}
	a.qualify(found.call, ref)
	if namesakes > 1 {
		found.call.alias = strings.Join(dotted, ".")
	}
	if found.call.AsTable { // a source's stays as written, since stored fingerprints hold its schema
		ref.Location = int32(a.tokens.Get(a.tokens.Index(ref.Location) + 2*(len(ref.Fields)-2)).At)
		ref.Fields = ref.Fields[len(ref.Fields)-2:]
		ref.Fields[0].GetString_().Sval = found.number
	}
}

// qualify records that a column reference names a call's relation.
func (a *anonymizer) qualify(call *ModelCall, ref *pg.ColumnRef) {
	call.qualifies = true
	if n := len(ref.Fields); n > 1 {
		first := a.tokens.Index(ref.Location)
		call.qualifiers = append(call.qualifiers, modelQualifier{int(ref.Location), a.tokens.Get(first + 2*(n-2)).End(), n > 2, a.lead(first)})
	}
}

// lead is a space where a token follows a word directly.
func (a *anonymizer) lead(i int) string {
	if before := a.tokens.Get(i - 1); before.IsName() && before.End() == a.tokens.Get(i).At {
		return " "
	}
	return ""
}

// appendTree writes what is set in a tree, by name, so that fields which a later parser adds change nothing.
// It leaves out the nodes for which skip, if there is one, returns true.
func appendTree(out []byte, v reflect.Value, skip func(node any) bool) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if skip != nil && !v.IsNil() && skip(v.Interface()) {
			return out
		}
		return appendTree(out, v.Elem(), skip)
	case reflect.Slice:
		for i := range v.Len() {
			out = append(appendTree(out, v.Index(i), skip), ',')
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() && !field.IsZero() {
				if name := v.Type().Field(i).Name; name != "Location" {
					out = append(appendTree(append(append(out, name...), '('), field, skip), ')')
				}
			}
		}
	case reflect.String:
		out = strconv.AppendQuote(out, v.String())
	case reflect.Invalid:
	default:
		out = fmt.Append(out, v.Interface())
	}
	return out
}
