package views

import (
	"context"
	"slices"
	"strconv"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/model/impact"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// oplogPane lists the selected schema's ops, oldest first.
type oplogPane struct {
	*Pane
	state State
	// The detail and the marks each have a browser, since they read different parts of the history.
	browser, marker *core.Browser
	marks           map[int]emit.Severity
	marking         bool
	// asked is the detail being worked out, and shown the latest that has been.
	asked detailKey
	shown opDetail
	// broken are the models that the unsealed ops would break.
	broken []impact.Broken
	// records are the data records, by the ops that they are filed under.
	records    map[oplog.OpID][]*data.Outcome
	recordsErr error
}

// NewOplog returns the first pane.
func NewOplog(host Host) *Pane {
	o := &oplogPane{Pane: &Pane{Title: "Oplog", Scope: keymap.Oplog, Focus: keymap.FocusOplog, host: host}}
	o.content = o
	return o.Pane
}

// entry returns the index in the history of the op under the cursor, or -1.
func (o *oplogPane) entry() int {
	if item := o.list.Item(); item >= 0 {
		return o.state.Outline.Entries[item]
	}
	return -1
}

func (o *oplogPane) show(state State) {
	old := o.state
	if state.Draft == old.Draft {
		return
	}
	var was oplog.OpID
	follows := o.list.Item() == o.list.Size()-1
	if at := o.entry(); at >= 0 {
		was = old.Draft.History().Entries[at].ID
	}
	h, entries := state.Draft.History(), state.Outline.Entries
	if old.Draft == nil || h != old.Draft.History() {
		o.browser, o.marker, o.marks = state.Draft.Browse(), state.Draft.Browse(), map[int]emit.Severity{}
	}
	o.state, o.asked = state, detailKey{}
	o.setItems(len(entries), o.row, func(item int) string { return h.Title(entries[item]) + " " + h.Entries[entries[item]].ID.String() })
	o.findBrokenModels()
	o.findRecords()
	switch at := slices.IndexFunc(entries, func(i int) bool { return h.Entries[i].ID == was }); {
	case len(state.Outline.Faults) > 0 && (old.Draft == nil || len(old.Outline.Faults) == 0):
		o.revealEntry(state.Outline.Faults[0])
	case old.Draft != nil && len(state.Outline.Drafted) > len(old.Outline.Drafted):
		o.narrow("", nil)
		fallthrough
	case follows:
		o.list.Select(len(entries) - 1)
	case at >= 0:
		o.list.Select(at)
	}
}

func (o *oplogPane) revealEntry(entry int) {
	item, _ := slices.BinarySearch(o.state.Outline.Entries, entry)
	o.reveal(item)
}

func (o *oplogPane) row(item int) widget.Row {
	outline := o.state.Outline
	h, i := o.state.Draft.History(), outline.Entries[item]
	entry := &h.Entries[i]
	number := paint.Faint.F("%*d", len(strconv.Itoa(len(outline.Entries))), item+1)
	sign := paint.Space(1)
	switch {
	case entry.Fault != nil:
		sign = (paint.Red | paint.Bold).Of("✗")
	case outline.Drafted[entry.ID]:
		sign = (paint.Yellow | paint.Bold).Of("+")
	case item < outline.Log.Sealed():
		sign = paint.Blue.Of("│")
	}
	if h.Line(i).IsSeal() {
		return widget.Row{Text: paint.Join(number, sign, (paint.Blue | paint.Bold).Of("━━ Seal ━━"), paint.Faint.Of(" the ops above are frozen"))}
	}
	return widget.Row{Text: paint.Join(number, sign, title(h.Title(i))), Note: paint.Spaced(" ", o.recordMark(entry.ID), o.modelMark(entry.ID), mark(o.marks[i]))}
}

func (o *oplogPane) summary() paint.Line {
	outline := o.state.Outline
	count := paint.Plain.Of(text.Count(len(outline.Entries), "op"))
	switch {
	case len(o.state.Draft.Config().Schemas) == 0:
		return paint.Faint.Of("no project here yet")
	case outline.NeedsReconcile():
		return paint.Join(count, paint.Yellow.Of(", then a fork"))
	case outline.ChainError != nil:
		return paint.Join(paint.Red.Of("✗ "), faultLine(outline.ChainError))
	case len(outline.Faults) > 0:
		return paint.Join(count, paint.Red.F(", %d failing", len(outline.Faults)))
	case outline.Log.Sealed() == 0:
		return paint.Join(count, paint.Plain.Of(", none sealed"))
	case outline.Log.Sealed() == outline.Log.Len():
		return paint.Join(count, paint.Plain.Of(", all sealed"))
	}
	return paint.Join(count, paint.Plain.F(", sealed to %d", outline.Log.Sealed()))
}

func (o *oplogPane) sync(focused bool) {
	if focused {
		o.explain()
	}
	var unmarked []int
	for _, item := range o.list.Visible() {
		if i := o.state.Outline.Entries[item]; o.marks[i] == "" {
			unmarked = append(unmarked, i)
		}
	}
	if o.marking || len(unmarked) == 0 {
		return
	}
	o.marking = true
	marker, marks := o.marker, o.marks
	Background(o.host, Job{Key: "marks"}, func(context.Context) (found []emit.Severity, _ error) {
		for _, i := range unmarked {
			found = append(found, marker.Severity(i))
		}
		return found, nil
	}, func(found []emit.Severity, _ error) {
		o.marking = false
		for at, severity := range found {
			marks[unmarked[at]] = severity
		}
	})
}

// nextHazard goes to the next op that fails or has a hazard, wrapping around at the end.
func (o *oplogPane) nextHazard() {
	h, entries, from, marker := o.state.Draft.History(), o.state.Outline.Entries, o.list.Item(), o.marker
	Background(o.host, Job{Key: "next hazard", Label: "Looking for a hazard", Holds: o.Scope}, func(ctx context.Context) (int, error) {
		for step := 1; step <= len(entries) && ctx.Err() == nil; step++ {
			if i := entries[(from+step)%len(entries)]; h.Entries[i].Fault != nil || marker.Severity(i) != emit.Note {
				return i, nil
			}
		}
		return -1, nil
	}, func(found int, cancelled error) {
		switch {
		case cancelled != nil || marker != o.marker:
		case found < 0:
			o.host.Say(paint.Plain.Of("No op has a hazard."))
		default:
			o.revealEntry(found)
		}
	})
}
