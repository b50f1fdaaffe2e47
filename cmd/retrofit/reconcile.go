package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core/history/reconcile"
)

func reconcileVerb(c *cli) *cobra.Command {
	var request reconcile.Request
	var copies []string
	cmd := &cobra.Command{
		Use:   "reconcile [FORK]",
		Short: "Close the forks that a merge left in the oplog",
		Long: "Put the blocks of a fork in one order. With no --clean, --accept-dirty or --untangle it only reports.\n" +
			"FORK is the opid that the fork follows, or that of any op in it; a lone fork needs none.\n" +
			"With no bias, a block that is on git's default branch goes first, and otherwise the first-seen.",
		Example: "  retrofit reconcile\n  retrofit reconcile --clean\n  retrofit reconcile --drop 5b1f0c22d9e4 --clean",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := fillRequest(cmd, &request, args, copies); err != nil {
				return err
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			d, result, err := d.Reconcile(request)
			c.printForks(result)
			if err != nil {
				return err
			}
			writes, changes := request.Strictness != reconcile.Report, len(d.Files().Edits()) > 0
			c.out.set("written", writes && changes)
			c.out.set("forks", len(result.Forks))
			switch {
			case !changes && len(result.Crossings) == 0:
				c.out.advise(d.Advisories()...)
				c.out.line("nothing to reconcile")
			case !writes:
				c.out.advise(d.Advisories()...)
				c.out.line("a clean order exists, and nothing is written: `%s` is next", result.Next)
			default:
				d, err = c.write(cmd, d)
				if err != nil {
					return err
				}
				for _, edit := range d.Files().Edits() {
					c.out.line("wrote %s", edit.Path)
				}
			}
			if left := result.Log().ChainErrors(); writes && len(left) > 0 {
				c.out.remark("still to do: %s", left[0].Message)
				c.out.set("remaining", len(left))
			}
			open := len(result.Crossings) > 0 && result.Crossings[len(result.Crossings)-1].Chosen == reconcile.NoBias
			if d.LeftDirty() || writes && open || request.Strictness == reconcile.RepairChain && !d.IsValid() {
				c.out.needsAttention()
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Bool("keep", false, "prefer the blocks in the order that the file shows them")
	flags.Bool("swap", false, "prefer the reverse order")
	flags.Bool("clean", false, "write, but only an order in which every op replays; where it decides whose change stays, only with --keep or --swap")
	flags.Bool("accept-dirty", false, "where no order is clean, write the preferred one and exit 2")
	flags.Bool("untangle", false, "write only the repairs and drops, and leave the forks open")
	flags.BoolVar(&request.All, "all", false, "close every fork, inner ones first")
	flags.StringSliceVar(&request.Drop, "drop", nil, "leave out the op with this `opid`; ops that follow it are rebound to its duplicate")
	flags.BoolVar(&request.DropRepeats, "drop-repeats", false, "leave out each op that repeats one of an earlier block")
	flags.StringSliceVar(&copies, "copy", nil, "of an opid that appears twice, keep the Nth line: `OPID=N`")
	flags.BoolVar(&request.Rechain, "rechain", false, "let an op whose prev is gone follow the line above it, and drop needs for ops that are gone")
	flags.StringSliceVar(&request.AllowSealedRewrite, strings.TrimPrefix(reconcile.AllowSealedRewrite, "--"), nil, "consent to removing the Seal with this `opid`")
	cmd.MarkFlagsMutuallyExclusive("keep", "swap")
	cmd.MarkFlagsMutuallyExclusive("clean", "accept-dirty", "untangle")
	return cmd
}

func fillRequest(cmd *cobra.Command, request *reconcile.Request, args, copies []string) error {
	set := func(name string) bool { on, _ := cmd.Flags().GetBool(name); return on }
	for _, bias := range []reconcile.Bias{reconcile.Keep, reconcile.Swap} {
		if set(string(bias)) {
			request.Bias = bias
		}
	}
	for _, strictness := range []reconcile.Strictness{reconcile.ReplaysWhole, reconcile.AcceptDirty, reconcile.RepairChain} {
		if set(string(strictness)) {
			request.Strictness = strictness
		}
	}
	if len(args) > 0 {
		request.Selector = args[0]
		if request.All {
			return usage(cmd, "give either a fork or --all")
		}
	}
	for _, choice := range copies {
		opid, number, _ := strings.Cut(choice, "=")
		n, err := strconv.Atoi(number)
		if err != nil {
			return usage(cmd, "--copy takes OPID=N, not %q", choice)
		}
		request.Copies = append(request.Copies, reconcile.CopyChoice{Opid: opid, Copy: n})
	}
	return nil
}
