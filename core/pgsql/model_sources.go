package pgsql

import "slices"

// TableNames gives the schema, which may be empty, and the name of each of Tables, as Render writes them.
func (q *ModelQuery) TableNames(sourceSchema func(written string) string) (names [][2]string) {
	for _, dotted := range q.Tables {
		schema, name := "", dotted[len(dotted)-1]
		if len(dotted) > 1 {
			schema = dotted[len(dotted)-2]
		}
		if slices.ContainsFunc(q.calls, func(c ModelCall) bool { return c.source && c.Schema == schema && c.Name == name }) {
			schema = sourceSchema(schema)
		}
		names = append(names, [2]string{schema, name})
	}
	return names
}

// HasSource reports whether a __source names a table of that name, in any schema.
func (q *ModelQuery) HasSource(name string) bool {
	return slices.ContainsFunc(q.calls, func(c ModelCall) bool { return c.source && c.Name == name })
}
