package reconcile

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Crossing is ops of two schemas that a merge left in no order, where the order matters. No log forks, since each
// branch wrote to another; it is closed by giving the later op a need for the earlier.
type Crossing struct {
	// Ops are the op that replays first as the logs stand, which Keep leaves so, and the one that Swap puts ahead of it.
	Ops [2]Op `json:"ops"`
	// Differences say what the order decides, where both are clean.
	Differences []string `json:"differences,omitempty"`
	// Faults count the ops that fail under Keep and under Swap.
	Faults [2]int `json:"faults"`
	// Preferred is the order that puts first what reached the default branch first, if git knows.
	Preferred Bias `json:"preferred,omitempty"`
	// Chosen is the order taken, or NoBias while it is open.
	Chosen Bias `json:"chosen,omitempty"`

	// orders are the logs with each order recorded.
	orders [2]tail.Logs
}

// First is the op that goes first under a bias.
func (c *Crossing) First(bias Bias) Op { return c.Ops[sideOf(bias)] }

func sideOf(bias Bias) int {
	if bias == Swap {
		return 1
	}
	return 0
}

func (c *Crossing) String() string {
	return fmt.Sprintf("a merge left %s and %s in no order", c.Ops[0], c.Ops[1])
}

// overlap is ops of two logs of which neither needs the other: entries of the one that replays first, and of the other.
type overlap struct{ early, late []int }

// overlaps finds the unsealed ops of two logs that are in no order and touch the same tables, or of which one fails.
func overlaps(logs tail.Logs, h *history.History, use func(i int) history.RowUse) (found []overlap) {
	seen, byLog := h.Seen(), make([][]int, len(h.Logs))
	linked := make([][]bool, len(h.Logs))
	for log := range linked {
		linked[log] = h.Linked(log)
	}
	open := map[[2]int]int{} // from the first early entry and the late log to the place in found
	for i := range h.Entries {
		late := &h.Entries[i]
		for log, entries := range byLog {
			from := max(seen[i][log], logs.All[log].Sealed())
			if log == late.Log || from >= len(entries) || !linked[log][late.Log] {
				continue
			}
			key := [2]int{entries[from], late.Log}
			if _, known := open[key]; !known {
				open[key], found = len(found), append(found, overlap{})
			}
			found[open[key]].early, found[open[key]].late = entries[from:], append(found[open[key]].late, i)
		}
		byLog[late.Log] = append(byLog[late.Log], i)
	}
	footprints := map[int][]schema.ID{}
	footprint := func(i int) []schema.ID {
		if footprints[i] == nil {
			footprints[i] = footprintOf(h, i)
			for _, id := range use(i).Elements() {
				footprints[i] = append(footprints[i], id, history.SharedColumn(h.Catalog, id))
			}
		}
		return footprints[i]
	}
	for n, o := range found {
		found[n] = overlap{touching(o.early, o.late, footprint), touching(o.late, o.early, footprint)}
	}
	return slices.DeleteFunc(found, func(o overlap) bool { return len(o.early) == 0 })
}

// rowDifferences lists what the order decides about rows and their values.
func (o overlap) rowDifferences(h *history.History, use func(i int) history.RowUse, backfills Backfills) []string {
	var sides [2][]rowStep
	for side, entries := range [][]int{o.early, o.late} {
		for _, i := range entries {
			entry := &h.Entries[i]
			step := rowStep{Entry: entry, RowAccess: entry.RowAccess(h.Catalog), use: use(i), block: side, isBackfill: history.Is[*ops.MarkData](entry)}
			if step.isBackfill {
				step.RowAccess = backfills(entry.ID, nil)
			}
			sides[side] = append(sides[side], step)
		}
	}
	name := func(step rowStep) string {
		at, _ := h.Find(step.ID)
		return h.Title(at)
	}
	steps := slices.Concat(sides[0], sides[1])
	outdated := outdatedReads(h.Catalog, steps, 0, name)
	if outdated == nil {
		// No order is recorded, so a database may have the late side first.
		outdated = outdatedReads(h.Catalog, slices.Concat(sides[1], sides[0]), 0, name)
	}
	return append(outdated, contestedRows(h.Catalog, steps, 0, name)...)
}

