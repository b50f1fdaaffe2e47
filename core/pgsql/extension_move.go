package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// ExtensionMove corrects the schema that stored SQL and types give to the members of an extension that has moved.
// No oplog holds the members, so only their schema is bound. A name with no schema needs no change,
// since a script's search_path has the schema of every extension.
type ExtensionMove struct {
	Catalog   *schema.Catalog
	Extension *schema.Element // as it is after the move
	From      *schema.Element
}

// mayTake reports whether a name in the former schema may be the extension's, and whether no other's can be.
func (m ExtensionMove) mayTake(name string) (may, sure bool) {
	isVerbatim := func(e *schema.Element) bool { return e.Name == name }
	if slices.ContainsFunc(m.Catalog.Children(m.From.ID, schema.KindVerbatim), isVerbatim) {
		return false, false
	}
	known := slices.Concat(typing.ExtensionsWith("type", name), typing.ExtensionsWith("function", name))
	staying := m.Catalog.Children(m.From.ID, schema.KindExtension)
	stays := slices.ContainsFunc(staying, func(e *schema.Element) bool { return slices.Contains(known, e.Name) })
	if slices.Contains(known, m.Extension.Name) {
		return true, !stays
	}
	return !stays, len(staying) == 0
}

// SQL gives the new schema to the names that are surely the extension's. One that may be another's loses its schema, and is found in either.
func (m ExtensionMove) SQL(s schema.SQL) schema.SQL {
	s.Refs = slices.Clone(s.Refs)
	for i, ref := range s.Refs {
		if ref.Form != nameRef || ref.Target != m.From.ID || ref.At+ref.Len > len(s.Text) || !strings.HasPrefix(s.Text[ref.At+ref.Len:], ".") {
			continue
		}
		switch may, sure := m.mayTake(syntax.FirstName(s.Text[ref.At+ref.Len+1:])); {
		case may && sure:
			s.Refs[i].Target = m.Extension.Parent
		case may:
			s.Refs[i] = schema.Ref{Form: textRef, At: ref.At, Len: ref.Len + 1}
		}
	}
	return s
}

// Type leaves the schema out of a type that may be the extension's, which keeps it the same type to a comparison.
func (m ExtensionMove) Type(t schema.Type) schema.Type {
	if t.Element != 0 || !strings.Contains(t.Text, ".") {
		return t
	}
	tokens := syntax.Tokenize(t.Text)
	if names := tokens.Names(0); len(names) == 2 && names[0] == m.From.Name {
		if may, _ := m.mayTake(names[1]); may {
			t.Text = t.Text[tokens.Get(2).At:]
		}
	}
	return t
}
