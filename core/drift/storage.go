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
func settingsOf(c *schema.Catalog, column *schema.Column) schema.Options {
	if storage, given := column.Settings.Get("storage"); !given || storage != c.DefaultStorage(column.Type) {
		return column.Settings
	}
	return slices.DeleteFunc(slices.Clone(column.Settings), func(o schema.Option) bool { return o.Name == "storage" })
}

// differOnlyInLostOptions reports whether two relations differ only in toast.* options, which their columns give no TOAST table to hold.
func (m *comparison) differOnlyInLostOptions(h, s *schema.Element) bool {
	return !m.ByID && sameOptions(h.Storage().Options.WithoutToast(), s.Storage().Options.WithoutToast()) && !m.source.NeedsToast(m.source.Columns(s.ID))
}
