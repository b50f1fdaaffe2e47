// Package project is retrofit.toml: its schemas and targets, edits to it, and which schema a command means.
package project

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// File is the name of the file that marks a project's root.
const File = "retrofit.toml"

// The refusals of this package.
const (
	ConfigInvalid   diag.Code = "config-invalid"
	ConfigUnknown   diag.Code = "config-unknown-key"
	PathOutside     diag.Code = "path-outside-project"
	SchemaUnknown   diag.Code = "schema-unknown"
	SchemaExists    diag.Code = "schema-exists"
	DefaultUnset    diag.Code = "default-schema-unset"
	ExplicitNeeded  diag.Code = "explicit-schema-required"
	TargetUnknown   diag.Code = "target-unknown"
	VariableMissing diag.Code = "target-variable-unset"
)

// Config is a retrofit.toml. It is never changed: an edit returns another.
type Config struct {
	DefaultSchema string   `toml:"default_schema"`
	DefaultTarget string   `toml:"default_target"`
	Project       Settings `toml:"project"`
	Schemas       []Schema `toml:"schema"`
	// DirectoryScope gives folders to schemas, by name.
	DirectoryScope map[string]string `toml:"directory_scope"`
	Targets        map[string]Target `toml:"targets"`
	Janitor        Janitor           `toml:"janitor"`

	source string
}

// Settings is the [project] table.
type Settings struct {
	// Name tells the project's models from another project's in the same schema.
	Name string `toml:"name"`
	// Envelope is own, caller or independent.
	Envelope string   `toml:"envelope"`
	Ignore   []string `toml:"ignore"`
	// Prelude is the path of a file that makes what every database has and the project does not manage.
	Prelude string `toml:"prelude"`
	// Queries are the patterns of an application's SQL files.
	Queries []string `toml:"queries"`
}

// Janitor is the [janitor] table.
type Janitor struct {
	ArchiveRetentionDays int `toml:"archive_retention_days"`
}

// Schema is one [[schema]] table. Its paths are clean, and relative to the project's root.
type Schema struct {
	Name      string   `toml:"name"`
	Path      string   `toml:"path"`
	DataRoot  string   `toml:"data_root"`
	RefTables []string `toml:"ref_tables"`
	Ignore    []string `toml:"ignore"`
}

// Text returns the file as it is to be written.
func (c *Config) Text() string { return c.source }

// FindRoot returns the nearest folder at or above dir, an absolute path, that holds a retrofit.toml.
func FindRoot(dir string) (root string, found bool) {
	for root = dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, File)); err == nil {
			return root, true
		}
		if root == filepath.Dir(root) {
			return dir, false
		}
	}
}

// Schema finds a registered schema, whatever the letter case.
func (c *Config) Schema(name string) (Schema, error) {
	if i := c.index(name); i >= 0 {
		return c.Schemas[i], nil
	}
	return Schema{}, diag.Refuse(SchemaUnknown, "no schema %q is registered", name).
		WithHint("%s", text.Suggest(name, c.SchemaNames(), "see retrofit schema list, or start it with retrofit schema create"))
}

// Has reports whether a schema is registered.
func (c *Config) Has(name string) bool { return c.index(name) >= 0 }

func (c *Config) index(name string) int {
	return slices.IndexFunc(c.Schemas, func(s Schema) bool { return strings.EqualFold(s.Name, name) })
}

// SchemaNames lists the schemas in the file's order.
func (c *Config) SchemaNames() []string {
	names := make([]string, len(c.Schemas))
	for i, s := range c.Schemas {
		names[i] = s.Name
	}
	return names
}

// Scopes lists the folders that [directory_scope] gives to a schema.
func (c *Config) Scopes(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.DirectoryScope)), func(dir string) bool {
		return !strings.EqualFold(c.DirectoryScope[dir], name)
	})
}

// Ignores reports whether drift leaves an object out. A pattern is matched against "name" and against
// "schema.name"; with an empty name, the question is about the whole schema, which "schema.*" ignores.
func (c *Config) Ignores(schema, name string) bool {
	patterns := c.Project.Ignore
	if i := c.index(schema); i >= 0 && len(c.Schemas[i].Ignore) > 0 {
		patterns = slices.Concat(patterns, c.Schemas[i].Ignore)
	}
	return matchesObject(patterns, schema, name)
}

func matchesObject(patterns []string, schema, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		subject := name
		if strings.Contains(pattern, ".") {
			subject = schema + "." + name
		}
		matched, _ := path.Match(pattern, subject) // Parse has checked the pattern
		return matched && subject != ""
	})
}

// FileName formats an SQL name so that it is one harmless part of a file's name, and no two names meet.
func FileName(name string) string {
	var out strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' && out.Len() > 0 {
			out.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return cmp.Or(out.String(), "%")
}

// DefaultPath is where a new schema's oplog goes.
func DefaultPath(name string) string { return "schema/" + FileName(name) + ".oplog" }

// FoldName reads a schema's name as PostgreSQL would: in lower case, unless it is in double quotes.
func FoldName(typed string) string {
	if len(typed) > 2 && typed[0] == '"' && typed[len(typed)-1] == '"' {
		return strings.ReplaceAll(typed[1:len(typed)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, typed)
}

// Scope finds a folder in [directory_scope]: how it is written there, and the schema that has it.
func (c *Config) Scope(dir string) (written, schema string) {
	for written, schema := range c.DirectoryScope {
		if path.Clean(written) == dir {
			return written, schema
		}
	}
	return "", ""
}
