package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/ops"
)

func opAddVerb(c *cli) *cobra.Command {
	var into []string
	var rest string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "add KIND [SLOT=VALUE...]",
		Short: "Append an op",
		Long:  "Append an op to the oplog. Elements are given by name, and recorded by identity.\nretrofit op info lists the kinds and their slots.",
		Example: `  retrofit op add CreateTable name=people
  retrofit op add AddColumn in=people name=email type=text
  retrofit op add RenameColumn on=people.email name=email_address
  retrofit op add ExtractTable on=people --into addresses=street,city --rest persons`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: c.completeOpAdd,
		RunE: func(cmd *cobra.Command, words []string) error {
			args, err := ops.ParseArgs(words[1:])
			if err != nil {
				return err
			}
			for _, part := range into {
				args = append(args, ops.Arg{Slot: "into", Text: part})
			}
			if rest != "" {
				args = append(args, ops.Arg{Slot: "rest", Text: rest})
			}
			open, startsSchema := c.open, strings.EqualFold(words[0], "CreateSchema")
			if startsSchema {
				open = c.openProject
			}
			d, err := open(cmd)
			if err != nil {
				return err
			}
			d, err = d.AddOp(words[0], args)
			if err != nil {
				return err
			}
			if startsSchema {
				c.nameSchema(d)
			}
			return c.writeOps(cmd, d, dryRun)
		},
	}
	cmd.Flags().StringArrayVar(&into, "into", nil, "a new table, as `NAME=WHAT`, for the ops that make several")
	cmd.Flags().StringVar(&rest, "rest", "", "a new `name` for the table that keeps the other columns")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the op and write nothing")
	return cmd
}

func (c *cli) completeOpAdd(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return core.OpKinds(), cobra.ShellCompDirectiveNoFileComp
	}
	offers, directive := c.completion(func(d *core.Draft, args []string, typed string) []string {
		return d.CompleteArg(args[0], args[1:], typed)
	})(cmd, args, typed)
	if !strings.Contains(typed, "=") {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return offers, directive
}
