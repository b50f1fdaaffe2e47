package code

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Code that takes a column by position has no name that its drop would leave unresolved.

// addDroppedColumn lets a column explain lists that do not fit, in code that names a source of its rows.
// Narrowed holds the relations whose words have been added.
func (f *Finder) addDroppedColumn(lost loss, narrowed map[schema.ID]bool) {
	if !narrowed[lost.element.Parent] {
		narrowed[lost.element.Parent] = true
		for _, name := range rowWords(f.Catalog, lost.element.Parent) {
			f.words.add(name)
		}
	}
	// A table's own column is tried before its partitions' copies, since it is the one to report.
	losses := f.losses[pgsql.Misfit]
	at := len(losses)
	for !lost.element.Inherited && at > 0 && losses[at-1].entry == lost.entry && losses[at-1].element.Inherited {
		at--
	}
	f.losses[pgsql.Misfit] = slices.Insert(losses, at, lost)
}

// rowWords are the words by which code can come to have a relation's rows.
func rowWords(c *schema.Catalog, relation schema.ID) []string {
	words := pgsql.RowHolders(c, relation)
	for _, trigger := range c.Children(relation, schema.KindTrigger) {
		for _, id := range trigger.Uses() {
			if e := c.Last(id); e.Kind.Is(schema.AnyRoutine) {
				words = append(words, e.Name)
			}
		}
	}
	return words
}

// checkPositions finds a column that a routine needs by position, and that was dropped after its body was written. The lists may still fit.
func (f *Finder) checkPositions(routine *schema.Element) (broken *BrokenRoutine) {
	body := routine.Routine().Body
	if f.losses[pgsql.Misfit] == nil || !f.words.anyIn(routine.Name+" "+body) {
		return nil
	}
	written := f.lastToWrite(routine)
	for _, lost := range f.losses[pgsql.Misfit] {
		if lost.entry <= written || broken != nil {
			break
		}
		holds := func(word string) bool { return pgsql.HasWord(body, word) || word == routine.Name }
		if !slices.ContainsFunc(rowWords(f.Catalog, lost.element.Parent), holds) {
			continue
		}
		changes := f.giveBack(lost)
		d := Between(f.restored, f.Catalog, []history.Entry{{Changes: changes}})
		_, at := d.versions(pgsql.RoutineSites(d.Then, routine), body)
		if at != nil && at.Change == "is dropped" {
			broken = f.brokenBy(routine, []Cause{{*at, lost.entry, pgsql.Misfit}}, &Repair{})
			broken.Refusal = broken.Refusal.At(bodyPlace(f.Catalog, routine, at.At))
		}
		f.takeBack(changes)
	}
	return broken
}

// lastToWrite returns the index of the entry that gave a routine its body.
func (f *Finder) lastToWrite(routine *schema.Element) int {
	return f.since(routine, func(version *schema.Element) bool { return version.Routine().Body == routine.Routine().Body })
}
