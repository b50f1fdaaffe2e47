package project

import (
	"strings"

	"example.com/retrofit/core/base/diag"
)

// WithSchema registers a schema. The first one becomes the default.
func (c *Config) WithSchema(name, path string) (*Config, error) {
	if have, err := c.Schema(name); err == nil {
		return nil, diag.Refuse(SchemaExists, "schema %s is already registered, at %s", have.Name, have.Path).
			WithHint("use it with --schema, or choose a name that differs in more than letter case")
	}
	d := outline(c.source).addTable(schemaKey(len(c.Schemas), ""), "[[schema]]\nname = "+quote(name)+"\npath = "+quote(path)+"\n")
	if len(c.Schemas) == 0 {
		d = d.set(key{name: "default_schema"}, quote(name))
	}
	return reparse(d, func(next *Config) bool { return next.Has(name) })
}

// WithoutSchema takes a schema out, with its scopes and its default pin.
func (c *Config) WithoutSchema(name string) (*Config, error) {
	d := outline(c.source).remove(schemaKey(c.index(name), ""))
	for _, dir := range c.Scopes(name) {
		d = d.remove(key{table: "directory_scope", name: dir})
	}
	if strings.EqualFold(c.DefaultSchema, name) {
		d = d.remove(key{name: "default_schema"})
	}
	return reparse(d, func(next *Config) bool { return !next.Has(name) })
}

// WithDefault pins default_schema.
func (c *Config) WithDefault(name string) (*Config, error) {
	return c.with(key{name: "default_schema"}, quote(name))
}

// WithScope gives a folder to a schema.
func (c *Config) WithScope(dir, name string) (*Config, error) {
	return c.with(key{table: "directory_scope", name: dir}, quote(name))
}

// WithPath says where a schema's oplog is.
func (c *Config) WithPath(name, path string) (*Config, error) {
	return c.with(schemaKey(c.index(name), "path"), quote(path))
}

// WithRefTables sets a schema's reference tables.
func (c *Config) WithRefTables(name string, tables []string) (*Config, error) {
	quoted := make([]string, len(tables))
	for i, table := range tables {
		quoted[i] = quote(table)
	}
	return c.with(schemaKey(c.index(name), "ref_tables"), "["+strings.Join(quoted, ", ")+"]")
}

func (c *Config) with(at key, value string) (*Config, error) {
	return reparse(outline(c.source).set(at, value), func(*Config) bool { return true })
}

// An edit can miss where the file formats a table inline or with dotted keys.
func reparse(d document, took func(*Config) bool) (*Config, error) {
	next, err := Parse(d.text)
	if diag.Is(err, PathOutside) || err == nil && took(next) {
		return next, err
	}
	reason := "its tables are not under [headings]"
	if err != nil {
		reason = diag.From(err).Message
	}
	return nil, diag.Refuse(ConfigInvalid, "%s cannot take this change: %s", File, reason).WithHint("make the change in an editor")
}

// WithoutScope takes a folder out of [directory_scope].
func (c *Config) WithoutScope(dir string) (*Config, error) {
	return reparse(outline(c.source).remove(key{table: "directory_scope", name: dir}), func(next *Config) bool { return next.DirectoryScope[dir] == "" })
}
