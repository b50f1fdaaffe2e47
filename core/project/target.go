package project

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Target is one [targets.NAME] table: a database that plans are made for and models are built in.
type Target struct {
	Name string `toml:"-"`
	// URL is as the file has it. Connection expands it.
	URL string `toml:"url"`
	// Schema is where models are built, as the file has it. ModelSchema expands it.
	Schema string `toml:"schema"`
	// Schemas gives the target's own schema for those that models name, as the file has them. SchemaMapping expands them.
	Schemas map[string]string `toml:"schemas"`
	// TimeZone is the one that models are built in, or empty for the server's own.
	TimeZone string `toml:"timezone"`
	// Ignore and IgnoreRoles are patterns of the objects and roles that this database has, or lacks, apart from the oplog.
	Ignore      []string `toml:"ignore"`
	IgnoreRoles []string `toml:"ignore_roles"`
}

// Ignores is Config.Ignores for the target's own patterns.
func (t Target) Ignores(schema, name string) bool { return matchesObject(t.Ignore, schema, name) }

// TargetNames lists the targets in name order.
func (c *Config) TargetNames() []string { return slices.Sorted(maps.Keys(c.Targets)) }

// Target finds a target. No name means default_target, or else the only one.
func (c *Config) Target(name string) (Target, error) {
	names := c.TargetNames()
	name = cmp.Or(name, c.DefaultTarget)
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	target, found := c.Targets[name]
	switch {
	case found:
		return target, nil
	case len(names) == 0:
		return target, diag.Refuse(TargetUnknown, "the project has no targets").
			WithHint(`add [targets.dev] to %s, with url = "${DEV_DATABASE_URL}"`, File)
	case name == "":
		return target, diag.Refuse(TargetUnknown, "no target is named, and default_target is not set").
			WithHint("pass --target with one of %s", strings.Join(names, ", "))
	}
	return target, diag.Refuse(TargetUnknown, "there is no target %q", text.Redact(name)).
		WithHint("%s", text.Suggest(name, names, "the targets are "+strings.Join(names, ", ")))
}

// Connection returns the connection string, password included. An empty one leaves all to the PG* variables.
func (t Target) Connection() (string, error) { return t.expand(t.URL) }

// ModelSchema returns the schema that models are built in.
func (t Target) ModelSchema() (string, error) { return t.expand(cmp.Or(t.Schema, "public")) }

// SchemaVaries reports whether the schema that models are built in comes from the environment.
func (t Target) SchemaVaries() bool { return variable().MatchString(t.Schema) }

// SchemaMapping returns the target's own schema for each that it maps.
func (t Target) SchemaMapping() (mapping map[string]string, err error) {
	mapping = map[string]string{}
	for _, named := range slices.Sorted(maps.Keys(t.Schemas)) {
		mapping[named], err = t.expand(t.Schemas[named])
		if err != nil {
			return nil, err
		}
	}
	return mapping, nil
}

// ModelTimeZone returns the time zone that models are built in, or nothing for the server's own.
func (t Target) ModelTimeZone() (string, error) { return t.expand(t.TimeZone) }

// Only the braced form is a variable, since a password may hold a dollar sign.
var variable = text.Pattern(`\$\{(\w+)(?::-([^}]*))?\}`)

// An empty variable refuses: an empty URL would reach whatever database is the default.
func (t Target) expand(value string) (expanded string, err error) {
	expanded = variable().ReplaceAllStringFunc(value, func(use string) string {
		parts := variable().FindStringSubmatch(use)
		value := cmp.Or(os.Getenv(parts[1]), parts[2])
		if value == "" && !strings.Contains(use, ":-") {
			err = diag.Refuse(VariableMissing, "target %s needs the environment variable %s", t.Name, parts[1]).WithHint("export %s=…", parts[1])
		}
		return value
	})
	return expanded, err
}
