package pgsql

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// differences lists the fragments whose meaning is not that of the other code's.
func (c *Code) differences(other *Code, now *schema.Catalog) (failed []int) {
	if len(other.fragments) != len(c.fragments) {
		return []int{0}
	}
	for n, was := range c.fragments {
		is := other.fragments[n]
		isGone := func(id schema.ID) bool { return now.Get(id) == nil }
		switch {
		case is.problems < was.problems: // it was written for the new names
		case slices.ContainsFunc(was.meaning.Uses, isGone): // whether it can do without them is for the caller to say
		case is.problems > was.problems:
			failed = append(failed, n)
		case c.gainsOrLosesColumns(was, now):
			if c.hidesRenamedOutput(was, is, now) {
				failed = append(failed, n)
			}
		case is.meaning.Digest != was.meaning.Digest, !slices.Equal(is.meaning.Uses, was.meaning.Uses), !slices.Equal(is.shown, was.shown):
			failed = append(failed, n)
		}
	}
	return failed
}

// gainsOrLosesColumns reports whether a * in a fragment, or in a row that it reads, stands for other columns now.
// Its canonical form then differs, whatever its text.
func (c *Code) gainsOrLosesColumns(f *fragment, now *schema.Catalog) bool {
	return slices.ContainsFunc(f.starredFrom(c), func(relation schema.ID) bool {
		return !slices.Equal(schema.IDs(c.catalog.Columns(relation)), schema.IDs(now.Columns(relation)))
	})
}

// hidesRenamedOutput reports whether a fragment no longer shows the old name of a column of its *.
func (c *Code) hidesRenamedOutput(was, is *fragment, now *schema.Catalog) bool {
	return slices.ContainsFunc(was.starred, func(use Use) bool {
		name := c.catalog.Last(use.ID).Name
		return now.Get(use.ID) != nil && slices.Contains(was.shown, name) && !slices.Contains(is.shown, name)
	})
}

// starredFrom lists the relations whose columns' positions are part of a fragment's meaning.
func (f *fragment) starredFrom(c *Code) []schema.ID {
	relations := slices.Clone(f.expanded)
	for _, n := range f.feeds {
		if n >= 0 {
			relations = append(relations, c.fragments[n].expanded...)
		}
	}
	for _, field := range f.fields {
		for _, id := range field.columns {
			if id != 0 {
				relations = append(relations, c.catalog.Last(id).Parent)
			}
		}
	}
	return relations
}
