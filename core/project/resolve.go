package project

import (
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// Selector is what a command says about the schema that it means. Paths are relative to the project's root.
type Selector struct {
	Name string // --schema
	Path string // -f
	Dir  string // the working directory
}

// Resolve picks a schema by the first of six steps that gives an answer.
func (c *Config) Resolve(s Selector) (Schema, error) {
	if s.Name != "" {
		return c.Schema(s.Name)
	}
	if s.Path != "" {
		if i := slices.IndexFunc(c.Schemas, func(have Schema) bool { return have.Path == s.Path }); i >= 0 {
			return c.Schemas[i], nil
		}
		return Schema{}, diag.Refuse(SchemaUnknown, "%s registers no schema at %s", File, s.Path).WithHint("see the paths in retrofit schema list")
	}
	var explicit, implicit claims
	for _, dir := range slices.Sorted(maps.Keys(c.DirectoryScope)) {
		explicit.add(s.Dir, dir, c.DirectoryScope[dir])
	}
	for _, schema := range c.Schemas {
		implicit.add(s.Dir, path.Dir(schema.Path), schema.Name)
	}
	for _, name := range []string{explicit.winner(), implicit.winner(), c.DefaultSchema} {
		if name != "" {
			return c.Schema(name)
		}
	}
	if len(c.Schemas) == 0 {
		return Schema{}, diag.Refuse(DefaultUnset, "there is no schema here yet").
			WithHint("start one with retrofit import --schema public FILE.sql, or retrofit schema create public")
	}
	return Schema{}, diag.Refuse(DefaultUnset, "nothing chooses among the schemas %s", strings.Join(c.SchemaNames(), ", ")).
		WithHint("pass --schema NAME, or pin one with retrofit schema set-default NAME")
}

// claims keeps the schemas whose folders are the longest prefix of the working directory.
type claims struct {
	length int
	names  []string
}

func (c *claims) add(workingDir, folder, name string) {
	prefix := strings.TrimPrefix(path.Clean(strings.ReplaceAll(folder, `\`, "/"))+"/", "./")
	if !strings.HasPrefix(workingDir+"/", prefix) || len(prefix) < c.length {
		return
	}
	if len(prefix) > c.length {
		*c = claims{length: len(prefix)}
	}
	c.names = append(c.names, strings.ToLower(name))
}

// winner is empty where schemas share the folder: it then says nothing about which is meant.
func (c *claims) winner() string {
	if names := slices.Compact(c.names); len(names) == 1 {
		return names[0]
	}
	return ""
}
