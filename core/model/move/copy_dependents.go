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

// copiedDependent is a row of copy_dependents.sql: an object or a property, and the statements that give it to the stage.
type copiedDependent struct {
	what             string
	statements       string
	policy           bool
	ownedName        string // the old name of the index, sequence or statistics object that it makes, if any
	temporary        string
	statisticsSchema string // where it makes a statistics object
}

// CopyDependents gives a loaded stage another relation's indexes, statistics, constraints, defaults, options, comments,
// owner, grants, row security and policies, and copies of its own sequences. If the columns differ, an object that
// no longer compiles is left out with a warning. A policy is never left out: it fails the transaction.
func (s *Stage) CopyDependents(like model.Name, sameColumns bool) {
	var all []copiedDependent
	var dep copiedDependent
	s.tx.Scan([]any{&dep.what, &dep.statements, &dep.policy, &dep.ownedName, &dep.temporary, &dep.statisticsSchema}, func() { all = append(all, dep) },
		copyDependentsSQL, like.SQL(), s.Name.SQL())
	for _, dep := range all {
		if dep.policy { // inside a subquery, the table's own columns are qualified by its name
			dep.statements = pgsql.Requalify(dep.statements, like.Name, s.Name.Name)
		}
		apply := func() { s.tx.Exec("%s", dep.statements) }
		if sameColumns || dep.policy {
			apply()
		} else if failure := s.tx.Try(apply, state.DoesNotCompile); failure != nil {
			s.tx.Advise(diag.Warn(LeftBehind, "%s of %s does not fit the new %s: %s", dep.what, like, s.destination, failure.Message))
			continue
		}
		if dep.statisticsSchema != "" {
			s.statistics = append(s.statistics, ownedObject{model.Name{Schema: dep.statisticsSchema, Name: dep.temporary}, s.ownedObjectName(dep.ownedName, like)})
		} else if dep.ownedName != "" {
			s.owned = append(s.owned, ownedObject{s.Name.Sibling(dep.temporary), s.ownedObjectName(dep.ownedName, like)})
		}
	}
}

// ownedObjectName names an index, a sequence or a statistics object after the new table, since the origin's keep their names.
func (s *Stage) ownedObjectName(old string, like model.Name) string {
	if like.Name == s.destination.Name || strings.Contains(old, like.Name) {
		return strings.Replace(old, like.Name, s.destination.Name, 1)
	}
	return fmt.Sprintf("%s_%s", s.destination.Name, old)
}
