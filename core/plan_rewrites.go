package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/server/inspect"
)

// Rewrite is an op that runs online on a copy of its tables.
type Rewrite struct {
	Op     oplog.OpID `json:"op"`
	Title  string     `json:"title"`
	Phases []string   `json:"phases"`
	// Bytes is the present size of the tables that are copied, with their indexes. It is 0 where that is not known.
	Bytes int64 `json:"extra_bytes,omitempty"`
}

func (r Rewrite) String() string {
	phases := strings.Join(r.Phases, " → ")
	if r.Bytes == 0 {
		return phases
	}
	return phases + "; about " + inspect.FormatBytes(r.Bytes) + " of extra disk"
}

// Rewrites lists those of a script, with the disk that each needs on the target. The plan may be nil.
func (plan *TargetPlan) Rewrites(script *emit.Script) (rewrites []Rewrite) {
	for _, step := range script.Steps {
		if step.Phase == "" {
			continue
		}
		at := slices.IndexFunc(rewrites, func(r Rewrite) bool { return r.Op == step.Op })
		if at < 0 {
			at, rewrites = len(rewrites), append(rewrites, Rewrite{Op: step.Op, Title: step.Title})
		}
		r := &rewrites[at]
		if !slices.Contains(r.Phases, string(step.Phase)) {
			r.Phases = append(r.Phases, string(step.Phase))
		}
		for _, id := range step.Copies {
			if plan != nil {
				r.Bytes += plan.Sizes[id].Bytes
			}
		}
	}
	return rewrites
}
