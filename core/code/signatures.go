package code

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// A routine's parameters are no elements, so callers cannot follow a change to them. They are found and reported.

// changesSignature reports whether a routine changes in what its callers pass or read.
func changesSignature(change schema.Change) bool {
	if change.Before == nil || change.After == nil || change.Before.Routine() == nil {
		return false
	}
	was, is := change.Before.Routine(), change.After.Routine()
	return was.Returns.Element != is.Returns.Element || !slices.EqualFunc(was.Params, is.Params, func(a, b schema.Param) bool {
		return a.Name == b.Name && a.Mode == b.Mode && a.Type.SameBase(b.Type) && (a.Default.IsZero() || !b.Default.IsZero())
	})
}

// ChangesSignatures reports whether any of the entries could break a routine's callers.
func ChangesSignatures(entries []history.Entry) bool {
	return slices.ContainsFunc(entries, func(e history.Entry) bool { return slices.ContainsFunc(e.Changes, changesSignature) })
}

// signatureWords are the names that a caller may fail on once a routine's signature has changed: its own, and those of its outputs.
func signatureWords(c *schema.Catalog, routine *schema.Element) []string {
	words := []string{routine.Name}
	for _, p := range routine.Routine().Params {
		if p.Mode != "" && p.Name != "" {
			words = append(words, p.Name)
		}
	}
	if row := routine.Routine().Returns.Element; row != 0 {
		for _, column := range c.Columns(row) {
			words = append(words, column.Name)
		}
	}
	return words
}

// giveSignatureBack gives a routine its old parameters and result.
func (f *Finder) giveSignatureBack(old *schema.Element) []schema.Change {
	e := f.restored.Get(old.ID)
	isGone := func(t schema.Type) bool { return t.Element != 0 && f.restored.Get(t.Element) == nil }
	if e == nil || isGone(old.Routine().Returns) || slices.ContainsFunc(old.Routine().Params, func(p schema.Param) bool { return isGone(p.Type) }) {
		return nil
	}
	e = e.Clone()
	e.Routine().Params, e.Routine().Returns = old.Routine().Params, old.Routine().Returns
	return []schema.Change{f.restored.Put(e)}
}

// OfSignatures returns a finder that knows only of the signatures that have changed from some entry on.
func (f *Finder) OfSignatures(from int) *Finder {
	only := &Finder{History: f.History, losses: map[string][]loss{}, words: f.words}
	for word, losses := range f.losses {
		only.losses[word] = slices.DeleteFunc(slices.Clone(losses), func(lost loss) bool { return !lost.signature || lost.entry < from })
	}
	return only
}
