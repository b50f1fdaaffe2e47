package reconcile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// judge replays the blocks of one innermost fork in each order.
type judge struct {
	Fork
	logs      tail.Logs
	backfills Backfills
	// base is the chain up to the fork, and lines each block's.
	base  []oplog.Line
	lines [][]oplog.Line
	// own holds each op as it ran in its own block, and makers the op that made each element there.
	own     map[oplog.OpID]Op
	makers  map[schema.ID]oplog.OpID
	blockOf map[oplog.OpID]int
	// branchOf holds, for the ops of other logs, the block whose branch wrote them.
	branchOf map[oplog.OpID]int
}

func newJudge(logs tail.Logs, fork oplog.Fork, repo Repository, backfills Backfills) *judge {
	log := logs.Log()
	j := &judge{logs: logs, backfills: backfills, base: log.Ancestors(fork.Blocks[0].From), own: map[oplog.OpID]Op{}, makers: map[schema.ID]oplog.OpID{}}
	j.Base = Op{ID: fork.Base, Title: "the start of the log"}
	j.blockOf = map[oplog.OpID]int{}
	var heads []string
	for i, block := range fork.Blocks {
		for _, line := range log.Lines()[block.From:block.To] {
			j.blockOf[line.ID] = i
		}
		j.lines = append(j.lines, log.Lines()[block.From:block.To])
		heads = append(heads, log.Lines()[block.From].ID.String())
	}
	for i, origin := range repo.Origins(heads) {
		block := Block{Name: cmp.Or(origin.Branch, "block "+strconv.Itoa(i+1)), Origin: origin}
		for _, line := range j.lines[i] {
			if line.IsSeal() {
				block.Seals = append(block.Seals, line.ID)
			}
		}
		j.Blocks = append(j.Blocks, block)
	}
	return j
}

func (j *judge) chain(blocks []int) []oplog.Line {
	parts := [][]oplog.Line{j.base}
	for _, block := range blocks {
		parts = append(parts, j.lines[block])
	}
	return slices.Concat(parts...)
}

// try replays some blocks in an order.
func (j *judge) try(bias Bias, blocks []int) Order {
	order := Order{Bias: bias, blocks: blocks, lines: j.orderedChain(blocks)}
	order.DryRun = j.logsInOrder(blocks).Replay(order.lines)
	order.First = order.DryRun.Entry(len(j.base))
	for _, block := range blocks {
		order.Sides = append(order.Sides, j.Blocks[block].Name)
	}
	j.nameFirst(order)
	return order
}

// nameFirst takes the titles of an order's first block, whose names are there as their author saw them.
func (j *judge) nameFirst(order Order) {
	block, dryRun := &j.Blocks[order.blocks[0]], order.DryRun
	if block.Ops != nil {
		return
	}
	if len(j.base) > 0 {
		j.Base = opAt(dryRun, dryRun.Entry(len(j.base)-1), "")
	}
	for i := order.First; len(block.Ops) < len(j.lines[order.blocks[0]]); i++ {
		if dryRun.Entries[i].Log != dryRun.Log {
			continue
		}
		op := opAt(dryRun, i, block.Name)
		block.Ops, j.own[op.ID] = append(block.Ops, op), op
		for _, change := range dryRun.Entries[i].Changes {
			if change.Before == nil {
				j.makers[change.After.ID] = op.ID
			}
		}
	}
}

// alone returns a block's entries as they replay with no other block ahead.
func (j *judge) alone(block int) []history.Entry {
	var entries []history.Entry
	for _, op := range j.Blocks[block].Ops {
		entries = append(entries, *op.replayed())
	}
	return entries
}

// conflicts lists the faults that are the fork's: those of its own ops, and those that its ops cause in other logs.
func (j *judge) conflicts(order Order) []Conflict {
	dryRun, colliders := order.DryRun, order.DryRun.Colliders()
	var conflicts []Conflict
	caused := map[oplog.OpID]int{} // from an op that fails to its conflict
	for i := order.First; i < len(dryRun.Entries); i++ {
		entry := &dryRun.Entries[i]
		if entry.Fault == nil {
			continue
		}
		op, cause := j.op(dryRun, i), j.makers[dryRun.Obstacle(i)]
		other, collides := 0, false
		if _, follows := caused[cause]; !follows {
			other, collides = colliders[i]
			if collides {
				cause = dryRun.Entries[other].ID
			}
		}
		if entry.Log != dryRun.Log && (j.own[cause].ID == 0 || !j.logs.Linear(entry.Log)) {
			continue
		}
		if root, follows := caused[cause]; follows {
			caused[entry.ID], conflicts[root].Followers = root, append(conflicts[root].Followers, op)
			continue
		}
		refusal := diag.From(entry.Fault)
		conflict := Conflict{Op: op, Rule: refusal.Code, Message: refusal.Message}
		// Replay has only an id for an element that is still to be made; the other block knows its name.
		if maker, known := j.own[j.makers[dryRun.Obstacle(i)]]; known && strings.Contains(refusal.Message, dryRun.Obstacle(i).String()) {
			conflict.Message = "it needs " + maker.String() + " to come first"
		}
		if collides {
			conflict.With = new(j.op(dryRun, other))
			conflict.Twins, conflict.SameAct = dryRun.Twins(other, i), tail.SameAct(dryRun.Entries[other].Op(), entry.Op())
		}
		caused[entry.ID], conflicts = len(conflicts), append(conflicts, conflict)
	}
	return slices.Concat(conflicts, j.changedTwice(order), j.againstNeeds(order), j.viewCycles(order))
}

// op gives the entry of a dry run as its own block knows it: an op that fails cannot name its elements.
func (j *judge) op(dryRun tail.DryRun, i int) Op {
	if op, ok := j.own[dryRun.Entries[i].ID]; ok {
		return op
	}
	return opAt(dryRun, i, "")
}

// Faults lists the conflicts that stand before any fork: in a linear log, those of its dirty tail.
func Faults(logs tail.Logs) []Conflict {
	j := &judge{logs: logs}
	return j.conflicts(Order{DryRun: logs.Replay(logs.Log().Lines()[:logs.Log().Trunk()])})
}
