package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// looseExpr binds a default or check of a typed or foreign table, whose own columns are not elements.
func (b *binding) looseExpr(table string, n *pg.Node) {
	if n == nil {
		return
	}
	own := &source{name: table, implied: true}
	own.leaveOpen()
	b.seeing(own.namespace(), func() { b.expr(n) })
}

// referenced binds `REFERENCES table (a, b)`, with the key that must be there first.
func (b *binding) referenced(n *pg.Constraint) {
	at, table := b.token(n.Pktable.Location), b.find(namesOf(n.Pktable), schema.KindTable)
	if table == nil {
		if typed := b.findVerbatim(namesOf(n.Pktable), "TABLE"); len(typed) > 0 {
			b.refer(nameRef, at, b.NameEnd(at), typed[0].ID)
		}
		return
	}
	b.refer(nameRef, at, b.NameEnd(at), table.ID)
	var columns []schema.ID
	for i, name := range syntax.Strings(n.PkAttrs) {
		column := b.Catalog.Child(table.ID, schema.KindColumn, name)
		if column == nil {
			b.fail(unresolved("%s has no column %s", b.Catalog.Describe(table), Ident(name)).WithHint("check the name"))
			return
		}
		token := b.Until(b.NameEnd(at), "(") + 1 + 2*i
		if b.Get(token).Is("period") && b.Get(token+1).IsName() {
			token++
		}
		b.refer(columnRef, token, token+1, column.ID)
		columns = append(columns, column.ID)
	}
	if key := b.keyOver(table.ID, columns); key != nil {
		b.depend(key.ID)
	}
}

// keyOver returns the key or unique index on exactly the given columns; with none, the primary key.
func (b *binding) keyOver(table schema.ID, columns []schema.ID) *schema.Element {
	if columns == nil {
		return b.Catalog.PrimaryKey(table)
	}
	slices.Sort(columns)
	for _, e := range b.Catalog.Children(table, schema.AnyIndexed) {
		var own []schema.ID
		if key, index := e.Key(), e.Index(); key != nil {
			own = key.Columns
		} else if index != nil && index.Unique && index.Where.IsZero() {
			own = index.Keys.PlainColumns()
		}
		if slices.Equal(slices.Sorted(slices.Values(own)), columns) {
			return e
		}
	}
	return nil
}
