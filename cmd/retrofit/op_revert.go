package main

import "github.com/spf13/cobra"

func opRevertVerb(c *cli) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "revert OPID",
		Short: "Append the ops that take an earlier op back",
		Long:  "Append the ops that take an earlier op back, sealed or not. What a drop destroyed comes back empty.",
		Args:  cobra.ExactArgs(1), ValidArgsFunction: firstOnly(c.completeOps(anyOp)),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			d, err = d.Revert(args[0])
			if err != nil {
				return err
			}
			return c.writeOps(cmd, d, dryRun)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the ops and write nothing")
	return cmd
}