// touching keeps the entries whose footprints meet one of some others'.
func touching(entries, others []int, footprint func(int) []schema.ID) []int {
	touched := map[schema.ID]bool{}
	for _, i := range others {
		for _, id := range footprint(i) {
			touched[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(i int) bool {
		return !slices.ContainsFunc(footprint(i), func(id schema.ID) bool { return touched[id] })
	})
}

// footprintOf lists what an entry names, changes or fails on, and the elements that hold those or that those use.
func footprintOf(h *history.History, i int) []schema.ID {
	entry := &h.Entries[i]
	ids := []schema.ID{}
	if entry.Readable() {
		ids = append(ids, ops.Reads(entry.Op())...)
	}
	if entry.Fault != nil {
		ids = append(ids, tail.DryRun{History: h}.Obstacle(i))
	}
	for _, change := range entry.Changes {
		ids = append(append(ids, change.Element().ID), change.Element().Uses()...)
		ids = append(ids, namedInBody(h.Catalog, h.Catalog.Get(change.Element().ID))...)
	}
	for _, id := range ids {
		if e := h.Catalog.Last(id); e != nil {
			ids = append(ids, e.Parent)
		}
	}
	return slices.DeleteFunc(ids, func(id schema.ID) bool { return id == 0 })
}

// FindCrossing returns the first place where the order of two logs matters and is open, or nil.
// It looks only at logs that are each one chain.
func FindCrossing(logs tail.Logs, backfills Backfills) *Crossing {
	return findCrossing(logs, backfills, false, func(oplog.OpID) bool { return true })
}

// CheckRowOrder refuses a crossing that decides about rows, and of which an op is yet to run.
// No catalog would show that one database got it in another order than the next.
func CheckRowOrder(logs tail.Logs, backfills Backfills, pending func(oplog.OpID) bool) error {
	if c := findCrossing(logs, backfills, true, pending); c != nil {
		return c.refusal(Request{})
	}
	return nil
}

func findCrossing(logs tail.Logs, backfills Backfills, onlyOfRows bool, wanted func(oplog.OpID) bool) *Crossing {
	if !logs.Tied() || slices.ContainsFunc(logs.All, func(log *oplog.Log) bool { return !log.Linear() }) {
		return nil
	}
	kept := logs.Replay(logs.Log().Lines())
	use := rowUses(kept.History, backfills)
	for _, o := range overlaps(logs, kept.History, use) {
		if !slices.ContainsFunc(slices.Concat(o.early, o.late), func(i int) bool { return wanted(kept.Entries[i].ID) }) {
			continue
		}
		rows := o.rowDifferences(kept.History, use, backfills)
		if onlyOfRows && len(rows) == 0 {
			continue
		}
		first, last := &kept.Entries[o.early[0]], &kept.Entries[o.late[len(o.late)-1]]
		c := &Crossing{orders: [2]tail.Logs{logs, logs.WithNeed(first.Log, first.Position, last.ID)}}
		swapped := c.orders[1].Replay(c.orders[1].Log().Lines())
		c.Faults = [2]int{len(kept.Faults()), len(swapped.Faults())}
		if c.Faults[0] == c.Faults[1] {
			c.Differences = append(valueDifferences(kept.History, o.early, o.late), rows...)
			for _, e := range schema.Differing(kept.Catalog, swapped.Catalog) {
				in := kept.Catalog
				if in.Get(e.ID) == nil {
					in = swapped.Catalog
				}
				c.Differences = append(c.Differences, in.DescribeWithSchema(e))
			}
		}
		if c.Faults[1] >= c.Faults[0] && (c.Faults[0] > 0 || len(c.Differences) == 0) || onlyOfRows && c.Faults[0] != c.Faults[1] {
			continue
		}
		// An op that a Seal covers cannot be given a need.
		late := &kept.Entries[o.late[0]]
		at := max(late.Position, logs.All[late.Log].Sealed())
		if at > last.Position {
			c.Chosen = Swap
		} else {
			c.orders[0] = logs.WithNeed(late.Log, at, lastBefore(kept.History, o.early, logs.All[late.Log].Lines()[at].ID))
		}
		c.Ops = [2]Op{opAt(kept, o.early[0], kept.Logs[first.Log].Name), opAt(kept, o.late[len(o.late)-1], kept.Logs[last.Log].Name)}
		return c
	}
	return nil
}

// lastBefore returns the last of some entries that replays before an op, or else the first of them.
func lastBefore(h *history.History, entries []int, id oplog.OpID) oplog.OpID {
	at, _ := h.Find(id)
	n, _ := slices.BinarySearch(entries, at)
	return h.Entries[entries[max(n-1, 0)]].ID
}

// Warning says that the crossing is open.
func (c *Crossing) Warning() diag.Advisory { return tail.Warning(c.refusal(Request{})) }

func (c *Crossing) refusal(r Request) *diag.Refusal {
	with := func(bias Bias) string {
		r := Request{Bias: bias, Strictness: ReplaysWhole, AllowSealedRewrite: r.AllowSealedRewrite}
		if bias == c.Preferred {
			return fmt.Sprintf("`%s` puts %s first, as the default branch has it", r, c.First(bias))
		}
		return fmt.Sprintf("`%s` puts %s first", r, c.First(bias))
	}
	place := c.Ops[0].dryRun.Place(c.Ops[0].entry)
	if c.Faults[1] < c.Faults[0] || c.Chosen == Swap {
		return diag.Refuse(CodeOrdersDiffer, "%s, and the second must go first", c).At(place).WithHint("`retrofit reconcile --clean` records that order")
	}
	return diag.Refuse(CodeOrdersDiffer, "%s, and the order decides:\n%s", c, listed(slices.Clone(c.Differences))).At(place).
		WithHint("put first the one that a database has: %s; %s", with(Keep), with(Swap))
}

// closeCrossings records an order for each crossing. The request's bias is for them only in a run that closes no fork.
func (r *run) closeCrossings() error {
	for {
		c := FindCrossing(r.Logs, r.backfills)
		if c == nil {
			return nil
		}
		landed := [2]int{}
		for side, op := range c.Ops {
			landed[side] = r.repos(r.Logs.All[op.dryRun.Entries[op.entry].Log]).Landing(op.ID.String())
		}
		switch {
		case landed[0] > 0 && (landed[1] == 0 || landed[0] < landed[1]):
			c.Preferred = Keep
		case landed[1] > 0 && landed[0] != landed[1]:
			c.Preferred = Swap
		}
		switch {
		case c.Faults[1] < c.Faults[0]:
			c.Chosen = Swap
		case c.Chosen == NoBias && len(r.Forks) == 0:
			c.Chosen = r.Bias
		}
		r.Crossings = append(r.Crossings, *c)
		switch {
		case c.Chosen != NoBias:
		case r.Strictness == Report || len(r.Forks) > 0:
			r.Advisories = append(r.Advisories, tail.Warning(c.refusal(r.Request)))
			if len(r.Forks) == 0 {
				r.Next.Bias = map[bool]Bias{true: Swap, false: Keep}[c.Preferred == Swap]
			}
			return nil
		default:
			return c.refusal(r.Request)
		}
		r.Logs = c.orders[sideOf(c.Chosen)]
		first, second := c.First(c.Chosen), c.First(c.Chosen.Other())
		r.Advisories = append(r.Advisories, diag.Note(CodeSchemasOrdered, "%s now comes before %s", first, second))
		if c.Preferred == c.Chosen.Other() {
			r.Advisories = append(r.Advisories, diag.Warn(CodeAheadOfDefault, "%s goes ahead of %s, which is already on the default branch: a database that has only that one is then at no point of the logs", first, second).
				WithHint("take such a database back with the old logs' `retrofit migrate --down`"))
		}
	}
}
