package move

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// The codes of what a swap or a copy cannot bring along.
const (
	LeftBehind   diag.Code = "left-behind"
	ViewInTheWay diag.Code = "view-in-the-way"
	Archived     diag.Code = "archived"
)

// Swap says how a stage replaces the relation that has its destination's name.
type Swap struct {
	Kind    state.RelationKind // of the stage
	Archive model.ArchiveKind
	// Keep archives the old relation even where nothing needs it.
	Keep bool
	// ViewMayStay reports whether a view that does not fit the new columns may go on reading the archive,
	// because a build is about to replace it or it has left the project. Any other such view stops the swap.
	ViewMayStay func(view model.Name) bool
}

// Leftover is an archive that was kept only for what still reads it.
type Leftover struct {
	Name model.Name
	Kind state.RelationKind
}

// Drop removes the relation, and reports false where something still depends on it.
func (l Leftover) Drop(tx *state.Tx) bool {
	tx.Exclusive()
	return tx.Try(func() { tx.Exec("DROP %s %s", l.Kind, l.Name.SQL()) }, state.HasDependents) == nil
}

// Promote gives the stage its destination's name, and points the views that read the old relation at it.
func (s *Stage) Promote(swap Swap) (leftover *Leftover) {
	tx := s.tx
	tx.Exclusive()
	old := Leftover{Kind: state.Value[state.RelationKind](tx, "SELECT "+state.KindSQL+" FROM pg_class c WHERE oid = to_regclass($1)", s.destination.SQL())}
	var readers []dependent
	if old.Kind != "" {
		readers = dependents(tx, s.destination)[0] // while their text still has the destination's name
		old.Name = archive(tx, s.destination, old.Kind, swap.Archive)
	}
	tx.Exec("ALTER %s %s RENAME TO %s", swap.Kind, s.Name.SQL(), pgsql.Ident(s.destination.Name))
	for _, p := range s.owned {
		tx.Exec("ALTER TABLE %s RENAME TO %s", p.temporary.SQL(), pgsql.Ident(freeName(tx, s.destination.Sibling(p.final), taken)))
	}
	for _, p := range s.statistics {
		renameStatistics(tx, p.temporary, p.final)
	}
	s.renameNotNulls()
	for _, reader := range readers {
		s.repoint(reader, old.Name, swap.ViewMayStay)
	}
	switch {
	case old.Kind == "":
	case swap.Keep:
		state.RecordArchive(tx, s.destination, old.Name)
		tx.Advise(diag.Note(Archived, "the old %s is kept as %s until the janitor drops it", s.destination, old.Name))
	case slices.ContainsFunc(readers, func(d dependent) bool { return d.attached }): // a DROP would take it along unnoticed
	case !old.Drop(tx):
		return &old
	}
	return nil
}

func renameStatistics(tx *state.Tx, name model.Name, to string) {
	tx.Exec("ALTER STATISTICS %s RENAME TO %s", name.SQL(), pgsql.Ident(freeName(tx, name.Sibling(to), statisticsTaken)))
}

// renameNotNulls names NOT NULL constraints after the destination. PostgreSQL 18 has named them after the staging table.
func (s *Stage) renameNotNulls() {
	for _, pair := range state.Value[[][]string](s.tx, `SELECT ARRAY(
		SELECT ARRAY[conname::text, attname] FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
		WHERE conrelid = $1::text::regclass AND contype = 'n' AND conname ~ '_not_null\d*$')`, s.destination.SQL()) {
		_ = s.tx.Try(func() { // where the name is taken, the old one does no harm
			s.tx.Exec("ALTER TABLE %s RENAME CONSTRAINT %s TO %s", s.destination.SQL(),
				pgsql.Ident(pair[0]), pgsql.Ident(model.TruncateName(s.destination.Name+"_"+pair[1]+"_not_null")))
		}, state.DoesNotCompile)
	}
}

func (s *Stage) repoint(reader dependent, archive model.Name, viewMayStay func(model.Name) bool) {
	if reader.kind != state.View {
		if !reader.mayStay(viewMayStay) {
			s.tx.Advise(diag.Warn(LeftBehind, "%s stays with the archive %s", reader.description, archive).
				WithHint("recreate it for %s", s.destination))
		}
		return
	}
	failure := s.tx.Try(func() { ReplaceView(s.tx, reader.name, reader.query) }, state.DoesNotCompile)
	if failure != nil && !viewMayStay(reader.name) {
		s.tx.Fail(RefuseViewInTheWay(reader.name, s.destination, failure.Message))
	}
}

// RefuseViewInTheWay is the refusal of a change that would leave a view reading an archive.
func RefuseViewInTheWay(view, relation model.Name, why string) *diag.Refusal {
	return diag.Refuse(ViewInTheWay, "the view %s cannot read the new %s: %s", view, relation, why).
		WithHint("change or drop that view; if it is a model, select it too")
}

// ReplaceView changes a view's query and nothing else. Left to itself, the statement would clear the view's options.
func ReplaceView(tx *state.Tx, view model.Name, query string) {
	options := state.Value[string](tx, `SELECT coalesce('WITH (' || array_to_string(reloptions, ', ') || ')', '')
		FROM pg_class WHERE oid = to_regclass($1)`, view.SQL())
	tx.Exec("CREATE OR REPLACE VIEW %s %s AS %s", view.SQL(), options, query)
}

