package emit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Setting is a parameter that a script relies on. Value is SQL.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const isolation = "transaction_isolation"

// exactFloats is the default. Below it, a float is rounded on its way to text.
var exactFloats = Setting{"extra_float_digits", "1"}

// settings returns what steps rely on. path is from searchPath, and an empty lockTimeout leaves the session's.
func settings(steps []Step, path []string, lockTimeout string) []Setting {
	var found []Setting
	set := func(needed bool, name, value string) {
		if needed {
			found = append(found, Setting{name, value})
		}
	}
	some := func(holds func(Step) bool) bool { return slices.ContainsFunc(steps, holds) }
	// With a snapshot older than its lock, a copy would miss the rows committed in between.
	set(some(func(s Step) bool { return s.moves }), isolation, "'read committed'")
	set(some(func(s Step) bool { return !isASCII(s.SQL) || !isASCII(s.Title) }), "client_encoding", "'UTF8'")
	// With it off, a backslash in a plain string would start an escape.
	set(some(func(s Step) bool { return hasPlainBackslash(s.SQL) }), "standard_conforming_strings", "on")
	set(lockTimeout != "", "lock_timeout", pgsql.Literal(lockTimeout))
	// A block that commits is one statement, however long its batches take in all.
	set(some(func(s Step) bool { return s.isBlock && s.Alone && s.Table != "" }), "statement_timeout", "0")
	set(len(path) > 0, "search_path", strings.Join(path, ", "))
	// A body may name what is made after it.
	set(some(func(s Step) bool { return strings.Contains(s.SQL, "\n    LANGUAGE ") }), "check_function_bodies", "off")
	// Under a policy, a copy would see only some rows. With this it fails instead.
	set(some(func(s Step) bool { return s.touchesRows }), "row_security", "off")
	return found
}

// hasPlainBackslash goes by statements, since the rows of a COPY block are not SQL.
func hasPlainBackslash(sql string) bool {
	if !strings.Contains(sql, `\`) {
		return false
	}
	for stmt := range syntax.Statements(sql) {
		for token := range syntax.Scan(stmt.Text) {
			if strings.ContainsAny(token.Text[:1], "'$") && strings.Contains(token.Text, `\`) {
				return true
			}
		}
	}
	return false
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// searchPath returns the schemas needed to resolve names that are not bound to an element: those that hold extensions
// or verbatim elements in any of the catalogs. It is empty when every name is written in full.
func searchPath(path []string, c *schema.Catalog) []string {
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.KindExtension|schema.KindVerbatim) {
			path = onPath(path, c, e)
		}
	}
	return onPlatformPath(path, c)
}

// onPlatformPath adds the schema in which Supabase has installed extensions by itself.
func onPlatformPath(path []string, c *schema.Catalog) []string {
	for _, name := range []string{"public", platform.ExtensionsSchema} {
		if c.Platform() != "" && !slices.Contains(path, name) {
			path = append(path, name)
		}
	}
	return path
}

func onPath(path []string, c *schema.Catalog, e *schema.Element) []string {
	home := c.SchemaOf(e.Parent).Name
	if x := e.Extension(); x != nil && x.Home != "" {
		home = x.Home
	}
	for _, name := range []string{"public", pgsql.Ident(home)} {
		if name != "pg_catalog" && !slices.Contains(path, name) {
			path = append(path, name)
		}
	}
	return path
}
