package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// keepsRows reports whether a move changes only keys and their dependents, as ChangePrimaryKey does where no foreign key
// takes other values.
func (t *movePlan) keepsRows() bool {
	return len(t.transfers)+len(t.guards)+len(t.created.list)+len(t.dropped.list) == 0
}

// inPlace turns the blocking steps of such a move into an online form that copies no table. The indexes are built and
// NOT NULL is proved ahead of the swap, and foreign keys are validated after it. It returns nil if the swap would still read rows.
func (t *movePlan) inPlace(w *Script, blocking []*Step) *OnlineForm {
	var form OnlineForm
	var required []*schema.Element
	published := map[schema.ID]bool{}
	for _, step := range blocking {
		switch e := w.Get(step.On); {
		case e != nil && published[e.ID] && (step.Scans || e.AttachedTo != 0 && step.SQL == w.AttachIndex(e)):
		case slices.ContainsFunc(step.Also, func(held TableLock) bool { return held.Scans }):
			return nil
		case !step.Scans:
			kept := *step
			kept.Move, kept.Online, kept.Staged = nil, nil, nil
			form.Swap = append(form.Swap, closed([]Step{kept})...)
		case e == nil || w.Get(e.Parent).Kind != schema.KindTable:
			return nil
		case e.Kind == schema.KindColumn && w.provesNotNull(e):
			required, form.Needs = append(required, e), append(form.Needs, e.ID)
		// Until the swap, the index of a deferrable key would check at once what clients may put off.
		case buildsConcurrently(e) && e.AttachedTo == 0 && (e.Key() == nil || !e.Key().Deferrable):
			form.Before = append(form.Before, w.collect(func(w *Script) { w.buildIndexes(e, nil) })...)
			form.Swap = append(form.Swap, w.collect(func(w *Script) { w.publishIndexes(e, nil) })...)
			for _, index := range w.WithCopies(e) {
				published[index.ID], form.Needs = true, slices.Concat(form.Needs, index.Uses(), []schema.ID{index.Parent})
			}
		case e.Kind == schema.KindForeignKey && w.canBeUnchecked(e):
			form.Swap = append(form.Swap, w.collect(func(w *Script) { w.addUnchecked(e) })...)
			form.After = append(form.After, w.collect(func(w *Script) { w.validateAdded(e) })...)
		default:
			return nil
		}
	}
	whole := w.notNullOnline(required, form)
	whole.After, whole.Needs, whole.Whole = form.After, form.Needs, true
	return whole
}
