package views

import (
	"context"
	"time"

	"example.com/retrofit/core/drift"
)

// countTimeout is short, since the counts are read unasked from a database that may be in use.
const countTimeout = 5 * time.Second

// questionCounts is the counts of one question in one comparison.
type questionCounts struct {
	session *DriftSession
	id      string
	// counted is empty until they are known.
	counted []drift.Question
	err     error
}

// counted returns a question with the counts of a live source on its choices, once those have been read in the background.
func (p *driftPane) counted(q *drift.Question) (*drift.Question, error) {
	session := p.session
	if !session.source.IsLive() {
		return q, nil
	}
	if p.counts == nil || p.counts.session != session || p.counts.id != q.ID {
		counts := &questionCounts{session: session, id: q.ID}
		p.counts = counts
		Background(p.host, Job{Key: "drift counts"}, func(ctx context.Context) ([]drift.Question, error) {
			return session.source.CountValues(ctx, []drift.Question{*q}, countTimeout)
		}, func(counted []drift.Question, err error) { counts.counted, counts.err = counted, err })
	}
	if len(p.counts.counted) == 0 {
		return q, p.counts.err
	}
	return &p.counts.counted[0], nil
}
