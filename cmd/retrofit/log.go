package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core/schema"
)

func logVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:     "log ELEMENT",
		Short:   "List the ops that made an element what it is",
		Long:    "List the ops that made an element what it is, through renames and moves. A former name works too.",
		Example: "  retrofit log people.email",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: c.completeElements(schema.AnyKind),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			lineage, err := d.Lineage(args[0])
			c.printOps(lineage)
			return err
		},
	}
}
