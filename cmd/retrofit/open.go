package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/project"
)

// openProject opens the project for a verb that has no one schema as its context.
func (c *cli) openProject(cmd *cobra.Command) (*core.Draft, error) {
	return core.Open(cmd.Context(), core.Options{Schema: c.schema, File: c.file, All: c.allSchemas})
}

// open opens the project, resolves the schema and names it.
func (c *cli) open(cmd *cobra.Command) (*core.Draft, error) { return c.openSchema(cmd, false) }

// openToCreate is open for a verb that registers the schemas it is given.
func (c *cli) openToCreate(cmd *cobra.Command) (*core.Draft, error) { return c.openSchema(cmd, true) }

func (c *cli) openSchema(cmd *cobra.Command, mayCreate bool) (*core.Draft, error) {
	d, err := c.openProject(cmd)
	if err != nil {
		return nil, err
	}
	if err := d.CheckExplicit(); err != nil {
		return nil, err
	}
	if _, err := d.Selected(); err != nil {
		if !mayCreate || c.schema == "" && !c.allSchemas {
			return nil, err
		}
		if c.schema != "" {
			d = d.Select(project.FoldName(c.schema))
		}
	}
	c.nameSchema(d)
	return d, nil
}

// nameSchema says which schema a verb works on.
func (c *cli) nameSchema(d *core.Draft) {
	names := d.Config().SchemaNames()
	if d.All() {
		c.out.set("schemas", names)
	} else {
		schema, _ := d.Schema() // one that is not registered yet goes by the name given
		names = []string{cmp.Or(schema.Name, d.Named())}
		c.out.set("schema", names[0])
	}
	if !d.Direct() && len(names) > 0 {
		c.out.remark("%s: %s: %s", diag.LevelNote, core.SchemaContext, strings.Join(names, ", "))
	}
}

// write writes a draft and prints its advisories. Report from the draft that it returns:
// the decisions are made again if someone else wrote first.
func (c *cli) write(cmd *cobra.Command, d *core.Draft) (*core.Draft, error) {
	written, err := d.Write(cmd.Context())
	if err == nil {
		c.out.advise(written.Advisories()...)
		c.out.advise(written.RecordWarnings()...)
	}
	return written, err
}
