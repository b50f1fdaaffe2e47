package data

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Reference is the reference rows that a table has at the end of a history.
type Reference struct {
	Table *schema.Element
	// Records are those that give the rows.
	Records []*Record
	// Upserts says that they can run as upserts on a table that has some of the rows already.
	Upserts bool
	// rows is nil if only a database can work them out.
	rows    *folded
	catalog *schema.Catalog
}

// References returns those of each table that has any. It passes over records whose anchors the history lacks.
func (s *Set) References(h *history.History) (map[schema.ID]*Reference, error) {
	all, err := s.locate(h, func(f *File) bool { return f.Purpose == Ref })
	chains := map[schema.ID][]located{}
	for _, r := range all {
		if r.isChained() && h.Catalog.Get(r.table) != nil {
			chains[r.table] = append(chains[r.table], r)
		}
	}
	t, references := s.timeline(h), map[schema.ID]*Reference{}
	for id, records := range chains {
		ref := &Reference{Table: h.Catalog.Get(id), Upserts: true, catalog: h.Catalog}
		outcomes := t.decideAtEnd(records, func(b Band) bool { return b.Purpose == Ref })
		for _, o := range outcomes {
			if o.Verdict != Omitted && !o.Removal {
				_, upserts := asUpserts(h.Catalog, ref.Table, o.body)
				ref.Records, ref.Upserts = append(ref.Records, o.Record), ref.Upserts && upserts
			}
		}
		rows, unfolded := foldOutcomes(h.Catalog, ref.Table, outcomes, true)
		if unfolded == nil {
			ref.rows = rows
		}
		references[id] = ref
	}
	return references, err
}

// Known reports whether the rows can be worked out with no database.
func (r *Reference) Known() bool { return r.rows != nil }

// MayGive reports whether some row may have a value of its own for a column.
func (r *Reference) MayGive(column string) bool {
	return !r.Known() || r.rows.position(column) >= 0 && gives(r.rows.rows, r.rows.position(column))
}

// IsInKey reports whether a column may be one by which upserts find their rows.
func (r *Reference) IsInKey(column string) bool {
	f := newFolded(r.catalog, r.Table)
	key := f.key()
	if r.Known() {
		key = r.rows.key()
	}
	return slices.Contains(key, f.position(column))
}

// CountLacking counts the known rows that a database lacks, or has with other values. Only constants are compared.
func (r *Reference) CountLacking(ctx context.Context, tx pgx.Tx) (lacking int, err error) {
	for name, value := range r.rows.settings.ByName() {
		if !DecidesValues(name) {
			continue
		}
		if _, err := tx.Exec(ctx, "SELECT pg_catalog.set_config($1, $2, true)", pgx.QueryExecModeSimpleProtocol, name, value); err != nil {
			return 0, err
		}
	}
	for _, query := range r.lackingQueries() {
		result := tx.Conn().PgConn().ExecParams(ctx, query, nil, nil, nil, nil).Read()
		if result.Err != nil {
			return 0, result.Err
		}
		count, err := strconv.Atoi(string(result.Rows[0][0]))
		if err != nil {
			return 0, err
		}
		lacking += count
	}
	return lacking, nil
}

// lackingQueries has one query for each set of columns that rows give. It compares text, since some types have no equality.
func (r *Reference) lackingQueries() (queries []string) {
	w, byColumns := ddl.Writer{Catalog: r.catalog}, map[string][]string{}
	for _, row := range r.rows.rows {
		columns, values := "1", "1"
		for i, value := range row {
			_, isConstant := constant(value)
			if column := r.rows.columns[i]; isConstant || strings.EqualFold(value, "null") {
				columns += string(w.F(`, %v::text COLLATE "C"`, column))
				values += string(w.F(", CAST(%v AS %v)::text", ddl.Text(value), column.Column().Type))
			}
		}
		byColumns[columns] = append(byColumns[columns], "("+values+")")
	}
	for _, columns := range slices.Sorted(maps.Keys(byColumns)) {
		queries = append(queries, string(w.F("SELECT count(*) FROM (VALUES %v EXCEPT ALL SELECT %v FROM %v) AS lacking",
			ddl.Text(strings.Join(byColumns[columns], ", ")), ddl.Text(columns), r.Table)))
	}
	return queries
}

// asUpserts rewrites a record's rows for a table that may have some of them. It is false unless they are literal rows with a key.
func asUpserts(c *schema.Catalog, table *schema.Element, body string) (string, bool) {
	var statements []string
	for stmt := range syntax.Statements(body) {
		s, f := read(stmt, nil), newFolded(c, table)
		if s.verb == "setval" {
			continue // it could move back a sequence that is in use
		}
		if !s.readable() || !s.isLiteral() || f.insert(s, true) != nil {
			return body, false
		}
		switch key := f.key(); {
		case f.meetsRows:
			statements = append(statements, closed(stmt.Text))
		case key == nil:
			return body, false
		default:
			statements = append(statements, f.statements(key, nil, f.family().refersToItself(table.ID))...)
		}
	}
	return strings.Join(statements, "\n"), true
}
