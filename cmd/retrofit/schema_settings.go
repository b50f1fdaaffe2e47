package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

// changeSchema makes one change to a schema's registration, and prints the result.
func (c *cli) changeSchema(cmd *cobra.Command, open func(*cobra.Command) (*core.Draft, error), change func(*core.Draft) (*core.Draft, error)) error {
	d, err := open(cmd)
	if err != nil {
		return err
	}
	d, err = change(d)
	if err != nil {
		return err
	}
	d, err = c.write(cmd, d)
	if err != nil {
		return err
	}
	if i, err := d.LogIndex(); err == nil {
		entries := d.Schemas()[i : i+1]
		c.out.set("schema", entries[0].Name)
		c.printSchemas(entries)
	}
	return nil
}

// schemaOperand lets a positional argument take the place of --schema.
func (c *cli) schemaOperand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if c.file != "" || c.schema != "" && !strings.EqualFold(c.schema, args[0]) {
		return usage(cmd, "name one schema")
	}
	c.schema = args[0]
	return nil
}

func schemaSetDefaultVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "set-default [NAME]", Short: "Pin the schema that commands mean when nothing else chooses",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeSchemas,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.schemaOperand(cmd, args); err != nil {
				return err
			}
			return c.changeSchema(cmd, c.open, (*core.Draft).SetDefaultSchema)
		},
	}
}

func schemaMoveVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "move [NAME] LOCATION", Short: "Move a schema's oplog to another file or folder", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			if err := c.schemaOperand(cmd, args[:last]); err != nil {
				return err
			}
			return c.changeSchema(cmd, c.open, func(d *core.Draft) (*core.Draft, error) { return d.MoveSchema(args[last]) })
		},
	}
}

func schemaEngineVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "engine [VERSION]", Short: "Show or set the version of PostgreSQL that a schema is for", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return c.showEngine(cmd)
			}
			engine, err := core.ParseEngine(args[0])
			if err != nil {
				return err
			}
			return c.changeSchema(cmd, c.open, func(d *core.Draft) (*core.Draft, error) { return d.SetEngine(engine) })
		},
	}
}

func (c *cli) showEngine(cmd *cobra.Command) error {
	d, err := c.open(cmd)
	if err != nil {
		return err
	}
	schema, _ := d.Schema() // open has resolved it
	log, err := d.Log(schema.Name)
	if err == nil {
		c.out.line("%d", log.Engine())
		c.out.set("engine", log.Engine())
	}
	return err
}

func schemaScopeVerb(c *cli) *cobra.Command {
	scope := group("scope", "Say in which folders commands mean a schema")(c)
	scope.AddCommand(&cobra.Command{
		Use: "add FOLDER...", Short: "Make commands run in these folders mean the schema", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			return c.changeSchema(cmd, c.open, func(d *core.Draft) (*core.Draft, error) { return d.AddScopes(dirs) })
		},
	}, &cobra.Command{
		Use: "remove FOLDER...", Short: "Take folders out of the scope that they are in", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			return c.changeSchema(cmd, c.openProject, func(d *core.Draft) (*core.Draft, error) { return d.RemoveScopes(dirs) })
		},
	})
	return scope
}
