package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// layout is a table's column names, in no order. Tables with one layout are twins.
func layout(c *schema.Catalog, table *schema.Element) string {
	names := namesOf(c.Columns(table.ID))
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

func byLayout(c *schema.Catalog, tables []*schema.Element) map[string][]*schema.Element {
	twins := map[string][]*schema.Element{}
	for _, table := range tables {
		key := layout(c, table)
		twins[key] = append(twins[key], table)
	}
	return twins
}

// offerMerges offers, where several twins went and one came, that they were merged. The first of them is asked.
func (a *asker) offerMerges(openQuestions []*openQuestion) {
	if len(openQuestions) < 2 {
		return
	}
	var gone []*schema.Element
	for _, r := range openQuestions {
		if a.log.standsAlone(r.subject) {
			gone = append(gone, r.subject)
		}
	}
	went, came := byLayout(a.log.Catalog, gone), byLayout(a.source.Catalog, a.newTables())
	for _, r := range openQuestions {
		key := layout(a.log.Catalog, r.subject)
		sources, targets := went[key], came[key]
		if len(sources) < 2 || len(targets) != 1 || sources[0] != r.subject || key == "" {
			continue
		}
		s := targets[0]
		if slices.ContainsFunc(sources, func(h *schema.Element) bool { return a.tablePointsElsewhere(h, s) != "" }) {
			continue
		}
		var seen evidence
		for _, h := range sources {
			seen.weight = max(seen.weight, a.similarity(h, s, false).weight)
		}
		seen.weigh(1, "%s are gone, and %s has the columns of each", listOf(sources), s.Name)
		c := seen.candidate("merge:"+a.newName(r.subject, s), "Merged with "+listOf(sources[1:])+" into "+s.Name)
		c.becomes, c.along, c.Keeps = targets, sources[1:], "every row of "+listOf(sources)
		c.Ops = []string{"MergeTable " + listOf(sources) + " → " + s.Name}
		c.take = func() {
			if op := (&ops.MergeTable{On: schema.IDs(sources), Name: s.Name}); a.enact(op) {
				a.pairAnew(a.log.Get(op.ID), s)
			}
		}
		r.candidates = append(r.candidates, c)
	}
}

// minDistinctiveColumns is how many columns make a shared layout more than a coincidence.
const minDistinctiveColumns = 3

// copiesOfNoPartition is copies for the new tables that no partition may have become. The others wait for the question about that partition.
func (a *asker) copiesOfNoPartition() []*openQuestion {
	gone := byLayout(a.log.Catalog, slices.DeleteFunc(a.log.single(schema.KindTable), func(h *schema.Element) bool { return h.Table().PartitionOf == 0 }))
	var others []*schema.Element
	for _, s := range a.newTables() {
		if gone[layout(a.source.Catalog, s)] == nil {
			others = append(others, s)
		} else {
			a.mayBeDetached = append(a.mayBeDetached, s)
		}
	}
	return a.copies(others)
}

// copies asks about each of some new tables that has a twin which stays.
func (a *asker) copies(arrivals []*schema.Element) (openQuestions []*openQuestion) {
	if len(arrivals) == 0 {
		return nil
	}
	twins := byLayout(a.log.Catalog, slices.DeleteFunc(a.log.all(schema.KindTable), func(h *schema.Element) bool {
		return !a.log.paired(h.ID) || h.Table().PartitionOf != 0
	}))
	for _, s := range arrivals {
		subject := a.source.Describe(s)
		r := &openQuestion{
			Question: Question{ID: idOf("copy", a.source.Catalog, s), Kind: "copy", Subject: subject, Prompt: "Does " + subject + " start as a copy?"},
			subject:  s, side: &a.source,
			fallback: Choice{Key: "create", Label: "No: it starts empty", Ops: []string{"CreateTable " + s.Name}},
		}
		originals, columns := twins[layout(a.source.Catalog, s)], a.source.Columns(s.ID)
		for _, h := range originals {
			// Where many tables have these columns, only a name can single one out.
			named := len(s.Name) > len(h.Name) && strings.Contains(s.Name, h.Name) && strings.Contains("_"+s.Name+"_", "_"+h.Name+"_")
			if (named || len(originals) == 1 && len(columns) >= minDistinctiveColumns) && !a.leftOut(&a.log, h) && len(foundIn(a.log.Columns(h.ID), columns)) == len(columns) &&
				a.tablePointsElsewhere(h, s) == "" && !a.source.shareRows(a.inSource(h.ID), s) {
				r.Before, r.candidates = a.shape(&a.log, h), append(r.candidates, a.copying(h, s, named))
			}
		}
		openQuestions = append(openQuestions, r)
	}
	return openQuestions
}

// shareRows reports whether one table's rows are also read through the other, so that a copy would show each of them twice.
func (s *side) shareRows(a, b *schema.Element) bool { return s.descends(a, b) || s.descends(b, a) }

func (s *side) descends(child, ancestor *schema.Element) bool {
	return child != nil && ancestor != nil && child.Kind == schema.KindTable && slices.ContainsFunc(child.Table().Parents(), func(parent schema.ID) bool {
		return parent == ancestor.ID || s.descends(s.Get(parent), ancestor)
	})
}

func (a *asker) copying(h, s *schema.Element, named bool) *candidate {
	var seen evidence
	seen.weigh(1, "it has the columns of %s", h.Name)
	if named {
		seen.weigh(1+float64(len(h.Name))/float64(len(s.Name)), "its name holds that table's")
	} else {
		seen.weighNames(h.Name, s.Name, 2)
	}
	c := seen.candidate("copy:"+h.Name, "Copied from "+h.Name)
	c.After, c.Keeps, c.Ops = a.shape(&a.source, s), "a second copy of every row of "+h.Name, []string{"CopyTable " + h.Name + " → " + s.Name}
	c.take = func() {
		if op := (&ops.CopyTable{On: h.ID, Name: s.Name}); a.enact(op) {
			a.pairAnew(a.log.Get(op.ID), s)
		}
	}
	return c
}
