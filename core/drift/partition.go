package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// repartitions reports whether a log's table is to be partitioned in another way, with its rows redistributed.
func (m *comparison) repartitions(h *schema.Element) bool {
	s := m.inSource(h.ID)
	return s != nil && (m.redistributed[h.ID] ||
		!m.sameSQL(h, s, pgsql.Site{Clause: pgsql.PartitionKey, On: s.ID}, h.Table().PartitionBy, s.Table().PartitionBy))
}

// dissolves reports whether a log's table is a partition that gives its rows back to an ancestor which is repartitioned.
func (m *comparison) dissolves(h *schema.Element) bool {
	if h.Kind != schema.KindTable || h.Table().PartitionOf == 0 {
		return false
	}
	parent := m.log.Get(h.Table().PartitionOf)
	if s := m.inSource(h.ID); s != nil && !m.sameID(parent.ID, s.Table().PartitionOf) {
		return false // it leaves with its rows
	}
	return m.repartitions(parent) || m.dissolves(parent)
}

// converts asks about each table that is plain on one side and partitioned on the other.
func (a *asker) converts() (openQuestions []*openQuestion) {
	for _, h := range a.log.all(schema.KindTable) {
		s := a.inSource(h.ID)
		if s == nil || h.IsPartitioned() == s.IsPartitioned() || a.leftOut(&a.log, h) || a.dissolves(h) {
			continue
		}
		verb, label, op := "partition", "Partitioned, with its rows moved to the partitions", "PartitionTable "
		if h.IsPartitioned() {
			verb, label, op = "departition", "Made plain, with the rows of its partitions", "DepartitionTable "
		}
		subject, rows := a.log.Describe(h), lossOf(a.log.Catalog, h)
		openQuestions = append(openQuestions, &openQuestion{
			Question: Question{ID: idOf("partition", a.log.Catalog, h), Kind: "partition", Subject: subject, Prompt: "Was " + subject + " converted, or dropped and created again?"},
			subject:  h, side: &a.log,
			candidates: []*candidate{{
				Choice: Choice{Key: verb, Label: label, For: []string{"it is the same table, stored in another way"}, Ops: []string{op + h.Name}, Keeps: rows},
				weight: 1, becomes: []*schema.Element{s}, harmless: true, take: func() {},
			}},
			fallback: Choice{Key: chooseDropAdd, Label: "Dropped, and created again empty", Ops: []string{"DropTable " + h.Name, "CreateTable " + s.Name}, Loses: rows},
			fallBack: func() { a.part(h) },
		})
	}
	return openQuestions
}

// part unpairs two elements of the same name, and all their parts.
func (m *comparison) part(h *schema.Element) {
	for _, e := range ops.DropClosure(m.log.Catalog, h) {
		if e.Kind != schema.KindTable || e.ID == h.ID {
			m.unpair(e.ID)
			m.parted[e.ID] = true
		}
	}
}

// receivers are the source's partitions of one table that could hold the rows of one that is gone.
type receivers struct{ added, rebounded, defaults []*schema.Element }

func (t receivers) all() []*schema.Element { return slices.Concat(t.added, t.rebounded, t.defaults) }

func (a *asker) receiversUnder(parent schema.ID, added []*schema.Element) receivers {
	found := receivers{added: added}
	if !a.log.paired(parent) {
		return found
	}
	for _, s := range a.source.Partitions(a.log.partner[parent]) {
		switch h := a.inLog(s.ID); {
		case h == nil:
		case !a.samePartitionOf(h, s):
			found.rebounded = append(found.rebounded, s)
		case strings.EqualFold(s.Table().Bound.Text, "default"):
			found.defaults = append(found.defaults, s)
		}
	}
	return found
}

// offerRedistributions gives each partition that is gone the choice to keep its rows, where others could take them.
// arrivals are the new partitions of each of the log's tables.
func (a *asker) offerRedistributions(openQuestions []*openQuestion, arrivals map[schema.ID][]*schema.Element) {
	known := map[schema.ID]receivers{}
	for _, r := range openQuestions {
		for parent := a.log.Get(r.subject.Table().PartitionOf); parent != nil; parent = a.log.Get(parent.Table().PartitionOf) {
			if _, has := known[parent.ID]; !has {
				known[parent.ID] = a.receiversUnder(parent.ID, arrivals[parent.ID])
			}
			found := known[parent.ID]
			if a.dissolves(r.subject) {
				found.rebounded, found.defaults = nil, nil // its rows are redistributed anyway
			}
			if len(found.all()) > 0 {
				r.candidates = append(r.candidates, a.redistribution(parent, found))
				break
			}
			// Rows can leave a partitioned partition only if its own bound has changed.
			if s := a.inSource(parent.ID); s == nil || a.samePartitionOf(parent, s) {
				break
			}
		}
	}
}

// redistribution offers that the rows of a partition which is gone went to others.
func (a *asker) redistribution(parent *schema.Element, found receivers) *candidate {
	var seen evidence
	switch {
	case len(found.rebounded) > 0:
		seen.weigh(1, "%s has another bound", found.rebounded[0].Name)
	case len(found.added) > 0:
		seen.weigh(0.1, "%s has new partitions", parent.Name)
	default:
		seen.weigh(0.1, "the default partition %s could take them", found.defaults[0].Name)
	}
	arrivals := found.all()
	seen.weigh(-0.1, "all of %s is rewritten, and a row that fits no bound stops that", parent.Name)
	c := seen.candidate("repartition", "Its rows move to the partitions that "+parent.Name+" has now")
	c.Keeps, c.Ops = "every row of "+parent.Name, []string{"PartitionTable " + parent.Name}
	c.After, c.take = a.shape(&a.source, arrivals[:min(len(arrivals), mostChoices)]...), func() { a.redistributed[parent.ID] = true }
	return c
}

// repartition gives a table the source's partition key, or none, and keeps its rows.
func (c *converger) repartition(h, s *schema.Element) {
	if !s.IsPartitioned() {
		c.apply(&ops.DepartitionTable{On: h.ID})
		return
	}
	// Inheritance cannot be mixed with partitioning, so the child tables that are gone go now.
	for _, child := range c.log.ChildTables(h.ID) {
		if child.Table().PartitionOf == 0 && !c.log.paired(child.ID) {
			c.remove(child.ID)
		}
	}
	op := &ops.PartitionTable{On: h.ID, By: c.wanted(s).Table().PartitionBy}
	var partitions []*schema.Element
	for _, partition := range c.source.Partitions(s.ID) {
		// A table that the log has apart is attached later, with rows of its own.
		if have := c.inLog(partition.ID); !c.made[h.ID] && (have == nil || c.dissolves(have)) && c.provide(s, usesOf(partition.Table().Bound)...) {
			partitions, op.Into = append(partitions, partition), append(op.Into, ops.PartitionSpec{Name: partition.Name, Where: c.wanted(partition).Table().Bound})
		}
	}
	op.Empty = len(op.Into) == 0
	if !c.apply(op) {
		return
	}
	delete(c.redistributed, h.ID)
	for _, partition := range partitions {
		c.pairAnew(c.log.Find(h.Parent, schema.KindTable, partition.Name), partition)
		for part := range c.log.Tree(c.source.partner[partition.ID]) {
			if !c.log.paired(part.ID) {
				c.adopt(part)
			}
		}
		c.waiting = append(c.waiting, partition)
	}
}
