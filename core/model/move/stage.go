package move

import (
	"strconv"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// Stage is a staging relation, which is filled under a temporary name and then takes its destination's place.
type Stage struct {
	Name        model.Name
	tx          *state.Tx
	destination model.Name
	owned       []ownedObject
	statistics  []ownedObject
}

// ownedObject is an index, a sequence or a statistics object of the stage. It gets its final name after the swap, when that name is free.
type ownedObject struct {
	temporary model.Name
	final     string
}

// NewStage picks a name for the caller to create. A table left by another run is never reused.
func NewStage(tx *state.Tx, destination model.Name) *Stage {
	return &Stage{Name: freeArchiveName(tx, destination, model.Stage), tx: tx, destination: destination}
}

// Persistence is the word that CREATE TABLE takes for a table type.
func Persistence(unlogged bool) string {
	if unlogged {
		return "UNLOGGED"
	}
	return ""
}

// Copy creates the stage with a table's columns and rows, and counts them. Nothing can write to
// that table from now until the transaction ends.
func (s *Stage) Copy(from model.Name, unlogged bool) int64 {
	s.tx.Exec("LOCK TABLE %s IN SHARE MODE", from.SQL())
	columns := state.ColumnsOf(s.tx, from)[0]
	stored, tablespace := columns.Stored(), Tablespace(s.tx, from)
	if len(stored) == len(columns) { // this form loads in bulk
		return s.tx.Exec("CREATE %s TABLE %s %s AS TABLE %s", Persistence(unlogged), s.Name.SQL(), tablespace, from.SQL())
	}
	s.tx.Exec("CREATE %s TABLE %s (LIKE %s INCLUDING GENERATED) %s", Persistence(unlogged), s.Name.SQL(), from.SQL(), tablespace)
	return s.tx.Exec("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s", s.Name.SQL(), state.List("", stored.Names()), from.SQL())
}

func taken(tx *state.Tx, name model.Name) bool {
	return state.Value[bool](tx, "SELECT to_regclass($1) IS NOT NULL", name.SQL())
}

// statisticsTaken is like taken. Statistics objects do not share their names with relations.
func statisticsTaken(tx *state.Tx, name model.Name) bool {
	return state.Value[bool](tx, `SELECT EXISTS (SELECT FROM pg_statistic_ext JOIN pg_namespace n ON n.oid = stxnamespace
		WHERE nspname = $1 AND stxname = $2)`, name.Schema, name.Name)
}

func freeArchiveName(tx *state.Tx, of model.Name, kind model.ArchiveKind) model.Name {
	for at := state.Value[time.Time](tx, "SELECT clock_timestamp()"); ; at = at.Add(time.Second) {
		if name := of.Sibling(model.ArchiveName(at, kind, of.Name)); !taken(tx, name) {
			return name
		}
	}
}

// freeName numbers a name that is taken, as PostgreSQL does.
func freeName(tx *state.Tx, wanted model.Name, taken func(*state.Tx, model.Name) bool) string {
	name := model.TruncateName(wanted.Name)
	for n := 1; taken(tx, wanted.Sibling(name)); n++ {
		name = model.TruncateName(wanted.Name + strconv.Itoa(n))
	}
	return name
}
