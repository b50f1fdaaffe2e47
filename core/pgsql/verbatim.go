package pgsql

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// statements binds a verbatim element or a data record. DML, rules, statistics and publications are
// bound in full; in the others, whatever looks like the name of an element.
func (b *binding) statements(f frame) *term {
	p, err := f.parseAll(b.Tokens)
	if err != nil {
		return b.fail(err)
	}
	b.Trusting = true
	for _, asOne := range []func([]*pg.RawStmt) *term{b.publication, b.publishedTable, b.outwardKey} {
		if t := asOne(p.Trees); t != nil {
			return t
		}
	}
	t := newTerm(looseOp)
	for _, raw := range p.Trees {
		from, to := b.Index(raw.StmtLocation), b.Len()
		if raw.StmtLen > 0 {
			to = b.Index(raw.StmtLocation + raw.StmtLen)
		}
		b.scope, b.reach = &scope{}, from
		t.args = append(t.args, b.verbatimStatement(raw.Stmt, from, to))
	}
	return t
}

func (b *binding) verbatimStatement(n *pg.Node, from, to int) *term {
	switch v := n.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return b.statement(n)
	case *pg.Node_RuleStmt:
		return b.rule(v.RuleStmt)
	case *pg.Node_CreatePolicyStmt:
		return b.policyStatement(v.CreatePolicyStmt)
	case *pg.Node_CreateTrigStmt:
		return b.triggerStatement(v.CreateTrigStmt, from)
	case *pg.Node_CreateStatsStmt:
		b.ownName(from)
		return b.statistics(v.CreateStatsStmt, from)
	case *pg.Node_GrantStmt:
		b.grant(v.GrantStmt, from, to)
	}
	b.unsure = true
	b.ownName(from)
	table := ""
	syntax.Walk(n, func(t syntax.Tree) bool {
		if relation, ok := t.(*pg.RangeVar); ok && table == "" {
			table = relation.Relname
		}
		return b.verbatimNode(t, table)
	})
	b.namesAmong(from, to)
	return b.wordsOf(from, to, n.GetDefineStmt() != nil)
}

// grant binds the schemas after ALL … IN SCHEMA, and keeps the roles from being taken for elements.
func (b *binding) grant(n *pg.GrantStmt, from, to int) {
	roles := b.Until(from, "to", "from")
	for i := roles; i < to; i++ {
		b.take(i)
	}
	if n.Targtype != syntax.ACL_TARGET_ALL_IN_SCHEMA {
		return
	}
	for i := b.Find(from, "in", "schema") + 2; i < roles; i += 2 {
		if home := b.Catalog.FindSchema(b.Get(i).Name()); b.take(i) && home != nil {
			b.refer(nameRef, i, i+1, home.ID)
		}
	}
}

// identity binds what follows the class in a DROP. Its first name is the element's own.
func (b *binding) identity() *term {
	if b.Until(0, ";", ",") < b.Len() {
		return b.fail(frames[Identity].refuse(b.Text))
	}
	b.Trusting = true
	b.referToOwn(0)
	b.namesAmong(0, b.Len())
	return b.wordsOf(0, b.Len(), false)
}

// homedClasses are the words that come before the name of a verbatim element that is in a schema.
var homedClasses = []string{"aggregate", "collation", "conversion", "operator", "statistics", "type", "table", "configuration", "dictionary", "parser", "template"}

// ownName puts the schema before the name that a statement is about.
func (b *binding) ownName(from int) {
	i := b.Until(from, homedClasses...)
	if i >= min(from+5, b.Len()) || !b.Get(from).IsAny("create", "alter", "comment") || b.Get(from+1).IsAny("publication", "subscription", "server", "access") || b.Get(i).Is("table") && !b.Get(i-1).Is("foreign") {
		return
	}
	for i++; b.Get(i).IsAny("class", "family", "if", "not", "exists", "only"); {
		i++
	}
	if b.Get(i + 1).Is(".") {
		b.referToOwn(i)
	} else if homes := b.findHomes(); len(homes) > 0 && !b.Get(i).IsAny("on", "(") && b.take(i) {
		b.refer(homeRef, i, i, homes[0].ID)
	}
}

func (b *binding) findHomes() []*schema.Element {
	var homes []*schema.Element
	for _, name := range b.SearchPath {
		homes = append(homes, b.Catalog.FindAll(0, schema.KindSchema, name)...)
	}
	return homes
}

func (b *binding) referToOwn(i int) {
	if !b.Get(i).IsName() {
		return
	}
	if home := b.Catalog.FindSchema(b.Get(i).Name()); b.take(i) && home != nil && b.Get(i+1).Is(".") {
		b.refer(nameRef, i, i+1, home.ID)
	}
}

