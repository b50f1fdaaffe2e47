package views

import (
	"context"
	"maps"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
)

// DriftSession is a comparison with a source, under the answers given so far. It never changes.
type DriftSession struct {
	source *core.Source
	// base is the draft that was compared, and converged the one with the ops, once there is one.
	base, converged *core.Draft
	given           map[string]string
	// order is that in which the questions were answered.
	order  []string
	result drift.Result
}

// on compares a draft with the session's source.
func (q DriftSession) on(ctx context.Context, d *core.Draft) (_ *DriftSession, err error) {
	q.base, q.converged = d, nil
	q.result, err = d.Drift(ctx, q.source, drift.Answers{Given: q.given})
	return &q, err
}

// answering returns the session with one answer changed; an empty key takes it back.
func (q DriftSession) answering(id, key string) DriftSession {
	given := map[string]string{id: key}
	for other, key := range maps.All(q.given) {
		if other != id {
			given[other] = key
		}
	}
	q.given, q.order = given, slices.DeleteFunc(slices.Clone(q.order), func(other string) bool { return other == id })
	if key == "" {
		delete(q.given, id)
	} else {
		q.order = append(q.order, id)
	}
	return q
}

// decide compares again, and puts the ops into the draft if no question is left open.
func (q DriftSession) decide(ctx context.Context, state State) (State, error) {
	base := state.Draft
	if q.converged == base {
		base = q.base
	}
	next, err := q.on(ctx, base)
	state.Draft, state.DriftSession = base, next
	if err == nil && len(next.result.Open()) == 0 {
		next.converged, err = base.Converge(ctx, q.source, drift.Answers{Given: q.given})
		state.Draft = next.converged
	}
	return state, err
}

// describes reports whether the session compared a draft, or produced it.
func (q *DriftSession) describes(d *core.Draft) bool {
	return q != nil && (q.base == d && q.converged == nil || q.converged == d)
}

// reloaded follows a draft to the files on disk, so that answers can still be changed.
func (q *DriftSession) reloaded(ctx context.Context, old, fresh *core.Draft) (*DriftSession, error) {
	if q == nil || q.converged != old {
		return q, nil
	}
	base, err := q.base.Reload(ctx)
	if err != nil {
		return nil, err
	}
	next, err := q.on(ctx, base)
	next.converged = fresh
	return next, err
}

// afterWrite keeps only answers that have not become ops yet.
func (q *DriftSession) afterWrite() *DriftSession {
	if q == nil || q.converged != nil {
		return nil
	}
	return q
}

// Unanswered counts the questions that keep the answers given so far out of the draft.
func (s State) Unanswered() int {
	if s.DriftSession == nil {
		return 0
	}
	return len(s.DriftSession.result.Open())
}
