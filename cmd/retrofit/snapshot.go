package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
)

func snapshotVerb(c *cli) *cobra.Command {
	var options core.SnapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Write the DDL that builds the schema from nothing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			script, err := d.Snapshot(options)
			if err == nil {
				c.printScript(script)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.At, "at", "", "the schema as it was when this `opid` was the head")
	choiceFlag(cmd, &options.IncludeDrop, "include-drop", "first drop the snapshot's own elements (scoped) or the whole schema, with their rows", emit.DropScoped, emit.DropSchema)
	flags.BoolVar(&options.NoOwner, "no-owner", false, "leave owners out")
	flags.BoolVar(&options.NoPrivileges, "no-privileges", false, "leave grants and default privileges out")
	envelopeFlag(cmd, &options.Envelope)
	c.dataFlags(cmd, &options.Data)
	c.allSchemasFlag(cmd)
	return cmd
}
