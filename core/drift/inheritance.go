package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Tables that inherit from one and have checks of their own are its partitions, as they were made before PostgreSQL 10.

// ownChecks are those that a child table has and its parents do not.
func (s *side) ownChecks(child *schema.Element) []*schema.Element {
	return slices.DeleteFunc(s.Children(child.ID, schema.KindCheck), s.isCopy)
}

func (s *side) hasOwnChecks(child *schema.Element) bool { return len(s.ownChecks(child)) > 0 }

// descendants lists the tables that inherit from one, parents first. It stops at those for which passes is false.
func (s *side) descendants(table schema.ID, passes func(*schema.Element) bool) (found []*schema.Element) {
	for _, child := range s.ChildTables(table) {
		if child.Table().PartitionOf == 0 && passes(child) {
			for _, e := range append([]*schema.Element{child}, s.descendants(child.ID, passes)...) {
				if !slices.Contains(found, e) {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

// unpairedChildren are the descendants of a table that the other side lacks, if any of them has a check.
func (a *asker) unpairedChildren(side *side, table *schema.Element) []*schema.Element {
	children := side.descendants(table.ID, func(e *schema.Element) bool { return !side.paired(e.ID) && !a.leftOut(side, e) })
	if !slices.ContainsFunc(children, side.hasOwnChecks) {
		return nil
	}
	return children
}

// inheritanceChanges asks about each table that loses such partitions, or that gets its first ones.
func (a *asker) inheritanceChanges() (openQuestions []*openQuestion) {
	folded := map[schema.ID]bool{}
	for _, h := range a.log.all(schema.KindTable) {
		s := a.inSource(h.ID)
		if s == nil || len(a.log.ChildTables(h.ID))+len(a.source.ChildTables(s.ID)) == 0 || a.leftOut(&a.log, h) {
			continue
		}
		gone := slices.DeleteFunc(a.unpairedChildren(&a.log, h), func(e *schema.Element) bool { return folded[e.ID] })
		added := a.unpairedChildren(&a.source, s)
		stays := func(e *schema.Element) bool {
			return e.Table().PartitionOf == 0 && a.log.paired(e.ID) && a.log.hasOwnChecks(e)
		}
		for _, child := range gone {
			folded[child.ID] = true
		}
		switch keepsSome := slices.ContainsFunc(a.log.ChildTables(h.ID), stays); {
		case len(gone) > 0:
			openQuestions = append(openQuestions, a.absorbChildren(h, s, gone, added, keepsSome))
		case len(added) > 0 && !keepsSome:
			openQuestions = append(openQuestions, a.distribution(h, s, added)...)
		}
	}
	return openQuestions
}

func (a *asker) inheritanceQuestion(h *schema.Element, prompt string, c *candidate, fallback Choice) *openQuestion {
	subject := a.log.Describe(h)
	return &openQuestion{
		Question: Question{ID: idOf("inherit", a.log.Catalog, h), Kind: "partition", Subject: subject, Prompt: strings.Replace(prompt, "%s", subject, 1)},
		subject:  h, side: &a.log, candidates: []*candidate{c}, fallback: fallback,
	}
}

// absorbChildren asks whether the rows of child tables that are gone stay in their parent.
func (a *asker) absorbChildren(h, s *schema.Element, gone, added []*schema.Element, keepsSome bool) *openQuestion {
	rows := "every row of " + listOf(gone)
	c := &candidate{
		Choice: Choice{
			Key: "departition", Label: "Their rows go to " + h.Name, After: a.shape(&a.source, s), Keeps: rows,
			For: []string{"they inherit from " + h.Name + " and have checks, as partitions do"},
			Ops: []string{"MoveRows " + listOf(gone) + " → " + h.Name},
		},
		weight: 1, harmless: !keepsSome, along: gone,
	}
	for _, child := range gone {
		if own := lacking(a.log.Catalog, h.ID, a.log.Columns(child.ID)); len(own) > 0 {
			c.Loses = strings.TrimPrefix(c.Loses+", every value of "+child.Name+"'s own "+listOf(own), ", ")
		}
	}
	if keepsSome {
		c.Against = []string{h.Name + " keeps other partitions, so these may have been dropped for their age"}
	}
	deals := len(added) > 0 && len(a.source.Dependents(s.ID, schema.KindForeignKey)) == 0
	if deals || s.IsPartitioned() {
		c.Key, c.Label = "repartition", "Their rows move to the partitions that "+h.Name+" has now"
	}
	c.take = func() {
		// A check that keeps the parent itself empty would refuse them.
		for _, check := range a.log.Children(h.ID, schema.KindCheck) {
			if check.Check().NoInherit {
				a.enact(ops.Dropping(check))
			}
		}
		for _, child := range slices.Backward(gone) {
			a.enact(&ops.MoveRows{On: h.ID, Child: child.ID, Where: a.log.boundOf(child, a.log.Catalog, h.ID), Back: true, Drop: true})
		}
		if deals {
			a.distributions = append(a.distributions, distribution{s, added})
		}
	}
	fallback := Choice{Key: chooseDropAdd, Label: "They are dropped with their rows", Ops: []string{"DropTable " + listOf(gone)}, Loses: rows}
	return a.inheritanceQuestion(h, "What became of the partitions of %s?", c, fallback)
}

// distribution is a source's table whose own rows are to go to its new children.
type distribution struct {
	parent   *schema.Element
	children []*schema.Element
}

// distribution asks whether a table's rows go to its new child tables. A foreign key to it would not see them there.
func (a *asker) distribution(h, s *schema.Element, added []*schema.Element) []*openQuestion {
	if len(a.source.Dependents(s.ID, schema.KindForeignKey)) > 0 {
		return nil
	}
	c := &candidate{
		Choice: Choice{
			Key: "partition", Label: "Yes: each row goes to the first whose checks it meets", After: a.shape(&a.source, added[:min(len(added), mostChoices)]...),
			For: []string{listOf(added) + " inherit from " + h.Name + " and have checks, as partitions do"},
			Ops: []string{"CreateTable " + listOf(added), "MoveRows " + h.Name + " → " + listOf(added)}, Keeps: lossOf(a.log.Catalog, h),
		},
		weight: 1, becomes: added, take: func() { a.distributions = append(a.distributions, distribution{s, added}) },
	}
	fallback := Choice{Key: "create", Label: "No: they start empty, and the rows stay where they are", Ops: []string{"CreateTable " + listOf(added)}}
	return []*openQuestion{a.inheritanceQuestion(h, "Do the rows of %s move to its new child tables?", c, fallback)}
}

// boundOf gives a child's checks, and those of the tables between, as a condition on an ancestor's rows in a catalog.
// It is zero where there is none, or one that the ancestor's columns cannot express.
func (s *side) boundOf(child *schema.Element, in *schema.Catalog, ancestor schema.ID) schema.SQL {
	var conditions []string
	for _, check := range s.Children(child.ID, schema.KindCheck) {
		if original := s.original(check); original.Parent == ancestor || s.partner[original.Parent] == ancestor {
			continue
		}
		if text := "(" + pgsql.Render(s.Catalog, check.Check().Expr) + ")"; !slices.Contains(conditions, text) {
			conditions = append(conditions, text)
		}
	}
	if !s.hasOwnChecks(child) {
		return schema.SQL{}
	}
	binder := pgsql.Binder{Catalog: in, SearchPath: []string{"public"}}
	bound, _ := binder.Bind(pgsql.Site{Clause: pgsql.RowExpr, On: ancestor}, strings.Join(conditions, " AND "))
	return bound
}

// distribute makes the new child tables and moves their rows in, before a check can close the parent to rows.
func (c *converger) distribute() {
	distributions := c.distributions
	c.distributions = nil
	for _, d := range distributions {
		for _, inbound := range c.log.Dependents(c.source.partner[d.parent.ID], schema.KindForeignKey) {
			c.remove(inbound.ID) // the source has none
		}
		for _, child := range d.children {
			c.ensure(child)
			c.ensureParts(child, schema.KindCheck)
		}
		// A table with children of its own takes only what those have left.
		depth := func(e *schema.Element) int {
			return len(c.source.descendants(e.ID, func(*schema.Element) bool { return true }))
		}
		for _, child := range slices.SortedStableFunc(slices.Values(d.children), func(a, b *schema.Element) int { return depth(a) - depth(b) }) {
			parent := c.source.partner[d.parent.ID]
			if where := c.source.boundOf(child, c.log.Catalog, parent); !where.IsZero() && c.source.paired(child.ID) {
				c.apply(&ops.MoveRows{On: parent, Child: c.source.partner[child.ID], Where: where})
			}
		}
	}
}

// isOtherPartition reports whether a log's table is such a partition and a source's table is one for other rows, so that it cannot be a rename.
func (a *asker) isOtherPartition(h, s *schema.Element) bool {
	if len(h.Table().Inherits) == 0 || !a.log.hasOwnChecks(h) || len(s.Table().Parents()) == 0 {
		return false
	}
	parent := a.inSource(h.Table().Inherits[0])
	if parent == nil {
		return false
	}
	digests := func(side *side, table *schema.Element) (found []uint64) {
		for _, check := range side.ownChecks(table) {
			found = append(found, check.Check().Expr.Canon.Digest)
		}
		return found
	}
	theirs := digests(&a.source, s)
	return !slices.Contains(s.Table().Inherits, parent.ID) || !slices.ContainsFunc(digests(&a.log, h), func(digest uint64) bool { return slices.Contains(theirs, digest) })
}
