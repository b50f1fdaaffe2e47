package project

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/project/store"
)

var knownKeys = []string{
	"default_schema", "default_target", "project", "envelope", "ignore", "ignore_roles", "schema", "name", "path", "data_root",
	"ref_tables", "directory_scope", "targets", "url", "schemas", "timezone", "janitor", "archive_retention_days", "prelude",
}

// Parse reads a retrofit.toml and fills in the defaults. Empty text is a project with nothing in it.
func Parse(source string) (*Config, error) {
	c := &Config{source: source, Project: Settings{Envelope: "own"}, Janitor: Janitor{ArchiveRetentionDays: 14}}
	if err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(c); err != nil {
		return nil, c.undecodable(err)
	}
	for _, check := range []func() error{c.checkSchemas, c.checkScopes, c.checkTargets, c.checkSettings} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Config) undecodable(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		last := first.Key()[len(first.Key())-1]
		hint := text.Suggest(last, knownKeys, "remove it; docs/projects.md lists the keys")
		if slices.Contains(knownKeys, last) {
			hint = "it belongs under another heading; docs/projects.md lists the keys"
		}
		return diag.Refuse(ConfigUnknown, "%s has no key %s", File, strings.Join(first.Key(), ".")).At(c.place(line)).WithHint("%s", hint)
	}
	line := 0
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = failure.Position()
	}
	refusal := diag.Refuse(ConfigInvalid, "%s", c.explain(err, line)).At(c.place(line))
	if strings.HasPrefix(refusal.Text, "<<<<<<<") {
		return diag.Refuse(ConfigInvalid, "%s holds git's conflict markers", File).At(refusal.Place).WithHint("finish the merge in this file")
	}
	return refusal.WithHint("fix that line; docs/projects.md lists the keys")
}

func (c *Config) place(line int) diag.Place {
	place := diag.Place{File: File, Line: line}
	if lines := strings.Split(c.source, "\n"); line >= 1 && line <= len(lines) {
		place.Text = text.Redact(strings.TrimSpace(lines[line-1]))
	}
	return place
}

func (c *Config) invalid(at key, hint, format string, args ...any) error {
	return diag.Refuse(ConfigInvalid, format, args...).At(c.place(outline(c.source).line(at))).WithHint("%s", hint)
}

func (c *Config) clean(at key, name string) (string, error) {
	name = strings.ReplaceAll(name, `\`, "/")
	if !store.Inside(name) {
		return "", diag.Refuse(PathOutside, "%q is not a path inside the project", name).
			At(c.place(outline(c.source).line(at))).WithHint("give a path relative to %s, with no ..", File)
	}
	return path.Clean(name), nil
}

func (c *Config) checkSchemas() (err error) {
	names, paths := map[string]bool{}, map[string]bool{File: true, ".gitattributes": true, ".": true}
	for i := range c.Schemas {
		s := &c.Schemas[i]
		if s.Name == "" || s.Path == "" {
			return c.invalid(schemaKey(i, ""), "add the missing key", "a [[schema]] needs a name and a path")
		}
		s.Path, err = c.clean(schemaKey(i, "path"), s.Path)
		if err != nil {
			return err
		}
		s.DataRoot, err = c.clean(schemaKey(i, "data_root"), cmp.Or(s.DataRoot, "data"))
		if err != nil {
			return err
		}
		name, file := strings.ToLower(s.Name), strings.ToLower(s.Path)
		if names[name] {
			return c.invalid(schemaKey(i, "name"), "keep one entry; letter case does not tell names apart", "schema %q is registered twice", s.Name)
		}
		if paths[file] {
			return c.invalid(schemaKey(i, "path"), "give each schema an oplog of its own", "the path %q is taken", s.Path)
		}
		names[name], paths[file] = true, true
		if err := c.checkPatterns(schemaKey(i, "ignore"), s.Ignore); err != nil {
			return err
		}
	}
	return c.checkRegistered(key{name: "default_schema"}, c.DefaultSchema)
}

func (c *Config) checkRegistered(at key, name string) error {
	if name == "" || c.Has(name) {
		return nil
	}
	return c.invalid(at, text.Suggest(name, c.SchemaNames(), "name a [[schema]], or remove the line"), "no schema %q is registered", name)
}

func (c *Config) checkScopes() error {
	for _, dir := range slices.Sorted(maps.Keys(c.DirectoryScope)) {
		at := key{table: "directory_scope", name: dir}
		_, err := c.clean(at, dir)
		err = cmp.Or(err, c.checkRegistered(at, cmp.Or(c.DirectoryScope[dir], " ")))
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) checkTargets() error {
	for _, name := range c.TargetNames() {
		target, at := c.Targets[name], key{table: "targets." + name}
		if name == "text" || name == "json" {
			return c.invalid(at, "give the target another name", "no target may be called %s: --as %[1]s chooses the output", name)
		}
		for named, own := range target.Schemas {
			if named == "" || own == "" || len(own) > 63 && !variable().MatchString(own) {
				return c.invalid(key{table: at.table, name: "schemas"}, `write it as schemas = { marts = "dev_marts" }`, "a schema's name has 1 to 63 bytes")
			}
		}
		if err := cmp.Or(c.checkPatterns(key{table: at.table, name: "ignore"}, target.Ignore), c.checkPatterns(key{table: at.table, name: "ignore_roles"}, target.IgnoreRoles)); err != nil {
			return err
		}
		target.Name = name
		c.Targets[name] = target
	}
	if _, known := c.Targets[c.DefaultTarget]; !known && c.DefaultTarget != "" {
		return c.invalid(key{name: "default_target"}, text.Suggest(c.DefaultTarget, c.TargetNames(), "add a [targets.NAME] table for it"),
			"there is no target %q", c.DefaultTarget)
	}
	return nil
}

func (c *Config) checkSettings() error {
	if !slices.Contains([]string{"own", "caller", "independent"}, c.Project.Envelope) {
		return c.invalid(key{table: "project", name: "envelope"}, "use own, caller or independent", "%q is not an envelope", c.Project.Envelope)
	}
	if c.Project.Prelude != "" {
		var err error
		c.Project.Prelude, err = c.clean(key{table: "project", name: "prelude"}, c.Project.Prelude)
		if err != nil {
			return err
		}
	}
	for i, pattern := range c.Project.Queries {
		at := key{table: "project", name: "queries"}
		var err error
		c.Project.Queries[i], err = c.clean(at, pattern)
		if err != nil {
			return err
		}
		if !doublestar.ValidatePattern(pattern) {
			return c.invalid(at, "a pattern takes *, **, ?, [a-z] and {a,b}", "%q is not a pattern", pattern)
		}
	}
	if c.Janitor.ArchiveRetentionDays < 0 {
		return c.invalid(key{table: "janitor", name: "archive_retention_days"}, "use 0 or more", "a number of days cannot be negative")
	}
	return c.checkPatterns(key{table: "project", name: "ignore"}, c.Project.Ignore)
}

func (c *Config) checkPatterns(at key, patterns []string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return c.invalid(at, "a pattern takes *, ? and [a-z]", "%q is not a pattern", pattern)
		}
	}
	return nil
}
