package data

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// ReadFailed refuses a capture from a database that does not have the table as the oplog does.
const ReadFailed diag.Code = "data-read-failed"

// These settings make each value's text mean the same on any server, and make the read fail if a policy would hide rows.
const readSettings = `SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres; SET LOCAL timezone = UTC;
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL search_path = ''; SET LOCAL row_security = off`

// ReadLive returns the rows of some tables as INSERT statements, all from one read-only snapshot.
func ReadLive(ctx context.Context, conn *pgx.Conn, c *schema.Catalog, tables []*schema.Element) (statements []Statement, err error) {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, conn, options, func(pgx.Tx) error {
		if _, err := conn.PgConn().Exec(ctx, readSettings).ReadAll(); err != nil {
			return err
		}
		for _, table := range tables {
			read, err := readTable(ctx, conn, ddl.Writer{Catalog: c}, table)
			if err != nil {
				return diag.Refuse(ReadFailed, "cannot read the rows of %s: %v", qualifiedName(c, table), err).
					WithHint("check the role's rights, and with retrofit drift that the database stands at the oplog's head")
			}
			if len(read) == 0 {
				statements = append(statements, Statement{emptyTable: table.ID, live: true})
			}
			for _, text := range read {
				statements = append(statements, Statement{Text: text, live: true})
			}
		}
		return nil
	})
	return statements, err
}

func readTable(ctx context.Context, conn *pgx.Conn, w ddl.Writer, table *schema.Element) ([]string, error) {
	columns := implied(w.Catalog, table.ID, "copy")
	// Rows come in one order every time, so that two captures compare in git.
	order := w.F("ROW(%v)::text", schema.IDs(columns))
	if key := w.PrimaryKey(table.ID); key != nil {
		order = w.F("%v", key.Key().Columns)
	}
	var extra string
	err := conn.QueryRow(ctx, `SELECT coalesce(string_agg(attname, ', '), '') FROM pg_catalog.pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname::text <> ALL ($2::text[])`,
		string(w.Name(table)), names(columns)).Scan(&extra)
	if err != nil {
		return nil, err
	}
	if extra != "" {
		return nil, errors.New("the database has columns that the oplog lacks: " + extra)
	}
	out := inserts{single: family{w}.refersToItself(table.ID), head: string(w.F("INSERT INTO %v (%v)%v VALUES", table, schema.IDs(columns),
		w.If(slices.ContainsFunc(columns, func(e *schema.Element) bool { return e.Column().Identity == "always" }), " OVERRIDING SYSTEM VALUE")))}
	query := w.F("SELECT %v FROM %v%v ORDER BY %v", schema.IDs(columns), w.If(!table.IsPartitioned(), "ONLY "), table, order)
	result := conn.PgConn().ExecParams(ctx, string(query), nil, nil, nil, nil)
	values, isInteger := make([]string, len(columns)), make([]bool, len(columns))
	for i, column := range columns {
		_, isInteger[i] = schema.IntegerLimit(column.Column().Type.Parts().Base)
	}
	for result.NextRow() {
		if len(columns) == 0 {
			out.done = append(out.done, string(w.F("INSERT INTO %v DEFAULT VALUES;", table)))
			continue
		}
		for i, value := range result.Values() {
			values[i] = string(value)
			if value == nil {
				values[i] = "NULL"
			} else if _, err := strconv.ParseInt(values[i], 10, 64); !isInteger[i] || err != nil {
				values[i] = literal(values[i])
			}
		}
		out.add(values)
	}
	_, err = result.Close()
	return out.statements(), err
}

func names(elements []*schema.Element) []string {
	list := make([]string, len(elements))
	for i, e := range elements {
		list[i] = e.Name
	}
	return list
}
