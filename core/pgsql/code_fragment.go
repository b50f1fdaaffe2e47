package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// codeReader cuts code into fragments, and keeps what is in scope from one to the next.
type codeReader struct {
	*Code
	// Tokens are those of the text, with whatever is not SQL replaced by SQL of the same length.
	syntax.Tokens
	// care holds, by their numbers, the fragments that are to be rewritten with more caution.
	care     map[int]caution
	path     []string
	block    *block
	conflict conflictRule
	// branches are the loops and conditional branches that the reader is in, outermost first.
	branches []*branch
	// tables are the temporary and transition tables, which hide relations of the same name.
	tables map[string]*rowShape
}

// fragment is one statement or expression of some code. The offsets in it count from its own start.
type fragment struct {
	at    int
	sql   schema.SQL
	path  []string
	block *block
	// meaning is its canonical form, which a correct rewrite leaves as it is; so it does the names of its outputs, if those are shown.
	meaning  schema.Canon
	shown    []string
	problems int
	// feeds are the fragments that gave their columns to the records and temporary tables that it reads.
	feeds []int

	variables []variableUse
	fields    []*fieldUse
	aliases   []aliasUse
	// optional are the offsets of names whose elements it only tests for, as to_regclass does.
	optional []int
	// sources are the relations and row types whose columns it can name.
	sources []schema.ID
	// starred are the columns that a * reads by position, and expanded the relations of every *.
	starred  []Use
	expanded []schema.ID
	// paired are the columns that it gives or takes values by position.
	paired   []Use
	joins    joinRewrite
	returned returnedRow
	// fixedNames are the columns whose names reach the caller in a way that no rewrite can keep.
	fixedNames []schema.ID
}

// consumer says what becomes of the names of a statement's outputs.
type consumer uint8

const (
	// expression is a PL/pgSQL expression, which can take no alias.
	expression consumer = iota
	// positional outputs are read by their order, and named ones by their names, through a record or a temporary table.
	positional
	named
	// shown outputs reach a client or a JSON object under their names, which must not change.
	shown
)

// caution is how much of the text a rewrite may change in order to keep its meaning.
type caution uint8

const (
	namesOnly caution = iota
	// keepOutputs gives every renamed output its old name, and lists the columns of the outermost *.
	keepOutputs
	// listStars lists the columns of every *.
	listStars
)

// request is a fragment to bind: some tokens, and the SQL before them that makes them a statement.
type request struct {
	before   string
	from, to int
	consumer consumer
	// as is the type that an untyped output takes.
	as typing.Type
	// into are the types of the variables that take its outputs, in order.
	into []typing.Type
	// skip are the bounds of tokens that are not SQL, such as an INTO clause.
	skip [2]int
	// quiet says that its strings are messages, and whole that a * fills a row of the table's own type.
	quiet, whole bool
	// isResult says that its rows are the routine's result.
	isResult bool
	// tableNames says that its strings are compared with TG_TABLE_NAME.
	tableNames bool
}

// codeBinding is the part of a binding that only code has.
type codeBinding struct {
	reader *codeReader
	*fragment
	request
	caution caution
	// outermost are the statement's own outputs, and unnamed the others that are read by their order.
	outermost, unnamed map[*pg.ResTarget]bool
	// external are the sources that no log holds.
	external map[*source]bool
	// labels are the strings that become values of an enum when they are assigned.
	labels map[*pg.A_Const]typing.Type
}

// begin starts a fragment. Each request makes exactly one, so that a rewritten text has the same fragments.
func (r *codeReader) begin(q request) *binding {
	text := []byte(r.Cut(q.from, q.to))
	f := &fragment{at: r.Get(q.from).At, path: r.path, block: r.block}
	for i := range len(r.Cut(q.skip[0], q.skip[1])) {
		text[r.Get(q.skip[0]).At-f.at+i] = ' '
	}
	b := &binding{
		Binder: Binder{Catalog: r.catalog, SearchPath: r.path, Trusting: true},
		Tokens: syntax.Tokenize(string(text)), rules: typing.Rules{Catalog: r.catalog}, site: Site{Clause: Statement}, offset: int32(len(q.before)),
		code: &codeBinding{reader: r, fragment: f, request: q, caution: r.care[len(r.fragments)], external: map[*source]bool{}},
	}
	b.scope = &b.outermost
	r.fragments = append(r.fragments, f)
	return b
}

