package data

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// find returns the element of some kinds that a dotted name stands for, or nil.
func find(c *schema.Catalog, path, names []string, kinds schema.Kind) *schema.Element {
	if len(names) == 0 {
		return nil
	}
	if last := len(names) - 1; last > 0 {
		path, names = names[last-1:last], names[last:]
	}
	for _, name := range path {
		if home := c.FindSchema(name); home != nil {
			if e := c.Find(home.ID, kinds, names[0]); e != nil {
				return e
			}
		}
	}
	return nil
}

// target returns the table that a statement is about, or nil if no oplog holds one.
func (h *head) target(c *schema.Catalog, path []string) *schema.Element {
	if h.verb != "setval" {
		return find(c, path, h.table, schema.AnyRelation)
	}
	if sequence := find(c, path, h.table, schema.KindSequence); sequence != nil && sequence.Sequence().OwnedBy != 0 {
		return c.Get(c.Get(sequence.Sequence().OwnedBy).Parent)
	}
	return nil
}

// mentioned lists the elements of some kinds whose names occur in SQL, the bodies of DO blocks included.
// It may return elements that are not really used.
func mentioned(c *schema.Catalog, path []string, sql string, kinds schema.Kind, found []*schema.Element) []*schema.Element {
	var before [2]syntax.Token
	for t := range syntax.Scan(sql) {
		switch {
		case t.IsName():
			names := []string{t.Name()}
			if before[1].Is(".") && before[0].IsName() {
				names = []string{before[0].Name(), t.Name()}
			}
			if e := find(c, path, names, kinds); e != nil && !slices.Contains(found, e) {
				found = append(found, e)
			}
		case t.Kind == syntax.StringToken && isBlock(sql):
			found = mentioned(c, path, blockBody(t), kinds, found)
		}
		before = [2]syntax.Token{before[1], t}
	}
	return found
}

func isBlock(sql string) bool {
	for t := range syntax.Scan(sql) {
		return t.Is("do")
	}
	return false
}

// blockBody returns a string's inside, near enough to look for names in it.
func blockBody(t syntax.Token) string {
	for i := 1; t.Text[0] == '$' && i < len(t.Text)/2; i++ {
		if t.Text[i] == '$' {
			return t.Text[i+1 : len(t.Text)-i-1]
		}
	}
	body, _ := cell{text: t.Text, plain: true}.value()
	return body
}

func qualifiedName(c *schema.Catalog, e *schema.Element) string {
	return c.SchemaOf(e.Parent).Name + "." + e.Name
}

// restore makes the catalog at a record's anchor show its tables as the record knew them. They differ
// once ops are revised, or reconciled ahead of the anchor. It returns the changes, to be taken back.
func restore(h *history.History, c *schema.Catalog, shapes []shape) (changes []schema.Change) {
	put := func(e *schema.Element) { changes = append(changes, c.Put(e)) }
	for _, s := range shapes {
		table := identify(h, s.id, schema.AnyRelation)
		if table == nil {
			table = &schema.Element{ID: s.id, Kind: schema.KindTable, Def: &schema.Table{}}
		}
		if have := c.Get(table.ID); have != nil {
			table = have
			if s.fits(c, table) {
				continue
			}
		}
		home := s.home(c, put)
		if rival := c.Find(home.ID, schema.AnyRelation, s.name); rival != nil && rival.ID != table.ID {
			rival = rival.Clone()
			rival.Name = ""
			put(rival)
		}
		table = table.Clone()
		table.Parent, table.Name = home.ID, s.name
		put(table)
		columns := make([]*schema.Element, len(s.columns))
		for i, known := range s.columns {
			column := identify(h, known.id, schema.KindColumn)
			if column == nil {
				column = &schema.Element{ID: known.id, Kind: schema.KindColumn, Def: &schema.Column{}}
			} else if have := c.Get(column.ID); have != nil {
				column = have
			}
			column = column.Clone()
			column.Parent, column.Name, column.Rank = table.ID, known.name, 0
			if known.typ != "" {
				column.Column().Type = schema.Type{Text: known.typ}
			}
			columns[i] = column
		}
		for _, column := range c.Columns(table.ID) {
			changes = append(changes, c.Delete(column.ID))
		}
		for _, column := range columns {
			put(column)
		}
	}
	return changes
}

// home returns the schema of the name that a record knew. If there is none, it puts one in.
func (s shape) home(c *schema.Catalog, put func(*schema.Element)) *schema.Element {
	home := c.FindSchema(s.schema)
	if home == nil {
		home = &schema.Element{ID: s.id.Derive("schema"), Kind: schema.KindSchema, Name: s.schema, Def: &schema.Schema{}}
		put(home)
	}
	return home
}

// identify finds an element by the id that a file gives, or returns nil. It never goes by name: where a revert or
// a cherry-pick has left the element's op out, the one of that name holds other rows.
func identify(h *history.History, id schema.ID, kinds schema.Kind) *schema.Element {
	if e := h.Catalog.Last(id); e != nil && e.Kind.Is(kinds) {
		return e
	}
	return nil
}

func (s shape) fits(c *schema.Catalog, table *schema.Element) bool {
	now := shapeOf(c, table)
	return now.schema == s.schema && now.name == s.name && slices.Equal(now.columns, s.columns)
}

func takeBack(c *schema.Catalog, changes []schema.Change) {
	for _, change := range slices.Backward(changes) {
		c.Apply(schema.Change{Before: change.After, After: change.Before})
	}
}
