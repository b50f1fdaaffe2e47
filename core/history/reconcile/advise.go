package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/schema"
)

// maxNamed bounds the elements that one advisory goes into.
const maxNamed = 8

// advise says what a user should know of the orders chosen.
func (j *judge) advise(r Request) []diag.Advisory {
	var all []diag.Advisory
	for i := range j.Steps {
		step := &j.Steps[i]
		chosen, other := step.Order(step.Chosen), step.Order(step.Chosen.Other())
		switch {
		case !step.NeedsChoice():
		case r.Bias == NoBias && r.Strictness == Report && chosen.ReplaysWhole():
			all = append(all, tail.Warning(j.undecided(step, r)))
		default:
			all = append(all, diag.Warn(CodeOrdersDiffer, "with %s, the later change stays:\n%s", chosen, listed(step.decided())).
				WithHint("to have both changes, give the later op the merged value with `retrofit op revise`"))
		}
		switch {
		case step.Unchecked || !chosen.ReplaysWhole():
		case other.Barred:
			all = append(all, diag.Note(CodeSealForcesOrder, "%s is sealed, so it goes first", chosen.Sides[0]))
		case other.ReplaysWhole():
			if len(step.valueOrders) > 0 {
				all = append(all, diag.Warn(CodeOrdersDiffer, "both sides add values to one enum, which sort in the order %s:\n%s", chosen, listed(step.valueOrders)).
					WithHint("--%s takes the other order", other.Bias))
			}
		case r.Bias == other.Bias:
			all = append(all, diag.Note(CodeOtherOrder, "the order is %s, since under --%s %s", chosen, r.Bias, other.Conflicts[0]))
		}
	}
	result := j.Result()
	for _, op := range result.Merged {
		all = append(all, diag.Note(CodeTextMerged, "%s now has the other side's edits too", op).WithHint("`retrofit op show %s` shows the result", op.ID))
	}
	landed := func(block int) bool { return j.Blocks[block].Landed }
	if at := slices.IndexFunc(result.blocks, landed); at > 0 {
		all = append(all, diag.Warn(CodeAheadOfDefault, "%s goes ahead of ops that are already on %s: a database that has those is then at no point of the log", result.Sides[0], result.Sides[at]).
			WithHint("take such a database back to %s with the old log's `retrofit migrate --down`, or keep %s first", j.Base.ID, result.Sides[at]))
	}
	return append(all, j.droppedWork(result)...)
}

// latest is an element as an order leaves it, and the entry that last changed it.
type latest struct {
	element *schema.Element
	entry   int
}

func outcome(order *Order) (touched []schema.ID, last map[schema.ID]latest) {
	last = map[schema.ID]latest{}
	for i := order.First; i < len(order.DryRun.Entries); i++ {
		for _, change := range order.DryRun.Entries[i].Changes {
			id := change.Element().ID
			if _, seen := last[id]; !seen {
				touched = append(touched, id)
			}
			last[id] = latest{change.Element(), i}
		}
	}
	return touched, last
}

// differences says where two clean orders end in different schemas, apart from their clashes.
// The order of a table's columns does not count, and that of an enum's values is told apart.
func (j *judge) differences(chosen, other *Order) (found, valueOrders []string) {
	ours, ourLast := outcome(chosen)
	theirs, theirLast := outcome(other)
	decider := func(order *Order, last latest) string {
		if last.element == nil {
			return "no op"
		}
		return j.op(order.DryRun, last.entry).String()
	}
	clashing := map[schema.ID]bool{}
	for _, clash := range slices.Concat(chosen.Clashes, other.Clashes) {
		clashing[clash.id] = len(chosen.Clashes) > 0
	}
	onlyTheirs := slices.DeleteFunc(theirs, func(id schema.ID) bool { return ourLast[id].element != nil })
	for _, id := range append(ours, onlyTheirs...) {
		c := chosen.DryRun.Catalog
		a, b := c.Get(id), other.DryRun.Catalog.Get(id)
		if schema.SameElement(a, b) || clashing[id] || clashing[cmp.Or(a, b).Parent] && cmp.Or(a, b).Kind == schema.KindColumn && (a == nil || b == nil) {
			continue
		}
		if a == nil {
			c = other.DryRun.Catalog
		}
		line := c.DescribeWithSchema(c.Get(id)) + ": " + decider(chosen, ourLast[id]) + " decides it, and in the other order " + decider(other, theirLast[id])
		if same := decider(chosen, ourLast[id]); same == decider(other, theirLast[id]) {
			line = c.DescribeWithSchema(c.Get(id)) + ": " + same + " gives another result in each order, since the other side changes what it starts from"
		}
		if a != nil && b != nil && slices.Equal(schema.ChangedProperties(a, b), []string{"Values"}) {
			valueOrders = append(valueOrders, line)
		} else {
			found = append(found, line)
		}
	}
	return found, valueOrders
}

// undecided refuses a step whose order decides whose change stays.
func (j *judge) undecided(step *Step, r Request) *diag.Refusal {
	chosen := step.Order(step.Chosen)
	var ways []string
	for _, order := range []*Order{chosen, step.Order(step.Chosen.Other())} {
		if order.Barred || !order.ReplaysWhole() {
			continue
		}
		r.Bias, r.Strictness = order.Bias, ReplaysWhole
		first := order.Sides[0]
		if j.Blocks[order.blocks[0]].Landed {
			first += ", which is on the default branch,"
		}
		ways = append(ways, fmt.Sprintf("`%s` puts %s first, so that %s's change stays", r, first, order.Sides[len(order.Sides)-1]))
	}
	refusal := diag.Refuse(CodeOrdersDiffer, "the order decides whose change stays:\n%s", listed(step.decided()))
	if len(chosen.Clashes) > 0 {
		refusal = refusal.At(j.place(chosen.Clashes[0].Winner()))
		ways = append(ways, "--drop OPID leaves one out, and the Forks pane of `retrofit` shows both")
	}
	return refusal.WithHint("%s", strings.Join(ways, "; "))
}

// decided lists what the step's order decides.
func (s *Step) decided() (lines []string) {
	for _, clash := range s.Order(s.Chosen).Clashes {
		lines = append(lines, clash.String())
	}
	return append(lines, s.Differences...)
}

// droppedWork warns where one block's drop takes along what another block made or changed, which its author never saw.
func (j *judge) droppedWork(order *Order) []diag.Advisory {
	found := j.droppedValues(order)
	dryRun, changedBy := order.DryRun, map[schema.ID]int{}
	for i := order.First; i < len(dryRun.Entries); i++ {
		side, named := j.own[dryRun.Entries[i].ID].Side, map[int]bool{}
		for _, change := range dryRun.Entries[i].Changes {
			id := change.Element().ID
			maker, changed := changedBy[id]
			if change.After != nil {
				changedBy[id] = i
			} else if changed && j.own[dryRun.Entries[maker].ID].Side != side && !named[maker] {
				named[maker], found = true, append(found, j.op(dryRun, i).String()+" undoes "+j.op(dryRun, maker).String())
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []diag.Advisory{diag.Warn(CodeDropsWork, "one side drops what the other worked on:\n%s", listed(found)).
		WithHint("if it should stay, leave the drop out with --drop OPID, or with `retrofit op remove OPID` afterwards")}
}

func listed(lines []string) string {
	if more := len(lines) - maxNamed; more > 0 {
		lines = append(lines[:maxNamed], "and "+text.Count(more, "other"))
	}
	return strings.Join(lines, "\n")
}
