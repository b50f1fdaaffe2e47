package built

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// Column is a column of a relation or of a query's result.
type Column struct {
	Name string
	Type
	Generated bool
}

// Type is a column's type. For a domain it is the base type, as a query's description gives it.
type Type struct {
	OID      uint32
	Modifier int32
	Category string // pg_type.typcategory
	SQL      string
}

// Columns are in the relation's order.
type Columns []Column

// Find returns the column of that name.
func (cs Columns) Find(name string) (Column, bool) {
	if i := slices.IndexFunc(cs, func(c Column) bool { return c.Name == name }); i >= 0 {
		return cs[i], true
	}
	return Column{}, false
}

// Names lists the columns' names.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

// Stored leaves out the generated columns, which take no values.
func (cs Columns) Stored() Columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c Column) bool { return c.Generated })
}

// List quotes names and joins them with commas, each after the prefix.
func List(prefix string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = prefix + pgsql.Ident(name)
	}
	return strings.Join(quoted, ", ")
}

// ColumnsOf reads the columns of each relation in one round trip.
func ColumnsOf(tx *Tx, relations ...model.Name) []Columns {
	names := make([]string, len(relations))
	for i, relation := range relations {
		names[i] = relation.SQL()
	}
	all := make([]Columns, len(relations))
	var i int
	var c Column
	tx.Scan([]any{&i, &c.Name, &c.OID, &c.Modifier, &c.Category, &c.SQL, &c.Generated}, func() { all[i] = append(all[i], c) }, `
		WITH RECURSIVE typed AS (
			SELECT wanted.i, a.attnum, a.attname, a.attgenerated, a.atttypid AS type, a.atttypmod AS modifier
			FROM unnest($1::text[]::regclass[]) WITH ORDINALITY wanted (relation, i)
			JOIN pg_attribute a ON a.attrelid = wanted.relation AND a.attnum > 0 AND NOT a.attisdropped
			UNION ALL
			SELECT i, attnum, attname, attgenerated, t.typbasetype, t.typtypmod
			FROM typed JOIN pg_type t ON t.oid = typed.type AND t.typtype = 'd')
		SELECT i - 1, attname, type, modifier, t.typcategory::text, format_type(type, modifier), attgenerated <> ''
		FROM typed JOIN pg_type t ON t.oid = typed.type AND t.typtype <> 'd' ORDER BY i, attnum`, names)
	return all
}

// Description is what a query would return, or why it does not compile.
type Description struct {
	Columns Columns
	Err     error
}

// Describe compiles the queries without running them, all in two round trips.
func Describe(tx *Tx, queries ...string) []Description {
	all := make([]Description, len(queries))
	if tx.Exec("SAVEPOINT describing"); !tx.OK() {
		return all
	}
	pipeline := tx.conn.PgConn().StartPipeline(tx.ctx)
	for _, query := range queries {
		pipeline.SendPrepare("", query, nil)
		pipeline.SendPipelineSync()
		pipeline.SendQueryParams("ROLLBACK TO describing", nil, nil, nil, nil) // recovers from an error, and frees the locks
		pipeline.SendPipelineSync()
	}
	tx.Fail(pipeline.Flush())
	for syncs := 0; syncs < 2*len(queries) && tx.OK(); {
		d := &all[syncs/2]
		result, err := pipeline.GetResults()
		if _, ok := errors.AsType[*pgconn.PgError](err); ok && syncs%2 == 0 {
			d.Err = err
			continue
		}
		tx.Fail(err)
		switch result := result.(type) {
		case *pgconn.StatementDescription:
			for _, field := range result.Fields {
				d.Columns = append(d.Columns, Column{Name: field.Name, Type: Type{OID: field.DataTypeOID, Modifier: field.TypeModifier}})
			}
		case *pgconn.ResultReader:
			_, err := result.Close()
			tx.Fail(err)
		case *pgconn.PipelineSync:
			syncs++
		case nil:
			tx.Fail(errors.New("the server stopped answering"))
		}
	}
	tx.Fail(pipeline.Close())
	tx.Exec("RELEASE describing")
	nameTypes(tx, all)
	return all
}

func nameTypes(tx *Tx, all []Description) {
	users := map[Type][]*Column{}
	var oids []uint32
	var modifiers []int32
	for _, d := range all {
		for i, c := range d.Columns {
			if users[c.Type] == nil {
				oids, modifiers = append(oids, c.OID), append(modifiers, c.Modifier)
			}
			users[c.Type] = append(users[c.Type], &d.Columns[i])
		}
	}
	var t Type
	tx.Scan([]any{&t.OID, &t.Modifier, &t.Category, &t.SQL}, func() {
		for _, c := range users[Type{OID: t.OID, Modifier: t.Modifier}] {
			c.Type = t
		}
	}, `SELECT oid, modifier, typcategory::text, format_type(oid, modifier)
		FROM unnest($1::oid[], $2::int[]) wanted (oid, modifier) JOIN pg_type USING (oid)`, oids, modifiers)
}
