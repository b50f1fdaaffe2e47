package rowcheck

import (
	"slices"
	"strings"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/schema"
)

// leftOver returns the steps of the ops that the database has already, and that a failed script has left: the data
// records of their anchors, and the validations of their constraints.
func (s *simulation) leftOver(window emit.Window) (records, validations []int) {
	for i, step := range s.steps {
		at, inLog := s.history.Find(step.Op)
		switch {
		case !inLog || len(window) > 0 && at >= window[0]:
		case step.Record != nil:
			records = append(records, i)
		case strings.Contains(step.SQL, "VALIDATE CONSTRAINT"):
			validations = append(validations, i)
		}
	}
	return records, validations
}

// followValidations checks the constraints that some ops have added, and that their script has yet to validate.
func (s *simulation) followValidations(steps []int) {
	for n, i := range steps {
		op, first := s.steps[i].Op, len(s.checks)
		if n > 0 && s.steps[steps[n-1]].Op == op {
			continue
		}
		s.current = []int{i}
		at, _ := s.history.Find(op)
		added := slices.DeleteFunc(slices.Clone(schema.NetChanges(s.history.Entries[at].Changes)), func(change schema.Change) bool {
			return change.After == nil || !change.After.Kind.Is(schema.KindCheck|schema.KindForeignKey) || s.now.Get(change.After.ID) == nil
		})
		s.checkChanges(added, nil)
		if len(s.checks) == first {
			s.cannotKnow(breaks("what is left of its op"), "an earlier script has begun it")
		}
	}
}
