package data

import (
	"iter"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// ReadSource yields the statements of a file that is all DML, such as pg_dump --data-only writes.
// path is the search path that it starts with.
func ReadSource(name, source string, path []string) iter.Seq2[Statement, error] {
	fromDump := strings.Contains(source[:min(len(source), 200)], "-- PostgreSQL database dump")
	return func(yield func(Statement, error) bool) {
		start := path
		var s statement
		for stmt, err := range pgsql.Statements(source) {
			place := diag.Place{File: name, Line: stmt.Line}
			if s = read(stmt, s.head); err == nil && !s.hasPlainRows() {
				var isData bool
				if isData, path, err = classify(stmt, path, start); err == nil && !isData {
					continue
				}
			}
			if err != nil {
				refusal := *diag.From(err)
				refusal.File = name
				yield(Statement{}, &refusal)
				return
			}
			text := source[stmt.At:stmt.End]
			if stmt.End == len(source) {
				text = closed(text)
			}
			if !yield(Statement{Text: text, Place: place, SearchPath: path, FromDump: fromDump}, nil) {
				return
			}
		}
	}
}

// Only leaves out the statements that are not about some tables.
func Only(statements iter.Seq2[Statement, error], c *schema.Catalog, tables []*schema.Element) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		for s, err := range statements {
			if (err != nil || slices.Contains(tables, readFirst(s.Text, nil).target(c, s.SearchPath))) && !yield(s, err) {
				return
			}
		}
	}
}

// harmlessSettings do not change what a row's text means.
var harmlessSettings = []string{
	"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "transaction_timeout", "check_function_bodies", "xmloption",
	"client_min_messages", "row_security", "default_tablespace", "default_table_access_method", "transaction", "synchronous_commit",
}

// classify tells DML from what only sets a session up, and returns the search path after the statement.
func classify(stmt pgsql.Stmt, path, start []string) (isData bool, next []string, err error) {
	if err := stmt.Parse(); err != nil {
		return false, nil, err
	}
	ts := pgsql.Tokenize(stmt.Text)
	first, set := ts.Get(0), stmt.Tree.GetVariableSetStmt()
	switch setting := strings.ToLower(set.GetName()); {
	case stmt.Meta && ts.Get(1).IsAny("restrict", "unrestrict"), first.IsAny("begin", "start", "commit", "end"), slices.Contains(harmlessSettings, setting),
		setting == "standard_conforming_strings" && ts.Get(ts.Len()-1).IsAny("on", "'on'"),
		setting == "client_encoding" && strings.Contains(strings.ToUpper(stmt.Text), "UTF"):
		return false, path, nil
	case setting == "search_path" && set.Kind == pgsql.VAR_SET_VALUE:
		for _, arg := range set.Args {
			if name := arg.GetAConst().GetSval().GetSval(); name != "" {
				next = append(next, name)
			}
		}
		return false, next, nil
	case setting == "search_path":
		return false, start, nil
	case ts.Match(0, "select", "pg_catalog", ".", "set_config", "(", "'search_path'", ",", "''"):
		return false, nil, nil
	case first.IsAny("insert", "update", "delete", "merge", "with", "select", "truncate", "call") && stmt.Tree.GetSelectStmt().GetIntoClause() == nil,
		ts.Match(0, "set", "constraints"):
		return true, path, nil
	}
	return false, nil, diag.Refuse(NotData, "this statement is not INSERT, COPY … FROM stdin, UPDATE, DELETE or MERGE").At(stmt.Place()).
		WithHint("take it out, or use retrofit import, which takes DDL and DO blocks too")
}

// hasPlainRows spares the parser the statements that are the bulk of a seed. One that is malformed goes on to it.
func (s statement) hasPlainRows() bool {
	if !s.hasRows || s.verb == "copy" {
		return s.hasRows
	}
	rows, plain := 0, true
	tail := s.eachRow(func(r row) {
		rows++
		plain = plain && !slices.ContainsFunc(r.cells, func(c cell) bool { return !c.plain })
	})
	return rows > 0 && tail == "" && strings.HasSuffix(s.text, ")") && (plain || len(s.text) > pgsql.MaxStatementBytes)
}
