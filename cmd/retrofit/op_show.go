package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func opShowVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "show OPID", Short: "Show an op, with its SQL in both directions",
		Args: cobra.ExactArgs(1), ValidArgsFunction: firstOnly(c.completeOps(anyOp)),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			op, err := d.ShowOp(args[0])
			if err != nil {
				return err
			}
			c.out.record("op", op)
			if !c.out.json {
				c.printOp(op.Op)
			}
			c.out.line("line:     %s", op.Line)
			if op.Command != "" {
				c.out.line("command:  %s", op.Command)
			}
			for _, hazard := range op.Hazards {
				c.out.line("hazard:   %s", hazard)
			}
			if op.Fault != nil {
				c.out.needsAttention()
			}
			if len(op.Up) > 0 {
				c.out.sql("\n-- up\n" + strings.Join(op.Up, "\n") + "\n")
			}
			if len(op.Down) > 0 {
				c.out.sql("\n-- down\n" + strings.Join(op.Down, "\n") + "\n")
			}
			if op.Irreversible != "" {
				c.out.line("")
				c.out.line("-- no down: %s", op.Irreversible)
			}
			return nil
		},
	}
}
