package history

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Renaming an enum value changes no text that was made from it. So the rename, and a step that turns
// the enum into text or back, give other rows in each order.

// RenamedText returns an enum that is used as text, and of which an entry renames a value.
func (u RowUse) RenamedText(c *schema.Catalog, entry *Entry) *schema.Element {
	for _, change := range entry.Changes {
		was, now := change.Before, change.After
		if was != nil && now != nil && was.Kind == schema.KindEnumValue && was.Name != now.Name && slices.Contains(u.enumsAsText, was.Parent) {
			return c.Last(was.Parent)
		}
	}
	return nil
}

// enumsCast returns the enums that an entry casts a column from or to.
func (e *Entry) enumsCast(c *schema.Catalog) (enums []schema.ID) {
	for _, change := range e.Changes {
		if was, now := change.Before, change.After; was != nil && now != nil && was.Kind == schema.KindColumn {
			if from, to := enumsIn(c, was), enumsIn(c, now); !slices.Equal(from, to) {
				enums = slices.Concat(enums, from, to)
			}
		}
	}
	return enums
}

// enumsIn returns the enums in the values of a column, a type or a table's rows, at any depth.
func enumsIn(c *schema.Catalog, e *schema.Element) (enums []schema.ID) {
	switch {
	case e == nil:
		return nil
	case e.Kind == schema.KindEnum:
		return []schema.ID{e.ID}
	case e.Column() != nil:
		return enumsIn(c, c.Last(e.Column().Type.Element))
	}
	for _, column := range c.Columns(e.ID) {
		enums = append(enums, enumsIn(c, column)...)
	}
	return enums
}

// enumScan goes by names and not by the types of expressions, so it may find more than there is.
type enumScan struct {
	*schema.Catalog
	// named has the columns, relations and types that hold enums.
	named map[string][]*schema.Element
	// cast are the enums that a cast makes or takes, and passed those whose values go into any expression but a comparison.
	cast, passed []schema.ID
	makesText    bool
}

func (u *RowUse) findEnumsAsText(c *schema.Catalog) []schema.ID {
	s, texts := enumScan{Catalog: c, named: map[string][]*schema.Element{}}, slices.Clone(u.SQL)
	for _, id := range tablesOf(c, slices.Concat(u.Reads, slices.Collect(maps.Keys(u.fires)))) {
		e := c.Last(id)
		if e == nil {
			continue
		}
		for _, named := range append(slices.Clip(c.Columns(id)), e) {
			s.know(named)
		}
		if e.Kind.Is(schema.AnyView | schema.AnyRoutine) {
			e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { texts = append(texts, *sql) }})
		}
		if routine := e.Routine(); routine != nil {
			texts = append(texts, schema.SQL{Text: routine.Body})
			// What it returns, or assigns to a trigger's row, may be text.
			s.makesText = true
		}
	}
	if len(s.named) == 0 {
		return nil
	}
	for _, sql := range texts {
		s.scan(sql)
	}
	// PostgreSQL casts any value that is assigned to a column of text.
	takesText := func(id schema.ID) bool {
		e := c.Last(id)
		return e != nil && e.Column() != nil && !slices.Contains(u.defaulted, id) && isTextual(ops.Underlying(c, e.Column().Type).Text)
	}
	if s.makesText || slices.ContainsFunc(slices.Concat(u.Updates, u.Inserts), takesText) {
		return append(s.cast, s.passed...)
	}
	return s.cast
}

func (s *enumScan) know(e *schema.Element) {
	if enums := enumsIn(s.Catalog, e); enums != nil && !slices.Contains(s.named[e.Name], e) {
		s.named[e.Name] = append(s.named[e.Name], e)
		for _, id := range enums {
			s.know(s.Last(id))
		}
	}
}

func (s *enumScan) scan(sql schema.SQL) {
	ts, aliases := syntax.Tokenize(sql.Text), map[string][]*schema.Element{}
	for i, t := range ts.List {
		alias := ts.Get(i + 1)
		if alias.Is("as") {
			alias = ts.Get(i + 2)
		}
		if t.IsName() && alias.IsName() {
			aliases[alias.Name()] = append(aliases[alias.Name()], slices.DeleteFunc(slices.Clone(s.named[t.Name()]), func(e *schema.Element) bool { return !e.Kind.Is(schema.AnyRelation) })...)
		}
	}
	for i := 0; i < ts.Len(); i++ {
		switch t := ts.Get(i); {
		case t.Is("into") && ts.Get(i+1).IsName() && ts.Get(ts.NameEnd(i+1)).Is("(") && !ts.Get(ts.NameEnd(i+1)+1).IsAny("select", "with"):
			i = ts.Next(ts.NameEnd(i+1)) - 1 // an INSERT's column list
		case t.Kind == syntax.StringToken && strings.HasPrefix(t.Text, "$"):
			tag := strings.IndexByte(t.Text[1:], '$') + 2
			s.scan(schema.SQL{Text: t.Text[tag:max(tag, len(t.Text)-tag)]})
		case t.Is("||"):
			s.makesText = true
		case t.Is("*") && ts.Get(i-1).IsAny("select", "distinct", "returning", ",", "."):
			for _, sameName := range s.named {
				for _, e := range sameName {
					s.passed = append(s.passed, enumsIn(s.Catalog, e)...)
				}
			}
		case t.IsName():
			s.makesText = s.makesText || isTextual(t.Name()) && (ts.Get(i-1).IsAny("::", "as") || ts.Get(i+1).Is("("))
			meant := slices.Concat(s.named[t.Name()], aliases[t.Name()])
			for _, ref := range sql.Refs {
				if e := s.Last(ref.Target); e != nil && ref.Len > 0 && ref.At+ref.Len == t.End() {
					meant = append(meant, e)
				}
			}
			for _, e := range meant {
				s.use(ts, i, e)
			}
		}
	}
}

// use notes what the SQL does with an element, whose name ends at a token.
func (s *enumScan) use(ts syntax.Tokens, i int, e *schema.Element) {
	start := i
	for ts.Get(start - 1).Is(".") {
		start -= 2
	}
	before, after, enums := ts.Get(start-1), ts.Get(i+1), enumsIn(s.Catalog, e)
	switch {
	case e.Kind == schema.KindColumn:
		if before.Is("||") || !after.IsAny("=", "<>", "!=", "<", ">", "<=", ">=", "in", "not", "is", "between", "when") {
			s.passed = append(s.passed, enums...)
		}
	case e.Kind.Is(schema.AnyRelation):
		// Its name stands for a whole row.
		if ts.StandsAlone(i) {
			s.passed = append(s.passed, enums...)
		}
	case before.IsAny("::", "as") && (ts.Get(start-2).Kind != syntax.StringToken || after.IsAny("::", "||")):
		s.cast = append(s.cast, enums...)
	}
}

// isTextual reports whether a name is that of a type or a function that gives a value as text.
func isTextual(name string) bool {
	return slices.ContainsFunc([]string{"text", "char", "name", "json", "xml", "hstore", "concat", "format", "quote_", "to_string"},
		func(part string) bool { return strings.Contains(strings.ToLower(name), part) })
}
