package views

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (*oplogPane) refresh() {}

func (o *oplogPane) offer(action keymap.Action) (Offer, bool) {
	outline, entry := o.state.Outline, o.entry()
	var op core.Op
	if entry >= 0 {
		op = o.state.Draft.Op(entry)
	}
	onOp := func(run func()) Offer { return Offer{Run: run}.Unless(entry < 0, "no op is selected") }
	unsealed := func(run func()) Offer {
		return onOp(run).Unless(op.Sealed, "this op is sealed; revert it, or unseal the log")
	}
	switch action {
	case keymap.Add:
		return o.appending(Offer{Run: o.pickOperator}), true
	case keymap.Rename:
		kind, args := o.state.Draft.Renaming(entry)
		return o.appending(onOp(func() { o.add(kind, args) }).Unless(kind == "", "this op has no element that can be renamed now")), true
	case keymap.Revert:
		return o.appending(onOp(func() {
			o.host.Decide(drafting("Revert "+op.Title, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.Revert(op.ID.String()) }))
		})), true
	case keymap.Revise:
		return unsealed(func() { o.revise(op) }), true
	case keymap.Remove:
		return unsealed(func() {
			o.decideDirty("Remove "+op.Title, func(d *core.Draft, dirty bool) (*core.Draft, error) {
				return d.RemoveOps([]string{op.ID.String()}, dirty)
			})
		}), true
	case keymap.Seal:
		return o.appending(onOp(func() { o.seal(op) }).Unless(outline.Log == nil || outline.Log.Sealed() == outline.Log.Len(), "every op is sealed")), true
	case keymap.Unseal:
		return Offer{Run: o.unseal}.Unless(outline.Log == nil || len(outline.Log.Seals()) == 0, "the log has no seal"), true
	case keymap.EditTail:
		return Offer{Run: o.editTail}.Unless(outline.Log == nil, "there is no oplog"), true
	case keymap.Find:
		return Offer{Run: func() { o.find(len(o.state.Draft.History().Entries)) }}.Unless(o.list.Size() == 0, "the schema is empty"), true
	case keymap.Browse:
		return onOp(func() { o.find(entry + 1) }), true
	case keymap.Uses:
		return onOp(o.pickUsers), true
	case keymap.EditDDL:
		return o.appending(onOp(o.pickDefinition)), true
	case keymap.RewriteCode:
		return o.appending(onOp(o.rewriteCode)), true
	case keymap.NextHazard:
		return onOp(o.nextHazard), true
	case keymap.RewriteModels:
		return o.rewriteModels(), true
	}
	return Offer{}, false
}

// appending withdraws an offer while the log can take no new op.
func (o *oplogPane) appending(offer Offer) Offer {
	outline := o.state.Outline
	offer = offer.Unless(outline.NeedsReconcile(), "the fork must be closed first, in pane "+o.key(keymap.FocusForks))
	if outline.Dirty != nil && len(o.state.Draft.Config().Schemas) > 0 {
		offer = offer.Unless(true, "the log must be fixed first: "+diag.From(outline.Dirty).Message)
	}
	return offer
}

// decideDirty makes a decision, and asks before it leaves later ops failing.
func (o *oplogPane) decideDirty(label string, call func(d *core.Draft, acceptDirty bool) (*core.Draft, error)) {
	var onlyDirty atomic.Bool
	clean := drafting(label, func(_ context.Context, d *core.Draft) (*core.Draft, error) {
		next, err := call(d, false)
		if err != nil {
			_, refused := call(d, true)
			onlyDirty.Store(refused == nil)
		}
		return next, err
	})
	dirty := drafting(label, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return call(d, true) })
	clean.Refused = func(err error) {
		if !onlyDirty.Load() {
			Refuse(o.host, label, err)
			return
		}
		var page widget.Page
		page.Add(faultLine(err))
		page.Gap()
		page.Add(paint.Plain.Of("If you go on, the ops that fail are marked ✗, and must be revised or removed before the log can be used."))
		Ask(o.host, label, &page, "go on", func() { o.host.Decide(dirty) })
	}
	o.host.Decide(clean)
}

func (o *oplogPane) seal(op core.Op) {
	log := o.state.Outline.Log
	seal := func(opid string, upTo int) {
		o.host.Decide(drafting("Seal "+text.Count(upTo-log.Sealed(), "op"), func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.Seal(opid) }))
	}
	upTo, head := o.list.Item()+1, log.Head().String()
	if op.Sealed || upTo == log.Len() {
		seal(head, log.Len())
		return
	}
	Pick(o.host, "Seal", Named([]widget.Row{
		{Text: paint.Plain.Of("All the unsealed ops"), Note: paint.Faint.Of(text.Count(log.Len()-log.Sealed(), "op"))},
		{Text: paint.Plain.Of("Up to " + op.Title), Note: paint.Faint.Of(text.Count(upTo-log.Sealed(), "op"))},
	}, func(i int) { seal([]string{head, op.ID.String()}[i], []int{log.Len(), upTo}[i]) }))
}

func (o *oplogPane) unseal() {
	seals := o.state.Outline.Log.Seals()
	label := fmt.Sprintf("Remove the seal at %d", slices.Max(seals)+1)
	Ask(o.host, "Unseal?", Listed("A seal says what production saw. Remove it only if no database has applied its ops.", []string{label}), "unseal", func() {
		o.host.Decide(drafting(label, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.Unseal("") }))
	})
}

func (o *oplogPane) editTail() {
	d := o.state.Draft
	Background(o.host, Job{Key: "tail", Label: "Opening the editor", Holds: EveryKey}, func(context.Context) (string, error) { return d.TailBuffer() }, func(original string, err error) {
		if err != nil {
			Refuse(o.host, "The ops cannot be edited", err)
			return
		}
		o.edit(original, original)
	})
}

func (o *oplogPane) edit(original, start string) {
	o.host.Edit(start, func(edited string) {
		if edited == original {
			o.host.Say(paint.Plain.Of("Nothing was changed."))
			return
		}
		decision := drafting("Edit the unsealed ops", func(_ context.Context, d *core.Draft) (*core.Draft, error) {
			return d.RewriteTail("buffer", original, edited, true)
		})
		decision.Refused = func(err error) {
			var page widget.Page
			addRefusal(&page, err)
			Ask(o.host, decision.Label, &page, "edit again", func() { o.edit(original, edited) })
		}
		o.host.Decide(decision)
	})
}
