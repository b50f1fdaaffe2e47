package core

import (
	"path/filepath"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project/git"
)

// Merge is what stands between the selected log and one clean chain.
type Merge struct {
	*reconcile.Result
	// Refusal is why the request cannot be carried out, if it cannot.
	Refusal *diag.Refusal
	// Problems are the things to decide now. More may appear as these are decided.
	Problems []Problem
}

// Merge judges the selected log under a request, of which the Bias is the useful part, and changes nothing.
// It runs git and replays, so it belongs in the background. The error is for a log that cannot be read.
func (d *Draft) Merge(request reconcile.Request) (*Merge, error) {
	logs, err := d.tailLogs()
	if err != nil {
		return nil, err
	}
	m := &Merge{}
	m.Result, err = d.runReconcile(logs, request)
	if err != nil {
		m.Refusal = diag.From(err)
	}
	m.Problems = problemsOf(logs, m)
	return m, nil
}

// Reconcile repairs the selected log and closes its forks. The result is as far as the run got, even when it refuses.
func (d *Draft) Reconcile(request reconcile.Request) (next *Draft, result *reconcile.Result, err error) {
	results := make(chan *reconcile.Result, 1)
	next, err = d.Decide(Decision{Command: request.Command(), Apply: func(e *Edit) error {
		logs, err := e.tailLogs()
		if err != nil {
			return err
		}
		result, err := e.runReconcile(logs, request)
		select {
		case results <- result:
		default: // the decision is being made again, and its caller has returned
		}
		if err != nil {
			return err
		}
		if err := e.take(result.Change); err != nil {
			return err
		}
		e.warnOfBrokenRoutines()
		return nil
	}})
	if len(results) == 0 {
		return next, &reconcile.Result{}, err
	}
	return next, <-results, err
}

// IsValid reports whether the selected log is one chain with unbroken seals.
func (d *Draft) IsValid() bool {
	selected, err := d.LogIndex()
	return err == nil && d.logs[selected].checkValid() == nil
}

func (d *Draft) repository(log *oplog.Log) reconcile.Repository {
	return git.File(filepath.Join(d.Root(), log.File()))
}

// Crossing returns the first place where a merge left ops of two schemas in no order, and the order matters; or nil.
func (d *Draft) Crossing() *reconcile.Crossing {
	logs, found := d.severalLogs()
	if !found {
		return nil
	}
	return reconcile.FindCrossing(logs, d.backfills())
}

// checkRowOrder refuses to run some entries while the order of two logs is open, and decides about their rows.
func (d *Draft) checkRowOrder(h *history.History, pending func(i int) bool) error {
	logs, found := d.severalLogs()
	if !found {
		return nil
	}
	return reconcile.CheckRowOrder(logs, d.backfills(), func(id oplog.OpID) bool {
		at, known := h.Find(id)
		return known && pending(at)
	})
}

func (d *Draft) severalLogs() (logs tail.Logs, found bool) {
	if len(d.logs) < 2 {
		return logs, false
	}
	d.History() // a search starts from this replay
	logs, err := d.Select(d.logs[0].name).tailLogs()
	return logs, err == nil
}
