package core

import (
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Dropping is the way to leave out any one op of the selected log, in a fork or not.
func (d *Draft) Dropping(op *reconcile.Op) Resolution {
	if logs, err := d.tailLogs(); err == nil && !logs.Log().Linear() {
		at, _ := logs.Log().Index(op.ID)
		return reconciling("Drop it", "", reconcile.Request{Strictness: reconcile.RepairChain, Drop: []string{op.ID.String()}}, sealsOver(logs.Log(), at)...)
	}
	return Resolution{Label: "Drop it", Take: func(d *Draft, _ []ops.Arg) (*Draft, error) { return d.RemoveOps([]string{op.ID.String()}, true) }}
}

// ResolutionPreview is where a way out leads.
type ResolutionPreview struct {
	// Conflicts counts those that are left.
	Conflicts int
	// Result is what the fork's ops then make of the tables that the problem is about.
	Result *Explanation
}

// Try takes a way out that asks for nothing, to see where it leads.
func (d *Draft) Try(problem *Problem, way Resolution, bias reconcile.Bias) (ResolutionPreview, error) {
	next, err := way.Take(d, nil)
	if err != nil {
		return ResolutionPreview{}, err
	}
	merge, err := next.Merge(reconcile.Request{Bias: bias})
	if err != nil {
		return ResolutionPreview{}, err
	}
	sequel, h := ResolutionPreview{Result: &Explanation{}}, next.History()
	for _, left := range merge.Problems {
		if left.Conflict != nil {
			sequel.Conflicts++
		}
		if left.Fork != nil && problem.Fork != nil && left.Fork.Base.ID == problem.Fork.Base.ID {
			h = left.Fork.Result().DryRun.History
		}
	}
	if problem.Fork == nil {
		return sequel, nil
	}
	var about []schema.ID
	if c := problem.Conflict; c != nil && c.Op.Decoded() != nil {
		about = append(ops.Reads(c.Op.Decoded()), ops.Mints(c.Op.Decoded())...)
		if c.With != nil && c.With.Decoded() != nil {
			about = append(about, ops.Mints(c.With.Decoded())...)
		}
	}
	sequel.Result = Browse(h).Since(problem.Fork.Result().First, about)
	return sequel, nil
}