// bind binds a fragment, and returns the shape of its rows.
func (r *codeReader) bind(q request) *rowShape {
	b := r.begin(q)
	parsed, fault := syntax.Parse(q.before + b.Text)
	if fault != nil || len(parsed.Trees) != 1 {
		b.code.problems++
		b.finish(result{}, true)
		return &rowShape{open: true}
	}
	tree := parsed.Trees[0].Stmt
	b.code.classifyOutputs(tree)
	if !q.as.IsZero() {
		q.into = []typing.Type{q.as}
	}
	b.markOutputLabels(tree, q.into)
	bound, whole := b.codeStatement(tree)
	for _, o := range bound.outputs {
		if !q.as.IsZero() {
			b.retype(o.term, q.as)
		}
		if o.term.op == rowOp {
			b.fillsByPosition(q.as, len(o.term.args))
		}
		b.typed(o.term)
	}
	b.referToOperatorSchemas()
	b.finish(bound, !whole)
	shape := shapeOf(bound.outputs, len(r.fragments)-1)
	shape.keepsNames = q.consumer == shown
	switch {
	case !q.as.IsZero():
		r.pairAssigned(shape, q.as)
	case q.into != nil:
		r.pairRows(shape, r.receiverOf(q.into...))
	case q.isResult && r.Site.Routine != nil:
		r.pairRows(shape, r.resultReceiver())
	}
	return shape
}

// finish stores what a binding has found. Strings that are not bound may name anything; so may names, if some were passed over.
func (b *binding) finish(bound result, namesToo bool) {
	f := b.code.fragment
	f.sql = schema.SQL{Text: b.Text, Refs: b.finishRefs()}
	f.meaning = new(form).canon(bound.term, false)
	for _, s := range b.sources {
		for _, c := range s.columns {
			if c.id != 0 && !slices.Contains(f.sources, b.Catalog.Last(c.id).Parent) {
				f.sources = append(f.sources, b.Catalog.Last(c.id).Parent)
			}
		}
	}
	if b.err != nil {
		f.problems++
	}
	for _, o := range bound.outputs {
		if b.code.consumer == shown {
			f.shown = append(f.shown, o.name)
		}
	}
	for i, t := range b.List {
		covers := func(ref schema.Ref) bool { return ref.At <= t.At && t.At < ref.At+ref.Len }
		if (t.Kind == syntax.StringToken && !b.code.quiet || t.IsName() && namesToo) && !slices.ContainsFunc(f.sql.Refs, covers) {
			b.unbound(i, t.Text)
		}
	}
}

// unbound notes text at a token that may name an element.
func (b *binding) unbound(token int, text string) {
	if b.code != nil {
		b.code.reader.Unbound = append(b.code.reader.Unbound, Word{Text: text, At: b.code.at + b.Get(token).At})
	}
}

// lacks notes the parts of a name at a token that stands for nothing.
func (b *binding) lacks(token int, certain bool, names ...string) {
	if b.code == nil {
		return
	}
	b.code.problems++
	for i, name := range names {
		b.code.reader.Unresolved = append(b.code.reader.Unresolved, Word{name, b.code.at + b.Get(token).At, certain && i == len(names)-1})
	}
}

// mayLack notes a name that seems not to fit, which counts only if it did before some op.
func (b *binding) mayLack(token int, name string) {
	if b.code != nil {
		b.code.reader.Unresolved = append(b.code.reader.Unresolved, Word{Text: name, At: b.code.at + b.Get(token).At})
	}
}

// lacksObject is lacks for a relation, type or function, which an extension or an unlogged schema may provide.
func (b *binding) lacksObject(token int, names []string) {
	if b.code != nil {
		strict := b.Binder
		strict.Trusting = false
		b.lacks(token, !strict.mayExist(names), names...)
	}
}

// noteRelation checks a relation that was found on a guessed search path, where another schema may be the one that is meant.
func (b *binding) noteRelation(token int, names []string) {
	if b.code != nil && !b.code.reader.Site.PathIsSet && len(b.findAll(names, schema.AnyRelation)) > 1 {
		for _, rival := range b.findAll(names, schema.AnyRelation)[1:] {
			if routine := b.code.reader.Site.Routine; routine == nil || rival.Parent != routine.Parent {
				continue
			}
			b.unbound(token, rival.Name)
			for _, column := range b.Catalog.Columns(rival.ID) {
				if HasWord(b.Text, column.Name) {
					b.unbound(token, column.Name)
				}
			}
		}
	}
}
