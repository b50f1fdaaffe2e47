// Package built reads and writes what builds leave in a database: the models' relations,
// their fingerprints, the record of moves, and the lock that keeps two builds apart.
package built

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// RelationKind is a relation's kind, as DROP and ALTER spell it.
type RelationKind string

// The kinds. Other stands for what only shares their namespace, such as indexes.
const (
	Table            RelationKind = "table"
	View             RelationKind = "view"
	MaterializedView RelationKind = "materialized view"
	Other            RelationKind = "relation of another kind"
)

// KindSQL gives the RelationKind of the pg_class row c.
const KindSQL = `CASE WHEN c.relkind IN ('r', 'p') THEN '` + string(Table) + `' WHEN c.relkind = 'v' THEN '` + string(View) +
	`' WHEN c.relkind = 'm' THEN '` + string(MaterializedView) + `' ELSE '` + string(Other) + `' END`

// Relation is something in the catalog.
type Relation struct {
	OID      uint32
	Kind     RelationKind
	Unlogged bool
	Bytes    int64 // as of the last vacuum or analyze
}

// State is what some schemas of a database hold.
type State struct {
	Database  string
	Now       time.Time
	Relations map[model.Name]Relation
	Records   map[model.Name]*Record

	schemas []string // those that exist
	newest  map[model.Name]*Event
	left    map[model.Name]time.Time // when each name was last an event's origin
}

// Read takes a fixed number of round trips, however many relations there are, and writes nothing.
func Read(tx *Tx, schemas []string) *State {
	s := &State{
		Relations: map[model.Name]Relation{}, Records: map[model.Name]*Record{},
		newest: map[model.Name]*Event{}, left: map[model.Name]time.Time{},
	}
	tx.Scan([]any{&s.Database, &s.Now, &s.schemas}, nil,
		`SELECT current_database(), now(), ARRAY(SELECT nspname::text FROM pg_namespace WHERE nspname = ANY ($1))`, schemas)
	var name model.Name
	var r Relation
	tx.Scan([]any{&name.Schema, &name.Name, &r.OID, &r.Kind, &r.Unlogged, &r.Bytes}, func() { s.Relations[name] = r }, `
		SELECT n.nspname, c.relname, c.oid, `+KindSQL+`, c.relpersistence = 'u', c.relpages * current_setting('block_size')::bigint
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ANY ($1)`, schemas)
	s.readRecords(tx)
	s.readEvents(tx)
	return s
}

// ReadOnly runs read in one read-only snapshot.
func ReadOnly(ctx context.Context, conn *pgx.Conn, read func(tx *Tx)) error {
	return Refusal(transact(ctx, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &Tx{}, read), "read the state of the models")
}

// acrossSchemas selects the schema's name and some columns from a state table wherever it exists.
func (s *State) acrossSchemas(table, columns string) string {
	var selects []string
	for _, schema := range s.schemas {
		if name := (model.Name{Schema: schema, Name: table}); s.Exists(name) {
			selects = append(selects, fmt.Sprintf("SELECT %s::text, %s FROM %s", pgsql.Literal(schema), columns, name.SQL()))
		}
	}
	return strings.Join(selects, " UNION ALL ")
}

// Exists reports whether anything has that name.
func (s *State) Exists(name model.Name) bool { return s.Relations[name].OID != 0 }

// BuiltHere reports whether the relation exists and is the one that a build made, and not
// somebody's table that took its name. A restore gives everything new OIDs, the state table
// included, and then the name has to do.
func (s *State) BuiltHere(name model.Name) bool {
	record := s.Records[name]
	if record == nil || record.relation == 0 || !s.Exists(name) {
		return false
	}
	restored := record.stateTable != s.Relations[name.Sibling(model.FingerprintsTable)].OID
	return restored || record.relation == s.Relations[name].OID
}

// Newest is the latest event that has the name on either side, or nil.
func (s *State) Newest(name model.Name) *Event { return s.newest[name] }

// MovedOn reports whether the relation was an event's origin and has not been built since.
func (s *State) MovedOn(name model.Name) bool {
	left, ok := s.left[name]
	return ok && (s.Records[name] == nil || s.Records[name].BuiltAt.Before(left))
}

// Prepare creates what is missing of a schema and its state tables. It asks for no privilege
// where nothing is missing.
func (s *State) Prepare(tx *Tx, schema string, events bool) {
	if !slices.Contains(s.schemas, schema) {
		tx.Exec("CREATE SCHEMA IF NOT EXISTS %s", pgsql.Ident(schema))
	}
	if name := (model.Name{Schema: schema, Name: model.FingerprintsTable}); !s.Exists(name) {
		tx.Exec("CREATE TABLE %s (%s)", name.SQL(), recordColumns)
	}
	if name := (model.Name{Schema: schema, Name: model.MigrationsTable}); events && !s.Exists(name) {
		tx.Exec("CREATE TABLE %s (%s)", name.SQL(), eventColumns)
	}
}

// Relations lists what builds made in those of the schemas whose state the role may read.
func Relations(tx *Tx, schemas []string) (names []model.Name) {
	readable := Value[[]string](tx, `SELECT ARRAY(SELECT nspname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname = $2 AND nspname = ANY ($1) AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))`,
		schemas, model.FingerprintsTable)
	if len(readable) == 0 {
		return nil
	}
	state := Read(tx, readable)
	for name := range state.Records {
		if state.BuiltHere(name) {
			names = append(names, name)
		}
	}
	return names
}
