package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (m *migration) reader(a *action, path []string) *sqlReader {
	isHarmless := func(id schema.ID) bool { return m.fromNothing || m.empty[id] }
	return &sqlReader{catalog: m.before(a), path: path, isHarmless: isHarmless, temporary: m.temporary}
}

// renderRaw gives a raw script's step its hazards and its settings.
func (m *migration) renderRaw(a *action) {
	step := &a.steps[0]
	statements, _ := syntax.Split(step.SQL) // what cannot be split is left to the server
	// Import writes the source's path and role around a script. A RESET would lose the caller's.
	whole := step.SQL
	for _, name := range []string{"search_path", "role"} {
		n, set := len(statements), "SET "+name+" TO "
		if n > 2 && strings.HasPrefix(statements[0].Text, set) && statements[n-1].Text == "RESET "+name {
			step.settings = append(step.settings, Setting{name, strings.TrimPrefix(statements[0].Text, set)})
			step.SQL, statements = whole[statements[1].At:statements[n-2].End], statements[1:n-1]
		}
	}
	r := m.reader(a, nil)
	for _, stmt := range statements {
		r.statement(stmt.Text)
		if setting, sets := sessionSetting(stmt.Text); sets {
			step.leaves = append(step.leaves, setting)
		}
	}
	for change := range m.changes(a) {
		switch e := change.Before; {
		case change.After != nil || m.ages[e.ID] == brandNew:
		case e.Kind == schema.KindTable:
			r.add(Loses, Loss, "every row of "+pgsql.Name(r.catalog, e.ID))
		case e.Kind == schema.KindColumn && m.after(a).Get(e.Parent) != nil && m.before(a).Get(e.Parent).Kind == schema.KindTable:
			r.add(Loses, Loss, "every value of "+r.catalog.PathOf(e))
		}
		m.before(a)
	}
	r.hazards = slices.DeleteFunc(r.hazards, func(h Hazard) bool { return h.Kind == Unknown })
	step.Hazards = append(r.hazards, Hazard{Unknown, Caution, "what a raw script does to the rows"})
	step.Alone, a.opaque = r.commits, true
	step.isBlock = len(statements) == 1 && isBlock(statements[0].Text)
}

func isBlock(sql string) bool {
	return syntax.Tokenize(sql[:min(len(sql), 5)]).Get(0).IsAny("do", "call")
}

// sessionSetting reads a SET that outlasts its transaction. For a RESET the value is empty.
func sessionSetting(sql string) (setting Setting, sets bool) {
	ts := syntax.Tokenize(sql)
	at := 1
	if ts.Get(at).Is("session") && !ts.Get(at+1).IsAny("authorization", "characteristics") {
		at++
	}
	if !ts.Get(0).IsAny("set", "reset") || ts.Get(at).IsAny("local", "constraints", "transaction", "session", "all") {
		return setting, false
	}
	end := ts.NameEnd(at)
	setting.Name = strings.ToLower(strings.Join(ts.Names(at), "."))
	switch {
	case ts.Match(at, "time", "zone"):
		setting.Name, end = "timezone", at+2
	case ts.Get(at).Is("schema"):
		setting.Name = "search_path"
	}
	if ts.Get(end).IsAny("=", "to") {
		end++
	}
	setting.Value = ts.Cut(end, ts.Len())
	return setting, true
}
