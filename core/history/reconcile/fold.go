package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
)

// fold joins the blocks two at a time, in line order. It goes on past a step that refuses, so that the whole fork can be shown.
func (j *judge) fold(r Request, allowed Consent) {
	j.Bias = r.Bias
	j.findElsewhere()
	joined, dirty := []int{0}, false
	for next := 1; next < len(j.Blocks); next++ {
		step := Step{
			Keep: j.try(Keep, append(slices.Clone(joined), next)), Swap: j.try(Swap, append([]int{next}, joined...)),
			Unchecked: dirty,
		}
		for _, order := range []*Order{&step.Keep, &step.Swap} {
			j.rebase(order)
			order.Conflicts, order.Clashes = j.conflicts(*order), j.clashes(order)
		}
		j.weighSeals(&step, joined, next)
		step.choose(cmp.Or(r.Bias, j.defaultBias(joined, next)))
		chosen := step.Order(step.Chosen)
		if other := step.Order(step.Chosen.Other()); chosen.ReplaysWhole() && other.ReplaysWhole() && !other.Barred && !dirty {
			step.Differences, step.valueOrders = j.differences(chosen, other)
		}
		// These hold even where a Seal or a conflict leaves only one order.
		if chosen.ReplaysWhole() && !dirty {
			step.Differences = slices.Concat(step.Differences, j.valueDifferences(chosen, next), j.outdatedReads(chosen, next),
				j.contestedRows(chosen, next), j.leftOnReplaced(chosen, next), j.droppedDuplicates(chosen, next))
		}
		joined, dirty, j.Steps = chosen.blocks, dirty || !chosen.ReplaysWhole(), append(j.Steps, step)
	}
	j.Refusal = j.checkBias(r)
	for k := 0; k < len(j.Steps) && j.Refusal == nil; k++ {
		j.Refusal = j.checkStep(&j.Steps[k], r, allowed)
		if j.Refusal != nil {
			j.Refusal.Message = stepPrefix(k+1, len(j.Steps)) + j.Refusal.Message
		}
	}
	j.Advisories = j.advise(r)
}

// stepPrefix starts the refusal of a fork's step k, counted from 1, unless that is its only one.
func stepPrefix(k, n int) string {
	if n < 2 {
		return ""
	}
	return fmt.Sprintf("step %d of %d: ", k, n)
}

func (j *judge) defaultBias(joined []int, next int) Bias {
	if j.Blocks[next].Landed && !j.Blocks[joined[0]].Landed {
		return Swap
	}
	return Keep
}

// choose takes the preferred order, unless it is barred, or only the other is clean. Which Seal to give up is never chosen for the user.
func (s *Step) choose(preferred Bias) {
	wanted, other := s.Order(preferred), s.Order(preferred.Other())
	if wanted.Barred || !wanted.ReplaysWhole() && other.ReplaysWhole() && !other.Barred && len(other.Unseals) == 0 && !s.Unchecked {
		wanted = other
	}
	s.Chosen = wanted.Bias
}

func (j *judge) checkStep(step *Step, r Request, allowed Consent) *diag.Refusal {
	chosen := step.Order(step.Chosen)
	if len(chosen.Unseals) > 0 && r.Bias == NoBias {
		return j.concurrentSeals(step, r)
	}
	if refusal := allowed.Check(chosen.Unseals); refusal != nil {
		return refusal
	}
	if chosen.ReplaysWhole() && step.NeedsChoice() && r.Bias == NoBias && r.Strictness == ReplaysWhole {
		return j.undecided(step, r)
	}
	if chosen.ReplaysWhole() || r.Strictness == AcceptDirty {
		return nil
	}
	message := "neither order is clean"
	orders := []*Order{chosen, step.Order(step.Chosen.Other())}
	if orders[1].Barred || len(orders[1].Unseals) > 0 {
		message, orders = "the order that the Seals leave is not clean", orders[:1]
	}
	for _, order := range orders {
		message += fmt.Sprintf("\n%s: %s", order, order.Conflicts[0])
		if more := len(order.Conflicts) - 1; more > 0 {
			message += "; and " + text.Count(more, "more conflict")
		}
	}
	return diag.Refuse(CodeNoClean, "%s", message).At(j.place(chosen.Conflicts[0].Op)).WithHint("%s", j.wayOut(chosen, r))
}

func (o *Order) String() string { return strings.Join(o.Sides, ", then ") }

func (j *judge) place(op Op) diag.Place { return op.dryRun.Place(op.entry) }

func (j *judge) wayOut(order *Order, r Request) string {
	conflict := order.Conflicts[0]
	dirty, drop := r, r
	dirty.Strictness, drop.Strictness = AcceptDirty, ReplaysWhole
	does := "leaves that op out"
	if conflict.SameAct && len(order.Conflicts)+len(conflict.Followers) > 1 && !r.DropRepeats {
		drop.DropRepeats, does = true, "leaves out what both sides did"
	} else {
		drop.Drop = append(slices.Clone(r.Drop), conflict.Op.ID.String())
	}
	if conflict.Op.Side == "" {
		return fmt.Sprintf("revise or remove op %s in its own schema, or take the dirty tail with `%s`", conflict.Op.ID, dirty)
	}
	return fmt.Sprintf("`%s` %s; `%s` writes a dirty tail to repair with `retrofit op revise`", drop, does, dirty)
}

func (r Request) String() string { return "retrofit " + text.Command(r.Command()...) }

// Unseals lists the Seals that the chosen orders remove.
func (f *Fork) Unseals() []oplog.OpID {
	var ids []oplog.OpID
	for i := range f.Steps {
		ids = append(ids, f.Steps[i].Order(f.Steps[i].Chosen).Unseals...)
	}
	return ids
}
