package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func opListVerb(c *cli) *cobra.Command {
	var unsealed bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the ops, oldest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			list, err := d.Ops()
			if err != nil {
				return err
			}
			for op := range list {
				if !unsealed || !op.Sealed {
					c.printOp(op)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&unsealed, "unsealed", false, "only the ops after the last seal")
	c.allSchemasFlag(cmd)
	return cmd
}

func (c *cli) printOps(list []core.Op) {
	for _, op := range list {
		c.printOp(op)
	}
}

func (c *cli) printOp(op core.Op) {
	title := op.Title
	if c.allSchemas {
		title = op.Schema + "  " + title
	}
	if op.Sealed {
		title += "  (sealed)"
	}
	if op.Fault != nil {
		title += "  ! " + op.Fault.Error()
		c.out.needsAttention()
	}
	c.out.record("op", op)
	c.out.line("%s  %s", op.ID, title)
}
