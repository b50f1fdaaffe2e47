package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// Record is what the last build of a model left in _sqlbuild_fingerprints.
// It stays after the relation is gone, as proof that the name was once built. An archive has a copy of it.
type Record struct {
	Name model.Name
	// Identity stays with a model through its renames.
	Identity    string
	Kind        model.Kind
	Fingerprint string
	Upstream    []string // the identity behind each reference
	Version     string   // empty where the rows' logic is unknown
	Unmatchable Unmatchable
	// Waived is the declared origin that was missing when the model's first build went ahead, if any.
	Waived  string
	Target  string
	Run     string
	BuiltAt time.Time
	Details

	relation, stateTable uint32
}

// Details are the part of a record that is stored as JSON. A state table may lack that column, and a record any of these.
type Details struct {
	// TargetSchema is the schema of the target that built it, and FormerTargets are those that it was taken over from.
	TargetSchema  string   `json:"target_schema,omitempty"`
	FormerTargets []string `json:"former_targets,omitempty"`
	Project       Builder  `json:"project,omitzero"`
	// Removed is set once a build has run after the model left the project.
	Removed bool `json:"left,omitempty"`
	// NotOriginOf names the models that had this name before, and Declined the origins that --start-fresh passed over.
	NotOriginOf []string `json:"not_origin_of,omitempty"`
	Declined    []string `json:"declined,omitempty"`

	// Outline is the fingerprint without column names. QueryVersion and BodyVersion are those
	// of the last query, whereas Version stays what it was for as long as only names change.
	Outline      string `json:"outline,omitempty"`
	QueryVersion string `json:"query_version,omitempty"`
	BodyVersion  string `json:"body_version,omitempty"`
	// Columns are the query's, then those that the table keeps from earlier ones.
	Columns []RecordedColumn `json:"columns,omitempty"`
	// Renames are the entries of renamed_columns that have been applied.
	Renames  []model.Renaming `json:"renames,omitempty"`
	Strategy model.Strategy   `json:"strategy,omitempty"`
	Key      []string         `json:"key,omitempty"`
	Cursor   string           `json:"cursor,omitempty"`

	// Sources has the column names of each relation that the query reads without __ref, by OID and attribute number.
	Sources map[uint32][]string `json:"sources,omitempty"`
	// SourceRenames are those that builds have seen in the sources of the model and of its upstream, the oldest first.
	SourceRenames []SourceRename `json:"source_renames,omitempty"`
	// Query and RowHashes are how an append with no key recognizes its rows after an edit.
	Query     Query      `json:"query,omitzero"`
	RowHashes *RowHashes `json:"seen,omitempty"`

	// LoadedAt is when the rows were last read, in TimeZone. A cursor value after it was in the future.
	LoadedAt time.Time `json:"loaded_at,omitzero"`
	TimeZone string    `json:"time_zone,omitempty"`
	Overlap  Overlap   `json:"overlap,omitzero"`
	// KeptUntil is the greatest cursor value that lay before the window when delete_insert deleted the newest rows. The window
	// has moved back since, and must not delete rows up to this value, or an empty source would drain the table build by build.
	KeptUntil string `json:"kept_until,omitempty"`
}

