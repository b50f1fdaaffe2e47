package ledger

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
)

const listLedgers = `SELECT nspname, pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_table_privilege(c.oid, 'SELECT') AND NOT pg_catalog.row_security_active(c.oid)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relname = '` + Table + `' AND relkind = 'r' ORDER BY 1`

// Read returns all the ledgers of a database.
func Read(ctx context.Context, conn *pgx.Conn) ([]*Ledger, error) {
	listed, err := query(ctx, conn, listLedgers)
	if err != nil {
		return nil, err
	}
	ledgers := make([]*Ledger, len(listed))
	for i, found := range listed {
		schema := string(found[0])
		if string(found[1]) != "t" {
			ledgers[i] = New(schema, "", nil)
			ledgers[i].Denied = true
			continue
		}
		ledgers[i], err = readOne(ctx, conn, schema)
		if err != nil {
			return nil, err
		}
	}
	return ledgers, nil
}

func readOne(ctx context.Context, conn *pgx.Conn, schema string) (*Ledger, error) {
	stored, err := query(ctx, conn, `SELECT entry, state, op, event, digest, title, step, detail, (pg_catalog.date_part('epoch', at) * 1e6)::bigint, role
FROM `+nameIn(schema)+` ORDER BY entry`)
	if err != nil {
		return nil, err
	}
	rows, state := make([]Row, len(stored)), ""
	for i, values := range stored {
		row := &rows[i]
		row.Op, _ = oplog.ParseOpID(string(values[2])) // a mark has none
		row.Event, row.Digest, row.Title, row.Step, row.Role = Event(values[3]), string(values[4]), string(values[5]), string(values[6]), string(values[9])
		microseconds, _ := strconv.ParseInt(string(values[8]), 10, 64) // the column is NOT NULL
		row.At, state = time.UnixMicro(microseconds).UTC(), string(values[1])
		if string(values[0]) != strconv.Itoa(i+1) || values[7] != nil && json.Unmarshal(values[7], &row.Detail) != nil {
			return nil, diag.Refuse(Invalid, "entry %d of %s has been deleted or changed", i+1, nameIn(schema)).
				WithHint("restore the table; or empty it, and say where the database stands with --from OPID")
		}
	}
	l := New(schema, state, rows)
	return l, l.checkIndexes(ctx, conn)
}

// checkIndexes asks the catalog how each concurrent step has ended, since such a step cannot commit with its row.
func (l *Ledger) checkIndexes(ctx context.Context, conn *pgx.Conn) error {
	for _, u := range l.Unfinished {
		for _, part := range u.Parts {
			index := part.Detail.Builds + part.Detail.Drops
			if index == "" {
				continue
			}
			valid, err := query(ctx, conn, "SELECT indisvalid FROM pg_catalog.pg_index WHERE indexrelid = pg_catalog.to_regclass("+pgsql.Literal(index)+")")
			if err != nil {
				return err
			}
			event := Started
			if part.Detail.Builds != "" && len(valid) > 0 && string(valid[0][0]) == "t" || part.Detail.Drops != "" && len(valid) == 0 {
				event = Stepped
			}
			l.correct(part, event)
		}
	}
	if len(l.Unfinished) > 0 {
		*l = *New(l.Schema, l.State, l.Rows)
	}
	return nil
}

// correct changes the latest row of a part.
func (l *Ledger) correct(part Row, event Event) {
	for i := len(l.Rows) - 1; i >= 0; i-- {
		if row := &l.Rows[i]; row.Op == part.Op && row.Step == part.Step {
			row.Event = event
			return
		}
	}
}

// query runs as one read-only transaction and prepares nothing, so it works through any pooler.
func query(ctx context.Context, conn *pgx.Conn, sql string) ([][][]byte, error) {
	results, err := conn.PgConn().Exec(ctx, "SET TRANSACTION READ ONLY; SET LOCAL lock_timeout = '10s'; "+sql).ReadAll()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, diag.Refuse(Unreadable, "cannot read %s: %v", Table, err).WithHint("try again; if the table is not retrofit's, give it another name")
	}
	return results[len(results)-1].Rows, nil
}

func nameIn(schema string) string { return pgsql.Ident(schema) + "." + Table }
