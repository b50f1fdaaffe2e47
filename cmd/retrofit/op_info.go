package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func opInfoVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "info [KIND]", Short: "List the kinds of op, or the slots of one", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return core.OpKinds(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			var rows [][]string
			if len(args) == 0 {
				for _, operator := range core.Operators() {
					c.out.record("operator", operator)
					gist, _, _ := strings.Cut(operator.Summary, ". ")
					rows = append(rows, []string{string(operator.Category), operator.Kind, strings.TrimSuffix(gist, ".")})
				}
				c.out.table(rows)
				return nil
			}
			operator, err := core.FindOperator(args[0])
			if err != nil {
				return err
			}
			c.out.record("operator", operator)
			c.out.line("%s (%s)", operator.Kind, operator.Category)
			c.out.line("%s", operator.Summary)
			c.out.line("%s", operator.Rolling())
			c.out.line("")
			for _, slot := range operator.Slots {
				form, need := slot.Form, ""
				if len(slot.Choices) > 0 {
					form = strings.Join(slot.Choices, "|")
				}
				if slot.Required {
					need = "required"
				}
				rows = append(rows, []string{"", slot.Name + "=" + form, need, slot.Help})
			}
			c.out.table(rows)
			return nil
		},
	}
}
