package drift

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// referenceChanges asks about each foreign key whose columns stay and refer to others, so that a value may
// come to mean another row. Those that follow a primary key in keyChanges have been asked about.
func (a *asker) referenceChanges(keyChanges []*openQuestion) (openQuestions []*openQuestion) {
	var keys []*schema.Element
	for _, table := range a.log.all(schema.KindTable) {
		keys = append(keys, a.log.Children(table.ID, schema.KindForeignKey)...)
	}
	for _, h := range keys {
		if !a.log.paired(h.Parent) || !a.log.paired(h.ForeignKey().Table) || a.log.isCopy(h) || a.leftOut(&a.log, h) {
			continue
		}
		s := first(a.source.Children(a.log.partner[h.Parent], schema.KindForeignKey), func(s *schema.Element) bool { return a.repoints(h, s) })
		if s == nil || slices.ContainsFunc(keyChanges, func(r *openQuestion) bool {
			return r.subject.ID == h.ForeignKey().Key && r.candidates[0].becomes[0].ID == s.ForeignKey().Key
		}) {
			continue
		}
		subject, target := a.log.Describe(h), a.source.Get(s.ForeignKey().Table).Name+" ("+listOf(a.source.elements(s.ForeignKey().References))+")"
		openQuestions = append(openQuestions, &openQuestion{
			Question: Question{ID: idOf("reference", a.log.Catalog, h), Kind: "reference", Subject: subject, Prompt: "Are the values under " + subject + " already those of " + target + "?"},
			subject:  h, side: &a.log, unproven: true,
			fallback: Choice{
				Key: chooseDropAdd, Label: "Yes: they stay, and are read as those of " + target, Loses: "which row each reference points to",
				Ops:     []string{"DropForeignKey " + h.Name, "AddForeignKey " + s.Name},
				Against: []string{"to keep each on its row, import the drop of the foreign key and an UPDATE that looks up the new values, and run drift again"},
			},
		})
	}
	return openQuestions
}

// repoints reports whether the source's foreign key s gives a column of the log's h another column to refer to.
func (a *asker) repoints(h, s *schema.Element) bool {
	ours, theirs := h.ForeignKey(), s.ForeignKey()
	// A new table has no rows to mistake, or has them from an answer.
	otherTable := a.sameIDs(ours.Columns, theirs.Columns) && a.source.paired(theirs.Table) && !a.enacted[a.source.partner[theirs.Table]]
	// The question about a column's rename has said where it would refer.
	renamed := func(id schema.ID) bool { return a.inSource(id).Name != a.log.Get(id).Name }
	if !a.sameID(ours.Table, theirs.Table) && (!otherTable || slices.ContainsFunc(ours.Columns, renamed)) {
		return false
	}
	for i, column := range ours.Columns {
		at := slices.Index(theirs.Columns, a.log.partner[column])
		if at >= 0 && !a.source.refers(s.Parent, theirs.Columns[at], a.log.partner[ours.References[i]]) &&
			!a.log.refers(h.Parent, column, a.source.partner[theirs.References[at]]) {
			return true
		}
	}
	return false
}

// refers reports whether a foreign key of a table pairs one of its columns with a target.
func (s *side) refers(table, column, target schema.ID) bool {
	return slices.ContainsFunc(s.Children(table, schema.KindForeignKey), func(e *schema.Element) bool {
		at := slices.Index(e.ForeignKey().Columns, column)
		return at >= 0 && e.ForeignKey().References[at] == target
	})
}

func (s *side) elements(ids []schema.ID) (found []*schema.Element) {
	for _, id := range ids {
		found = append(found, s.Get(id))
	}
	return found
}
