package pgsql

import (
	"cmp"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// binding is one walk over a clause's tree. It resolves names, records refs, and returns terms.
type binding struct {
	Binder
	syntax.Tokens
	rules typing.Rules
	site  Site
	// offset is the length of the frame, or of the statement, before the text.
	offset int32
	// tree is the clause's, if its statement has been parsed already. It may be in memory that is reused after the walk.
	tree *syntax.Node

	scope     *scope
	outermost scope
	// terms and columns are allocated most often, so the next clause reuses their memory.
	terms   stock[term]
	columns stock[column]
	sources []*source
	refs    []draftRef
	// late are refs that follow all others at their place.
	late []schema.Ref
	// reach is the token of the last node seen. Nodes that have no location are searched for from there.
	reach   int
	claimed map[int]bool

	form    *term
	written form
	outputs []schema.Output
	// unsure says that a type or a constant is not known; formless, that not even the outline is.
	unsure, formless bool
	// inRule is set among a rule's actions.
	inRule bool
	// code is set in a string body or an application's query.
	code *codeBinding
	err  error
}

// Bind checks that text is the clause that site asks for, and binds the names in it.
func (b Binder) Bind(site Site, text string) (schema.SQL, error) { return b.bind(site, text, nil, 0) }

// BindIn is Bind for a clause that was cut from a parsed statement, which spares parsing it again. The tree is
// that of the expression or the query; for index keys, a trigger's call and a partition's bound, the statement's.
func (b Binder) BindIn(s *syntax.Stmt, tree *syntax.Node, site Site, text string) (schema.SQL, error) {
	at, isPart := s.OffsetOf(text)
	if !isPart || len(s.Newer) > 0 {
		return b.Bind(site, text) // the text was assembled, or the bridge rewrote it to older syntax
	}
	return b.bind(site, text, tree, int32(at))
}

func (b Binder) bind(site Site, text string, tree *syntax.Node, at int32) (schema.SQL, error) {
	mayBePlain := site.Clause == Default && site.Type.Element == 0 && b.Settings == nil && b.operands == nil
	if mayBePlain {
		if sql, ok := plainDefaults.get(site.Type.Text, text); ok {
			return sql, nil
		}
	}
	w := bindings.Get().(*binding)
	defer bindings.Put(w)
	w.walk(b, site, text, tree, at)
	if w.err != nil {
		return schema.SQL{}, w.err
	}
	sql := schema.SQL{Text: w.Text, Refs: w.finishRefs(), Outputs: w.outputs}
	if !w.formless {
		sql.Canon = w.written.canon(w.form, w.unsure)
	}
	if mayBePlain && w.isPlainDefault() {
		plainDefaults.put(site.Type.Text, text, sql)
	}
	return sql, nil
}

// bindings are reused, with their lists: most clauses are far smaller than a binding.
// So what bind returns must share no list with one.
var bindings = sync.Pool{New: func() any { return new(binding) }}

func (b *binding) walk(binder Binder, site Site, text string, tree *syntax.Node, at int32) {
	f := frames[site.Clause]
	*b = binding{
		Binder: binder, Tokens: trimmedInto(b.List[:0], text), rules: typing.Rules{Catalog: binder.Catalog},
		site: site, tree: tree, offset: at, refs: b.refs[:0], written: b.written, terms: b.terms[:0], columns: b.columns[:0],
	}
	b.scope = &b.outermost
	if site.Clause == Default && needsParentheses(b.Tokens) {
		_, b.err = f.parse(b.Tokens)
		if b.err != nil {
			return
		}
		b.Tokens, b.tree = syntax.Tokenize("("+b.Text+")"), nil
	}
	if b.tree == nil {
		b.offset = int32(len(f.before))
	}
	b.form, b.outputs = b.clause(f)
	b.referToOperatorSchemas()
}

// needsParentheses reports whether an expression uses syntax that a column's DEFAULT admits only in parentheses.
func needsParentheses(ts syntax.Tokens) bool {
	return ts.Until(0, "and", "or", "not", "is", "isnull", "notnull", "in", "like", "ilike", "similar", "between",
		"at", "collate", "overlaps", "any", "some", "all") < ts.Len()
}

func (b *binding) clause(f frame) (*term, []schema.Output) {
	switch b.site.Clause {
	case Statement:
		return b.statements(f), nil
	case Identity:
		b.fail(f.enclose(b.Tokens))
		return b.identity(), nil
	}
	b.enterSite()
	tree := b.tree
	if tree == nil {
		tree, b.err = f.parse(b.Tokens)
		if b.err != nil {
			return nil, nil
		}
	}
	switch b.site.Clause {
	case Query:
		return b.viewQuery(cmp.Or(tree.GetViewStmt().GetQuery(), tree))
	case IndexKeys:
		return b.indexKeys(tree.GetIndexStmt().IndexParams, 0)
	case ExclusionKeys:
		return b.indexKeys(tree.GetAlterTableStmt().Cmds[0].GetAlterTableCmd().Def.GetConstraint().Exclusions, 0)
	case PartitionKey:
		return b.partitionKey(tree.GetCreateStmt().Partspec)
	case PartitionBound:
		if bound := tree.GetCreateStmt().GetPartbound(); bound != nil {
			return b.partitionBound(bound), nil
		}
		return b.partitionBound(tree.GetAlterTableStmt().Cmds[0].GetAlterTableCmd().Def.GetPartitionCmd().Bound), nil
	case TriggerCall:
		return b.triggerCall(tree.GetCreateTrigStmt()), nil
	case RangeOptions:
		return b.rangeOptions(tree.GetCreateRangeStmt().Params), nil
	case RoutineBody:
		if routine := tree.GetCreateFunctionStmt(); routine.SqlBody == nil || !b.Get(0).IsAny("return", "begin") {
			b.fail(f.refuse(b.Text))
			return nil, nil
		}
		return b.statement(tree.GetCreateFunctionStmt().SqlBody), nil
	}
	return b.value(cmp.Or(tree.GetCreatePolicyStmt().GetQual(), tree)), nil
}

// enterSite puts the site's relation in scope.
func (b *binding) enterSite() {
	on := b.Catalog.Get(b.site.On)
	if on == nil || !on.Kind.Is(schema.AnyRelation) {
		return
	}
	switch b.site.Clause {
	case TriggerWhen:
		b.enterOldAndNew(on.ID)
	case RowExpr, PolicyExpr, IndexKeys, ExclusionKeys, PartitionKey:
		b.enterRelation(on)
	}
}

func (b *binding) enterRelation(on *schema.Element) {
	b.scope.own = &source{name: on.Name, relation: on.ID, unaliased: true, implied: true}
	b.scope.named = []*source{b.scope.own}
}

func (b *binding) enterOldAndNew(relation schema.ID) {
	for _, name := range []string{"old", "new"} {
		b.scope.named = append(b.scope.named, &source{name: name, place: name, relation: relation, implied: true, open: relation == 0})
	}
}

// value binds a clause that is one expression.
func (b *binding) value(n *pg.Node) *term {
	to := typing.Of(b.site.Type)
	if b.site.Clause == Default {
		return b.stored(b.expr(n), to)
	}
	return b.assigned(b.expr(n), to)
}

// fail records the first refusal. The walk goes on, with terms of no type.
func (b *binding) fail(err error) *term {
	if b.err == nil {
		b.err = err
	}
	return newTerm(looseOp)
}

// loose makes a term for syntax that has no canonical form.
func (b *binding) loose(detail string, args ...*term) *term {
	b.unsure = true
	return newTerm(looseOp, args...).with(detail)
}
