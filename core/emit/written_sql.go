package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// sqlReader finds what the statements of data records and raw scripts do. It scans tokens, and looks into blocks and the routines that
// they call.
type sqlReader struct {
	catalog *schema.Catalog
	path    []string
	// isHarmless reports whether a table has no rows from before the script.
	isHarmless func(schema.ID) bool
	temporary  map[string]bool

	hazards []Hazard
	// commits says that the SQL ends a transaction, or cannot run in one.
	commits bool
	entered map[schema.ID]bool
}

// HazardsOf returns the hazards of a data record's SQL, on a database in use.
func HazardsOf(c *schema.Catalog, path []string, sql string) []Hazard {
	r := &sqlReader{catalog: c, path: path, isHarmless: func(schema.ID) bool { return false }, temporary: map[string]bool{}}
	for stmt := range syntax.Statements(sql) {
		r.statement(stmt.Text)
	}
	return r.hazards
}

func (r *sqlReader) add(kind HazardKind, severity Severity, message string) {
	if hazard := (Hazard{kind, severity, message}); !slices.Contains(r.hazards, hazard) {
		r.hazards = append(r.hazards, hazard)
	}
}

var upsert = text.Pattern(`(?i)\bdo\s+update\b`)

func (r *sqlReader) statement(sql string) {
	for first := range syntax.Scan(sql) {
		// Rows can be many, so they are read only if they may overwrite others.
		if first.Is("copy") || first.Is("insert") && !upsert().MatchString(sql) {
			return
		}
		break
	}
	ts := syntax.Tokenize(sql)
	switch first := ts.Get(0); {
	case first.IsAny("begin", "start", "commit", "end", "rollback", "vacuum"),
		first.IsAny("create", "drop", "reindex", "alter") && ts.Until(0, "concurrently") < ts.Len():
		r.commits = true
	case first.Is("do"):
		for i, token := range ts.List {
			if token.Kind == syntax.StringToken && !ts.Get(i-1).Is("language") {
				r.code(syntax.Tokenize(unquoted(token)))
			}
		}
	case first.Is("create") && ts.Until(0, "function", "procedure", "rule") < 5:
	default:
		r.code(ts)
	}
}

func unquoted(t syntax.Token) string {
	if t.Text[0] == '$' {
		tag := strings.Index(t.Text[1:], "$") + 2
		return t.Text[tag : len(t.Text)-tag]
	}
	return strings.ReplaceAll(t.Text[strings.IndexByte(t.Text, '\'')+1:len(t.Text)-1], "''", "'")
}

// code reads a statement, or the body of a block or routine.
func (r *sqlReader) code(ts syntax.Tokens) {
	merged, inserted := 0, 0
	for i, t := range ts.List {
		if t.Kind != syntax.WordToken && t.Kind != syntax.QuotedToken {
			continue
		}
		starts := i == 0 || ts.Get(i-1).IsAny(";", "begin", "then", "else", "loop", "atomic")
		nested := starts || ts.Get(i-1).IsAny("(", ")", "in")
		switch {
		case ts.Match(i, "merge", "into"):
			merged = i + 2
		case ts.Match(i, "insert", "into"):
			inserted = i + 2
		case inserted > 0 && ts.Match(i, "do", "update"):
			r.updates(ts, inserted)
		case nested && ts.Match(i, "delete", "from"):
			r.deletes(ts, i+2)
		case starts && t.Is("delete") && merged > 0:
			r.deletes(ts, merged)
		case starts && ts.Match(i, "update", "set") && merged > 0:
			r.updates(ts, merged)
		case nested && t.Is("update") && ts.Get(i+1).IsName():
			r.updates(ts, i+1)
		case !starts && ts.Get(i+1).Is("(") && !ts.Get(i-1).IsAny("into", "table", "references", "on"):
			r.calls(ts, i)
		case !starts:
		case t.Is("truncate"):
			r.truncates(ts, i+1)
		case t.IsAny("commit", "rollback") && ts.Get(i+1).IsAny(";", "and"):
			r.commits = true
		case t.Is("execute"):
			r.executes(ts, i+1)
		case t.IsAny("create", "alter", "drop"):
			r.definition(ts, i)
		}
	}
}

// table looks up the table named at a token. harmless says that it is temporary, or has only rows that the script
// inserted.
func (r *sqlReader) table(ts syntax.Tokens, at int) (name string, e *schema.Element, harmless bool) {
	for ts.Get(at).IsAny("table", "only", "if", "exists") {
		at++
	}
	names, path := ts.Names(at), r.path
	own := names[len(names)-1]
	if len(names) > 1 {
		path = names[len(names)-2 : len(names)-1]
	}
	if len(names) == 1 && r.temporary[own] || slices.Equal(path, []string{"pg_temp"}) {
		return own, nil, true
	}
	if len(path) == 0 {
		path = []string{schema.Public}
	}
	for _, home := range path {
		if in := r.catalog.FindSchema(home); in != nil {
			if e := r.catalog.Find(in.ID, schema.AnyRelation, own); e != nil {
				return pgsql.Name(r.catalog, e.ID), e, r.isHarmless(e.ID)
			}
		}
	}
	if !ts.Get(at).IsName() {
		return "a table", nil, false
	}
	return strings.Join(names, "."), nil, false
}

