package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func opRemoveVerb(c *cli) *cobra.Command {
	var acceptDirty bool
	cmd := &cobra.Command{
		Use:   "remove OPID...",
		Short: "Take unsealed ops out of the oplog",
		Long: "Take unsealed ops out, as if they had never been added. Where a duplicate of an op makes the same element,\n" +
			"as after a merge, later ops are rebound to the duplicate.",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: c.completeOps(unsealed),
		RunE: func(cmd *cobra.Command, opids []string) error {
			return c.editOps(cmd, func(d *core.Draft) (*core.Draft, error) { return d.RemoveOps(opids, acceptDirty) })
		},
	}
	cmd.Flags().BoolVar(&acceptDirty, "accept-dirty", false, acceptDirtyHelp)
	return cmd
}
