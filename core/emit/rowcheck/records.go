package rowcheck

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// followRecords follows the steps of some data records. It understands an UPDATE or a DELETE that reads only its own row.
func (s *simulation) followRecords(steps []int) {
	for _, i := range steps {
		step, first := s.steps[i], len(s.checks)
		s.current = []int{i}
		var unfollowed string
		for stmt := range syntax.Statements(step.SQL) {
			if why := s.followStatement(stmt.Text, step.Record); unfollowed == "" {
				unfollowed = why
			}
		}
		if unfollowed != "" {
			s.cannotKnow(breaks("the data record"), unfollowed)
		}
		s.coverHazards(first, anyHazard)
	}
}

// statement is the parts of an INSERT, UPDATE or DELETE.
type statement struct {
	syntax.Tokens
	verb  string
	table *schema.Element
	// rest is the token after the table's name.
	rest int
}

// headBytes is enough for a statement's verb and table.
const headBytes = 512

// followStatement applies a statement to the rows, or forgets those that it may change and says why.
func (s *simulation) followStatement(text string, record *emit.Data) (unfollowed string) {
	if record.OnlyInserts {
		text = text[:min(len(text), headBytes)]
	}
	stmt := statement{Tokens: syntax.Tokenize(text)}
	stmt.verb = syntax.Fold(stmt.Get(0).Text)
	at := 1
	if stmt.Get(1).IsAny("into", "from") {
		at++
	}
	switch {
	case stmt.Match(0, "set", "constraints"), record.OnlyInserts && stmt.verb == "select":
		return ""
	case stmt.Get(0).IsAny("insert", "copy", "update", "delete"):
		stmt.table, stmt.rest = s.findTable(stmt.Names(at), record.SearchPath), stmt.NameEnd(at)
	}
	why := "a data record runs before it, whose effect cannot be told"
	if stmt.table == nil || s.reachesFurther(stmt) {
		s.forgetAll(why)
		return "its statements, or the triggers and foreign keys that they set off, are not followed"
	}
	if len(record.Settings) == 0 && (s.followUpdate(stmt, record.SearchPath) || s.followDelete(stmt, record.SearchPath)) {
		return ""
	}
	for _, id := range s.withChildTables(stmt.table.ID) {
		s.forget(id, "a data record changes "+stmt.table.Name+" before it")
	}
	return "only an UPDATE or a DELETE that reads no other row is followed"
}

func (s *simulation) findTable(names, path []string) *schema.Element {
	if len(names) > 1 {
		path = names[len(names)-2 : len(names)-1]
	}
	for _, name := range path {
		if home := s.now.FindSchema(name); home != nil && len(names) > 0 {
			if e := s.now.Find(home.ID, schema.KindTable, names[len(names)-1]); e != nil {
				return e
			}
		}
	}
	return nil
}

// reachesFurther reports whether a statement may write another table: by a trigger, a rule, a foreign key's action or a routine.
func (s *simulation) reachesFurther(stmt statement) bool {
	names := func(id schema.ID) bool {
		return slices.ContainsFunc(stmt.List, func(t syntax.Token) bool { return t.IsName() && t.Name() == s.now.Get(id).Name })
	}
	event := map[string]string{"insert": "insert", "copy": "insert", "update": "update", "delete": "delete"}[stmt.verb]
	family := s.withChildTables(stmt.table.ID)
	for id := s.partitionOf(stmt.table.ID); id != 0; id = s.partitionOf(id) {
		family = append(family, id)
	}
	for _, id := range family {
		for _, e := range slices.Concat(s.now.Children(id, schema.KindTrigger), s.now.Dependents(id, schema.KindForeignKey|schema.KindVerbatim)) {
			switch fk := e.ForeignKey(); {
			case e.Kind == schema.KindTrigger && (event == "insert" || slices.Contains(e.Trigger().Events, event)) && e.Trigger().Firing != "disabled",
				e.Kind == schema.KindVerbatim && e.Verbatim().Class == "RULE",
				fk != nil && fk.Table == id && (event == "delete" || event == "update" && s.setsAny(stmt, fk.References)):
				return true
			}
		}
		if event == "update" && slices.ContainsFunc(s.now.Columns(id), func(e *schema.Element) bool { return s.now.Get(id).Table().PartitionBy.Mentions(e.ID) && names(e.ID) }) {
			return true
		}
	}
	for i, t := range stmt.List {
		for _, home := range s.now.Children(0, schema.KindSchema) {
			if !t.IsName() || !stmt.Get(i+1).Is("(") {
				break
			}
			if slices.ContainsFunc(s.now.FindAll(home.ID, schema.AnyRoutine, t.Name()), func(e *schema.Element) bool { return !slices.Contains(e.Routine().Traits, "IMMUTABLE") }) {
				return true
			}
		}
	}
	return false
}

