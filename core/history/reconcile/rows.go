package reconcile

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Backfills says what the backfills at an anchor do with values. The logs do not show that.
// concurrent are the anchors of other blocks that go ahead of it.
type Backfills func(anchor oplog.OpID, concurrent []oplog.OpID) history.RowAccess

// rowStep is an entry of a fork, and what it does with values.
type rowStep struct {
	*history.Entry
	// RowAccess is what it names itself, and use has what that reaches too.
	history.RowAccess
	use        history.RowUse
	block      int
	isBackfill bool
}

func (j *judge) rowSteps(order *Order) (steps []rowStep) {
	dryRun := order.DryRun
	var anchors []oplog.OpID
	cursors := map[*history.History]*history.Cursor{}
	for i := order.First; i < len(dryRun.Entries); i++ {
		entry := &dryRun.Entries[i]
		block, inFork := j.blockOf[entry.ID]
		if !inFork || entry.Fault != nil || !slices.Contains(order.blocks, block) {
			continue
		}
		step := rowStep{Entry: entry, RowAccess: entry.RowAccess(dryRun.Catalog), block: block, isBackfill: history.Is[*ops.MarkData](entry)}
		if step.isBackfill {
			concurrent := slices.DeleteFunc(slices.Clone(anchors), func(id oplog.OpID) bool { return j.blockOf[id] == block })
			step.RowAccess, anchors = j.backfills(entry.ID, concurrent), append(anchors, entry.ID)
		}
		fills := dryRun.FillsRows(order.First, i)
		if fills || mayUseRows(entry, dryRun.Catalog) {
			// Bodies and scripts have the names that their author had.
			own := j.op(dryRun, i)
			if cursors[own.dryRun.History] == nil {
				cursors[own.dryRun.History] = own.dryRun.CursorAt(own.entry)
			}
			before := cursors[own.dryRun.History].Seek(own.entry)
			if fills {
				step.use = entry.FillUse(before)
			} else {
				step.use = entry.RowUse(before, func() history.RowAccess { return step.RowAccess })
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func (j *judge) stepName(step rowStep) string {
	op := j.own[step.ID]
	if step.isBackfill {
		return fmt.Sprintf("the backfill at %s (%s)", op.ID, op.Side)
	}
	return op.String()
}

func (j *judge) outdatedReads(order *Order, added int) []string {
	return outdatedReads(order.DryRun.Catalog, j.rowSteps(order), added, j.stepName)
}

// outdatedReads lists the steps that, in their order, meet or overwrite other values or columns than their authors had.
// It compares those of one block with those outside it.
func outdatedReads(c *schema.Catalog, steps []rowStep, block int, name func(rowStep) string) (found []string) {
	// Each maps an element to earlier steps: those that update it, and those that add a column to it.
	updaters, adders := map[schema.ID][]rowStep{}, map[schema.ID][]rowStep{}
	for n, step := range steps {
		note := func(format string, e *schema.Element, earlier rowStep) {
			if e == nil || (step.block == block) == (earlier.block == block) {
				return
			}
			line := fmt.Sprintf(format, name(step), c.DescribeWithSchema(e), name(earlier))
			if !slices.Contains(found, line) {
				found = append(found, line)
			}
		}
		for _, id := range step.use.Reads {
			for _, earlier := range updaters[history.SharedColumn(c, id)] {
				// Where the column is recoded, a backfill that names it is stale, and copiesOfRecoded lists a copy of it.
				isDirect := slices.Contains(step.Reads, id) && slices.Contains(earlier.Updates, id) && earlier.RecodedColumns() != nil
				if !isDirect || !step.isBackfill && !history.Is[*ops.CopyColumn](step.Entry) && !history.Is[*ops.CopyTable](step.Entry) {
					note("%s was written for the values of %s from before %s", c.Last(id), earlier)
				}
			}
		}
		for i := 0; i < n && step.use.UsesRows(); i++ {
			note("%s was written for %s as it was before %s", step.use.RedefinedBy(c, steps[i].Entry), steps[i])
		}
		for _, id := range step.CopiesWhole {
			for _, earlier := range adders[id] {
				note("%s copies whole rows of %s, but not the column from %s", c.Last(id), earlier)
			}
		}
		for _, id := range step.use.Updates {
			column := history.SharedColumn(c, id)
			for _, earlier := range updaters[column] {
				// A step that reads the column is listed above, and a backfill behind a recoding is stale.
				if !slices.Contains(step.use.Reads, id) && earlier.RecodedColumns() == nil && step.RecodedColumns() == nil {
					note("%s may overwrite the values that %s gets from %s", c.Last(id), earlier)
				}
			}
			updaters[column] = append(updaters[column], step)
		}
		for _, change := range step.Changes {
			if e := change.After; e != nil && e.Kind == schema.KindColumn && (change.Before == nil || change.Before.Parent != e.Parent) {
				adders[e.Parent] = append(adders[e.Parent], step)
			}
		}
	}
	return found
}

func (j *judge) contestedRows(order *Order, added int) []string {
	return contestedRows(order.DryRun.Catalog, j.rowSteps(order), added, j.stepName)
}

// contestedRows lists the pairs of steps, one in a block and one outside it, that give other rows in each order.
func contestedRows(c *schema.Catalog, steps []rowStep, block int, name func(rowStep) string) (found []string) {
	for _, step := range steps {
		if !step.use.UsesRows() {
			continue
		}
		for _, other := range steps {
			if (step.block == block) == (other.block == block) {
				continue
			}
			if table := step.use.ChangedRows(c, other.use); table != nil && (step.block == block || other.use.ChangedRows(c, step.use) != table) {
				found = append(found, fmt.Sprintf("%s meets the rows of %s from before or after %s", name(other), c.DescribeWithSchema(table), name(step)))
			}
			for _, sequence := range step.use.SharedCounters(c, other.use) {
				if step.block == block {
					found = append(found, fmt.Sprintf("%s and %s both set the counter of %s", name(other), name(step), c.Describe(sequence)))
				}
			}
			if enum := step.use.RenamedText(c, other.Entry); enum != nil {
				found = append(found, fmt.Sprintf("%s may use the values of %s as text, from before or after %s", name(step), c.DescribeWithSchema(enum), name(other)))
			}
		}
	}
	return found
}

// rowUses returns a function that gives an entry's use of rows, which it works out once.
func rowUses(h *history.History, backfills Backfills) func(i int) history.RowUse {
	uses, cursor := map[int]history.RowUse{}, sync.OnceValue(h.Cursor)
	return func(i int) history.RowUse {
		entry := &h.Entries[i]
		if _, known := uses[i]; !known && entry.Fault == nil && mayUseRows(entry, h.Catalog) {
			uses[i] = entry.RowUse(cursor().Seek(i), func() history.RowAccess { return backfills(entry.ID, nil) })
		}
		return uses[i]
	}
}

func mayUseRows(entry *history.Entry, c *schema.Catalog) bool {
	access := entry.RowAccess(c)
	return len(access.Reads)+len(access.Updates) > 0 || entry.Casts() != nil || history.Is[*ops.MarkData](entry) || history.Is[*ops.RunRawScript](entry)
}

// droppedValues lists the drops of columns that another block's backfill writes to, whichever of the two goes first.
func (j *judge) droppedValues(order *Order) (found []string) {
	steps := j.rowSteps(order)
	for _, backfill := range steps {
		if !backfill.isBackfill {
			continue
		}
		dropsWritten := func(c schema.Change) bool {
			return c.After == nil && (slices.Contains(backfill.Updates, c.Before.ID) || slices.Contains(backfill.Inserts, c.Before.ID))
		}
		for _, drop := range steps {
			if drop.block != backfill.block && strings.HasPrefix(drop.Kind(), "Drop") && slices.ContainsFunc(drop.Changes, dropsWritten) {
				found = append(found, j.stepName(drop)+" loses the values from "+j.stepName(backfill))
			}
		}
	}
	return found
}
