package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// systemTable is as much of a system catalog or view as guards read.
type systemTable struct {
	kinds schema.Kind
	// columns pairs each column with the fact that it holds.
	columns string
}

var systemTables = map[string]systemTable{
	"pg_namespace":      {schema.KindSchema, "oid=id nspname=name"},
	"pg_extension":      {schema.KindExtension, "oid=id extname=name extnamespace=home"},
	"pg_class":          {schema.ClassNames, "oid=id relname=name relnamespace=home relkind=letter"},
	"pg_type":           {schema.TypeNames, "oid=id typname=name typnamespace=home typtype=typeLetter"},
	"pg_enum":           {schema.KindEnumValue, "enumlabel=name enumtypid=parent"},
	"pg_attribute":      {schema.KindColumn, "attname=name attrelid=parent attisdropped=false attnotnull=notNull"},
	"pg_constraint":     {schema.AnyConstraint, "oid=id conname=name conrelid=parent connamespace=home contype=constraintLetter"},
	"pg_proc":           {schema.AnyRoutine, "oid=id proname=name pronamespace=home"},
	"pg_trigger":        {schema.KindTrigger, "oid=id tgname=name tgrelid=parent tgisinternal=isInternal"},
	"pg_policy":         {schema.KindPolicy, "oid=id polname=name polrelid=parent"},
	"pg_tables":         {schema.KindTable, "schemaname=schema tablename=name"},
	"pg_views":          {schema.KindView, "schemaname=schema viewname=name"},
	"pg_matviews":       {schema.KindMaterializedView, "schemaname=schema matviewname=name"},
	"pg_sequences":      {schema.KindSequence, "schemaname=schema sequencename=name"},
	"pg_indexes":        {schema.AnyIndexed, "schemaname=schema tablename=table indexname=name"},
	"pg_policies":       {schema.KindPolicy, "schemaname=schema tablename=table policyname=name"},
	"schemata":          {schema.KindSchema, "schema_name=name"},
	"tables":            {schema.KindTable | schema.KindView, "table_schema=schema table_name=name table_type=words"},
	"views":             {schema.KindView, "table_schema=schema table_name=name"},
	"columns":           {schema.KindColumn, "table_schema=schema table_name=table column_name=name is_nullable=nullable data_type=type"},
	"table_constraints": {schema.AnyConstraint &^ schema.KindExclusion, "constraint_schema=schema table_schema=schema table_name=table constraint_name=name constraint_type=words"},
	"triggers":          {schema.KindTrigger, "trigger_schema=schema event_object_schema=schema event_object_table=table trigger_name=name"},
	"routines":          {schema.AnyRoutine, "routine_schema=schema routine_name=name"},
}

func oid(id schema.ID) string { return "#" + id.String() }

// blankRow returns a row of a system table that has no element yet, and the kinds of element that its rows are.
func (im *importer) blankRow(r *syntax.RangeVar) (row, schema.Kind) {
	table, known := systemTables[r.Relname]
	if !known || im.find(namesOf(r), schema.AnyRelation) != nil {
		im.refuseCondition()
	}
	facts := map[string]string{}
	for pair := range strings.FieldsSeq(table.columns) {
		column, fact, _ := strings.Cut(pair, "=")
		facts[column] = fact
	}
	return row{table: cmp.Or(r.Alias.GetAliasname(), r.Relname), facts: facts}, table.kinds
}

// elementsWith returns the elements of some kinds of which some facts hold.
func (im *importer) elementsWith(kinds schema.Kind, facts map[string]string) []*schema.Element {
	const unindexed = schema.KindSchema | schema.KindColumn | schema.KindEnumValue | schema.KindTrigger | schema.KindPolicy
	var found []*schema.Element
	if kinds.Is(schema.KindSchema|schema.KindExtension) && !im.leavesOut(schema.Public) {
		im.ensureSchema(schema.Public)
	}
	if kinds == schema.KindExtension {
		found = append(found, &schema.Element{Kind: kinds, Name: builtIn})
	}
	parentID, _ := schema.ParseID(strings.TrimPrefix(facts["parent"], "#"))
	if name, parent := facts["name"], facts["table"]; parent == "" && (name == "" || kinds.Is(unindexed)) {
		found = append(slices.AppendSeq(found, im.Catalog.Tree(parentID)), im.fromAbove(im.Get(parentID), kinds)...)
	} else {
		for _, home := range im.Children(0, schema.KindSchema) {
			if parent == "" {
				found = append(found, im.FindAll(home.ID, kinds, name)...)
				continue
			}
			if e := im.Find(home.ID, schema.AnyRelation, parent); e != nil {
				found = slices.Concat(found, im.Children(e.ID, kinds), im.fromAbove(e, kinds))
			}
		}
	}
	if kinds.Is(schema.KindForeignKey) {
		found = append(found, im.externalKeys()...)
	}
	if kinds.Is(passedDown) {
		found = im.withPartitionCopies(found)
	}
	return slices.DeleteFunc(found, func(e *schema.Element) bool {
		if !e.Kind.Is(kinds) {
			return true
		}
		for fact, value := range facts {
			if im.fact(e, fact) != value {
				return true
			}
		}
		return false
	})
}

