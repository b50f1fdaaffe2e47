package code

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// A new column takes its name from a parameter, an outer query's column or a whole row, and enters a NATURAL join.

// addsColumn reports whether an entry gives a column to a relation or a type that was there before.
func addsColumn(entry history.Entry) bool {
	return slices.ContainsFunc(entry.Changes, func(change schema.Change) bool {
		makesParent := func(other schema.Change) bool { return other.Before == nil && other.After.ID == change.After.Parent }
		return change.Before == nil && change.After.Kind == schema.KindColumn && !slices.ContainsFunc(entry.Changes, makesParent)
	})
}

// ChangesNames reports whether any of the entries could break code, or change what a name in it means.
func ChangesNames(entries []history.Entry) bool {
	return LosesNames(entries) || slices.ContainsFunc(entries, addsColumn)
}

func (d *Delta) addColumn(column *schema.Element) {
	d.gained = append(d.gained, column)
	d.gainedWords.add(column.Name)
	d.gainedWords.add("natural")
	d.newWords.add(column.Name)
	for _, name := range pgsql.RowHolders(d.Then, column.Parent) {
		d.gainers.add(name)
	}
}

// mayLoseName reports whether a new column could take a name in a text. context is the name of the routine that has it, if any.
func (d *Delta) mayLoseName(text, context string) bool {
	return d.gainedWords.anyIn(text) && (d.gainers.anyIn(text) || d.gainers.anyIn(context))
}

// takenName describes the first new column whose name a text holds from an offset on, or else any.
func (d *Delta) takenName(text string, from int) (taken Break, found bool) {
	column := d.gained[0]
	for _, e := range d.gained {
		if at := pgsql.IndexWord(text[min(from, len(text)):], e.Name); at >= 0 {
			column, from, found = e, from+at, true
			break
		}
	}
	return Break{At: from, Element: "the name " + pgsql.Ident(column.Name), Change: "the new " + d.Now.Describe(column) + " takes"}, found
}
