package core

import (
	"slices"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// backfills reads the data files of every schema, since a record may use the tables of any.
func (d *Draft) backfills() reconcile.Backfills {
	dataFiles := sync.OnceValues(d.SelectAll().dataFiles)
	return func(anchor oplog.OpID, concurrent []oplog.OpID) history.RowAccess {
		set, err := dataFiles()
		if err != nil {
			return history.RowAccess{} // validate and every script refuse such files
		}
		return set.RowAccess(anchor, concurrent)
	}
}

// runReconcile is reconcile.Run, with the checks that need the data files.
func (d *Draft) runReconcile(logs tail.Logs, request reconcile.Request) (*reconcile.Result, error) {
	result, err := reconcile.Run(logs, d.repository, d.backfills(), code.Renamed, request)
	// A choice of order would not clear this check, so it is reported first.
	if err == nil || diag.From(err).Code == reconcile.CodeOrdersDiffer {
		for i := range result.Forks {
			if err := d.checkRecodedOnce(&result.Forks[i]); err != nil {
				return result, err
			}
		}
	}
	return result, err
}

// checkRecodedOnce refuses an order in which a cast computes again what another block's backfill has.
// Only the fork shows that neither author saw the other's; in the reverse order the record is stale.
func (d *Draft) checkRecodedOnce(fork *reconcile.Fork) error {
	if len(fork.Steps) == 0 || fork.Result().DryRun.History == nil {
		return nil
	}
	order, blockOf := fork.Result(), map[int]int{}
	h := order.DryRun.History
	for block := range fork.Blocks {
		for _, op := range fork.Blocks[block].AllOps() {
			if at, found := h.Find(op.ID); found {
				blockOf[at] = block
			}
		}
	}
	var anchors []int
	for i := order.First; i < len(h.Entries); i++ {
		block, inFork := blockOf[i]
		if !inFork {
			continue
		}
		if history.Is[*ops.MarkData](&h.Entries[i]) {
			anchors = append(anchors, i)
		}
		for _, cast := range h.Entries[i].Casts() {
			concurrent := slices.DeleteFunc(slices.Clone(anchors), func(at int) bool { return blockOf[at] == block })
			if len(concurrent) == 0 {
				break
			}
			set, err := d.SelectAll().dataFiles()
			if err != nil {
				return err
			}
			record, err := set.Computing(h, concurrent, cast)
			if err != nil {
				return err
			}
			if record != nil {
				return diag.Refuse(reconcile.RuleOnce, "%s computes what the other side's backfill %s does, so the rows would change twice", h.Title(i), record.Path).At(record.Place()).
					WithHint("if no database has run the op, `retrofit op revise %s using=` leaves only its cast; if none has run the backfill, delete that statement", h.Entries[i].ID)
			}
		}
	}
	return nil
}
