package main

import (
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/reconcile"
)

// listedOps is how many of a block's ops the text report shows.
const listedOps = 12

func (c *cli) printForks(result *reconcile.Result) {
	for _, doubled := range result.Doubled {
		c.out.record("doubled", doubled)
	}
	for _, orphan := range result.Orphans {
		c.out.record("orphan", orphan)
	}
	for _, op := range result.Dropped {
		c.out.record("dropped", op)
		c.out.line("leaving out %s %s", op.ID, op)
	}
	for _, fork := range result.Forks {
		c.out.record("fork", fork)
		c.out.line("fork after %s %s", fork.Base.ID, fork.Base.Title)
		for _, block := range fork.Blocks {
			c.printBlock(block)
		}
		for k, step := range fork.Steps {
			indent := "  "
			if len(fork.Steps) > 1 {
				c.out.line("  step %d of %d", k+1, len(fork.Steps))
				indent = "    "
			}
			if step.Unchecked {
				c.out.line("%s%s (%s): unchecked", indent, step.Chosen, step.Order(step.Chosen))
				continue
			}
			c.printOrder(indent, &step.Keep)
			c.printOrder(indent, &step.Swap)
		}
		if fork.Refusal == nil {
			c.out.line("  order: %s", fork.Result())
		}
	}
	for i := range result.Crossings {
		c.printCrossing(&result.Crossings[i])
	}
}

func (c *cli) printCrossing(crossing *reconcile.Crossing) {
	c.out.record("crossing", crossing)
	c.out.line("ops of two schemas in no order")
	for side, bias := range []reconcile.Bias{reconcile.Keep, reconcile.Swap} {
		verdict := "clean"
		if crossing.Faults[side] > 0 {
			verdict = text.Count(crossing.Faults[side], "failing op")
		}
		first := crossing.First(bias)
		c.out.line("  %s (%s %s first): %s", bias, first.ID, first, verdict)
	}
}

func (c *cli) printBlock(block reconcile.Block) {
	facts := text.Count(len(block.Ops), "op")
	if block.Landed {
		facts += ", on the default branch"
	}
	if len(block.Seals) > 0 {
		facts += ", sealed"
	}
	c.out.line("  %s: %s", block.Name, facts)
	for i, op := range block.Ops {
		if i == listedOps {
			c.out.line("    and %d more", len(block.Ops)-i)
			break
		}
		c.out.line("    %s %s", op.ID, op.Title)
	}
}

func (c *cli) printOrder(indent string, order *reconcile.Order) {
	verdict := "clean"
	switch {
	case order.Barred:
		c.out.line("%s%s (%s): barred by a Seal", indent, order.Bias, order)
		return
	case !order.ReplaysWhole():
		verdict = text.Count(len(order.Conflicts), "conflict")
	}
	if len(order.Merged) > 0 {
		verdict += ", merges the text of " + text.Count(len(order.Merged), "op")
	}
	if len(order.Clashes) > 0 {
		verdict += ", undoes " + text.Count(len(order.Clashes), "change") + " of the side that goes first"
	}
	for _, id := range order.Unseals {
		verdict += ", removes Seal " + id.String()
	}
	c.out.line("%s%s (%s): %s", indent, order.Bias, order, verdict)
	for _, conflict := range order.Conflicts {
		c.out.line("%s  %s %s", indent, conflict.Op.ID, conflict)
		if len(conflict.Followers) > 0 {
			c.out.line("%s    and so %s, first %s", indent, text.Count(len(conflict.Followers), "later op"), conflict.Followers[0])
		}
	}
}
