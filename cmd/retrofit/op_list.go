package main

import (
	"github.com/spf13/cobra"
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
