package reconcile

import (
	"reflect"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/text"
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
		case step.Unchecked || !chosen.Clean():
		case other.Barred:
			all = append(all, diag.Note(CodeSealForcesOrder, "%s is sealed, so it goes first", chosen.Sides[0]))
		case other.Clean():
			all = append(all, j.differences(chosen, other)...)
		case r.Bias == other.Bias:
			all = append(all, diag.Note(CodeOtherOrder, "the order is %s, since under --%s %s", chosen, r.Bias, other.Conflicts[0]))
		}
	}
	result := j.Result()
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
	for i := order.First; i < len(order.Trial.Entries); i++ {
		for _, change := range order.Trial.Entries[i].Changes {
			id := change.Element().ID
			if _, seen := last[id]; !seen {
				touched = append(touched, id)
			}
			last[id] = latest{change.Element(), i}
		}
	}
	return touched, last
}

// differences warns where two clean orders end in different schemas. The order of a table's columns does not count.
func (j *judge) differences(chosen, other *Order) []diag.Advisory {
	var found []string
	ours, ourLast := outcome(chosen)
	theirs, theirLast := outcome(other)
	decider := func(order *Order, last latest) string {
		if last.element == nil {
			return "no op"
		}
		return j.op(order.Trial, last.entry).String()
	}
	onlyTheirs := slices.DeleteFunc(theirs, func(id schema.ID) bool { return ourLast[id].element != nil })
	for _, id := range append(ours, onlyTheirs...) {
		if a, b := chosen.Trial.Catalog, other.Trial.Catalog; !sameElement(a.Get(id), b.Get(id)) {
			if a.Get(id) == nil {
				a = b
			}
			found = append(found, a.Describe(a.Get(id))+": "+decider(chosen, ourLast[id])+" decides it, and in the other order "+decider(other, theirLast[id]))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []diag.Advisory{diag.Warn(CodeOrdersDiffer, "both orders are clean, but they give different schemas; with %s:\n%s", chosen, listed(found)).
		WithHint("--%s takes the other order", other.Bias)}
}

func sameElement(a, b *schema.Element) bool {
	if a == nil || b == nil {
		return a == b
	}
	unranked := *a
	unranked.Rank = b.Rank
	return reflect.DeepEqual(&unranked, b)
}

// droppedWork warns where one block's drop takes along what another block made or changed, which its author never saw.
func (j *judge) droppedWork(order *Order) []diag.Advisory {
	var found []string
	trial, changedBy := order.Trial, map[schema.ID]int{}
	for i := order.First; i < len(trial.Entries); i++ {
		side, named := j.own[trial.Entries[i].ID].Side, map[int]bool{}
		for _, change := range trial.Entries[i].Changes {
			id := change.Element().ID
			maker, changed := changedBy[id]
			if change.After != nil {
				changedBy[id] = i
			} else if changed && j.own[trial.Entries[maker].ID].Side != side && !named[maker] {
				named[maker], found = true, append(found, j.op(trial, i).String()+" undoes "+j.op(trial, maker).String())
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
