package code

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Code does not say which schema it was written for, and after a merge it may have names from several.
// So a name that the head lacks is explained by giving it back, in a copy of the head, to an element that once had it.

// loss is an element as it was before the entry at an index took its name away.
type loss struct {
	entry   int
	element *schema.Element
	// signature says that a routine kept its name there, and lost its parameters or result.
	signature bool
}

// Finder explains the names that a history's head lacks. It is for one goroutine at a time.
type Finder struct {
	*history.History
	// losses holds, by name and latest first, the elements that lost it.
	losses map[string][]loss
	words  wordSet
	// restored is the head with some names given back.
	restored *schema.Catalog
}

// NewFinder indexes the names that a history has taken away.
func NewFinder(h *history.History) *Finder {
	f, narrowed := &Finder{History: h, losses: map[string][]loss{}}, map[schema.ID]bool{}
	for i := range slices.Backward(h.Entries) {
		for _, change := range h.Entries[i].Changes {
			if e := change.Before; losesName(change) {
				f.words.all = f.words.all || e.Kind == schema.KindExtension // code names only its members
				words := []string{e.Name}
				if change.After == nil {
					words = append(words, pgsql.ClausesRelyingOn(e)...)
				}
				for _, word := range words {
					f.losses[word] = append(f.losses[word], loss{entry: i, element: e})
					f.words.add(word)
				}
				if change.After == nil && e.Kind == schema.KindColumn && h.Catalog.Get(e.Parent) != nil {
					f.addDroppedColumn(loss{entry: i, element: e}, narrowed)
				}
			} else if changesSignature(change) && h.Catalog.Get(e.ID) != nil {
				for _, word := range signatureWords(h.Catalog, e) {
					f.losses[word] = append(f.losses[word], loss{entry: i, element: e, signature: true})
				}
				f.words.add(h.Catalog.Get(e.ID).Name)
			}
		}
	}
	return f
}

// fork returns a finder for another goroutine.
func (f *Finder) fork() *Finder { return &Finder{History: f.History, losses: f.losses, words: f.words} }

// Cause is a name in some code that an op took away.
type Cause struct {
	Break
	// Entry is the op's index in the history.
	Entry int
	name  string
}

// explain finds the losses behind the names that unresolved lists for a catalog. If there are any, it calls then
// with the difference between the schema that the code was written for and the head.
func (f *Finder) explain(unresolved func(*schema.Catalog) []pgsql.Word, then func(*Delta, []Cause)) {
	var causes []Cause
	var given []schema.Change
	open := unresolved(f.Catalog)
	for n := 0; n < len(open); n++ {
		word := open[n]
		for _, lost := range f.losses[word.Text] {
			changes := f.giveBack(lost)
			if len(changes) == 0 {
				continue
			}
			left := unresolved(f.restored)
			if count(left, word) >= count(open, word) {
				f.takeBack(changes)
				continue
			}
			broken := (&Delta{Then: f.restored, Now: f.Catalog}).describe(lost.element.ID, word.At)
			if lost.signature {
				broken.Change = "now has other parameters or outputs"
			}
			causes, given = append(causes, Cause{broken, lost.entry, word.Text}), append(given, changes...)
			open, n = left, -1
			break
		}
	}
	if causes != nil {
		then(Between(f.restored, f.Catalog, []history.Entry{{Changes: given}}), causes)
		f.takeBack(given)
	}
}

func count(words []pgsql.Word, word pgsql.Word) (n int) {
	for _, other := range words {
		if other.At == word.At && other.Text == word.Text {
			n++
		}
	}
	return n
}

// giveBack gives an element its old name and place, or brings it back with all that was dropped along with it.
func (f *Finder) giveBack(lost loss) (changes []schema.Change) {
	if f.restored == nil {
		f.restored = f.Catalog.Clone()
	}
	c, old := f.restored, lost.element
	if lost.signature {
		return f.giveSignatureBack(old)
	}
	if old.Parent != 0 && c.Get(old.Parent) == nil {
		return nil
	}
	if e := c.Get(old.ID); e != nil {
		if e != f.Catalog.Get(old.ID) { // it has been given another of its old names
			return nil
		}
		e = e.Clone()
		e.Name, e.Parent = old.Name, old.Parent
		return []schema.Change{c.Put(e)}
	}
	for _, change := range slices.Backward(f.Entries[lost.entry].Changes) {
		e := change.Before
		if change.After != nil || c.Get(e.ID) != nil {
			continue
		}
		// A table and its partitions lose a column together.
		isTwin := old.Kind == schema.KindColumn && e.Kind == old.Kind && e.Name == old.Name && c.Get(e.Parent) != nil
		if e.ID == old.ID || isTwin || e.Parent == old.ID && c.Get(old.ID) != nil {
			changes = append(changes, c.Put(e))
		}
	}
	if len(changes) == 0 { // it was renamed here, and dropped later
		changes = append(changes, c.Put(old))
	}
	return changes
}

func (f *Finder) takeBack(changes []schema.Change) {
	for _, change := range slices.Backward(changes) {
		f.restored.Apply(schema.Change{Before: change.After, After: change.Before})
	}
}
