package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// Problem is one thing to decide after a merge, with its ways out.
type Problem struct {
	// Code is that of the rule that is broken or of the chain error; oplog-forked for a fork's order.
	Code diag.Code
	// Title is what it is about, Summary a few words on it, and Detail a sentence or a few lines.
	Title, Summary, Detail string
	// Fork and Conflict are set where it belongs to one.
	Fork        *reconcile.Fork
	Conflict    *reconcile.Conflict
	Clash       *reconcile.Clash
	Resolutions []Resolution
}

// Asks says what a way out needs from the user.
type Asks int

// What Way.Take must be given.
const (
	AsksNothing Asks = iota
	AsksName         // one Arg, for the slot "name"
	AsksArgs         // the slots of Way.Op that are to change
	AsksTexts        // one Arg for each of Way.Texts, in that order
)

// Resolution is one way out of a problem.
type Resolution struct {
	Label, Effect string
	// Op is the op that it drops or revises, if it does.
	Op   *reconcile.Op
	Asks Asks
	// Texts are those to edit, each with its conflict markers.
	Texts []TextToEdit
	// Unseals lists the Seals that taking it consents to removing.
	Unseals []oplog.OpID
	// Take makes the decision on the draft that was asked.
	Take func(d *Draft, args []ops.Arg) (*Draft, error)
}

func reconciling(label, effect string, request reconcile.Request, unseals ...oplog.OpID) Resolution {
	for _, id := range unseals {
		request.AllowSealedRewrite, effect = append(request.AllowSealedRewrite, id.String()), effect+"; removes Seal "+id.String()
	}
	return Resolution{Label: label, Effect: effect, Unseals: unseals, Take: func(d *Draft, _ []ops.Arg) (*Draft, error) {
		next, _, err := d.Reconcile(request)
		return next, err
	}}
}

// problemsOf lists the problems of the first stage that has any: the file's, the Seals', the trunk's, and then the forks'.
func problemsOf(logs tail.Logs, m *Merge) []Problem {
	log := logs.Log()
	if problems := chainProblems(log, m); len(problems) > 0 {
		return problems
	}
	if m.Refusal != nil && (m.Refusal.Code == oplog.CodeSealBroken || m.Refusal.Code == reconcile.CodeStraddlesSeal) {
		return []Problem{sealProblem(log, m.Refusal)}
	}
	if len(m.Forks) == 0 && len(m.Crossings) > 0 {
		return []Problem{crossingProblem(&m.Crossings[0])}
	}
	var problems []Problem
	for _, conflict := range reconcile.Faults(logs) {
		problems = append(problems, conflictProblem(log, nil, &conflict))
	}
	if len(problems) > 0 {
		return problems
	}
	for i := range m.Forks {
		fork := &m.Forks[i]
		if !slices.ContainsFunc(log.Forks(), func(f oplog.Fork) bool { return f.Leaf && f.Base == fork.Base.ID }) {
			continue // its turn comes when the forks inside it are closed
		}
		for k := range fork.Result().Conflicts {
			problems = append(problems, conflictProblem(log, fork, &fork.Result().Conflicts[k]))
		}
		for k := range fork.Result().Clashes {
			problems = append(problems, clashProblem(log, fork, &fork.Result().Clashes[k]))
		}
		problems = append(problems, orderProblem(fork))
	}
	return problems
}