func (r *sqlReader) deletes(ts syntax.Tokens, at int) {
	name, e, harmless := r.table(ts, at)
	if harmless {
		return
	}
	r.fires(e, "delete")
	message := "the rows that a DELETE takes from " + name
	if e != nil && slices.ContainsFunc(r.catalog.Dependents(e.ID, schema.KindForeignKey), func(fk *schema.Element) bool {
		return fk.ForeignKey().Table == e.ID && fk.ForeignKey().OnDelete == "cascade"
	}) {
		message += ", and those that ON DELETE CASCADE takes with them"
	}
	r.add(Loses, Loss, message)
}

func (r *sqlReader) updates(ts syntax.Tokens, at int) {
	if name, e, harmless := r.table(ts, at); !harmless {
		r.fires(e, "update")
		r.add(Updates, Caution, "overwrites values in "+name+", and locks those rows until the commit")
	}
}

func (r *sqlReader) truncates(ts syntax.Tokens, at int) {
	end := ts.Until(at, ";")
	for _, item := range ts.Items(at, end) {
		name, _, harmless := r.table(ts, item[0])
		if harmless {
			continue
		}
		r.add(Locks, Note, lockMessage(ops.AccessExclusive, name))
		if ts.Get(end - 1).Is("cascade") {
			name += ", and of every table that refers to it"
		}
		r.add(Loses, Loss, "every row of "+name)
	}
}

// executes scans the constant pieces of a dynamic SQL statement.
func (r *sqlReader) executes(ts syntax.Tokens, at int) {
	end := ts.Until(at, ";")
	for _, t := range ts.List[min(at, end):end] {
		if t.Kind == syntax.StringToken {
			r.code(syntax.Tokenize(unquoted(t)))
		}
	}
	if end != at+1 || ts.Get(at).Kind != syntax.StringToken {
		r.add(Unknown, Caution, "what a statement does that is put together as it runs")
	}
}

// fires reads the routines of the triggers that an event fires on a table.
func (r *sqlReader) fires(table *schema.Element, event string) {
	if table == nil {
		return
	}
	for _, e := range r.catalog.Children(table.ID, schema.KindTrigger) {
		if e.Trigger().Firing == "disabled" || !slices.Contains(e.Trigger().Events, event) {
			continue
		}
		for _, id := range routinesOf(e) {
			if routine := r.catalog.Get(id); routine != nil && routine.Routine() != nil {
				r.enter(routine)
			}
		}
	}
}

func (r *sqlReader) enter(e *schema.Element) {
	if r.entered[e.ID] {
		return
	}
	if r.entered == nil {
		r.entered = map[schema.ID]bool{}
	}
	r.entered[e.ID] = true
	if routine := e.Routine(); routine.Language == "sql" || routine.Language == "plpgsql" {
		r.code(syntax.Tokenize(routine.Body + pgsql.Render(r.catalog, routine.SQLBody)))
	} else {
		r.add(Unknown, Caution, "what "+e.Name+" does")
	}
}

func (r *sqlReader) calls(ts syntax.Tokens, at int) {
	name, known := ts.Get(at).Name(), false
	for _, home := range r.catalog.Children(0, schema.KindSchema) {
		for _, e := range r.catalog.FindAll(home.ID, schema.AnyRoutine, name) {
			known = true
			r.enter(e)
		}
	}
	verb := at - 1
	if ts.Get(verb).Is(".") {
		verb -= 2
	}
	isForItsEffect := ts.Get(verb).IsAny("call", "perform") || verb == 0 && ts.Get(verb).Is("select")
	if !known && isForItsEffect && len(typing.Functions(name)) == 0 && !ts.Get(at).IsAny("exists", "coalesce", "distinct", "array", "cast", "greatest", "least", "nullif") {
		r.add(Unknown, Caution, "what "+name+" does")
	}
}

// definition reads the DDL that loses rows or a protection, and notes temporary tables.
func (r *sqlReader) definition(ts syntax.Tokens, at int) {
	end := ts.Until(at, ";")
	switch {
	case ts.Get(at).Is("create") && ts.Get(ts.Until(at, "table")-1).IsAny("temp", "temporary"):
		name := ts.Until(at, "table") + 1
		if ts.Match(name, "if", "not", "exists") {
			name += 3
		}
		r.temporary[ts.Get(name).Name()] = true
	case ts.Match(at, "drop", "table"):
		r.truncates(ts, at+2)
	case ts.Match(at, "drop", "schema"), ts.Match(at, "drop", "owned"):
		r.add(Loses, Loss, "every row in what "+ts.Cut(at, end)+" drops")
	case ts.Get(at).Is("drop") && ts.Get(at+1).IsAny("policy", "trigger"):
		r.add(Weakens, Caution, "a "+ts.Get(at+1).Name()+" goes")
	case ts.Match(at, "alter", "table"):
		name, _, harmless := r.table(ts, at+2)
		for i := at + 3; i < end && !harmless; i = ts.Next(i) {
			switch next := ts.Get(i + 1); {
			case ts.Match(i, "drop", "constraint"), ts.Match(i, "drop", "not"), ts.Match(i, "no", "force"), ts.Get(i).Is("disable") && next.IsAny("row", "trigger"):
				r.add(Weakens, Caution, "a protection of "+name+" goes")
			case ts.Get(i).Is("drop") && !next.IsAny("default", "identity", "expression"):
				r.add(Loses, Loss, "every value of a column of "+name)
			}
		}
	}
}
