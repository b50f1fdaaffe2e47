package model

import (
	"cmp"
	"slices"
)

// Homes are the schemas in which a project's targets build the models whose headers name none.
type Homes struct {
	Schemas []string
	// Partial says that some target's schema is not among them.
	Partial bool
}

// has reports whether a table's schema is that of a model. A __source may mean another target's table,
// so it counts only where it is the model's on every target.
func (h Homes) has(m *Model, schema string, inSource bool) bool {
	schema = cmp.Or(schema, "public")
	switch {
	case m.Schema != "":
		return schema == m.Schema
	case inSource:
		return !h.Partial && slices.Equal(h.Schemas, []string{schema})
	}
	return slices.Contains(h.Schemas, schema)
}

// readTableNames parses again each query that names another model as a table, so that the name counts as a __ref.
func (s *Set) readTableNames(homes Homes) error {
	for _, m := range s.Models {
		namesModel := func(schema, name string, inSource bool) bool {
			named := s.byName[name]
			return named != nil && named != m && homes.has(named, schema, inSource)
		}
		if slices.ContainsFunc(m.query.Tables, func(dotted []string) bool { return s.byName[dotted[len(dotted)-1]] != nil }) {
			again, err := parse(File{m.File(), m.saved}, namesModel)
			if err != nil {
				return err
			}
			*m = *again
		}
	}
	return nil
}

// VersionOverTables is the Version that a build recorded if it took the query's names of models for those of other tables.
func (m *Model) VersionOverTables(of func(upstream *Model) string) string {
	if m.namesModel == nil {
		return m.Version(of)
	}
	literal, err := parse(File{m.File(), m.saved}, nil)
	if err != nil {
		return ""
	}
	for i, ref := range m.query.Refs {
		if !ref.AsTable {
			literal.Upstream = append(literal.Upstream, m.Upstream[i])
		}
	}
	return literal.Version(of)
}
