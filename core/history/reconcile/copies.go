package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project/git"
)

// Doubled is one opid that a merge left on several lines.
type Doubled struct {
	ID     oplog.OpID `json:"opid"`
	Copies []Copy     `json:"copies"`
	// Revised is set when the copies differ in more than their prev.
	Revised bool `json:"revised"`
	// Kept is the copy that stays, counting from 1, or zero where only the user can say.
	Kept int `json:"kept"`

	positions []int
}

// Copy is one line of a duplicate opid.
type Copy struct {
	Op
	git.Origin
	Number int `json:"line"`
	// Differs lists the slots in which it is not like every other copy.
	Differs []ops.Arg `json:"differs,omitempty"`
}

// Difference formats Differs as op revise would take it.
func (c Copy) Difference() string {
	words := make([]string, len(c.Differs))
	for i, arg := range c.Differs {
		words[i] = arg.String()
	}
	return text.Command(words...)
}

// repairCopies keeps one copy of each duplicate opid where the request, or the lines themselves, say which.
func (r *run) repairCopies() error {
	log := r.Log()
	r.Doubled = r.describeCopies()
	r.keepRevisions()
	r.keepMergedCopies()
	for _, choice := range r.Copies {
		if err := r.keepChosen(choice); err != nil {
			return err
		}
	}
	r.keepOneChain()
	open := slices.IndexFunc(r.Doubled, func(d Doubled) bool { return d.Kept == 0 })
	if repaired := withCopies(log, r.Doubled, nil); repaired.Len() < log.Len() {
		r.Logs = r.With(repaired)
		r.note("kept one copy each of %s", text.Count(len(log.Doubled())-len(repaired.Doubled()), "duplicate opid"))
	}
	if open < 0 {
		for _, d := range r.Doubled {
			r.carryPastCopy(d)
		}
		return nil
	}
	d := r.Doubled[open]
	message := fmt.Sprintf("op %s was revised, and the merge kept %s of it", d.ID, text.Count(len(d.Copies), "version"))
	for i, c := range d.Copies {
		message += fmt.Sprintf("\ncopy %d, line %d: %s %s", i+1, c.Number, c.Op, c.Difference())
	}
	next := r.Request
	next.Copies, next.Strictness = append(slices.Clone(next.Copies), CopyChoice{d.ID.String(), 1}), cmp.Or(next.Strictness, ReplaysWhole)
	r.Pending = diag.Refuse(oplog.CodeDuplicateOpid, "%s", message).At(log.Place(d.Copies[1].Line)).WithHint("`%s` keeps copy 1, and =2 copy 2", next)
	return nil
}

func (r *run) describeCopies() []Doubled {
	log := r.Log()
	if len(log.Doubled()) == 0 {
		return nil
	}
	dryRun := r.Replay(log.Lines())
	var all []Doubled
	for _, doubled := range log.Doubled() {
		d := Doubled{ID: doubled.ID, positions: doubled.Copies}
		var texts []string
		for _, at := range doubled.Copies {
			line := log.Lines()[at]
			d.Copies = append(d.Copies, Copy{Op: opAt(dryRun, dryRun.Entry(at), ""), Number: line.Number})
			d.Revised, texts = d.Revised || !line.SameAct(d.Copies[0].Line), append(texts, line.String())
		}
		// Reconciling on both sides can double a long run of lines, and git is asked only about those that need a choice.
		if d.Revised || len(all) == 0 {
			for i, origin := range r.repo.Origins(texts) {
				d.Copies[i].Origin, d.Copies[i].Side = origin, origin.Branch
			}
		}
		for i := range d.Copies {
			d.Copies[i].Title = d.Copies[0].Title
			d.Copies[i].Differs = slices.DeleteFunc(d.Copies[i].Args(), func(arg ops.Arg) bool {
				return !slices.ContainsFunc(d.Copies, func(other Copy) bool { return !slices.Contains(other.Args(), arg) })
			})
		}
		all = append(all, d)
	}
	return all
}

// keepRevisions resolves an op that only one side revised, as a three-way merge of its line would have.
func (r *run) keepRevisions() {
	if !slices.ContainsFunc(r.Doubled, func(d Doubled) bool { return d.Revised }) {
		return
	}
	merge, _ := r.repo.LastMerge()
	logs := versions(merge)
	for i := range r.Doubled {
		d := &r.Doubled[i]
		if logs == nil || !d.Revised || len(d.Copies) > 2 || len(r.Log().SealsOver(d.positions[0])) > 0 {
			continue
		}
		holds := func(log *oplog.Log, c Copy) bool {
			at, ok := log.Index(d.ID)
			return ok && log.Lines()[at].SameAct(c.Line)
		}
		old := slices.IndexFunc(d.Copies, func(c Copy) bool { return holds(logs[0], c) })
		if old >= 0 && (holds(logs[1], d.Copies[1-old]) || holds(logs[2], d.Copies[1-old])) {
			d.Kept = 2 - old
			r.note("only one side revised %s, so its version stays", d.Copies[1-old].Op)
		}
	}
}

func (r *run) keepChosen(choice CopyChoice) error {
	for i := range r.Doubled {
		if d := &r.Doubled[i]; choice.Opid != "" && strings.HasPrefix(d.ID.String(), strings.ToLower(choice.Opid)) && choice.Copy >= 1 && choice.Copy <= len(d.Copies) {
			d.Kept = choice.Copy
			return nil
		}
	}
	return diag.Refuse(CodeNotApplicable, "--copy %s=%s names no copy of a duplicate opid", choice.Opid, strconv.Itoa(choice.Copy)).
		WithHint("`retrofit reconcile` lists the copies")
}

// keepOneChain resolves the opids whose copies differ only in prev. Those come of reordering, so they are taken all from
// one side: that which leaves the fewest faults, and among equals that which is on the default branch.
func (r *run) keepOneChain() {
	unresolved := slices.IndexFunc(r.Doubled, func(d Doubled) bool { return d.Kept == 0 && !d.Revised })
	if unresolved < 0 {
		return
	}
	sides := []func(Doubled) int{func(Doubled) int { return 1 }, func(d Doubled) int { return len(d.Copies) }}
	if copies := r.Doubled[0].Copies; copies[len(copies)-1].Landed {
		slices.Reverse(sides)
	}
	faults := func(side func(Doubled) int) []int {
		log := withCopies(r.Log(), r.Doubled, side)
		broken := 0
		for _, at := range log.Seals() {
			if chain := append(log.Ancestors(at), log.Lines()[at]); log.VerifyChain(chain, len(chain)-1) != nil {
				broken++
			}
		}
		return []int{broken, len(log.Orphans()), len(log.Forks())}
	}
	best := slices.MinFunc(sides, func(a, b func(Doubled) int) int { return slices.Compare(faults(a), faults(b)) })
	for i := range r.Doubled {
		if d := &r.Doubled[i]; d.Kept == 0 && !d.Revised {
			d.Kept = best(*d)
		}
	}
}

// withCopies leaves out the copies that are not kept. For an opid that is not resolved, otherwise chooses, if it is given.
func withCopies(log *oplog.Log, all []Doubled, otherwise func(Doubled) int) *oplog.Log {
	lines := slices.Clone(log.Lines())
	for _, d := range all {
		if d.Kept == 0 && otherwise != nil {
			d.Kept = otherwise(d)
		}
		for i, at := range d.positions {
			if d.Kept != 0 && d.Kept != i+1 {
				lines[at].ID = 0
			}
		}
	}
	return log.WithLines(slices.DeleteFunc(lines, func(line oplog.Line) bool { return line.ID == 0 }))
}
