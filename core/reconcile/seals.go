package reconcile

import (
	"slices"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/oplog"
)

// weighSeals notes what each order of a step does to Seals. Only the first block's can stand, since a Seal covers all before it.
func (j *judge) weighSeals(step *Step, joined []int, next int) {
	ours, theirs := j.Blocks[joined[0]].Seals, j.Blocks[next].Seals
	step.Keep.Barred, step.Swap.Barred = len(ours) == 0 && len(theirs) > 0, len(theirs) == 0 && len(ours) > 0
	if len(ours) > 0 && len(theirs) > 0 {
		step.Keep.Unseals, step.Swap.Unseals = theirs, ours
	}
}

// checkBias refuses a bias that the Seals overrule, where they decide every step.
func (j *judge) checkBias(r Request) *diag.Refusal {
	free := func(s Step) bool { return !s.Keep.Barred && !s.Swap.Barred }
	overruled := func(s Step) bool { return s.Chosen != r.Bias }
	if r.Bias == NoBias || slices.ContainsFunc(j.Steps, free) || !slices.ContainsFunc(j.Steps, overruled) {
		return nil
	}
	sealed, bias := j.Blocks[j.Result().blocks[0]], r.Bias
	r.Bias = NoBias
	return diag.Refuse(CodeSealForcesOrder, "%s holds Seal %s, so it goes first, and --%s would put other ops ahead of it", sealed.Name, sealed.Seals[0], bias).
		WithHint("leave the bias out: `%s`", r)
}

func (j *judge) concurrentSeals(step *Step, r Request) *diag.Refusal {
	command := func(order *Order) Request {
		r := r
		r.Bias, r.AllowSealedRewrite = order.Bias, nil
		if r.Strictness == Report {
			r.Strictness = Clean
		}
		for _, id := range order.Unseals {
			r.AllowSealedRewrite = append(r.AllowSealedRewrite, id.String())
		}
		return r
	}
	first, second := step.Keep.Sides[0], step.Swap.Sides[0]
	return diag.Refuse(CodeConcurrentSeals, "both %s and %s are sealed, and only the one that goes first can keep its Seal", first, second).
		WithHint("put first the one that production has: `%s` for %s, or `%s` for %s", command(&step.Keep), first, command(&step.Swap), second)
}

// checkSeals verifies each block's Seals on the chain that leads to them.
func (j *judge) checkSeals() *diag.Refusal {
	log := j.logs.Log()
	for block := range j.lines {
		if len(j.Blocks[block].Seals) == 0 {
			continue
		}
		err := log.VerifyChain(j.chain([]int{block}), len(j.base))
		if err == nil {
			continue
		}
		seal := j.lines[block][slices.IndexFunc(j.lines[block], oplog.Line.IsSeal)]
		for other := range j.lines {
			if other != block && j.straddles(seal, block, other) {
				return diag.Refuse(CodeStraddlesSeal, "Seal %s covers ops of both %s and %s, so the fork lies inside sealed history", seal.ID, j.Blocks[other].Name, j.Blocks[block].Name).
					At(log.Place(seal)).
					WithHint("put the sealed lines back from git; or, if no database has applied them, `retrofit op unseal %s`", seal.ID)
			}
		}
		return diag.From(err)
	}
	return nil
}

// straddles reports whether a block's Seal was made over ops that now stand in another block.
func (j *judge) straddles(line oplog.Line, block, other int) bool {
	seal, err := oplog.ParseSeal(line)
	if err != nil {
		return false
	}
	if slices.ContainsFunc(j.lines[other], func(l oplog.Line) bool { return l.ID == seal.From || l.ID == seal.To }) {
		return true
	}
	own := j.lines[block][:slices.Index(j.lines[block], line)+1]
	lacking := seal.Ops - (len(j.base) - oplog.SealedIn(j.base) + len(own) - 1)
	if lacking < 1 || lacking > len(j.lines[other]) {
		return false
	}
	chain := slices.Concat(j.base, j.lines[other][:lacking], own)
	oplog.Chain(0, chain)
	return j.logs.Log().WithLines(chain).Verify() == nil
}
