// Package state reads and writes what builds leave in a database: the models' relations,
// their fingerprints, the record of moves, and the lock that keeps two builds apart.
package state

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

// RelationKind is a relation's kind, as written in DROP and ALTER.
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
	OID         uint32
	Kind        RelationKind
	Unlogged    bool
	RowSecurity bool
	Bytes       int64 // as of the last vacuum or analyze
}

// State is what a target's builds have left in a database, and what else is in the project's schemas.
type State struct {
	Now       time.Time
	Relations map[model.Name]Relation
	Records   map[model.Name]*Record
	// Types has the enums, domains and the like, whose names no relation can take, since it has a row type.
	Types map[model.Name]bool

	target  model.Target
	schemas []string // those of the project that exist
	tables  []stateTable
	// newest has the last event that names a relation on either side, and lastMoveFrom the last that has it as the origin.
	newest, lastMoveFrom map[model.Name]*Event
	// archives has each name's archives, the oldest first, and archiveOf the reverse.
	archives   map[model.Name][]model.Name
	archiveOf  map[model.Name]model.Name
	takenOver  map[takenOver]bool
	allTargets bool
	wasOrigin  map[model.Name]bool // of any target's event since its last build
	// ownProjects has the IDs under which records know the target's project, and projectID is the one for new records.
	ownProjects map[string]bool
	projectID   string
}

type stateTable struct {
	name                  model.Name
	inProject, hasDetails bool
}

// Read takes a fixed number of round trips, however many relations there are, and writes nothing.
// Beyond the project's schemas it reads what the target has left in any other that the role may read,
// since a model's rows may be in a schema that no header names any more.
func Read(tx *Tx, target model.Target, schemas []string) *State {
	return read(tx, target, schemas, false)
}

// ReadAllTargets is like Read, and takes in what other targets have left beyond the project's schemas.
func ReadAllTargets(tx *Tx, target model.Target, schemas []string) *State {
	return read(tx, target, schemas, true)
}

func read(tx *Tx, target model.Target, schemas []string, allTargets bool) *State {
	s := &State{
		target: target, allTargets: allTargets, Relations: map[model.Name]Relation{}, Records: map[model.Name]*Record{}, Types: map[model.Name]bool{},
		newest: map[model.Name]*Event{}, lastMoveFrom: map[model.Name]*Event{},
	}
	tx.Scan([]any{&s.Now, &s.schemas}, nil, `SELECT now(), ARRAY(SELECT nspname::text FROM pg_namespace WHERE nspname = ANY ($1))`, schemas)
	var t stateTable
	tx.Scan([]any{&t.name.Schema, &t.name.Name, &t.inProject, &t.hasDetails}, func() { s.tables = append(s.tables, t) }, `
		SELECT nspname, relname, nspname = ANY ($1), EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'details')
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname IN ($2, $3) AND (nspname = ANY ($1) OR $4 AND relkind = 'r' AND NOT relrowsecurity AND `+mayReadSQL+`
			AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname IN ('state_oid', 'origin_version_hash')))`,
		schemas, model.FingerprintsTable, model.MigrationsTable, target.Name != "")
	s.readRecords(tx)
	events := s.readEvents(tx)

	inUse := slices.Clone(schemas)
	for name := range s.Records {
		if !slices.Contains(inUse, name.Schema) {
			inUse = append(inUse, name.Schema)
		}
	}
	var name model.Name
	var r Relation
	tx.Scan([]any{&name.Schema, &name.Name, &r.OID, &r.Kind, &r.Unlogged, &r.RowSecurity, &r.Bytes}, func() { s.Relations[name] = r }, `
		SELECT n.nspname, c.relname, c.oid, `+KindSQL+`, c.relpersistence = 'u', c.relrowsecurity, c.relpages * current_setting('block_size')::bigint
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ANY ($1)`, inUse)
	tx.Scan([]any{&name.Schema, &name.Name}, func() { s.Types[name] = true }, `
		SELECT nspname, typname FROM pg_type JOIN pg_namespace n ON n.oid = typnamespace WHERE nspname = ANY ($1) AND typrelid = 0 AND typarray <> 0`, schemas)
	s.indexArchives()
	s.indexOwners(events)
	s.indexEvents(events)
	return s
}

const mayReadSQL = "has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')"

// ReadOnly runs read in one read-only snapshot.
func ReadOnly(ctx context.Context, conn *pgx.Conn, read func(tx *Tx)) error {
	return Refusal(transact(ctx, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &Tx{}, read), "read the state of the models")
}

// acrossSchemas selects the schema's name and some columns from a state table wherever it exists.
func (s *State) acrossSchemas(name string, clauses func(stateTable) (columns, where string)) string {
	var selects []string
	for _, table := range s.tables {
		if table.name.Name == name {
			columns, where := clauses(table)
			selects = append(selects, fmt.Sprintf("SELECT %s::text, %s FROM %s WHERE %s", pgsql.Literal(table.name.Schema), columns, table.name.SQL(), where))
		}
	}
	return strings.Join(selects, " UNION ALL ")
}

// rowsOfTarget is the condition for the rows of a state table that matter to the target.
func (s *State) rowsOfTarget(table stateTable) string {
	if table.inProject || s.allTargets {
		return "true"
	}
	return "target_name = " + pgsql.Literal(s.target.Name)
}

// InProject reports whether the project uses a schema.
func (s *State) InProject(schema string) bool { return slices.Contains(s.schemas, schema) }

// Exists reports whether anything has that name.
func (s *State) Exists(name model.Name) bool { return s.Relations[name].OID != 0 }

// BuiltHere reports whether the relation exists and is the one that a build made, rather than another
// table that took its name. It compares OIDs. A restore changes all OIDs, the state table's included,
// and then only the name is compared.
func (s *State) BuiltHere(name model.Name) bool {
	record := s.Records[name]
	if record == nil || record.relation == 0 || !s.Exists(name) {
		return false
	}
	restored := record.stateTable != s.Relations[name.Sibling(model.FingerprintsTable)].OID
	return restored || record.relation == s.Relations[name].OID
}

// Prepare creates what is missing of a schema and its state tables. It asks for no privilege
// where nothing is missing.
func (s *State) Prepare(tx *Tx, schema string, events bool) {
	if !slices.Contains(s.schemas, schema) {
		tx.Exec("CREATE SCHEMA IF NOT EXISTS %s", pgsql.Ident(schema))
	}
	if name := (model.Name{Schema: schema, Name: model.FingerprintsTable}); !s.Exists(name) {
		tx.Exec("CREATE TABLE %s (%s)", name.SQL(), recordColumns)
	} else if slices.Contains(s.tables, stateTable{name: name, inProject: true}) {
		tx.Exclusive()
		tx.Exec("ALTER TABLE %s ADD COLUMN %s", name.SQL(), detailsColumn)
	}
	if name := (model.Name{Schema: schema, Name: model.MigrationsTable}); events && !s.Exists(name) {
		tx.Exec("CREATE TABLE %s (%s)", name.SQL(), eventColumns)
	}
}

// Relations lists what builds made in those of the schemas whose state the role may read.
func Relations(tx *Tx, schemas []string) (names []model.Name) {
	readable := Value[[]string](tx, `SELECT ARRAY(SELECT nspname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname = $2 AND nspname = ANY ($1) AND `+mayReadSQL+`)`,
		schemas, model.FingerprintsTable)
	if len(readable) == 0 {
		return nil
	}
	s := Read(tx, model.Target{}, readable)
	for name := range s.Records {
		if s.BuiltHere(name) {
			names = append(names, name)
		}
	}
	return names
}
