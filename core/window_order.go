package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// WindowAmbiguous refuses a script for one schema whose SQL depends on how far another schema has been migrated.
const WindowAmbiguous diag.Code = "window-depends-on-schema"

// cuts are the two ends of a window in every log.
type cuts struct {
	from, to history.Cut
	// migrated marks the logs that the script is for. Any other stays at one point while it runs: at from if it is
	// pinned, and otherwise there or later.
	migrated, pinned []bool
}

func newCuts(h *history.History) cuts {
	n := len(h.Logs)
	return cuts{make(history.Cut, n), make(history.Cut, n), make([]bool, n), make([]bool, n)}
}

func (c cuts) migrate(span emit.Span) {
	c.from[span.Log], c.to[span.Log], c.migrated[span.Log] = span.From, span.To, true
}

func (c cuts) leave(log, at int, pinned bool) { c.from[log], c.to[log], c.pinned[log] = at, at, pinned }

func (c cuts) spans() (spans []emit.Span) {
	for log, migrated := range c.migrated {
		if migrated {
			spans = append(spans, emit.Span{Log: log, From: c.from[log], To: c.to[log]})
		}
	}
	return spans
}

// with returns a cut that has the migrated logs where own has them, and the rest where others has.
func (c cuts) with(own, others history.Cut) history.Cut {
	cut := slices.Clone(others)
	for log, migrated := range c.migrated {
		if migrated {
			cut[log] = own[log]
		}
	}
	return cut
}

// arrange returns the history in the order that the database gets it, and the window in that: first all that the
// database has, and then the window. After a merge that is not the order in which the logs replay.
func (c cuts) arrange(h *history.History) (*history.History, emit.Window, error) {
	if len(h.Logs) == 1 {
		return h, emit.WindowOf(h, c.spans()...), nil
	}
	limit := c.with(c.from, h.Head())
	// What the window needs of other logs has run before it, unless that needs ops of the window in turn.
	end := c.with(c.to, h.WithNeeds(c.to))
	start, earliest := c.with(c.from, h.WithoutUnmetNeeds(c.with(c.from, end))), c.with(c.from, h.WithNeeds(c.from))
	for log := range start {
		start[log] = max(start[log], earliest[log])
		if c.pinned[log] {
			start[log], end[log], earliest[log] = c.from[log], c.from[log], c.from[log]
		}
		if !c.migrated[log] && (c.pinned[log] || !c.isTied(h, log)) {
			limit[log] = end[log]
		}
	}
	arranged := h.Through(start, end)
	window := emit.WindowOf(arranged, c.spans()...)
	if len(window) == 0 {
		return arranged, window, nil
	}
	if err := checkArrival(h, arranged, end); err != nil {
		return nil, nil, err
	}
	others := []history.Cut{h.WithoutUnmetNeeds(limit)}
	if !slices.Equal(c.with(c.from, end), start) {
		others = append(others, earliest, end)
	}
	for _, other := range others {
		other = c.with(c.from, other)
		if !slices.Equal(other, start) {
			if err := c.checkSameSteps(h, arranged, window, other, start, end); err != nil {
				return nil, nil, err
			}
		}
	}
	return arranged, window, nil
}

func (c cuts) isTied(h *history.History, log int) bool {
	for other, linked := range h.Linked(log) {
		if linked && c.migrated[other] {
			return true
		}
	}
	return false
}

// checkArrival refuses an order in which the database would not end at the schema that the logs give for the window's end.
func checkArrival(h, arranged *history.History, end history.Cut) error {
	if arranged.Catalog == h.Catalog {
		return nil
	}
	const hint = "`retrofit reconcile` shows the ops of the two schemas that a merge left in no order, and how to put first those that the database has"
	for _, i := range arranged.Faults() {
		if at, _ := h.Find(arranged.Entries[i].ID); i < end.Len() && h.Entries[at].Fault == nil {
			why := arranged.Refusal(i)
			refusal := diag.Refuse(reconcile.CodeOrdersDiffer, "%s cannot run on a database that is at the window's start: %s", h.Title(at), why.Message).
				At(why.Place).WithHint("revise or remove that op; or, if both orders can run, %s", hint)
			if !slices.Equal(h.WithNeeds(end), end) {
				refusal.Code, refusal.Hint = WindowInvalid, "it needs ops of another schema: migrate them together with --all-schemas"
			}
			return refusal
		}
	}
	got, want := arranged.CursorAt(end.Len()).Seek(end.Len()), h.Through(end).CursorAt(end.Len()).Seek(end.Len())
	differing := schema.Differing(want, got)
	if len(differing) == 0 {
		return nil
	}
	if want.Get(differing[0].ID) == nil {
		want = got
	}
	return diag.Refuse(reconcile.CodeOrdersDiffer, "the database has ops that the logs replay after some of this window's, and %s would not end as the snapshot has it",
		want.Describe(differing[0])).WithHint(hint)
}

// checkSameSteps refuses a window whose SQL would differ if the logs that it does not migrate were at another point.
func (c cuts) checkSameSteps(h, arranged *history.History, window emit.Window, other, start, end history.Cut) error {
	last := c.with(c.to, other)
	alternative := h.Through(other, last)
	for _, i := range alternative.Faults() {
		if at, _ := h.Find(alternative.Entries[i].ID); i < last.Len() && h.Entries[at].Fault == nil {
			return nil // the script cannot run there
		}
	}
	ours, theirs := arranged.CursorAt(window[0]), alternative.CursorAt(other.Len())
	for n, i := range window {
		a, _ := ours.Up(i) // an op that fails is refused when the script is written
		b, _ := theirs.Up(other.Len() + n)
		if slices.EqualFunc(a.Steps, b.Steps, func(x, y ops.Step) bool { return x.SQL == y.SQL }) {
			continue
		}
		log := 0
		for c.migrated[log] || other[log] == start[log] && other[log] == end[log] {
			log++
		}
		return diag.Refuse(WindowAmbiguous, "the SQL of %s depends on how far the schema %s has been migrated", arranged.Title(i), h.Logs[log].Name).
			At(arranged.Place(i)).WithHint("migrate them together with --all-schemas, or add a --from with the op of %s that the database is at", h.Logs[log].Name)
	}
	return nil
}
