package drift

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

func tablespace(s *schema.Storage) string { return cmp.Or(s.Tablespace, "pg_default") }
func method(s *schema.Storage) string     { return cmp.Or(s.Method, "heap") }

var truthWords = map[string]string{"on": "true", "yes": "true", "t": "true", "off": "false", "no": "false", "f": "false"}

func sameOptions(a, b schema.Options) bool {
	plain := func(value string) string {
		value = strings.ToLower(value)
		return cmp.Or(truthWords[value], value)
	}
	return len(a) == len(b) && !slices.ContainsFunc(a, func(option schema.Option) bool {
		other, found := b.Get(option.Name)
		return !found || plain(other) != plain(option.Value)
	})
}

// settingsOf returns a column's settings, less a storage that its type has anyway, which no dump or live catalog shows.
func settingsOf(column *schema.Column) schema.Options {
	if storage, given := column.Settings.Get("storage"); !given || storage != usualStorage(column.Type) {
		return column.Settings
	}
	return slices.DeleteFunc(slices.Clone(column.Settings), func(o schema.Option) bool { return o.Name == "storage" })
}

// usualStorage is a common type's own storage, and "" for another type.
func usualStorage(t schema.Type) string {
	switch parts := t.Parts(); {
	case parts.Array:
		return "extended"
	case t.Element != 0:
	case slices.Contains([]string{"text", "character varying", "character", "bytea", "json", "jsonb", "xml", "tsvector"}, parts.Base):
		return "extended"
	case slices.Contains([]string{"numeric", "inet", "cidr"}, parts.Base):
		return "main"
	case slices.Contains([]string{"smallint", "integer", "bigint", "real", "double precision", "boolean", "uuid"}, parts.Base), familyOf(t) == familyOf(schema.Type{Text: "date"}):
		return "plain"
	}
	return ""
}