// SourceRename is a new name of a source's column, with the time of the build that found it.
type SourceRename struct {
	// Column is the table's OID and the attribute number.
	Column string    `json:"column"`
	Table  string    `json:"table"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	SeenAt time.Time `json:"seen_at"`
}

// RecordedColumn describes a column so that it can be recognized after a rename. See pgsql.ModelColumn.
type RecordedColumn struct {
	Name       string `json:"name"`
	Type       string `json:"type"` // in the query
	Lineage    string `json:"lineage"`
	Expression string `json:"expression"`
	// BuiltLineage is set where the values did not come by Lineage, since an upstream model had an edit that was not built.
	BuiltLineage string `json:"built_lineage,omitempty"`
	// RowSets are the conditions under which it is read from joined relations, or aggregated.
	RowSets []string `json:"row_sets,omitempty"`
	// Computation is kept for a model with history.
	Computation
	// Source is the table and attribute number of the source column Repeats, if the column is just that.
	Source      string   `json:"source,omitempty"`
	Repeats     string   `json:"repeats,omitempty"`
	FormerNames []string `json:"former_names,omitempty"`
	// Redefined is set where some stored rows may have it from another expression or type.
	Redefined bool `json:"redefined,omitempty"`
	// Edited is set where some stored rows may have it from a different computation, so that it is unfit to become a cursor or key.
	Edited bool `json:"edited,omitempty"`
	// Gone is set where the query no longer selects it.
	Gone bool `json:"gone,omitempty"`
}

// LineageAsBuilt is the lineage that the column's values came by.
func (c RecordedColumn) LineageAsBuilt() string { return cmp.Or(c.BuiltLineage, c.Lineage) }

// Computation describes how a column's values are computed, regardless of the CTEs and models that they pass through. See pgsql.ModelColumn.
type Computation struct {
	Formula    string `json:"formula,omitempty"`
	Arithmetic string `json:"arithmetic,omitempty"`
	Origin     string `json:"origin,omitempty"`
}

// Unmatchable names the columns that an earlier query filled differently, in the rows up to the cursor value Until.
// An append cannot use them to recognize the rows that it already has. They are stored as unsettled_columns and unsettled_until.
type Unmatchable struct {
	Columns []string
	Until   string
}

// Query is a model's query in a form that a later build can run.
type Query struct {
	SQL string `json:"sql"`
	// Reads has the name and version of each model with history that it reads.
	Reads    []string `json:"reads,omitempty"`
	Volatile []string `json:"volatile,omitempty"`
}

// RowHashes has a hash of Columns for each row that the query has given, from the cursor value From up to Unmatchable.Until.
type RowHashes struct {
	Columns []string `json:"columns"`
	From    string   `json:"from,omitempty"`
	Hashes  []int64  `json:"hashes,omitempty"`
}

// Overlap is the range of cursor values in which, after a change of the cursor's type, new rows may sort before
// stored ones. The window includes the whole range until the cursor has passed it.
type Overlap struct {
	From  string `json:"from"`
	Until string `json:"until"`
}

const detailsColumn = "details jsonb"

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
	state_oid oid NOT NULL,
	` + detailsColumn

func (s *State) readRecords(tx *Tx) {
	query := s.acrossSchemas(model.FingerprintsTable, func(table stateTable) (columns, where string) {
		details := "NULL::jsonb"
		if table.hasDetails {
			details = "details"
		}
		where = s.rowsOfTarget(table)
		if !table.inProject && !s.allTargets && s.target.SchemaVaries {
			where += fmt.Sprintf(" AND %s ->> 'target_schema' = %s", details, pgsql.Literal(s.target.Schema))
		}
		return `model_name, identity, materialized, fingerprint, upstream, version_hash, unsettled_columns, unsettled_until,
			waived_origin, target_name, run_id, built_at, relation_oid, state_oid, coalesce(` + details + `, '{}')::text`, where
	})
	if query == "" {
		return
	}
	var r Record
	var details []byte
	tx.Scan([]any{&r.Name.Schema, &r.Name.Name, &r.Identity, &r.Kind, &r.Fingerprint, &r.Upstream, &r.Version, &r.Unmatchable.Columns,
		&r.Unmatchable.Until, &r.Waived, &r.Target, &r.Run, &r.BuiltAt, &r.relation, &r.stateTable, &details}, func() {
		record := new(r)
		tx.Fail(json.Unmarshal(details, &record.Details))
		s.Records[r.Name] = record
	}, query)
}

// Save stores the record for the relation that now has its name.
func (r Record) Save(tx *Tx) {
	table := r.Name.Sibling(model.FingerprintsTable).SQL()
	details, err := json.Marshal(r.Details)
	tx.Fail(err)
	// Reading the count forces the DELETE to run before the INSERT.
	tx.Scan(nil, nil, `WITH old AS (DELETE FROM `+table+` WHERE model_name = $1 RETURNING 1)
		INSERT INTO `+table+` SELECT $1, $2, $3, $4, coalesce($5::text[], '{}'), $6, coalesce($7::text[], '{}'), $8,
		$9, $10, $11, clock_timestamp(), $12::text::regclass, $13::text::regclass, $14::text::jsonb FROM (SELECT count(*) FROM old) replaced`,
		r.Name.Name, r.Identity, string(r.Kind), r.Fingerprint, r.Upstream, r.Version, r.Unmatchable.Columns, r.Unmatchable.Until,
		r.Waived, r.Target, tx.session.runID, r.Name.SQL(), table, string(details))
}

// RecordArchive gives an archive a copy of the record of the relation that it was made from, if that has one.
func RecordArchive(tx *Tx, of, archive model.Name) {
	DeleteRecord(tx, archive)
	table := of.Sibling(model.FingerprintsTable).SQL()
	tx.Scan(nil, nil, `INSERT INTO `+table+` SELECT archived.* FROM `+table+` record,
		jsonb_populate_record(record, jsonb_build_object('model_name', $2::text, 'relation_oid', $3::text::regclass::oid)) archived
		WHERE record.model_name = $1 AND record.relation_oid <> 0`, of.Name, archive.Name, archive.SQL())
}

// DeleteRecord removes the record of an archive.
func DeleteRecord(tx *Tx, archive model.Name) {
	tx.Scan(nil, nil, `DELETE FROM `+archive.Sibling(model.FingerprintsTable).SQL()+` WHERE model_name = $1`, archive.Name)
}

// ClearRelation records that the relation which a build made no longer has this name.
func ClearRelation(tx *Tx, name model.Name) {
	tx.Scan(nil, nil, `UPDATE `+name.Sibling(model.FingerprintsTable).SQL()+` SET relation_oid = 0 WHERE model_name = $1`, name.Name)
}

// MarkRemoved records that a relation's model has left the project.
func MarkRemoved(tx *Tx, name model.Name) {
	tx.Scan(nil, nil, `UPDATE `+name.Sibling(model.FingerprintsTable).SQL()+`
		SET details = coalesce(details, '{}') || '{"left": true}' WHERE model_name = $1`, name.Name)
}
