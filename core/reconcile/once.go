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
		var key change
		var message string
		if raw, is := history.As[*ops.RunRawScript](entry); is {
			key.script, message = raw.SQL, "it would run twice"
		} else if cast, is := history.As[*ops.CastColumn](entry); is && cast.Recodes() {
			key.column, message = cast.On, "its using= was written for the values as they were before that"
		}
		if message == "" || entry.Fault != nil || entry.Log != trial.Log {
			continue
		}
		if earlier, found := first[key]; !found {
			first[key] = i
		} else if op, with := j.op(trial, i), j.op(trial, earlier); op.Side != with.Side {
			conflicts = append(conflicts, Conflict{Op: op, Rule: RuleOnce, Message: message, With: &with, SameAct: tail.SameAct(with.Decoded(), op.Decoded())})
		}
	}
	return conflicts
}
