package built

import (
	"time"

	"example.com/retrofit/core/model"
)

// Record is what the last build of a model left in _sqlbuild_fingerprints.
// It stays after the relation is gone, as proof that the name was once built.
type Record struct {
	Name model.Name
	// Identity stays with a model through its renames.
	Identity    string
	Kind        model.Kind
	Fingerprint string
	Upstream    []string // the identity behind each reference
	Version     string   // empty where the rows' logic is unknown
	Unsettled   Unsettled
	// Waived is the declared origin that a first run did without, if any.
	Waived  string
	Target  string
	BuiltAt time.Time

	relation, stateTable uint32
}

// Unsettled names the columns that an earlier logic filled differently, up to a cursor value.
// An append cannot use them to recognize the rows that it already has.
type Unsettled struct {
	Columns []string
	Until   string
}

const recordColumns = `
	model_name text PRIMARY KEY,
	identity text NOT NULL,
	materialized text NOT NULL,
	fingerprint text NOT NULL,
	upstream text[] NOT NULL,
	version_hash text NOT NULL,
	unsettled_columns text[] NOT NULL,
	unsettled_until text NOT NULL,
	waived_origin text NOT NULL,
	target_name text NOT NULL,
	run_id text NOT NULL,
	built_at timestamptz NOT NULL,
	relation_oid oid NOT NULL,
	state_oid oid NOT NULL`

func (s *State) readRecords(tx *Tx) {
	query := s.acrossSchemas(model.FingerprintsTable, `model_name, identity, materialized, fingerprint, upstream,
		version_hash, unsettled_columns, unsettled_until, waived_origin, target_name, built_at, relation_oid, state_oid`)
	if query == "" {
		return
	}
	var r Record
	tx.Scan([]any{&r.Name.Schema, &r.Name.Name, &r.Identity, &r.Kind, &r.Fingerprint, &r.Upstream,
		&r.Version, &r.Unsettled.Columns, &r.Unsettled.Until, &r.Waived, &r.Target, &r.BuiltAt, &r.relation, &r.stateTable},
		func() { s.Records[r.Name] = new(r) }, query)
}

// Save stores the record for the relation that now has its name.
func (r Record) Save(tx *Tx) {
	table := r.Name.Sibling(model.FingerprintsTable).SQL()
	tx.Scan(nil, nil, `DELETE FROM `+table+` WHERE model_name = $1`, r.Name.Name)
	tx.Scan(nil, nil, `INSERT INTO `+table+` VALUES ($1, $2, $3, $4, coalesce($5::text[], '{}'), $6, coalesce($7::text[], '{}'), $8,
		$9, $10, $11, clock_timestamp(), $12::text::regclass, $13::text::regclass)`,
		r.Name.Name, r.Identity, string(r.Kind), r.Fingerprint, r.Upstream, r.Version, r.Unsettled.Columns, r.Unsettled.Until,
		r.Waived, r.Target, tx.session.runID, r.Name.SQL(), table)
}

// Disown notes that no relation of that name is a build's any more.
func Disown(tx *Tx, name model.Name) {
	tx.Scan(nil, nil, `UPDATE `+name.Sibling(model.FingerprintsTable).SQL()+` SET relation_oid = 0 WHERE model_name = $1`, name.Name)
}

// Event is a move or a rename, as recorded in the destination's _sqlbuild_migrations.
type Event struct {
	Target              string
	Origin, Destination model.Name
	OriginVersion       string
	Discovery, Decision string
	At                  time.Time
}

const eventColumns = `
	event_id text PRIMARY KEY,
	target_name text NOT NULL,
	origin_model text NOT NULL,
	origin_database text NOT NULL,
	origin_schema text NOT NULL,
	origin_name text NOT NULL,
	destination_model text NOT NULL,
	destination_database text NOT NULL,
	destination_schema text NOT NULL,
	destination_name text NOT NULL,
	origin_version_hash text,
	discovery text NOT NULL,
	decision text NOT NULL,
	run_id text NOT NULL,
	created_at timestamptz NOT NULL`

func (s *State) readEvents(tx *Tx) {
	query := s.acrossSchemas(model.MigrationsTable, "destination_name, origin_schema, origin_name, target_name, created_at")
	if query == "" {
		return
	}
	var e Event
	tx.Scan([]any{&e.Destination.Schema, &e.Destination.Name, &e.Origin.Schema, &e.Origin.Name, &e.Target, &e.At}, func() {
		kept := new(e)
		s.newest[e.Origin], s.newest[e.Destination], s.left[e.Origin] = kept, kept, e.At
	}, query+" ORDER BY created_at")
}

// Append records the event.
func (e Event) Append(tx *Tx) {
	tx.Scan(nil, nil, `INSERT INTO `+e.Destination.Sibling(model.MigrationsTable).SQL()+` VALUES (gen_random_uuid(), $1,
		$2, current_database(), $3, $2, $4, current_database(), $5, $4, nullif($6, ''), $7, $8, $9, clock_timestamp())`,
		e.Target, e.Origin.Name, e.Origin.Schema, e.Destination.Name, e.Destination.Schema, e.OriginVersion, e.Discovery, e.Decision,
		tx.session.runID)
}
