package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func opSealVerb(c *cli) *cobra.Command {
	cmd := c.atOneOp("seal", "Freeze the ops that you ship",
		"Record a digest of the ops up to and including OPID, by default the whole tail. Any later change to them fails validate.",
		(*core.Draft).Seal, unsealed)
	c.allSchemasFlag(cmd)
	return cmd
}

func opUnsealVerb(c *cli) *cobra.Command {
	return c.atOneOp("unseal", "Remove a Seal, so that its ops can change again",
		"Remove the Seal OPID and every later one; by default, the last. The ops stay.\nRunning it attests that no database depends on them as they are.",
		(*core.Draft).Unseal, isSeal)
}

func opTruncateVerb(c *cli) *cobra.Command {
	var dropSeals bool
	cmd := c.atOneOp("truncate", "Remove every op after one",
		"Remove every op after OPID; by default, the whole unsealed tail after the last Seal.",
		func(d *core.Draft, opid string) (*core.Draft, error) { return d.Truncate(opid, dropSeals) }, anyOp)
	cmd.Flags().BoolVar(&dropSeals, "drop-seals", false, "remove Seals and sealed ops too")
	return cmd
}

// atOneOp makes a verb whose one argument is an opid that has a default.
func (c *cli) atOneOp(name, short, long string, decide func(d *core.Draft, opid string) (*core.Draft, error), offered func(core.Op) bool) *cobra.Command {
	return &cobra.Command{
		Use: name + " [OPID]", Short: short, Long: long,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: firstOnly(c.completeOps(offered)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && c.allSchemas {
				return usage(cmd, "give either an opid or --all-schemas")
			}
			return c.editOps(cmd, func(d *core.Draft) (*core.Draft, error) { return decide(d, append(args, "")[0]) })
		},
	}
}