func (b *binding) rule(n *pg.RuleStmt) *term {
	on := b.onRelation(n.Relation)
	b.enterOldAndNew(on.id)
	if n.Event == syntax.CMD_INSERT || n.Event == syntax.CMD_DELETE {
		b.scope.own = b.scope.named[map[syntax.CmdType]int{syntax.CMD_DELETE: 0, syntax.CMD_INSERT: 1}[n.Event]]
	}
	t := newTerm("rule", on, b.exprAs(n.WhereClause, typing.Boolean)).with(fmt.Sprint(n.Rulename, int(n.Event), n.Instead))
	b.scope.own, b.inRule = nil, true
	for _, action := range n.Actions {
		t.args = append(t.args, b.statement(action))
	}
	return t
}

func (b *binding) onRelation(n *pg.RangeVar) *term {
	t, at := newTerm("relation"), b.token(n.Location)
	if at < 0 || !b.take(at) {
		return t
	}
	if e := b.find(namesOf(n), schema.AnyRelation); e != nil {
		b.refer(nameRef, at, b.NameEnd(at), e.ID)
		t.id = e.ID
	} else {
		t.id, t.detail = b.otherRelation(namesOf(n), at)
	}
	return t
}

// within puts a relation's columns in scope, if they are known.
func (b *binding) within(n *pg.RangeVar) (*term, bool) {
	on := b.onRelation(n)
	if e := b.Catalog.Get(on.id); e != nil && e.Kind.Is(schema.AnyRelation) {
		b.enterRelation(e)
		return on, true
	}
	return on, false
}

func (b *binding) statistics(n *pg.CreateStatsStmt, from int) *term {
	on, known := b.within(cmp.Or(n.Relations[0].GetRangeVar(), &pg.RangeVar{Location: -1}))
	kinds := slices.Sorted(slices.Values(syntax.Strings(n.StatTypes)))
	if len(kinds) == 3 {
		kinds = nil
	}
	var keys []*term
	b.formless = b.formless || !known
	for at, i := b.Until(from, "on")+1, 0; known && i < len(n.Exprs); at, i = b.Until(at, ",")+1, i+1 {
		key := n.Exprs[i].GetStatsElem()
		t, _ := b.key(&pg.IndexElem{Name: key.Name, Expr: key.Expr}, at)
		keys = append(keys, t.args[0])
	}
	// PostgreSQL keeps the columns in the table's order, and then the expressions.
	slices.SortStableFunc(keys, b.byRank)
	return newTerm("statistics", append(keys, on)...).with(strings.Join(kinds, " "))
}

// byRank orders terms that stand for elements as those were made, and puts the others last.
func (b *binding) byRank(x, y *term) int {
	rank := func(t *term) int {
		if t.id == 0 || t.op == "call" {
			return math.MaxInt
		}
		return b.Catalog.Last(t.id).Rank
	}
	return cmp.Compare(rank(x), rank(y))
}

// verbatimNode binds one node of a statement that is about a table, if about any.
func (b *binding) verbatimNode(t syntax.Tree, table string) bool {
	switch n := t.(type) {
	case *pg.CopyStmt:
		if n.Relation != nil {
			b.columnList(n.Relation, n.Attlist, n.WhereClause)
		}
		return false
	case *pg.PublicationObjSpec:
		b.published(n)
		return false
	case *pg.RangeVar:
		b.onRelation(n)
	case *pg.AlterTableCmd:
		if n.Subtype == syntax.AT_ColumnDefault {
			b.looseExpr(table, n.Def)
			return false
		}
	case *pg.Constraint:
		b.looseExpr(table, n.RawExpr)
		if n.Pktable != nil {
			b.referenced(n)
		}
		return false
	}
	return true
}

// columnList binds `table (a, b) WHERE …`.
func (b *binding) columnList(table *pg.RangeVar, columns []*pg.Node, where *pg.Node) *term {
	open := b.Until(b.token(table.Location), "(")
	t, known := b.within(table)
	if !known {
		b.formless = b.formless || where != nil
		return t.with(t.detail + fmt.Sprint(syntax.Strings(columns)))
	}
	for i, name := range syntax.Strings(columns) {
		column, _ := b.unqualifiedName(name, open+1+2*i, false)
		t.args = append(t.args, column)
	}
	slices.SortFunc(t.args, b.byRank)
	t.args = append(t.args, b.exprAs(where, typing.Boolean))
	return t
}