// ArchiveCopy keeps a table's rows as they are, ahead of a change that drops or rewrites values.
// Only its owner may read the copy, which has none of the table's policies.
func ArchiveCopy(tx *state.Tx, table model.Name) {
	copied := freeArchiveName(tx, table, model.Retired)
	tx.Exec("LOCK TABLE %s IN SHARE MODE; CREATE TABLE %s AS TABLE %[1]s", table.SQL(), copied.SQL())
	if grantees := state.Value[string](tx, `SELECT coalesce(string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', '), '')
		FROM pg_class, aclexplode(relacl) WHERE oid = $1::text::regclass AND grantee <> relowner`, copied.SQL()); grantees != "" {
		tx.Exec("REVOKE ALL ON %s FROM %s", copied.SQL(), grantees)
	}
	state.RecordArchive(tx, table, copied)
	tx.Advise(diag.Note(Archived, "the old values of %s are kept in %s until the janitor drops it", table, copied))
}

// archive renames a relation out of the way, with its indexes, sequences and statistics objects, whose names are then free too.
func archive(tx *state.Tx, name model.Name, kind state.RelationKind, as model.ArchiveKind) model.Name {
	archived := freeArchiveName(tx, name, as)
	tx.Exec("ALTER %s %s RENAME TO %s", kind, name.SQL(), pgsql.Ident(archived.Name))
	// Most relations have few kinds of dependent, and one look at them costs less than a query for each kind.
	// The last condition leaves out its TOAST table.
	var hasRelations, hasConstraints, hasStatistics bool
	tx.Scan([]any{&hasRelations, &hasConstraints, &hasStatistics}, nil, `
		SELECT bool_or(classid = 'pg_class'::regclass), bool_or(classid = 'pg_constraint'::regclass), bool_or(classid = 'pg_statistic_ext'::regclass)
		FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::text::regclass AND (deptype = 'a' OR refobjsubid > 0)
		HAVING count(*) > 0`, archived.SQL())
	if hasRelations {
		releaseSharedSequences(tx, archived)
	}
	if hasConstraints {
		dropForeignKeys(tx, archived)
	}
	if hasRelations || hasConstraints {
		archiveIndexesAndSequences(tx, archived)
	}
	if hasStatistics {
		archiveStatistics(tx, archived)
	}
	return archived
}

func archiveIndexesAndSequences(tx *state.Tx, archived model.Name) {
	for _, part := range state.Value[[]string](tx, `SELECT ARRAY(
		SELECT relname::text FROM pg_class WHERE relkind IN ('i', 'I', 'S') AND oid IN (
			SELECT indexrelid FROM pg_index WHERE indrelid = $1::text::regclass UNION ALL
			SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid = $1::text::regclass))`,
		archived.SQL()) {
		name := archived.Sibling(part)
		tx.Exec("ALTER TABLE %s RENAME TO %s", name.SQL(), pgsql.Ident(freeArchiveName(tx, name, model.Retired).Name))
	}
}

func archiveStatistics(tx *state.Tx, archived model.Name) {
	for _, pair := range state.Value[[][]string](tx, `SELECT ARRAY(
		SELECT ARRAY[nspname::text, stxname] FROM pg_statistic_ext JOIN pg_namespace n ON n.oid = stxnamespace
		WHERE stxrelid = $1::text::regclass AND pg_has_role(stxowner, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'))`, archived.SQL()) {
		statistics := model.Name{Schema: pair[0], Name: pair[1]}
		renameStatistics(tx, statistics, freeArchiveName(tx, statistics, model.Retired).Name)
	}
}

// dropForeignKeys keeps changes to other tables from changing an archive's rows, and those rows from stopping such changes.
func dropForeignKeys(tx *state.Tx, archive model.Name) {
	for _, key := range state.Value[[]string](tx, `SELECT ARRAY(SELECT conname::text FROM pg_constraint
		WHERE conrelid = $1::text::regclass AND contype = 'f' AND confrelid <> conrelid AND conparentid = 0 ORDER BY confrelid)`, archive.SQL()) {
		tx.Exec("ALTER TABLE %s DROP CONSTRAINT %s", archive.SQL(), pgsql.Ident(key))
	}
}

// releaseSharedSequences lets a table's sequences outlive it, under their names, where another table's default draws from them.
func releaseSharedSequences(tx *state.Tx, table model.Name) {
	for _, sequence := range state.Value[[]string](tx, `SELECT ARRAY(
		SELECT DISTINCT seqrelid::regclass::text FROM pg_sequence
		JOIN pg_depend o ON o.classid = 'pg_class'::regclass AND o.objid = seqrelid AND o.refclassid = o.classid AND o.deptype = 'a'
		JOIN pg_depend u ON u.classid = 'pg_attrdef'::regclass AND u.refclassid = o.classid AND u.refobjid = seqrelid
		JOIN pg_attrdef other ON other.oid = u.objid
		WHERE o.refobjid = $1::text::regclass AND other.adrelid <> o.refobjid)`, table.SQL()) {
		tx.Exec("ALTER SEQUENCE %s OWNED BY NONE", sequence)
	}
}