func chainProblems(log *oplog.Log, m *Merge) []Problem {
	repairChain := reconcile.Request{Strictness: reconcile.RepairChain}
	if len(log.Markers()) > 0 {
		sides := log.Markers()[0].Sides
		return []Problem{{
			Code: oplog.CodeConflictMarkers, Title: fmt.Sprintf("line %d", log.Markers()[0].Number), Summary: "conflict markers",
			Detail: fmt.Sprintf("git left %s in the file. The first has %s from %s and %s from %s.", text.Count(len(log.Markers()), "conflict"),
				text.Count(len(sides[0].Lines), "op"), sides[0].Label, text.Count(len(sides[1].Lines), "op"), sides[1].Label),
			Resolutions: []Resolution{reconciling("Keep both sides", "removes the markers; no op is lost", repairChain)},
		}}
	}
	var problems []Problem
	for _, doubled := range m.Doubled {
		if doubled.Revised {
			problems = append(problems, copiesProblem(doubled))
		}
	}
	if len(problems) == 0 && len(m.Doubled) > 0 {
		return []Problem{{
			Code: oplog.CodeDuplicateOpid, Title: m.Doubled[0].Copies[0].Title, Summary: "stands twice",
			Detail:      text.Count(len(m.Doubled), "op") + " came from both sides, alike but for their place in the chain.",
			Resolutions: []Resolution{reconciling("Keep one copy of each", "no op is lost", repairChain)},
		}}
	}
	repairChain.Rechain = true
	if len(problems) == 0 && len(log.Doubled()) == 0 {
		for _, orphan := range m.Orphans {
			problems = append(problems, Problem{
				Code: oplog.CodePrevMissing, Title: orphan.Op.Title, Summary: "its prev is gone",
				Detail:      fmt.Sprintf("%s follows op %s, which the chain no longer reaches.", orphan.Op, orphan.Op.Line.Prev),
				Resolutions: []Resolution{reconciling("Close the gap", "it then follows "+orphan.Onto.Title, repairChain)},
			})
		}
	}
	return problems
}

func copiesProblem(doubled reconcile.Doubled) Problem {
	problem := Problem{Code: oplog.CodeDuplicateOpid, Title: doubled.Copies[0].Title, Summary: "two versions", Detail: "The op was revised, and the merge kept each version of its line."}
	for i, version := range doubled.Copies {
		label := fmt.Sprintf("Keep line %d", version.Number)
		if version.Branch != "" {
			label = "Keep " + version.Branch + "'s"
		}
		way := reconciling(label, version.Difference(), reconcile.Request{Strictness: reconcile.RepairChain, Copies: []reconcile.CopyChoice{{Opid: doubled.ID.String(), Copy: i + 1}}})
		problem.Resolutions = append(problem.Resolutions, way)
	}
	return problem
}

func sealProblem(log *oplog.Log, refusal *diag.Refusal) Problem {
	problem := Problem{Code: refusal.Code, Title: "Seal", Summary: "does not verify", Detail: refusal.Message + "\n" + refusal.Hint}
	if seal, err := oplog.ParseLine(refusal.Text); err == nil {
		at, _ := log.Index(seal.ID)
		problem.Resolutions = []Resolution{{
			Label: "Unseal", Effect: "only if no database has applied the sealed ops", Unseals: sealsOver(log, at),
			Take: func(d *Draft, _ []ops.Arg) (*Draft, error) { return d.Unseal(seal.ID.String()) },
		}}
	}
	return problem
}

func sealsOver(log *oplog.Log, at int) []oplog.OpID {
	var ids []oplog.OpID
	for _, seal := range log.SealsOver(at) {
		ids = append(ids, seal.ID)
	}
	return ids
}

// orderProblem offers each order that the Seals allow, the chosen one first.
func orderProblem(fork *reconcile.Fork) Problem {
	result := fork.Result()
	problem := Problem{Code: oplog.CodeForked, Fork: fork, Title: "after " + fork.Base.Title, Summary: "ready to close", Detail: "Every op replays in the order " + result.String() + "."}
	if fork.Refusal != nil {
		problem.Summary, problem.Detail = "no clean order", fork.Refusal.Message
		if fork.ReplaysWhole() {
			problem.Summary = "sealed"
		}
	}
	if fork.Refusal == nil && fork.NeedsChoice() {
		problem.Summary, problem.Detail = "the order matters", "Every op replays, and the order decides whose change stays."
	}
	for _, bias := range []reconcile.Bias{result.Bias, result.Bias.Other()} {
		request := reconcile.Request{Selector: fork.Base.ID.String(), Bias: bias, Strictness: reconcile.ReplaysWhole}
		order := fork.Steps[len(fork.Steps)-1].Order(bias)
		if len(fork.Steps) > 1 {
			// The other bias changes every step of a fold, so only a Merge under that bias can judge it.
			request.Bias = fork.Bias
			if order != result {
				continue
			}
		}
		label, effect := "Put "+order.Sides[0]+" first", "every op replays"
		if fork.NeedsChoice() {
			effect += "; " + order.Sides[len(order.Sides)-1] + "'s changes stay"
			if request.Bias == reconcile.NoBias {
				request.Bias = cmp.Or(fork.ResultBias(), reconcile.Keep)
			}
		}
		switch {
		case order.Barred, !order.ReplaysWhole() && result.ReplaysWhole() && len(order.Unseals) == 0:
			continue
		case !order.ReplaysWhole() || order == result && !fork.ReplaysWhole():
			request.Strictness, label, effect = reconcile.AcceptDirty, label+", dirty", text.Count(len(order.Conflicts), "conflict")+" to repair afterwards"
		}
		unseals := order.Unseals
		if len(fork.Steps) > 1 {
			unseals = fork.Unseals()
			if len(unseals) > 0 {
				request.Bias = cmp.Or(request.Bias, reconcile.Keep)
			}
		}
		problem.Resolutions = append(problem.Resolutions, reconciling(label, effect, request, unseals...))
	}
	return problem
}

