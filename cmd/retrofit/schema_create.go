package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func schemaCreateVerb(c *cli) *cobra.Command {
	var n core.NewSchema
	var engine string
	cmd := &cobra.Command{
		Use:   "create NAME [LOCATION]",
		Short: "Register a schema and start its oplog",
		Long:  "Register a schema and start its oplog. LOCATION is a file or a folder; the default is schema/.\nAn oplog that is there already is adopted.",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			n.Name, n.Location = args[0], append(args, "")[1]
			if engine != "" {
				n.Engine, err = core.ParseEngine(engine)
				if err != nil {
					return err
				}
			}
			return c.changeSchema(cmd, c.openProject, func(d *core.Draft) (*core.Draft, error) { return d.CreateSchema(n) })
		},
	}
	cmd.Flags().StringArrayVar(&n.Scopes, "scope", nil, "a `folder` in which commands mean this schema (repeatable)")
	cmd.Flags().BoolVar(&n.Default, "is-default", false, "pin it as default_schema")
	cmd.Flags().StringVar(&engine, "engine-version", "", "the major `version` of PostgreSQL that it is for")
	return cmd
}

func schemaRemoveVerb(c *cli) *cobra.Command {
	var keepOplog bool
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Unregister a schema and delete its oplog",
		Long:  "Unregister a schema and delete its oplog, seals included. Its data files stay, and no database is touched.",
		Args:  cobra.MaximumNArgs(1), ValidArgsFunction: c.completeSchemas,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.schemaOperand(cmd, args); err != nil {
				return err
			}
			if c.schema+c.file == "" { // never the default one
				return usage(cmd, "name the schema to remove")
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			removed, _ := d.Schema() // open has resolved it
			d, err = d.RemoveSchema(keepOplog)
			if err != nil {
				return err
			}
			_, err = c.write(cmd, d)
			if err == nil {
				c.out.line("removed %s", removed.Name)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&keepOplog, "keep-oplog", false, "leave the oplog's file where it is")
	return cmd
}
