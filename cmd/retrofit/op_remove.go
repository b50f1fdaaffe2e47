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
		Long: "Take unsealed ops out, as if they had never been added. Where an op's twin makes the same element,\n" +
			"as after a merge, later ops are rebound to the twin.",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: c.completeUnsealed,
		RunE: func(cmd *cobra.Command, opids []string) error {
			return c.editOps(cmd, func(d *core.Draft) (*core.Draft, error) { return d.RemoveOps(opids, acceptDirty) })
		},
	}
	cmd.Flags().BoolVar(&acceptDirty, "accept-dirty", false, acceptDirtyHelp)
	return cmd
}

// editOps makes one decision on the tail, writes it, and lists the ops that it changed.
func (c *cli) editOps(cmd *cobra.Command, decide func(*core.Draft) (*core.Draft, error)) error {
	d, err := c.open(cmd)
	if err != nil {
		return err
	}
	if d, err = decide(d); err != nil {
		return err
	}
	if d, err = c.write(cmd, d); err != nil {
		return err
	}
	changes, written := d.OpChanges(), len(d.Files().Edits()) > 0
	for _, change := range changes {
		c.out.record("op-change", change)
		c.out.line("%s %s %s", change.Change, change.ID, change.Title)
		if change.Change == "added" {
			c.out.set("opid", change.ID)
		}
	}
	if c.out.set("written", written); !written {
		c.out.line("nothing changed")
	} else if len(changes) == 0 {
		c.out.line("reordered the tail")
	}
	if d.LeftDirty() {
		c.out.needsAttention()
	}
	return nil
}

func (c *cli) completeUnsealed(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.completion(func(d *core.Draft, args []string, _ string) (offers []string) {
		listed, err := d.Ops()
		if err != nil || len(args) > 0 && cmd.Name() != "remove" {
			return nil
		}
		for op := range listed {
			if !op.Sealed {
				offers = append(offers, cobra.CompletionWithDesc(op.ID.String(), op.Title))
			}
		}
		return offers
	})(cmd, args, typed)
}
