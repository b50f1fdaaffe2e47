package data

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A record keeps the names of the types, sequences and routines that it uses, as it keeps those of its tables.
// Each is a shape, whose columns are an enum's values or a composite type's attributes.

const namedKinds = schema.AnyType | schema.KindSequence | schema.AnyRoutine

func knownNameOf(c *schema.Catalog, e *schema.Element) shape {
	s := shape{id: e.ID, schema: c.SchemaOf(e.ID).Name, name: e.Name}
	for _, part := range c.Children(e.ID, schema.KindEnumValue|schema.KindColumn) {
		s.columns = append(s.columns, columnShape{id: part.ID, name: part.Name})
	}
	return s
}

// knowNames adds elements to those that the last record names, with the types that they are made of.
func (c *Capture) knowNames(catalog *schema.Catalog, elements []*schema.Element) {
	for _, e := range elements {
		if e != nil && e.Kind.Is(namedKinds) && !slices.ContainsFunc(c.last.names, func(s shape) bool { return s.id == e.ID }) {
			c.last.names = append(c.last.names, knownNameOf(catalog, e))
			c.knowNames(catalog, typesIn(catalog, e))
		}
	}
}

// typesIn returns the logs' own types among those of a table's or composite type's columns, or a domain's base type.
func typesIn(c *schema.Catalog, e *schema.Element) (types []*schema.Element) {
	for _, typed := range append(slices.Clip(c.Columns(e.ID)), e) {
		if column := typed.Column(); column != nil && column.Type.Element != 0 {
			types = append(types, c.Get(column.Type.Element))
		}
	}
	return types
}

// namedIn lists the types, sequences and routines that SQL may name, the bodies of DO blocks included.
func namedIn(c *schema.Catalog, path []string, sql string) (found []*schema.Element) {
	for _, e := range mentioned(c, path, sql, schema.AnyRoutine, nil) {
		found = append(found, c.FindAll(e.Parent, schema.AnyRoutine, e.Name)...)
	}
	return mentioned(c, path, sql, schema.AnyType|schema.KindSequence, sequencesIn(c, path, sql, found))
}

// sequencesIn adds the sequences whose names are strings in SQL, as in nextval('s').
func sequencesIn(c *schema.Catalog, path []string, sql string, found []*schema.Element) []*schema.Element {
	var before [2]syntax.Token
	for t := range syntax.Scan(sql) {
		switch {
		case t.Kind != syntax.StringToken:
		case before[0].IsAny(sequenceFunctions...) && before[1].Is("("):
			names, _ := pgsql.SplitName(wordOf(t)) // what is no name finds nothing
			if e := find(c, path, names, schema.KindSequence); e != nil {
				found = append(found, e)
			}
		case isBlock(sql):
			found = sequencesIn(c, path, blockBody(t), found)
		}
		before = [2]syntax.Token{before[1], t}
	}
	return found
}

// mayCallOrCast reports whether literal rows may hold a call or a cast. It spares the scanner most rows of a seed.
func mayCallOrCast(rows string) bool {
	var previous byte
	for i := range len(rows) {
		switch c := rows[i]; {
		case c == ':' && previous == ':', c == '(' && previous != 0 && previous != ',':
			return true
		case c > ' ':
			previous = c
		}
	}
	return false
}

// namesFit reports whether those of some elements that a catalog has are named as a record knew them, and have all their parts.
func namesFit(c *schema.Catalog, names []shape) bool {
	differs := func(part columnShape) bool { return c.Get(part.id) == nil || c.Get(part.id).Name != part.name }
	return !slices.ContainsFunc(names, func(s shape) bool {
		return s.isRenamedIn(c) || c.Get(s.id) != nil && slices.ContainsFunc(s.columns, differs)
	})
}

func (s shape) isRenamedIn(c *schema.Catalog) bool {
	e := c.Get(s.id)
	return e != nil && e.Kind.Is(namedKinds) && (e.Name != s.name || c.SchemaOf(e.ID).Name != s.schema)
}

// restoreNames is restore for types, sequences and routines. It also returns those that it had to rename or move.
func restoreNames(h *history.History, c *schema.Catalog, names []shape) (changes []schema.Change, renamed map[schema.ID]bool) {
	renamed = map[schema.ID]bool{}
	put := func(e *schema.Element) { changes = append(changes, c.Put(e)) }
	rename := func(e *schema.Element, parent schema.ID, name string) {
		e = e.Clone()
		e.Parent, e.Name = parent, name
		put(e)
	}
	for _, s := range names {
		if s.isRenamedIn(c) {
			e, home := c.Get(s.id), s.home(c, put)
			for _, rival := range c.FindAll(home.ID, e.Kind, s.name) {
				if rival.Routine() == nil || rival.Routine().HasSignature(e.Routine().Signature()) {
					rename(rival, home.ID, "")
				}
			}
			rename(e, home.ID, s.name)
			renamed[s.id] = true
		}
		for _, known := range s.columns {
			part := c.Get(known.id)
			if enum := c.Get(s.id); enum != nil && enum.Kind == schema.KindEnum && h.Catalog.Last(known.id) == nil {
				// It stands in for a value whose op is gone, so that the text is not taken for another value.
				part = &schema.Element{ID: known.id, Kind: schema.KindEnumValue, Parent: s.id}
			}
			if part == nil || part.Parent != s.id || part.Name == known.name {
				continue
			}
			if rival := c.Child(s.id, part.Kind, known.name); rival != nil {
				rename(rival, s.id, "")
			}
			rename(part, s.id, known.name)
		}
	}
	return changes, renamed
}

// checkNamesakes marks as stale a record that names a type or a sequence whose op is gone, where another has that name.
func (m *repairer) checkNamesakes(r *Record) {
	for _, s := range r.names {
		if m.between.Catalog.Last(s.id) != nil {
			continue
		}
		namesake := find(m.then, nil, []string{s.schema, s.name}, schema.AnyType|schema.KindSequence)
		if namesake != nil && slices.Contains(namedIn(m.then, m.path, r.Body), namesake) {
			m.faults.add("its %s is no longer in the oplog", m.then.Describe(namesake))
		}
	}
}

// follows reports whether a record's name for an element is kept up to date. Those of routines and sequences stay as written,
// unless they would be wrong at the anchor already, or another sequence has taken the name.
func (m *repairer) follows(e *schema.Element, bindsSequences bool) bool {
	switch {
	case m.renamedAhead[e.ID]:
		return true
	case e.Kind == schema.KindSequence:
		namesake := m.now.Find(e.Parent, e.Kind, e.Name)
		return bindsSequences || namesake != nil && namesake.ID != e.ID && m.now.Get(e.ID) != nil
	}
	return !e.Kind.Is(schema.AnyRoutine)
}

// usesFollowed reports whether an expression names a type, a sequence or a routine whose name is kept up to date.
func (m *repairer) usesFollowed(sql string) bool {
	return slices.ContainsFunc(namedIn(m.then, m.path, sql), func(e *schema.Element) bool { return m.follows(e, false) })
}
