package reconcile

import (
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/tail"
)

// RuleOnce is broken by an op that replays after another block's, and would change rows that that one has changed already.
const RuleOnce diag.Code = "rule-rows-change-once"

// changedTwice lists the ops of an order that break it: a cast whose using= was written for values that an earlier block
// recodes, and a raw script that an earlier block runs too.
func (j *judge) changedTwice(order Order) (conflicts []Conflict) {
	type change struct {
		column schema.ID
		script string
	}
	trial, first := order.Trial, map[change]int{}
	for i := order.First; i < len(trial.Entries); i++ {
		entry := &trial.Entries[i]
		if entry.Fault != nil || entry.Log != trial.Log {
			continue
		}
		var keys []change
		message := "its using= was written for the values as they were before that"
		if raw, is := history.As[*ops.RunRawScript](entry); is {
			keys, message = []change{{script: raw.SQL}}, "it would run twice"
		}
		for _, cast := range entry.Casts() {
			if cast.Recodes() {
				keys = append(keys, change{column: cast.On})
			}
		}
		for _, key := range keys {
			if earlier, found := first[key]; !found {
				first[key] = i
			} else if op, with := j.op(trial, i), j.op(trial, earlier); op.Side != with.Side {
				conflicts = append(conflicts, Conflict{Op: op, Rule: RuleOnce, Message: message, With: &with, SameAct: tail.SameAct(with.Decoded(), op.Decoded())})
				break
			}
		}
	}
	return conflicts
}
