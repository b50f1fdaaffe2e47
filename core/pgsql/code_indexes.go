package pgsql

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/schema"
)

// Code can rely on a key or a unique index without naming it. Where that is missing, the clause's keyword is what is Unresolved.
const (
	conflictWord = "conflict"
	groupWord    = "group"
	refreshWord  = "concurrently"
)

// ClausesRelyingOn returns the keywords of the clauses that may need an element which they do not name.
func ClausesRelyingOn(e *schema.Element) []string {
	switch {
	case e.Kind == schema.KindPrimaryKey:
		return []string{conflictWord, groupWord}
	case e.Kind.Is(schema.AnyKey) || e.Kind == schema.KindIndex && e.Index().Unique:
		return []string{conflictWord, refreshWord}
	}
	return nil
}

// relyOn records the index that a clause at a token needs, or that it has none.
func (b *binding) relyOn(index *schema.Element, token int, keyword string) {
	if index == nil {
		b.mayLack(token, keyword)
		return
	}
	b.add(schema.Ref{Form: usesRef, At: b.Get(token).At, Target: index.ID}, nil)
}

// relyOnUniqueIndex finds the index that lets a materialized view be refreshed concurrently.
func (b *binding) relyOnUniqueIndex(view *schema.Element) {
	if view == nil {
		return
	}
	var found *schema.Element
	for _, e := range b.Catalog.Children(view.ID, schema.KindIndex) {
		if index := e.Index(); index.Unique && index.Where.IsZero() && index.Keys.PlainColumns() != nil {
			found = cmp.Or(found, e)
		}
	}
	b.relyOn(found, 0, refreshWord)
}

// referToArbiter binds what an ON CONFLICT names or relies on. Its keys start after a token, and its refs at an index.
func (b *binding) referToArbiter(table *source, infer *pg.InferClause, keys []schema.Output, token, firstRef int) {
	if b.code == nil || table.relation == 0 {
		return
	}
	if infer.Conname != "" {
		if b.Catalog.Child(table.relation, schema.AnyIndexed, infer.Conname) == nil {
			b.lacks(token+2, true, infer.Conname)
		}
		return
	}
	wanted := schema.SQL{Outputs: keys}
	for i := firstRef; i < len(b.refs); i++ {
		ref := &b.refs[i]
		wanted.Refs = append(wanted.Refs, ref.Ref)
		if ref.Form == bareRef && slices.ContainsFunc(b.Items(token+1, b.Next(token)-1), func(item [2]int) bool { return ref.At == b.Get(item[0]).At }) {
			ref.Form = conflictKeyRef
		}
	}
	var where string
	if infer.WhereClause != nil {
		where = b.Cut(b.Next(token)+1, b.Until(b.Next(token), "do"))
	}
	b.relyOn(b.arbiter(table.relation, b.keyColumns(wanted), where), token, conflictWord)
}

// arbiter returns the key or unique index that ON CONFLICT infers from its keys and its predicate, or nil.
// A partial index serves only if the predicate implies its own, which is assumed where no other index fits.
func (b *binding) arbiter(table schema.ID, wanted []schema.ID, where string) *schema.Element {
	var same, whole, partial *schema.Element
	for _, e := range b.Catalog.Children(table, schema.AnyKey|schema.KindIndex) {
		if e.Kind != schema.KindIndex {
			if slices.Equal(slices.Sorted(slices.Values(e.Key().Columns)), wanted) {
				whole = cmp.Or(whole, e)
			}
			continue
		}
		switch index := e.Index(); {
		case !index.Unique || !slices.Equal(b.keyColumns(index.Keys), wanted):
		case index.Where.IsZero():
			whole = cmp.Or(whole, e)
		case where != "":
			partial = cmp.Or(partial, e)
			predicate, err := b.Bind(Site{Clause: RowExpr, On: table, Type: schema.Type{Text: "boolean"}}, where)
			if err == nil && predicate.Canon.Digest == index.Where.Canon.Digest && slices.Equal(predicate.Canon.Uses, index.Where.Canon.Uses) {
				same = cmp.Or(same, e)
			}
		}
	}
	return cmp.Or(same, whole, partial)
}

// keyColumns returns the columns that some keys read, in order of their ids, after a 0 for each key that is an expression.
func (b *binding) keyColumns(keys schema.SQL) []schema.ID {
	var columns []schema.ID
	for _, ref := range keys.Refs {
		if e := b.Catalog.Get(ref.Target); e != nil && e.Kind == schema.KindColumn && !slices.Contains(columns, e.ID) {
			columns = append(columns, e.ID)
		}
	}
	for _, key := range keys.Outputs {
		if key.Source == 0 {
			columns = append(columns, 0)
		}
	}
	slices.Sort(columns)
	return columns
}