// passedDown are the kinds that hold for a table's partitions with no element of theirs. A server lists them for each.
const passedDown = schema.KindForeignKey | schema.KindTrigger

// fromAbove returns the foreign keys or triggers of the tables above a partition.
func (im *importer) fromAbove(e *schema.Element, kinds schema.Kind) []*schema.Element {
	if e == nil || e.Kind != schema.KindTable || e.Table().PartitionOf == 0 {
		return nil
	}
	above := im.Get(e.Table().PartitionOf)
	return append(im.fromAbove(above, kinds), im.Children(above.ID, kinds&passedDown)...)
}

// withPartitionCopies adds the foreign keys and row triggers among some elements once more for each partition, as its own.
func (im *importer) withPartitionCopies(elements []*schema.Element) []*schema.Element {
	for i := 0; i < len(elements); i++ {
		if e := elements[i]; e.Kind == schema.KindForeignKey || e.Kind == schema.KindTrigger && e.Trigger().PerRow {
			for _, partition := range im.Partitions(e.Parent) {
				elements = append(elements, &schema.Element{ID: e.ID, Kind: e.Kind, Parent: partition.ID, Name: e.Name, Def: e.Def})
			}
		}
	}
	return elements
}

var (
	relationLetters = map[schema.Kind]string{
		schema.KindTable: "r", schema.KindView: "v", schema.KindMaterializedView: "m", schema.KindSequence: "S", schema.KindComposite: "c",
		schema.KindIndex: "i", schema.KindPrimaryKey: "i", schema.KindUnique: "i", schema.KindExclusion: "i",
	}
	typeLetters = map[schema.Kind]string{
		schema.KindEnum: "e", schema.KindDomain: "d", schema.KindRange: "r",
		schema.KindComposite: "c", schema.KindTable: "c", schema.KindView: "c", schema.KindMaterializedView: "c",
	}
	constraintLetters = map[schema.Kind]string{
		schema.KindPrimaryKey: "p", schema.KindUnique: "u", schema.KindCheck: "c", schema.KindForeignKey: "f", schema.KindExclusion: "x",
	}
	standardWords = map[schema.Kind]string{
		schema.KindTable: "BASE TABLE", schema.KindView: "VIEW",
		schema.KindPrimaryKey: "PRIMARY KEY", schema.KindUnique: "UNIQUE", schema.KindCheck: "CHECK", schema.KindForeignKey: "FOREIGN KEY",
	}
)

func (im *importer) fact(e *schema.Element, fact string) string {
	switch fact {
	case "id":
		return oid(e.ID)
	case "name":
		return e.Name
	case "parent":
		return oid(e.Parent)
	case "table":
		return im.Get(e.Parent).Name
	case "home":
		return oid(cmp.Or(im.SchemaOf(e.Parent), e).ID)
	case "schema":
		return im.SchemaOf(e.ID).Name
	case "letter":
		if e.IsPartitioned() {
			return "p"
		} else if e.Kind.Is(schema.AnyIndexed) && im.Get(e.Parent).IsPartitioned() {
			return "I"
		}
		return relationLetters[e.Kind]
	case "typeLetter":
		return typeLetters[e.Kind]
	case "constraintLetter":
		return constraintLetters[e.Kind]
	case "words":
		return standardWords[e.Kind]
	case "isStandard": // information_schema knows no materialized views or TRUNCATE triggers, and lists what types have apart
		if e.Kind == schema.KindTrigger && (slices.Equal(e.Trigger().Events, []string{"truncate"}) || im.fact(e, "isInternal") == yes) {
			return no
		}
		return truth(im.Get(e.Parent).Kind.Is(schema.KindTable | schema.KindView))
	case "isInternal": // PostgreSQL 14 counts a partition's copy of a trigger as internal
		return truth(im.author.Engine < 15 && im.Get(e.ID).Parent != e.Parent)
	case "notNull":
		return truth(e.Column().NotNull)
	case "nullable":
		return map[bool]string{true: "NO", false: "YES"}[e.Column().NotNull]
	case "type":
		return im.standardType(im.TypeOf(e))
	}
	return fact
}

// standardType is a type as information_schema names it.
func (im *importer) standardType(t schema.Type) string {
	switch e := im.Get(t.Element); {
	case t.IsArray():
		return "ARRAY"
	case e == nil:
		return t.Parts().Base
	case e.Kind == schema.KindDomain:
		return im.standardType(e.Column().Type)
	}
	return "USER-DEFINED"
}
