package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
)

// Result is what a run found and did. It is filled in as far as the run got, even when that refuses.
type Result struct {
	tail.Change `json:"-"`

	Markers []oplog.Markers `json:"-"`
	Doubled []Doubled       `json:"doubled,omitempty"`
	Orphans []Orphan        `json:"orphans,omitempty"`
	// Pending is the choice of a copy, or the consent to rechain, that is needed before any fork can be judged.
	Pending *diag.Refusal `json:"pending,omitempty"`
	Dropped []Op          `json:"dropped,omitempty"`
	// Forks are those judged, inner before outer. One that holds a fork that does not close is not among them.
	Forks []Fork `json:"forks,omitempty"`
	// Crossings are the places where ops of two schemas were in no order. The last may still be open.
	Crossings []Crossing `json:"crossings,omitempty"`
	// Dirty is set when an op of the log that results fails in replay.
	Dirty bool `json:"dirty"`
	// Next is, after a report, the request that starts to write what it found.
	Next Request `json:"-"`
}

type run struct {
	Result
	Request
	repo      Repository
	repos     func(*oplog.Log) Repository
	backfills Backfills
	rename    Renamer
	allowed   Consent
	// sides gives the two logs that were merged into the file, or nil.
	sides func() []*oplog.Log
	// hasChainErrors is set when the file needed more than the closing of forks.
	hasChainErrors bool
	// leaves are the bases of the innermost forks that the repaired file has.
	leaves []string
}

// Run repairs a log and closes its forks. The logs in the result are the ones to write, unless it refuses.
// repos gives what git knows of each log, backfills what the data files do, and rename how code follows a name.
func Run(logs tail.Logs, repos func(*oplog.Log) Repository, backfills Backfills, rename Renamer, request Request) (*Result, error) {
	log := logs.Log()
	r := &run{Result: Result{Change: tail.Change{Logs: logs}}, Request: request, repo: repos(log), repos: repos, backfills: backfills, rename: rename}
	r.sides = sync.OnceValue(func() []*oplog.Log { return mergedSides(log, r.repo) })
	r.hasChainErrors = len(log.Markers())+len(log.Doubled())+len(log.Orphans()) > 0
	var err error
	r.allowed, err = ParseConsent(request.AllowSealedRewrite, log)
	if err == nil {
		err = r.run(logs)
	}
	return &r.Result, err
}

func (r *run) run(before tail.Logs) error {
	if err := r.repair(); err != nil {
		return err
	}
	if r.Pending != nil {
		if r.Strictness == RepairChain && r.Log() != before.Log() {
			return nil
		}
		return r.Pending
	}
	if !before.Log().Linear() {
		r.Advisories = append(r.Advisories, Revived(r.Log(), r.repo)...)
		r.reopenFork()
	}
	if r.Strictness == RepairChain {
		return r.repairChain(before)
	}
	if err := cmp.Or(r.Log().Verify(), VerifyBlocks(r.Log())); err != nil {
		return err
	}
	only, err := r.selected()
	if err != nil {
		return err
	}
	if err := r.drop(); err != nil {
		return err
	}
	if err := r.closeForks(only); err != nil {
		return err
	}
	if err := r.closeCrossings(); err != nil {
		return err
	}
	return r.finish(before)
}

// repairChain applies the drops and leaves the forks open. It only warns of what is still broken, since the next step may repair that.
func (r *run) repairChain(before tail.Logs) (err error) {
	if err := r.drop(); err != nil || r.Log() == before.Log() {
		return err
	}
	if err := r.Log().Verify(); err != nil {
		r.Advisories = append(r.Advisories, tail.Warning(diag.From(err)))
	}
	r.Dirty, err = r.Validate(before, true)
	return err
}

// selected returns the base of the fork that the request names, or nil for all of them.
func (r *run) selected() (*oplog.OpID, error) {
	log := r.Log()
	leaves := leafBases(log)
	r.leaves = leaves
	oneByOne := func(leaf string) Request {
		next := r.Request
		next.Selector, next.All, next.Strictness = leaf, false, cmp.Or(next.Strictness, ReplaysWhole)
		return next
	}
	r.Next = oneByOne(r.Selector)
	if r.Selector == "" && len(log.Forks()) > 1 {
		r.Next = oneByOne(leaves[0])
	}
	switch {
	case r.Selector != "":
		fork, found := r.named()
		if !found {
			return nil, diag.Refuse(CodeSelectorUnknown, "%q names no fork", r.Selector).WithHint("`retrofit reconcile` lists the forks, each by the op that it follows")
		}
		if !fork.Leaf {
			inner := log.Forks()[slices.IndexFunc(log.Forks(), func(f oplog.Fork) bool { return f.Leaf && fork.Span().Holds(f.Span().From) })]
			return nil, diag.Refuse(CodeNested, "a block of the fork after %s forks again, after %s", fork.Base, inner.Base).
				WithHint("close the inner one first: `%s`", oneByOne(inner.Base.String()))
		}
		return &fork.Base, nil
	case r.Strictness == Report || len(log.Forks()) < 2:
	case !r.All:
		return nil, diag.Refuse(CodeSelectorRequired, "the oplog has %d forks", len(log.Forks())).WithHint("name one, as in `%s`, or pass --all", oneByOne(leaves[0]))
	case len(leaves) > 1 && r.Strictness == ReplaysWhole:
		return nil, diag.Refuse(CodeNested, "the oplog has %d independent forks, after %s", len(leaves), strings.Join(leaves, " and ")).
			WithHint("close each by name, starting with `%s`", oneByOne(leaves[0]))
	}
	return nil, nil
}

