package move

import (
	_ "embed"
	"fmt"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

//go:embed copy_dependents.sql
var copyDependentsSQL string

// copiedDependent is one thing to give a stage, as copy_dependents.sql writes it.
type copiedDependent struct {
	what       string
	statements string
	policy     bool
	part       string // the old name of the index or sequence that it makes, if any
	temporary  string
}

// CopyDependents gives a loaded stage all that another relation has around its rows: indexes, constraints,
// defaults, sequences of its own, options, comments, owner, grants, row security and policies.
// Unless the columns are the same, what no longer compiles is left out with a warning, but never a policy.
func (s *Stage) CopyDependents(like model.Name, sameColumns bool) {
	var all []copiedDependent
	var f copiedDependent
	s.tx.Scan([]any{&f.what, &f.statements, &f.policy, &f.part, &f.temporary}, func() { all = append(all, f) },
		copyDependentsSQL, like.SQL(), s.Name.SQL())
	for _, f := range all {
		if f.policy { // inside a subquery, the table's own columns are qualified by its name
			f.statements = pgsql.Requalify(f.statements, like.Name, s.Name.Name)
		}
		apply := func() { s.tx.Exec("%s", f.statements) }
		if sameColumns || f.policy {
			apply()
		} else if failure := s.tx.Try(apply, state.DoesNotCompile); failure != nil {
			s.tx.Advise(diag.Warn(LeftBehind, "%s of %s does not fit the new %s: %s", f.what, like, s.destination, failure.Message))
			continue
		}
		if f.part != "" {
			s.parts = append(s.parts, part{s.Name.Sibling(f.temporary), s.partName(f.part, like)})
		}
	}
}

// partName follows the table's rename, since the origin keeps its own index and sequence names.
func (s *Stage) partName(old string, like model.Name) string {
	if like.Name == s.destination.Name || strings.Contains(old, like.Name) {
		return strings.Replace(old, like.Name, s.destination.Name, 1)
	}
	return fmt.Sprintf("%s_%s", s.destination.Name, old)
}
