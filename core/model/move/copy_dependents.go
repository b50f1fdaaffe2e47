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

func dependentsToCopy(tx *state.Tx, from, to model.Name) (all []copiedDependent) {
	var dep copiedDependent
	tx.Scan([]any{&dep.what, &dep.statements, &dep.policy, &dep.ownedName, &dep.temporary, &dep.statisticsSchema}, func() { all = append(all, dep) },
		copyDependentsSQL, from.SQL(), to.SQL())
	return all
}

// HasDependentsToCopy reports whether a relation has anything that CopyDependents would give to another.
func HasDependentsToCopy(tx *state.Tx, relation model.Name) bool {
	return dependentsToCopy(tx, relation, relation) != nil
}

// CopyDependents gives a loaded stage another relation's indexes, statistics, constraints, defaults, options, comments,
// owner, grants, row security and policies, and copies of its own sequences. If the columns differ, an object that
// no longer compiles is left out with a warning. A policy is never left out: it fails the transaction.
func (s *Stage) CopyDependents(like model.Name, sameColumns bool) {
	s.warnOfForbiddenTablespaces(like)
	for _, dep := range dependentsToCopy(s.tx, like, s.Name) {
		if dep.policy {
			dep.statements = s.repointPolicy(dep.statements, like)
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

// repointPolicy puts the stage where a policy's subqueries name the policy's own table, to read it or to qualify a column.
func (s *Stage) repointPolicy(statements string, table model.Name) string {
	visible := state.Value[bool](s.tx, "SELECT pg_table_is_visible($1::text::regclass)", table.SQL())
	statements, err := pgsql.Repoint(pgsql.Requalify(statements, table.Name, s.Name.Name), table.Schema, table.Name, visible, s.Name.SQL())
	s.tx.Fail(err)
	return statements
}

// ownedObjectName names an index, a sequence or a statistics object after the new table, since the origin's keep their names.
func (s *Stage) ownedObjectName(old string, like model.Name) string {
	if like.Name == s.destination.Name {
		return old
	}
	at := strings.Index("_"+old+"_", "_"+like.Name+"_") // whole words only
	if at >= 0 {
		return old[:at] + s.destination.Name + old[at+len(like.Name):]
	}
	return fmt.Sprintf("%s_%s", s.destination.Name, old)
}
