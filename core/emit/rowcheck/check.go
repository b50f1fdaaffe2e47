package rowcheck

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/emit"
)

// check is one question for the rows: how many break a rule, or how many values go.
type check struct {
	emit.RowFinding
	step   int
	source *source
	// condition holds for the rows to count. With none, there is no such row.
	condition string
	// joins are what the condition reads besides its source's row.
	joins string
	// readsOtherRows marks a condition that cannot be tested on one row alone.
	readsOtherRows bool
	// unlessNone, if set, is why the outcome cannot be known once any row is counted.
	unlessNone string
	// quiet marks a rule that the step does not announce, which is reported only if it may break.
	quiet bool
}

// add puts a check on a table's rows at the current op. The condition's Unknown, or the table's, becomes the check's.
func (s *simulation) add(t *table, c check, condition value) {
	if len(s.current) == 0 {
		return
	}
	kind := emit.Imposes
	if c.IsLoss {
		kind = emit.Loses
	}
	at := slices.IndexFunc(s.current, func(i int) bool { return hazardOf(s.steps[i], kind) != "" })
	c.step, c.source = s.current[max(at, 0)], t.source
	switch {
	case t.isEmpty():
		c.quiet = c.quiet || at < 0
	case t.unknown != "" || condition.unknown != "":
		c.Unknown = cmp.Or(t.unknown, condition.unknown)
	case t.filter == "" || c.readsOtherRows && c.joins == "":
		c.condition = condition.sql
	default:
		c.condition = "CASE WHEN " + t.filter + " THEN " + condition.sql + " END"
	}
	s.checks = append(s.checks, &c)
}

func breaks(rule string) check { return check{RowFinding: emit.RowFinding{Subject: rule}} }

func loses(what, unit string) check {
	return check{RowFinding: emit.RowFinding{Subject: what, IsLoss: true, Unit: unit}}
}

// holds adds a check that needs no rows, and is not reported.
func (s *simulation) holds(c check) {
	c.quiet = true
	s.add(&table{source: noRows}, c, value{})
}

// cannotKnow adds a check that the rows cannot answer.
func (s *simulation) cannotKnow(c check, why string) { s.add(&table{unknown: why}, c, value{}) }

// coverHazards says that nothing is known of the rules and losses of the current steps, if no check from an index on is about them.
// Only the hazards that are the op's own count, since several ops may share the steps of a copy.
func (s *simulation) coverHazards(first int, isOwn func(message string) bool) {
	for _, kind := range []emit.HazardKind{emit.Imposes, emit.Loses} {
		isLoss := kind == emit.Loses
		if slices.ContainsFunc(s.checks[first:], func(c *check) bool { return c.IsLoss == isLoss }) {
			continue
		}
		for _, i := range s.current {
			hazards := s.steps[i].Hazards
			if at := slices.IndexFunc(hazards, func(h emit.Hazard) bool { return h.Kind == kind && isOwn(h.Message) }); at >= 0 {
				s.checks = append(s.checks, &check{step: i, RowFinding: emit.RowFinding{Subject: hazards[at].Message, IsLoss: isLoss, Unknown: "no query can tell"}})
			}
		}
	}
}

func hazardOf(step emit.Step, kind emit.HazardKind) string {
	for _, hazard := range step.Hazards {
		if hazard.Kind == kind {
			return hazard.Message
		}
	}
	return ""
}

func (c *check) report(step *emit.Step) {
	if c.unlessNone != "" && c.Count > 0 {
		c.Unknown, c.Count, c.Sample = c.unlessNone, 0, nil
	}
	if !c.quiet || c.Count > 0 || c.Unknown != "" {
		step.AddFinding(c.RowFinding)
	}
}

func anyHazard(string) bool { return true }
