package data

import (
	"iter"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Source is a file that is all DML, such as pg_dump --data-only writes.
type Source struct {
	Name, Text string
	// SearchPath is the one that it starts with.
	SearchPath []string
	// Tables, if any, are the only ones to take statements for.
	Tables []*schema.Element
}

// Statements yields the source's DML, each statement checked against the schema that it is to be anchored at.
func (source Source) Statements(c *schema.Catalog, advise func(...diag.Advisory)) iter.Seq2[Statement, error] {
	fromDump := strings.Contains(source.Text[:min(len(source.Text), 200)], "-- PostgreSQL database dump")
	return func(yield func(Statement, error) bool) {
		r := sourceReader{Source: source, catalog: c, path: source.SearchPath, advise: advise}
		for stmt, err := range syntax.Statements(source.Text) {
			taken := false
			if err == nil {
				taken, err = r.take(stmt)
			}
			if err != nil {
				refusal := diag.From(err).At(stmt.Place())
				refusal.File = source.Name
				yield(Statement{}, refusal)
				return
			}
			written := source.Text[stmt.At:stmt.End]
			if stmt.End == len(source.Text) {
				written = closed(written)
			}
			place := diag.Place{File: source.Name, Line: stmt.Line}
			if taken && !yield(Statement{Text: written, Place: place, SearchPath: r.path, FromDump: fromDump}, nil) {
				return
			}
		}
	}
}

type sourceReader struct {
	Source
	catalog  *schema.Catalog
	advise   func(...diag.Advisory)
	path     []string
	previous *head
	// width is how many values a row of the previous head may have.
	width     int
	unmanaged []string
}

// take reports whether a statement is one to capture.
func (r *sourceReader) take(stmt syntax.Stmt) (bool, error) {
	s := read(stmt, r.previous)
	table, isNew := s.target(r.catalog, r.path), s.head != r.previous
	r.previous = s.head
	if r.Tables != nil && s.verb != "" && !slices.Contains(r.Tables, table) {
		return false, nil
	}
	if isNew && s.verb != "" && s.verb != "setval" {
		if err := r.checkHead(s, table, stmt); err != nil {
			return false, err
		}
	}
	if plain, err := r.checkRows(s); plain || err != nil {
		return plain, err
	}
	if isData, err := r.classify(stmt); !isData || r.Tables != nil && table == nil {
		return false, err
	}
	if s.Get(0).IsAny("set", "call") {
		return true, nil
	}
	_, err := pgsql.Binder{Catalog: r.catalog, SearchPath: r.path}.Bind(pgsql.Site{Clause: pgsql.Statement}, stmt.Text)
	return true, err
}

func (r *sourceReader) checkHead(s statement, table *schema.Element, stmt syntax.Stmt) error {
	r.width = len(s.columns)
	if table == nil {
		if name := strings.Join(s.table, "."); !slices.Contains(r.unmanaged, name) {
			r.unmanaged = append(r.unmanaged, name)
			warning := diag.Warn(Unmanaged, "no oplog has a table %s, so its statements will not follow the schema", name)
			warning.Place = diag.Place{File: r.Name, Line: stmt.Line}
			r.advise(warning)
		}
		return nil
	}
	have := names(r.catalog.Columns(table.ID))
	for _, name := range s.columns {
		if !slices.Contains(have, name) {
			return diag.Refuse(pgsql.Unresolved, "%s has no column %s", r.catalog.Describe(table), name).
				WithHint("%s", text.Suggest(name, have, "a capture is read against the schema at the head"))
		}
	}
	if s.list == 0 {
		r.width = len(implied(r.catalog, table.ID, s.verb))
	}
	return nil
}

// checkRows reports whether a statement is plain rows. Those are the bulk of a seed, and need no parser.
func (r *sourceReader) checkRows(s statement) (plain bool, err error) {
	if !s.readable() {
		return s.hasRows, nil
	}
	rows, plain := 0, true
	tail := s.eachRow(func(row row) {
		rows++
		plain = plain && !slices.ContainsFunc(row.cells, func(c cell) bool { return !c.plain })
		mayBeShort := s.list == 0 && s.verb == "insert"
		if n := len(row.cells); err == nil && r.width > 0 && (n > r.width || n < r.width && !mayBeShort) {
			err = diag.Refuse(NotData, "row %d has %s for %s", rows, text.Count(n, "value"), text.Count(r.width, "column")).
				WithHint("give each column one value; in COPY, tabs stand between them")
		}
	})
	if s.verb == "copy" || len(s.text) > syntax.MaxStatementBytes {
		return true, err
	}
	return plain && rows > 0 && tail == "" && strings.HasSuffix(s.text, ")"), err
}

// harmlessSettings do not change what a row's text means.
var harmlessSettings = []string{
	"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "transaction_timeout", "check_function_bodies", "xmloption",
	"client_min_messages", "row_security", "default_tablespace", "default_table_access_method", "transaction", "synchronous_commit",
}

// classify tells DML from what only sets a session up, and follows the search path.
func (r *sourceReader) classify(stmt syntax.Stmt) (isData bool, err error) {
	if err := stmt.Parse(); err != nil {
		return false, err
	}
	ts := syntax.Tokenize(stmt.Text)
	first, set := ts.Get(0), stmt.Tree.GetVariableSetStmt()
	switch setting := strings.ToLower(set.GetName()); {
	case stmt.Meta && ts.Get(1).IsAny("restrict", "unrestrict"), first.IsAny("begin", "start", "commit", "end"), slices.Contains(harmlessSettings, setting):
	case setting == "standard_conforming_strings" && ts.Get(ts.Len()-1).IsAny("on", "'on'"):
	case setting == "client_encoding" && strings.Contains(strings.ToUpper(stmt.Text), "UTF"):
	case setting == "search_path" && set.Kind == syntax.VAR_SET_VALUE:
		r.path = nil
		for _, arg := range set.Args {
			if name := arg.GetAConst().GetSval().GetSval(); name != "" {
				r.path = append(r.path, name)
			}
		}
	case setting == "search_path":
		r.path = r.SearchPath
	case ts.Match(0, "select", "pg_catalog", ".", "set_config", "(", "'search_path'", ",", "''"):
		r.path = nil
	case first.IsAny("insert", "update", "delete", "merge", "with", "select", "truncate", "call") && stmt.Tree.GetSelectStmt().GetIntoClause() == nil,
		ts.Match(0, "set", "constraints"):
		return true, nil
	default:
		return false, diag.Refuse(NotData, "this statement is not INSERT, COPY … FROM stdin, UPDATE, DELETE or MERGE").
			WithHint("take it out, or use retrofit import, which takes DDL and DO blocks too")
	}
	return false, nil
}
