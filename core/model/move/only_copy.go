package move

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// OnlyCopyDropped is the code of the warning that the janitor drops rows which exist nowhere else.
const OnlyCopyDropped diag.Code = "janitor-drops-only-copy"

// successor is the table that continues the history of a relation or an archive, if there is one.
func successor(targetState *state.State, name model.Name) model.Name {
	record := targetState.RecordOf(name)
	for _, next := range []model.Name{targetState.MovedTo(name), targetState.MovedTo(targetState.ArchivedFrom(name)), targetState.ArchivedFrom(name)} {
		successor := targetState.RecordOf(next)
		if successor != nil && next != name && targetState.Relations[next].Kind == state.Table && (record == nil || record.Identity == successor.Identity) {
			return next
		}
	}
	return model.Name{}
}

// noteOnlyCopy counts the rows of an archive that its successor lacks, and says so in the chore.
func noteOnlyCopy(tx *state.Tx, targetState *state.State, chore *Chore) {
	rows := "SELECT FROM " + chore.Relation.SQL()
	next := cmp.Or(successor(targetState, chore.Relation), targetState.ArchivedFrom(chore.Relation))
	if targetState.BuiltHere(next) && targetState.Relations[next].Kind == state.Table {
		columns := state.ColumnsOf(tx, chore.Relation, next)
		if now := currentNames(columns[0].Names(), columns[1].Names(), targetState.RecordOf(next)); now != nil {
			rows = fmt.Sprintf("SELECT ROW(%s)::text FROM %s EXCEPT ALL SELECT ROW(%s)::text FROM %s",
				state.List("", columns[0].Names()), chore.Relation.SQL(), state.List("", now), next.SQL())
		}
	}
	var count int
	if tx.Try(func() { count = state.Value[int](tx, "SELECT count(*) FROM ("+rows+") lost") }, state.NotPermitted) != nil {
		chore.OnlyCopy, chore.Reason = true, chore.Reason+"; it cannot be read, and may hold rows that exist nowhere else"
	} else if count > 0 {
		chore.OnlyCopy, chore.Reason = true, chore.Reason+"; it is the only copy of "+text.Count(count, "row")
	}
}

// currentNames gives the names that a table now has for an archive's columns, or nil if it lacks one.
func currentNames(archived, current []string, record *state.Record) (names []string) {
	for _, name := range archived {
		if !slices.Contains(current, name) {
			i := slices.IndexFunc(record.Columns, func(c state.RecordedColumn) bool {
				return slices.Contains(c.FormerNames, name) && slices.Contains(current, c.Name)
			})
			if i < 0 {
				return nil
			}
			name = record.Columns[i].Name
		}
		names = append(names, name)
	}
	return names
}
