package drift

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// displacements asks about each column whose name may have passed to a new one: another name is in its
// place, and its own has moved behind columns that used to follow it. Names alone would show one added column,
// and leave the values under the wrong name.
func (a *asker) displacements() (openQuestions []*openQuestion) {
	for _, s := range a.unexplained(&a.source, schema.KindColumn) {
		if a.source.Get(s.Parent).Kind != schema.KindTable {
			continue
		}
		ours, theirs := a.log.Columns(a.source.partner[s.Parent]), a.source.Columns(s.Parent)
		at := slices.Index(theirs, s)
		if at == len(theirs)-1 {
			continue
		}
		// Columns keep their order, so the one in its place is the first that those before it do not account for.
		later := map[schema.ID]bool{}
		for _, column := range theirs[at:] {
			later[a.source.partner[column.ID]] = true
		}
		h := first(ours, func(h *schema.Element) bool { return later[h.ID] })
		if h == nil || a.inSource(h.ID).Name != h.Name || a.log.isCopy(h) || familyOf(h.Column().Type) != familyOf(s.Column().Type) {
			continue
		}
		namesake := a.inSource(h.ID)
		between, behind := theirs[at+1:slices.Index(theirs, namesake)], theirs[slices.Index(theirs, namesake)+1:]
		isPaired := func(e *schema.Element) bool { return a.source.paired(e.ID) }
		if slices.ContainsFunc(behind, isPaired) || !slices.ContainsFunc(between, isPaired) {
			continue
		}
		seen := a.similarity(h, s, false)
		seen.weigh(1, "%s now comes after the other columns, as a new one would", h.Name)
		c := a.renaming(h, s, seen)
		c.Label, c.Ops, c.take = c.Label+", and a new "+h.Name+" added", append(c.Ops, "AddColumn "+a.source.PathOf(namesake)), func() { a.pairAnew(h, s) }
		r := a.departure(h)
		r.candidates, r.fallback = []*candidate{c}, Choice{Key: "stay", Label: "It stays; " + s.Name + " is new", Ops: []string{"AddColumn " + a.source.PathOf(s)}, Keeps: c.Keeps}
		if !slices.ContainsFunc(openQuestions, func(other *openQuestion) bool { return other.subject == h }) {
			openQuestions = append(openQuestions, r)
		}
	}
	return openQuestions
}

// swappedPartitions asks about each partition whose name now has another bound, while its own bound has another name.
// By names alone it would be detached, and attached again with a bound that its rows do not fit.
func (a *asker) swappedPartitions() (questions []*openQuestion) {
	for _, h := range a.log.all(schema.KindTable) {
		namesake := a.inSource(h.ID)
		if h.Table().PartitionOf == 0 || namesake == nil || !a.sameID(h.Table().PartitionOf, namesake.Table().PartitionOf) ||
			a.samePartitionOf(h, namesake) || a.leftOut(&a.log, h) {
			continue
		}
		s := first(a.source.Partitions(namesake.Table().PartitionOf), func(s *schema.Element) bool { return a.samePartitionOf(h, s) })
		if s == nil {
			continue
		}
		c := a.renaming(h, s, a.similarity(h, s, false))
		c.take = func() { a.pairAnew(h, s) }
		q := a.departure(h)
		q.candidates = []*candidate{c}
		q.fallback = Choice{Key: "stay", Label: "It keeps its name, and gets another bound", Ops: []string{"DetachPartition " + h.Name, "AttachPartition " + h.Name}}
		questions = append(questions, q)
	}
	return questions
}
