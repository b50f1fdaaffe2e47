package drift

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// askTables asks what became of the tables that are gone, then what the new ones were made from.
// Columns are not paired yet, so the checks go by their names.
func (a *asker) askTables() {
	a.decide(a.swappedPartitions())
	openQuestions := slices.DeleteFunc(a.renames(schema.KindTable), func(r *openQuestion) bool { return r.subject.Table().PartitionOf != 0 })
	a.offerMerges(openQuestions)
	ignored := slices.DeleteFunc(slices.Clone(a.source.single(schema.KindTable)), func(s *schema.Element) bool { return !a.leftOut(&a.source, s) })
	for _, r := range openQuestions {
		r.candidates = slices.DeleteFunc(r.candidates, func(c *candidate) bool { return c.along == nil && a.isOtherPartition(r.subject, c.becomes[0]) })
		r.candidates = slices.Concat(r.candidates, a.breakUps(r), a.joins(r.subject, openQuestions), a.renamesToIgnored(r.subject, ignored))
	}
	a.decide(openQuestions)
	if len(a.newTables()) > 0 {
		a.decide(a.extracts())
		a.decide(a.copiesOfNoPartition())
	}
}

// askFamilies asks what can only be told once columns are paired.
func (a *asker) askFamilies() {
	a.pairEach(schema.KindColumn, a.counterpart)
	a.decide(a.inheritanceChanges())
	a.decide(a.converts())
	keyChanges := a.keyChanges()
	a.decide(keyChanges)
	a.decide(a.referenceChanges(keyChanges))
	openQuestions := slices.DeleteFunc(a.renames(schema.KindTable), func(r *openQuestion) bool { return r.subject.Table().PartitionOf == 0 })
	arrivals := map[schema.ID][]*schema.Element{}
	for _, s := range a.source.single(schema.KindTable) {
		parent := a.source.partner[s.Table().PartitionOf]
		arrivals[parent] = append(arrivals[parent], s)
	}
	a.offerRedistributions(openQuestions, arrivals)
	a.decide(openQuestions)
	if len(a.mayBeDetached) > 0 {
		a.decide(a.copies(slices.DeleteFunc(a.newTables(), func(s *schema.Element) bool { return !slices.Contains(a.mayBeDetached, s) })))
	}
}

// newTables are the source's that nothing explains so far, and that could have been made from another's rows.
func (a *asker) newTables() []*schema.Element {
	return slices.DeleteFunc(a.unexplained(&a.source, schema.KindTable), func(s *schema.Element) bool { return len(s.Table().Parents()) > 0 })
}

// standsAlone reports whether a table is one that the row-moving operators take.
func (s *side) standsAlone(table *schema.Element) bool {
	return len(table.Table().Parents()) == 0 && len(s.ChildTables(table.ID)) == 0 && !table.IsPartitioned()
}

// lacking returns those of some columns for which a table has no column of the same name.
func lacking(c *schema.Catalog, table schema.ID, columns []*schema.Element) []*schema.Element {
	return slices.DeleteFunc(slices.Clone(columns), func(column *schema.Element) bool { return c.Child(table, schema.KindColumn, column.Name) != nil })
}

// foundIn returns the log's columns for which some of the source's have the same name and a like type.
func foundIn(ours, theirs []*schema.Element) []*schema.Element {
	types := make(map[string]schema.Type, len(theirs))
	for _, s := range theirs {
		types[s.Name] = s.Column().Type
	}
	return slices.DeleteFunc(slices.Clone(ours), func(h *schema.Element) bool {
		theirs, found := types[h.Name]
		return !found || theirs.Text != h.Column().Type.Text && familyOf(theirs) != familyOf(h.Column().Type)
	})
}

func listOf(elements []*schema.Element) string { return strings.Join(namesOf(elements), ", ") }

// enact runs an op that an answer stands for, and reports whether it went in. A view, a constraint or the like
// that cannot follow is dropped first: if the source has it, it is made again.
func (a *asker) enact(op ops.Op) bool {
	c := newConverger(a.author(), a.comparison)
	a.stale = true
	for {
		_, err := c.author.AppendAct(ops.Act{Op: op, EffectOf: a.EffectOf})
		if err == nil {
			changes := c.author.Added()[len(c.author.Added())-1].Changes
			for _, change := range changes {
				if change.Before == nil {
					a.enacted[change.After.ID] = true
				}
			}
			a.follow(changes)
			return true
		}
		violation, ok := errors.AsType[*ops.Violation](err)
		const rowless = constraintsAndIndexes | schema.AnyView | schema.KindTrigger | schema.KindPolicy
		if ok && violation.Code != ops.RuleValid && a.log.Get(violation.Element) != nil && (a.log.Get(violation.Element).Kind.Is(rowless) || isRule(a.log.Get(violation.Element))) {
			c.remove(violation.Element)
			if a.log.Get(violation.Element) == nil {
				continue
			}
		}
		a.err = cmp.Or(a.err, c.err, error(diag.Refuse(NoWay, "the answer needs a %s, which is refused: %s", op.About().Kind, diag.From(err).Message).
			WithHint("give another answer, or make the change with retrofit op add %s and run drift again", op.About().Kind)))
		return false
	}
}