// setsAny reports whether an UPDATE may set one of some columns.
func (s *simulation) setsAny(stmt statement, columns []schema.ID) bool {
	set := stmt.Until(stmt.rest, "set")
	return slices.ContainsFunc(stmt.Items(set+1, stmt.Until(set, "where", "returning")), func(item [2]int) bool {
		return stmt.Get(item[0]).Is("(") || slices.ContainsFunc(columns, func(id schema.ID) bool {
			return s.now.Get(id).Name == stmt.Get(item[0]).Name() || !s.now.Get(id).Column().Generated.IsZero()
		})
	})
}

// clause returns some of a statement's text with the qualifiers taken off its table's columns.
func (stmt statement) clause(from, to int, alias string) string {
	text, done := "", stmt.Get(from).At
	for i := from; i < to; i++ {
		if t := stmt.Get(i); t.IsName() && t.Name() == alias && stmt.Get(i+1).Is(".") && !stmt.Get(i-1).Is(".") && !stmt.Get(i+3).Is("(") {
			text, done = text+stmt.Text[done:t.At], stmt.Get(i+2).At
		}
	}
	return text + stmt.Text[done:stmt.Get(to-1).End()]
}

// alias returns the name by which a statement calls its table, and the token after it.
func (stmt statement) alias() (name string, next int) {
	at := stmt.rest
	if stmt.Get(at).Is("as") {
		at++
	}
	if t := stmt.Get(at); t.IsName() && !t.IsAny("set", "where", "using", "returning") {
		return t.Name(), at + 1
	}
	return stmt.table.Name, at
}

// condition returns a statement's WHERE, which starts at a token, for one table.
func (s *simulation) condition(stmt statement, at int, id schema.ID, path []string) value {
	if at == stmt.Len() {
		return boolean(true)
	}
	alias, _ := stmt.alias()
	return combine("(%s) IS TRUE", s.bind(s.table(id), id, stmt.clause(at+1, stmt.Len(), alias), path))
}

func (s *simulation) followUpdate(stmt statement, path []string) (followed bool) {
	alias, set := stmt.alias()
	where := stmt.Until(set, "where")
	if stmt.verb != "update" || !stmt.Get(set).Is("set") {
		return false
	}
	var assigned []assignment
	for _, id := range s.withChildTables(stmt.table.ID) {
		for _, item := range stmt.Items(set+1, where) {
			column := s.now.Child(id, schema.KindColumn, stmt.Get(item[0]).Name())
			if column == nil || !stmt.Get(item[0]+1).Is("=") {
				return false
			}
			text := s.withoutFinalCast(stmt.clause(item[0]+2, item[1], alias), column.Column().Type)
			a := assignment{table: id, column: column.ID, value: s.bind(s.table(id), id, text, path), where: s.condition(stmt, where, id, path)}
			// FROM is part of the last item, and so makes that unknown; the rows that are updated are then unknown too.
			if a.where.unknown != "" || a.value.unknown != "" {
				return false
			}
			assigned = append(assigned, a)
		}
	}
	s.assign(assigned, false)
	return true
}

func (s *simulation) followDelete(stmt statement, path []string) (followed bool) {
	_, where := stmt.alias()
	if stmt.verb != "delete" || where < stmt.Len() && !stmt.Get(where).Is("where") {
		return false
	}
	for _, id := range s.withChildTables(stmt.table.ID) {
		t, deleted := s.table(id), s.condition(stmt, where, id, path)
		if deleted.unknown != "" {
			return false
		}
		if id == stmt.table.ID || s.partitionOf(id) == 0 {
			computed := breaks("the condition of the DELETE")
			computed.quiet = true
			s.add(t, computed, deleted.fails())
			s.add(t, loses(s.now.Path(id), emit.UnitRow), deleted)
		}
		t.filter = combine("%s IS TRUE", combine("(%s)", only(filterOf(t), combine("NOT (%s)", deleted)))).sql
	}
	s.forget(s.partitionOf(stmt.table.ID), "a data record changes "+stmt.table.Name+" before it")
	return true
}
