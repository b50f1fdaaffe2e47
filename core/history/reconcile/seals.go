package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
)

// weighSeals notes what each order of a step does to Seals. Only the first block's can stay, since a Seal covers all before it.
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
		WithHint("leave out --keep and --swap: `%s`", r)
}

func (j *judge) concurrentSeals(step *Step, r Request) *diag.Refusal {
	command := func(order *Order) Request {
		r := r
		r.Bias, r.AllowSealedRewrite = order.Bias, nil
		if r.Strictness == Report {
			r.Strictness = ReplaysWhole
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

// VerifyBlocks checks each Seal inside a fork on the chain that leads to it.
func VerifyBlocks(log *oplog.Log) error {
	for _, at := range log.Seals() {
		if at < log.Trunk() || len(log.Forks()) == 0 {
			continue
		}
		seal := log.Lines()[at]
		chain := append(log.Ancestors(at), seal)
		err := log.VerifyChain(chain, len(chain)-1)
		if err == nil {
			continue
		}
		for _, fork := range log.Forks() {
			for n, other := range fork.Blocks {
				if fork.Span().Holds(at) && !other.Holds(at) && straddles(log, chain, other) {
					// The step that meets it is the one that joins the later of the two blocks.
					step := stepPrefix(max(n, slices.IndexFunc(fork.Blocks, func(b oplog.Block) bool { return b.Holds(at) })), len(fork.Blocks)-1)
					return diag.Refuse(CodeStraddlesSeal, "%sSeal %s covers ops in two blocks of the fork after %s", step, seal.ID, fork.Base).At(log.Place(seal)).
						WithHint("put the sealed lines back from git; or, if no database has applied them, `retrofit op unseal %s`", seal.ID)
				}
			}
		}
		return err
	}
	return nil
}

// straddles reports whether the Seal that ends a chain was made over ops that now stand in another block.
func straddles(log *oplog.Log, chain []oplog.Line, other oplog.Block) bool {
	last, lines := len(chain)-1, log.Lines()[other.From:other.To]
	seal, err := oplog.ParseSeal(chain[last])
	if err != nil {
		return false
	}
	if slices.ContainsFunc(lines, func(l oplog.Line) bool { return l.ID == seal.From || l.ID == seal.To }) {
		return true
	}
	lacking := seal.Ops - (last - oplog.SealedIn(chain[:last]))
	if lacking < 1 || lacking > len(lines) {
		return false
	}
	base := len(log.Ancestors(other.From))
	joined := slices.Concat(chain[:base], lines[:lacking], chain[base:])
	oplog.Chain(0, joined)
	return log.WithLines(joined).Verify() == nil
}
