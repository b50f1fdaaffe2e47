package tui

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/retrofit/keymap"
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
	s.waitIdle()
	if !slices.Equal(got, []string{"second"}) {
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

func TestOnlyKeysThatAJobChangesWaitForIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		holds        keymap.Scope
		key          string
		ahead, waits bool
	}{
		{keymap.Drift, "d", true, false},
		{keymap.Oplog, "d", false, true},
		{keymap.Global, "z", false, true},
		{keymap.Global, "k", false, false},
		{keymap.Global, "3", false, false},
		{keymap.Global, "k", true, true},
		{views.EveryKey, "k", false, true},
	} {
		s := open(t, peopleProject(t), 80, 24)
		s.jobs = append(s.jobs, &job{Job: views.Job{Holds: c.holds}, cancel: func(error) {}})
		if c.ahead {
			s.lastKey = time.Now().Add(time.Hour)
		}
		s.update(keyOf(c.key))
		if len(s.held) > 0 != c.waits {
			t.Errorf("%+v: %d keys wait", c, len(s.held))
		}
	}
}
