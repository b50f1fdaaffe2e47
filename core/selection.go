package core

import (
	"os"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/project"
)

// SchemaContext is the code of the note that names the schema a verb works on.
const SchemaContext diag.Code = "schema-context"

// selection is the schema that a draft is about. With no name, the resolver chooses.
type selection struct {
	name string
	all  bool
}

// Select returns the draft with one schema selected.
func (d *Draft) Select(name string) *Draft { return d.selecting(selection{name: name}) }

// SelectAll returns the draft with every schema selected.
func (d *Draft) SelectAll() *Draft { return d.selecting(selection{d.name, true}) }

// SelectForReport returns the draft with the schemas selected that status, validate and plan look at:
// the one that the project was opened for, or else all.
func (d *Draft) SelectForReport() *Draft {
	if d.options.Schema+d.options.File == "" {
		return d.SelectAll()
	}
	return d
}

func (d *Draft) selecting(s selection) *Draft {
	next := *d
	next.selection = s
	return &next
}

// All reports whether every schema is selected.
func (d *Draft) All() bool { return d.all }

// Named is the schema that was asked for by name, registered or not; empty if none was.
func (d *Draft) Named() string { return d.name }

// Schema returns the one schema that the selection resolves to.
func (d *Draft) Schema() (project.Schema, error) {
	selector := project.Selector{Name: d.name, Path: d.direct, Dir: d.relative(".")}
	if d.direct == "" && d.options.File != "" {
		selector.Path = d.relative(d.options.File)
	}
	return d.config.Resolve(selector)
}

// Selected returns that schema, or all of them when all are selected.
func (d *Draft) Selected() ([]project.Schema, error) {
	if d.all && len(d.config.Schemas) > 0 {
		return d.config.Schemas, nil
	}
	schema, err := d.Schema()
	if err != nil {
		return nil, err
	}
	return []project.Schema{schema}, nil
}

// pinned fixes the resolver's answer, so that a decision that is applied again means the same schema.
func (d *Draft) pinned() selection {
	if schema, err := d.Schema(); err == nil {
		return selection{schema.Name, d.all}
	}
	return d.selection
}

// CheckExplicit refuses where RETROFIT_REQUIRE_EXPLICIT_SCHEMA is set and the resolver would have to choose.
func (d *Draft) CheckExplicit() error {
	const variable = "RETROFIT_REQUIRE_EXPLICIT_SCHEMA"
	value := os.Getenv(variable)
	if required, err := strconv.ParseBool(value); value == "" || err == nil && !required || d.all || d.name+d.options.File != "" {
		return nil
	}
	return diag.Refuse(project.ExplicitNeeded, "%s is set, and the command names no schema", variable).WithHint("pass --schema NAME or -f PATH")
}
