// Package pgsql binds the names in a clause to elements, renders bound SQL under current names, and quotes.
package pgsql

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Ident returns a name as SQL, quoted only where some server from 14 to 18 needs that.
func Ident(name string) string {
	plain := name != "" && !syntax.IsDigit(name[0])
	for i := 0; plain && i < len(name); i++ {
		plain = name[i] >= 'a' && name[i] <= 'z' || name[i] == '_' || syntax.IsDigit(name[i])
	}
	if plain && syntax.IsUnreserved(name) {
		return name
	}
	return quoteAlways(name)
}

// ParameterName returns the name of a configuration parameter as SET takes it.
func ParameterName(name string) string {
	if !strings.Contains(name, ".") {
		return name
	}
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = Ident(part)
	}
	return strings.Join(parts, ".")
}

// Literal returns text as a string constant that means the same whatever standard_conforming_strings is. A carriage
// return is escaped, since git and some runners drop a raw one at the end of a line.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.ContainsAny(text, "\\\r") {
		return "E" + strings.ReplaceAll(strings.ReplaceAll(quoted, `\`, `\\`), "\r", `\r`)
	}
	return quoted
}

// Name returns the SQL name of an element: with its schema, unless it is a schema or an extension.
func Name(c *schema.Catalog, id schema.ID) string {
	e := c.Last(id)
	if e == nil {
		return Ident(id.String())
	}
	home := c.SchemaOf(id)
	if home == nil || e.Kind.Is(schema.KindSchema|schema.KindExtension) {
		return Ident(e.Name)
	}
	return Ident(home.Name) + "." + Ident(e.Name)
}

// SplitName reads a dotted name, folding the parts that have no quotes.
func SplitName(text string) ([]string, error) {
	ts := syntax.Tokenize(text)
	if !ts.Get(0).IsName() || ts.NameEnd(0) != ts.Len() || ts.Cut(0, ts.Len()) != strings.TrimSpace(text) {
		return nil, badName(text)
	}
	names := ts.Names(0)
	for _, name := range names {
		if name == "" || strings.ContainsRune(name, 0) {
			return nil, badName(text)
		}
	}
	return names, nil
}

func badName(text string) error {
	return diag.Refuse(BadName, "%q is not a name", text).
		WithHint(`put double quotes around each part that has capitals, spaces or symbols, as in '"Order Lines".id'`)
}

// dotted is the reverse of SplitName.
func dotted(names []string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = Ident(name)
	}
	return strings.Join(parts, ".")
}

func quoteAlways(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