func firstConflict(forks []Fork) string {
	for _, fork := range forks {
		for _, step := range fork.Steps {
			if conflicts := step.Order(step.Chosen).Conflicts; len(conflicts) > 0 {
				return conflicts[0].String()
			}
		}
	}
	return ""
}

func leafBases(log *oplog.Log) (bases []string) {
	for _, fork := range log.Forks() {
		if fork.Leaf {
			bases = append(bases, fork.Base.String())
		}
	}
	return bases
}

// named finds the fork that follows the selector's op, or else the innermost that holds it.
func (r *run) named() (fork oplog.Fork, found bool) {
	log := r.Log()
	at, err := log.Find(r.Selector)
	for _, f := range log.Forks() {
		if err == nil && f.Base == log.Lines()[at].ID || f.Base == 0 && r.Selector == f.Base.String() {
			return f, true
		}
		if err == nil && f.Span().Holds(at) {
			fork, found = f, true
		}
	}
	return fork, found
}

// closeForks closes one fork, or each leaf in line order until none is left.
// It judges the other leaves after one has refused, so that all can be shown.
func (r *run) closeForks(only *oplog.OpID) (first error) {
	refused := map[oplog.OpID]bool{}
	for {
		at := slices.IndexFunc(r.Log().Forks(), func(f oplog.Fork) bool { return f.Leaf && !refused[f.Base] && (only == nil || f.Base == *only) })
		if at < 0 {
			return first
		}
		fork := r.Log().Forks()[at]
		j := newJudge(r.Logs, fork, r.repo, r.backfills)
		j.fold(r.Request, r.allowed)
		r.Forks = append(r.Forks, j.Fork)
		if j.Refusal != nil {
			refused[fork.Base], first = true, cmp.Or(first, error(j.Refusal))
			continue
		}
		if j.NeedsChoice() && len(r.Forks) == 1 && r.Next.Bias == NoBias {
			r.Next.Bias = cmp.Or(j.ResultBias(), Keep)
		}
		lines, span := slices.Clone(r.Log().Lines()), fork.Span()
		copy(lines[span.From:span.To], j.Result().lines[len(j.base):])
		oplog.Chain(fork.Base, lines[span.From:span.To])
		r.Logs, r.Advisories = r.With(r.Log().WithLines(lines)).WithPayloads(j.Result().revised), append(r.Advisories, j.Advisories...)
		if err := r.unseal(j.Unseals()); err != nil {
			return err
		}
	}
}

// finish checks the resulting log against the strictness: a merge, a repair or a drop can break an op that is in no fork.
func (r *run) finish(before tail.Logs) (err error) {
	accepted := slices.ContainsFunc(r.Forks, func(f Fork) bool { return !f.ReplaysWhole() })
	next := r.Request
	switch last := len(r.Forks) - 1; {
	case !r.Log().Linear():
		r.Dirty = accepted
		if accepted {
			r.Advisories = append(r.Advisories, diag.Warn(tail.CodeDirty, "the order written is not clean").WithHint("`retrofit validate --allow-forks` lists the ops that fail"))
		}
	case last >= 0 && len(r.Forks[last].Result().DryRun.Faults()) == 0 && len(r.Crossings) == 0:
		// The last fork's verdict was a replay of the whole log.
		r.Dirty = accepted
		if accepted {
			r.Advisories = append(r.Advisories, diag.Warn(tail.CodeDirty, "the order written is not clean: %s", firstConflict(r.Forks)).WithHint("`retrofit op revise` or `retrofit op remove` that op, unless it is meant"))
		}
	default:
		r.Dirty, err = r.Validate(before, true)
		if err != nil {
			return err
		}
		if r.Dirty && r.Strictness != AcceptDirty && r.Log() != before.Log() {
			dirt, repair := r.Advisories[len(r.Advisories)-1], "leave that op out with --drop"
			next.Strictness = AcceptDirty
			if !r.hasChainErrors {
				repair = dirt.Hint
			}
			return diag.Refuse(CodeNoClean, "the log would not be clean: %s", dirt.Message).At(dirt.Place).WithHint("%s; or `%s` writes a dirty tail", repair, next)
		}
	}
	if r.Strictness == AcceptDirty && !r.Dirty && !accepted {
		next.Strictness = ReplaysWhole
		if leaves := r.leaves; next.All && len(leaves) > 1 {
			next.All, next.Selector = false, leaves[0]
		}
		return diag.Refuse(CodeNotApplicable, "--accept-dirty has nothing to accept: every step closes clean").WithHint("`%s`", next)
	}
	return nil
}
