package reconcile

import (
	"maps"
	"slices"
	"sync"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// An op goes to the log of its element's schema. So once a branch has moved an element to another schema,
// its later edits of that element are outside the fork, and would escape the checks on the fork's blocks.

// findElsewhere gives each block the ops that its branch wrote to other logs, where they change an element that another block names,
// or use the same values as one.
func (j *judge) findElsewhere() {
	if !j.logs.Tied() {
		return
	}
	j.branchOf = j.branchesInOtherLogs()
	for block := range j.Blocks {
		if !slices.Contains(slices.Collect(maps.Values(j.branchOf)), block) {
			continue
		}
		named, hasRecords := j.namedByOthers(block)
		alone := j.logs.Replay(j.chain([]int{block}))
		use, others := rowUses(alone.History, j.backfills), sync.OnceValue(func() []history.RowUse { return j.usesOfOthers(block) })
		for i := range alone.Entries {
			entry := &alone.Entries[i]
			if own, known := j.branchOf[entry.ID]; !known || own != block {
				continue
			}
			contests := func(other history.RowUse) bool {
				return use(i).Contested(alone.Catalog, other.RowAccess) != nil || use(i).SharedCounters(alone.Catalog, other) != nil
			}
			if changesAny(entry, named) || hasRecords && entry.Casts() != nil || use(i).UsesRows() && slices.ContainsFunc(others(), contests) {
				op := opAt(alone, i, j.Blocks[block].Name)
				j.Blocks[block].Elsewhere, j.own[op.ID], j.blockOf[op.ID] = append(j.Blocks[block].Elsewhere, op), op, block
			}
		}
	}
}

// branchesInOtherLogs maps each op of another log to the block that it comes after, by its needs or else by its prev.
func (j *judge) branchesInOtherLogs() map[oplog.OpID]int {
	found := map[oplog.OpID]int{}
	for before := -1; len(found) > before; {
		before = len(found)
		for at, log := range j.logs.All {
			for _, line := range log.Lines() {
				if _, known := found[line.ID]; known || at == j.logs.At {
					continue
				}
				for _, id := range append(tail.NeedsOf(line), line.Prev) {
					block, known := j.blockOf[id]
					if !known {
						block, known = found[id]
					}
					if known {
						found[line.ID] = block
						break
					}
				}
			}
		}
	}
	return found
}

// namedByOthers returns the elements that the ops of all blocks but one name, and whether any of those ops anchors data records.
func (j *judge) namedByOthers(block int) (named map[schema.ID]bool, hasRecords bool) {
	named = map[schema.ID]bool{}
	for _, line := range slices.Concat(slices.Delete(slices.Clone(j.lines), block, block+1)...) {
		act, err := ops.Decode(line)
		if err != nil {
			continue // replay reports it
		}
		for _, id := range ops.Reads(act.Op) {
			named[id] = true
		}
		_, anchors := act.Op.(*ops.MarkData)
		hasRecords = hasRecords || anchors
	}
	return named, hasRecords
}

// usesOfOthers returns what the ops of all blocks but one do with rows, each as it replays with no other block ahead.
func (j *judge) usesOfOthers(block int) (uses []history.RowUse) {
	for other, lines := range j.lines {
		if other == block {
			continue
		}
		alone := j.logs.Replay(j.chain([]int{other}))
		use := rowUses(alone.History, j.backfills)
		for _, line := range lines {
			if at, found := alone.Find(line.ID); found {
				uses = append(uses, use(at))
			}
		}
	}
	return uses
}

func changesAny(entry *history.Entry, ids map[schema.ID]bool) bool {
	return slices.ContainsFunc(entry.Changes, func(c schema.Change) bool { return c.Before != nil && ids[c.Before.ID] })
}

// orderedChain is chain, with a need that puts each block after the ops that the blocks ahead of it have in other logs.
func (j *judge) orderedChain(blocks []int) []oplog.Line {
	lines, start := j.chain(blocks), len(j.base)
	var ahead []oplog.OpID
	for _, block := range blocks {
		if first := slices.IndexFunc(j.lines[block], func(line oplog.Line) bool { return !line.IsSeal() }); first >= 0 && ahead != nil {
			lines[start+first] = tail.WithNeeds(lines[start+first], ahead...)
		}
		start += len(j.lines[block])
		for _, op := range j.Blocks[block].Elsewhere {
			ahead = append(ahead, op.ID)
		}
	}
	return lines
}

// logsInOrder returns the logs for a replay of some blocks. Where another log has forked too, its blocks take the same order.
func (j *judge) logsInOrder(blocks []int) tail.Logs {
	logs := j.logs
	if !slices.ContainsFunc(j.Blocks, func(b Block) bool { return b.Elsewhere != nil }) {
		return logs
	}
	logs.All = slices.Clone(logs.All)
	for at, log := range logs.All {
		if at == logs.At || len(log.Forks()) == 0 {
			continue
		}
		rank := func(b oplog.Block) int {
			if branch, known := j.branchOf[log.Lines()[b.To-1].ID]; known && slices.Contains(blocks, branch) {
				return slices.Index(blocks, branch)
			}
			return -1
		}
		lines := slices.Clone(log.Lines())
		for _, fork := range log.Forks() {
			if !fork.Leaf {
				continue
			}
			next := fork.Span().From
			for _, b := range slices.SortedStableFunc(slices.Values(fork.Blocks), func(a, b oplog.Block) int { return rank(a) - rank(b) }) {
				next += copy(lines[next:], log.Lines()[b.From:b.To])
			}
		}
		logs.All[at] = log.WithLines(lines)
	}
	return logs
}

// carryIntoOtherLogs is CarryPast for the later ops that a move to another schema has put in other logs.
func carryIntoOtherLogs(before, after tail.Logs) (revised map[oplog.OpID]string, failed []oplog.OpID) {
	revised = map[oplog.OpID]string{}
	if !slices.ContainsFunc(after.All, func(log *oplog.Log) bool { return slices.ContainsFunc(log.Lines(), movesSchema) }) {
		return revised, nil
	}
	unchanged := func(id oplog.OpID) bool {
		was, _, had := before.Find(id)
		is, _, has := after.Find(id)
		return had && has && sameButForNeeds(was, is)
	}
	for _, chains := range chainsToMoves(before.Log(), after.Log()) {
		payloads, more := ownEditsOnly(before.Replay(chains[0]), after.Replay(chains[1]), nil, unchanged)
		failed = append(failed, more...)
		for _, id := range slices.Sorted(maps.Keys(payloads)) {
			revised[id] = payloads[id]
			if _, sealed, _ := after.Find(id); sealed {
				failed = append(failed, id)
			}
		}
	}
	return revised, failed
}

// chainsToMoves pairs the lines of a log before and after a change: all of them, or in a forked log those that lead to each move.
func chainsToMoves(was, is *oplog.Log) (pairs [][2][]oplog.Line) {
	if was.Linear() && is.Linear() {
		return [][2][]oplog.Line{{was.Lines(), is.Lines()}}
	}
	for at, line := range is.Lines() {
		if old, had := was.Index(line.ID); had && movesSchema(line) && len(is.Doubled())+len(is.Orphans()) == 0 {
			pairs = append(pairs, [2][]oplog.Line{append(was.Ancestors(old), was.Lines()[old]), append(is.Ancestors(at), line)})
		}
	}
	return pairs
}

func movesSchema(line oplog.Line) bool {
	_, moves := ops.Prototype(line.Kind).(*ops.SetSchema)
	return moves
}

// EditsOfMoved lists the ops with a whole definition that one side of a merge has removed or revised, where the other side,
// kept, moves the element to another schema. A later op in that schema's log may repeat the edit, and git gives a merge driver only one file.
func EditsOfMoved(base, changed *oplog.Log, kept tail.Logs) (found []oplog.OpID) {
	moved := map[schema.ID]bool{}
	for _, line := range kept.Log().Lines() {
		if movesSchema(line) {
			moved[subjectOf(line)] = true
		}
	}
	for _, line := range base.Lines() {
		if len(moved) == 0 || !statesDefinition(line.Kind) || holdsAct(changed, line) || !holdsAct(kept.Log(), line) {
			continue
		}
		id := subjectOf(line)
		if e := kept.Replay(kept.Log().Lines()).Catalog.Last(id); moved[id] || e != nil && moved[e.Parent] {
			found = append(found, line.ID)
		}
	}
	return found
}

// holdsAct reports whether a log has an op as a line gives it, wherever it stands.
func holdsAct(log *oplog.Log, line oplog.Line) bool {
	at, has := log.Index(line.ID)
	return has && log.Lines()[at].SameAct(line)
}
