package build

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// The phases that a build adds to those of a move.
const (
	Waiting  move.Phase = "wait" // for another build, or the janitor
	Moved    move.Phase = "moved"
	Building move.Phase = "build"
	Built    move.Phase = "built"
	Failed   move.Phase = "failed"
	Skipped  move.Phase = "skipped" // because a model that it reads failed
)

// DefaultJobs is how many models build side by side.
const DefaultJobs = 4

// Progress says that a model has entered a phase.
type Progress struct {
	Phase move.Phase
	Step  *Step // nil while Waiting
	// Rows were copied or written, and Took is how long that took, once Moved or Built.
	Rows int64
	Took time.Duration
	Err  *diag.Refusal // once Failed
}

// Summary says how much a finished phase did, as in "3 rows in 12ms".
func (p Progress) Summary() string {
	took := p.Took.Round(time.Millisecond).String()
	if p.Step.Kind == model.View {
		return took
	}
	return text.Count(int(p.Rows), "row") + " in " + took
}

// Result is what a build did.
type Result struct {
	Plan *Plan
	// Outcomes holds each Moved, Built, Failed and Skipped, in the order in which they happened.
	Outcomes   []Progress
	Advisories []diag.Advisory
}

// Count is how many outcomes are of a phase.
func (r *Result) Count(phase move.Phase) (n int) {
	for _, outcome := range r.Outcomes {
		if outcome.Phase == phase {
			n++
		}
	}
	return n
}

type runner struct {
	*Plan
	options Options
	session *state.Session

	mu        sync.Mutex
	result    Result
	leftovers []move.Leftover
}

// Run makes the moves, then builds the models: upstream first, independent ones side by side, each
// in its own transaction. A model that fails stops only those that read it. The result says what
// was done, also when there is an error.
func Run(ctx context.Context, connect state.Connect, set *model.Set, options Options) (*Result, error) {
	r := &runner{options: options}
	r.options.Jobs = min(cmp.Or(max(options.Jobs, 0), DefaultJobs), len(set.Models))
	var err error
	r.session, err = state.Open(ctx, connect, set.Schemas(options.Target),
		state.Options{Jobs: r.options.Jobs, LockTimeout: options.LockTimeout, Waiting: func() { r.report(Progress{Phase: Waiting}) }})
	if err != nil {
		return &r.result, err
	}
	defer r.session.Close()
	if err := r.session.Read(ctx, func(tx *state.Tx) { r.Plan = makePlan(tx, set, options) }); err != nil {
		return &r.result, err
	}
	r.result.Plan, r.result.Advisories = r.Plan, slices.Clone(r.Advisories)
	r.session.TimeZone = r.TimeZone
	if err := r.Blocked(); err != nil {
		return &r.result, err
	}
	for _, part := range []func(context.Context) error{r.prepare, r.runMoves, r.runModels, r.dropLeftovers} {
		if err := part(ctx); err != nil {
			return &r.result, err
		}
	}
	return &r.result, nil
}

func (r *runner) report(p Progress, advisories ...diag.Advisory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Advisories = append(r.result.Advisories, advisories...)
	if slices.Contains([]move.Phase{Moved, Built, Failed, Skipped}, p.Phase) {
		r.result.Outcomes = append(r.result.Outcomes, p)
	}
	if r.options.Progress != nil {
		r.options.Progress(p)
	}
}

func (r *runner) prepare(ctx context.Context) error {
	events := map[string]bool{}
	for _, step := range r.Steps {
		events[step.Relation.Schema] = events[step.Relation.Schema] || step.renames() || step.lineage.Abandons.Name != ""
	}
	_, err := r.session.Write(ctx, func(tx *state.Tx) {
		for schema, needed := range events {
			r.targetState.Prepare(tx, schema, needed)
		}
		for _, name := range r.newlyRemoved() {
			if _, prepared := events[name.Schema]; prepared {
				state.MarkRemoved(tx, name)
			}
		}
	})
	return state.Refusal(err, "prepare the schema for a build")
}

func (s *Step) renames() bool {
	return s.lineage.Copies() || s.Move != nil && s.Move.Verdict == move.Renamed
}

func (r *runner) runMoves(ctx context.Context) error {
	for _, step := range r.Steps {
		if !step.lineage.Copies() {
			continue
		}
		started := time.Now()
		m := move.Move{Decision: *step.Move, Unlogged: step.model.Unlogged, Record: step.inherited(), ViewMayStay: r.viewMayStay, Follow: r.viewsFollow(step)}
		rows, advisories, err := m.Run(ctx, r.session, func(phase move.Phase) { r.report(Progress{Phase: phase, Step: step}) })
		if err != nil {
			r.report(Progress{Phase: Failed, Step: step, Err: diag.From(err)})
			return err
		}
		r.report(Progress{Phase: Moved, Step: step, Rows: rows, Took: time.Since(started)}, advisories...)
	}
	return nil
}

func (r *runner) runModels(ctx context.Context) error {
	// A model that is not selected still orders those around it, and passes failure on.
	succeeded := make(map[*model.Model]func() bool, len(r.set.Models))
	slots, before := make(chan struct{}, r.options.Jobs), r.prerequisites()
	for _, m := range r.set.Models {
		succeeded[m] = sync.OnceValue(func() bool {
			ready := !slices.ContainsFunc(before[m], func(needed *model.Model) bool { return !succeeded[needed]() })
			step := r.steps[m]
			if step == nil {
				return ready
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if !ready || ctx.Err() != nil {
				r.report(Progress{Phase: Skipped, Step: step})
				return false
			}
			return r.runModel(ctx, step)
		})
	}
	var all sync.WaitGroup
	for _, step := range r.Steps {
		all.Go(func() { succeeded[step.model]() })
	}
	all.Wait()
	for _, outcome := range r.result.Outcomes {
		if outcome.Err != nil && ctx.Err() == nil {
			return outcome.Err
		}
	}
	return ctx.Err()
}

func (r *runner) runModel(ctx context.Context, step *Step) bool {
	r.report(Progress{Phase: Building, Step: step})
	if step.Failure != nil {
		r.report(Progress{Phase: Failed, Step: step, Err: step.Failure})
		return false
	}
	started := time.Now()
	b := &builder{Model: step.model, step: step, plan: r.Plan, old: r.targetState.Relations[step.Relation],
		query: step.model.Query(r.target, func(upstream *model.Model) model.Name { return upstream.In(r.target) })}
	advisories, err := r.session.Write(ctx, b.build)
	if err != nil {
		r.report(Progress{Phase: Failed, Step: step, Err: queryFailure(step.model, err)})
		return false
	}
	if b.leftover != nil {
		r.mu.Lock()
		r.leftovers = append(r.leftovers, *b.leftover)
		r.mu.Unlock()
	}
	r.report(Progress{Phase: Built, Step: step, Rows: b.rows, Took: time.Since(started)}, advisories...)
	return true
}

// dropLeftovers drops the replaced relations that were kept until the views on them were rebuilt.
// One that is still in use stays as an archive, for the janitor.
func (r *runner) dropLeftovers(ctx context.Context) error {
	for _, leftover := range slices.Backward(r.leftovers) {
		if _, err := r.session.Write(ctx, func(tx *state.Tx) { leftover.Drop(tx) }); err != nil {
			return state.Refusal(err, "drop "+leftover.Name.String())
		}
	}
	return nil
}
