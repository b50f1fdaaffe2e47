package pgsql

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// MultirangeName returns the dotted name of a range's multirange type: as its options give it, or as PostgreSQL makes it up.
func MultirangeName(e *schema.Element) []string {
	if ts := syntax.Tokenize(e.Range().Options.Text); ts.Find(0, "multirange_type_name") >= 0 {
		return ts.Names(ts.Find(0, "multirange_type_name") + 2)
	}
	if before, after, found := strings.Cut(e.Name, "range"); found {
		return []string{before + "multirange" + after}
	}
	return []string{e.Name + "_multirange"}
}
