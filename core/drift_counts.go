package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit/rowcheck"
)

// IsLive reports whether the source is a database.
func (s *Source) IsLive() bool { return s.connection != nil }

// CountValues returns questions in which each choice says how many rows or values of a live source it keeps or loses.
func (s *Source) CountValues(ctx context.Context, questions []drift.Question, timeout time.Duration) ([]drift.Question, error) {
	var wanted []rowcheck.Counted
	for _, q := range questions {
		for _, choice := range q.Choices {
			for _, stored := range choice.Stored {
				wanted = append(wanted, rowcheck.Counted(stored))
			}
		}
	}
	if len(wanted) == 0 || !s.IsLive() {
		return questions, nil
	}
	conn, err := pgx.ConnectConfig(ctx, s.connection)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	counts, err := rowcheck.Count(ctx, conn, wanted, timeout)
	if err != nil {
		return nil, err
	}
	questions = slices.Clone(questions)
	for n := range questions {
		choices := slices.Clone(questions[n].Choices)
		for i := range choices {
			choice := &choices[i]
			for _, stored := range choice.Stored {
				choice.Count = cmp.Or(choice.Count, &drift.Count{})
				if count := counts[rowcheck.Counted(stored)]; stored.Column == "" {
					choice.Count.Rows += count
				} else {
					choice.Count.Values += count
				}
			}
		}
		questions[n].Choices = choices
	}
	return questions, nil
}
