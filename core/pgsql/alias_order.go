package pgsql

import (
	"encoding/hex"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A list of column aliases goes by position, but a database's column order may differ from the catalog's: a column
// that is dropped and added back comes last. So a migration has the server build the list.

// openList delimits the query that builds such a list. It cannot occur in SQL, and the query is in hex so that no quoting changes it.
const openList = "\x00"

// RenderInAnyOrder is Render with a placeholder for each list of column aliases. Its statement must go through
// CloseLists.
func RenderInAnyOrder(c *schema.Catalog, s schema.SQL) string { return render(c, s, true) }

// listQuery returns the placeholder for a list of aliases, which gives each column of a source its name in the query.
func (r *renderer) listQuery(s *namedSource) string {
	var cases strings.Builder
	for _, column := range r.Columns(s.relation) {
		if alias := r.columnName(s, column.ID); alias != column.Name {
			cases.WriteString(" WHEN attname = " + Literal(column.Name) + " THEN " + Literal(alias))
		}
	}
	name := "attname"
	if cases.Len() > 0 {
		name = "CASE" + cases.String() + " ELSE attname::text END"
	}
	query := "(SELECT string_agg(quote_ident(" + name + "), ', ' ORDER BY attnum) FROM pg_catalog.pg_attribute WHERE attrelid = " +
		Literal(Name(r.Catalog, s.relation)) + "::regclass AND attnum > 0 AND NOT attisdropped)"
	return openList + hex.EncodeToString([]byte(query)) + openList
}

// CloseLists returns an SQL expression that builds the text of a statement with such placeholders, and false if it has
// none.
func CloseLists(statement string) (string, bool) {
	if !strings.Contains(statement, openList) {
		return "", false
	}
	parts := strings.Split(statement, openList)
	for i, part := range parts {
		if query, err := hex.DecodeString(part); i%2 == 1 && err == nil {
			parts[i] = string(query)
		} else {
			parts[i] = syntax.Dollar(part)
		}
	}
	return strings.Join(parts, "\n    || "), true
}
