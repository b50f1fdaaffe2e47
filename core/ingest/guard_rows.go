package ingest

import (
	"strings"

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
	"pg_trigger":        {schema.KindTrigger, "oid=id tgname=name tgrelid=parent tgisinternal=false"},
	"pg_policy":         {schema.KindPolicy, "oid=id polname=name polrelid=parent"},
	"pg_tables":         {schema.KindTable, "schemaname=schema tablename=name"},
	"pg_views":          {schema.KindView, "schemaname=schema viewname=name"},
	"pg_matviews":       {schema.KindMaterializedView, "schemaname=schema matviewname=name"},
	"pg_sequences":      {schema.KindSequence, "schemaname=schema sequencename=name"},
	"pg_indexes":        {schema.AnyIndexed, "schemaname=schema tablename=holder indexname=name"},
	"pg_policies":       {schema.KindPolicy, "schemaname=schema tablename=holder policyname=name"},
	"schemata":          {schema.KindSchema, "schema_name=name"},
	"tables":            {schema.KindTable | schema.KindView, "table_schema=schema table_name=name table_type=words"},
	"views":             {schema.KindView, "table_schema=schema table_name=name"},
	"columns":           {schema.KindColumn, "table_schema=schema table_name=holder column_name=name is_nullable=nullable data_type=type"},
	"table_constraints": {schema.AnyConstraint &^ schema.KindExclusion, "constraint_schema=schema table_schema=schema table_name=holder constraint_name=name constraint_type=words"},
	"triggers":          {schema.KindTrigger, "trigger_schema=schema event_object_schema=schema event_object_table=holder trigger_name=name"},
	"routines":          {schema.AnyRoutine, "routine_schema=schema routine_name=name"},
}

func oid(id schema.ID) string { return "#" + id.String() }

func (im *importer) systemRows(name string) []map[string]string {
	table, known := systemTables[name]
	if !known || im.find([]string{name}, schema.AnyRelation) != nil {
		im.beyondGuards()
	}
	var rows []map[string]string
	if name == "pg_extension" {
		rows = append(rows, map[string]string{"oid": "#", "extname": builtIn, "extnamespace": "#"})
	}
	columns := strings.Fields(table.columns)
	for e := range im.Catalog.Tree(0) {
		if !e.Kind.Is(table.kinds) {
			continue
		}
		values := make(map[string]string, len(columns))
		for _, pair := range columns {
			column, fact, _ := strings.Cut(pair, "=")
			values[column] = im.fact(e, fact)
		}
		rows = append(rows, values)
	}
	return rows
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
	case "holder":
		return im.Get(e.Parent).Name
	case "home":
		return oid(im.SchemaOf(e.ID).ID)
	case "schema":
		return im.SchemaOf(e.ID).Name
	case "letter":
		if e.IsPartitioned() {
			return "p"
		}
		return relationLetters[e.Kind]
	case "typeLetter":
		return typeLetters[e.Kind]
	case "constraintLetter":
		return constraintLetters[e.Kind]
	case "words":
		return standardWords[e.Kind]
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