func conflictProblem(log *oplog.Log, fork *reconcile.Fork, c *reconcile.Conflict) Problem {
	_, subject, _ := strings.Cut(c.Op.Title, " ")
	problem := Problem{Code: c.Rule, Fork: fork, Conflict: c, Title: cmp.Or(subject, c.Op.Title), Summary: summary(c), Detail: c.String()}
	for _, op := range []*reconcile.Op{&c.Op, c.With} {
		if op == nil || op == c.With && fork != nil && op.Side == "" {
			continue
		}
		if at, here := log.Index(op.ID); here && (fork != nil || log.CheckUnsealed(at) == nil) {
			problem.Resolutions = append(problem.Resolutions, dropWay(fork, c, op, sealsOver(log, at)))
		}
	}
	if c.SameAct && fork != nil && len(fork.Unseals()) == 0 {
		problem.Resolutions = append(problem.Resolutions, reconciling("Drop every repeat", "whatever both sides did alike stays once", reconcile.Request{Strictness: reconcile.RepairChain, Bias: fork.Bias, DropRepeats: true}))
	}
	if at, here := log.Index(c.Op.ID); !here || log.CheckUnsealed(at) != nil || c.Op.Decoded() == nil {
		return problem
	}
	revise := func(d *Draft, args []ops.Arg) (*Draft, error) { return d.ReviseOp(c.Op.ID.String(), args, false) }
	if c.Rule == ops.RuleUniqueName && slices.ContainsFunc(c.Op.Args(), func(arg ops.Arg) bool { return arg.Slot == "name" }) {
		problem.Resolutions = append(problem.Resolutions, Resolution{Label: "Keep both", Effect: "asks for a new name for " + c.Op.String(), Op: &c.Op, Asks: AsksName, Take: revise})
	}
	problem.Resolutions = append(problem.Resolutions, Resolution{Label: "Edit the op", Effect: c.Op.String(), Op: &c.Op, Asks: AsksArgs, Take: revise})
	return problem
}

func dropWay(fork *reconcile.Fork, c *reconcile.Conflict, op *reconcile.Op, seals []oplog.OpID) Resolution {
	other := c.With
	if op == c.With {
		other = &c.Op
	}
	label, effect := "Drop "+op.String(), "leaves the op out"
	if other != nil && other.Side != op.Side && other.Side != "" {
		label, effect = "Keep "+other.Side+"'s", "drops "+op.String()
	}
	if c.Twins {
		effect += "; later ops are rebound to the one that stays"
	} else if op == &c.Op && len(c.Followers) > 0 {
		effect += "; " + text.Count(len(c.Followers), "later op") + " will still fail"
	}
	way := reconciling(label, effect, reconcile.Request{Strictness: reconcile.RepairChain, Drop: []string{op.ID.String()}}, seals...)
	way.Op = op
	if fork == nil {
		way.Take = func(d *Draft, _ []ops.Arg) (*Draft, error) { return d.RemoveOps([]string{op.ID.String()}, false) }
	}
	return way
}

func summary(c *reconcile.Conflict) string {
	switch {
	case c.SameAct:
		return "done twice"
	case c.Twins:
		return "both added"
	case c.Rule == ops.RuleUniqueName:
		return "name taken"
	case c.Rule == ops.RuleExists && c.With == nil:
		return "its element is missing"
	case c.Rule == ops.RuleExists, c.Rule == ops.RuleNoDependents:
		return "dropped but used"
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(c.Rule), "rule-"), "-", " ")
}
