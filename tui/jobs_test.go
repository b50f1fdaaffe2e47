package tui

import (
	"context"
	"slices"
	"testing"

	"example.com/retrofit/views"
)

func TestALaterJobDropsTheResultOfAnEarlierOne(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir(), 80, 24)
	var got []string
	start := func(name string, wait chan struct{}) {
		views.Background(s.app, views.Job{Key: "one"}, func(context.Context) (string, error) {
			<-wait
			return name, nil
		}, func(name string, _ error) { got = append(got, name) })
	}
	slow := make(chan struct{})
	start("first", slow)
	start("second", slow)
	close(slow)
	if s.settle(); !slices.Equal(got, []string{"second"}) {
		t.Fatalf("results: %v", got)
	}
}

func TestSlowWorkShowsProgressTakesKeysAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := open(t, peopleProject(t), 80, 24)
	s.Decide(views.Decision{Label: "Pondering", Make: func(ctx context.Context, state views.State) (views.State, error) {
		<-ctx.Done()
		return state, nil
	}})
	s.update(keyOf("3"))
	s.until(func() bool { return s.focus == 2 && s.progress() != nil })
	s.see("Pondering", "x cancel").send("x").see("cancelled").miss("draft:")
}
