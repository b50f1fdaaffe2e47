package rehearse

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// ElementsOf yields every version of every element that some entries have made or changed.
func ElementsOf(entries []history.Entry) iter.Seq[*schema.Element] {
	return func(yield func(*schema.Element) bool) {
		for i := range entries {
			for _, change := range entries[i].Changes {
				if !yield(change.Element()) {
					return
				}
			}
		}
	}
}

// StandIns returns SQL that makes what some elements of a catalog refer to and no log holds: the platform's objects,
// the tables that foreign keys point to, and publications.
func StandIns(c *schema.Catalog, elements iter.Seq[*schema.Element]) string {
	own := map[string]bool{schema.Public: true}
	var outward []*schema.Element
	var signs platform.Signs
	look := &schema.Walker{SQL: func(sql *schema.SQL) { signs.Look(sql.Text) }}
	for e := range elements {
		e.Walk(look)
		switch {
		case e.Kind == schema.KindSchema:
			own[e.Name] = true
		case e.IsOutwardKey(), e.IsOnUnmanaged():
			outward = append(outward, e)
		}
	}
	var sql []string
	for _, e := range outward {
		if e.Verbatim().Class == schema.PublishedTable {
			sql = append(sql, platform.PublicationStandIn(e.Name))
		} else if home, standIn := KeyStandIn(c, e); e.IsOutwardKey() && !own[home] && !slices.Contains(sql, standIn) {
			sql = append(sql, standIn)
		}
	}
	if c.Platform() != "" || signs.Refers && !own["auth"] && !own["storage"] {
		sql = append(sql, platform.SupabaseStandIn(func(home string) bool { return own[home] }))
	}
	if len(sql) == 0 {
		return ""
	}
	return "SET client_min_messages = error;\n" + strings.Join(sql, "")
}

// KeyStandIn returns SQL that makes the table that a foreign key kept as text points to, and that table's schema.
// It returns no SQL for an extension's table.
func KeyStandIn(c *schema.Catalog, key *schema.Element) (home, sql string) {
	ts := syntax.Tokenize(key.Verbatim().Statement.Text)
	at := ts.Find(0, "references") + 1
	names := ts.Names(at)
	if len(names) != 2 || platform.PrimaryKeyOf(names[1]) != "id" || platform.MakerOf(names[0]) != "" {
		return "", ""
	}
	open := ts.NameEnd(at)
	isListed := ts.Get(open).Is("(")
	var columns []platform.Column
	for i, id := range key.Verbatim().Needs {
		if own := c.Last(id); own != nil && own.Kind == schema.KindColumn {
			column := platform.Column{Name: "id" + strings.Repeat("_", i), Type: pgsql.TypeName(c, ops.Underlying(c, own.Column().Type))}
			if isListed {
				column.Name = ts.Get(open + 1 + 2*i).Name()
			}
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 {
		return "", ""
	}
	return names[0], platform.TableStandIn(names[0], names[1], columns, len(columns), !isListed)
}

// Remains returns SQL for what a window does that its reverse leaves in place: the statements on objects that no log
// holds, and the schemas that extensions make. Some of it may fail where the reverse has dropped what it was about.
func Remains(h *history.History, window emit.Window) string {
	var made, dropped []ddl.Text
	matters := false
	cursor := h.CursorAt(0)
	for _, i := range window {
		for _, change := range h.Entries[i].Changes {
			e := change.After
			if change.Before != nil || e.Kind != schema.KindExtension && !e.IsMemberSetting() {
				continue
			}
			w := ddl.Writer{Catalog: cursor.Seek(i + 1)}
			unit := w.Plan(ddl.Request{Elements: []*schema.Element{e}, NoOwner: true})[0]
			made, dropped = append(made, unit.Create[0]), append(dropped, unit.Drop...)
			matters = matters || e.IsMemberSetting() || cmp.Or(e.Extension().Home, "pg_catalog") != "pg_catalog" || platform.Preinstalls(e.Name)
		}
	}
	if !matters {
		return ""
	}
	slices.Reverse(dropped)
	return string(ddl.Join(append(made, dropped...), ";\n", func(sql ddl.Text) ddl.Text { return sql })) + ";\n"
}

// WithOptionalLabels lets a script run on a server that has not loaded the providers of its security labels.
func WithOptionalLabels(script string) string {
	if !securityLabel().MatchString(script) {
		return script
	}
	var out strings.Builder
	done := 0
	for stmt, err := range syntax.Statements(script) {
		if err == nil && syntax.Tokenize(stmt.Text).Match(0, "security", "label") {
			out.WriteString(script[done:stmt.At] + string(ddl.Block(ddl.Text(stmt.Text)+"; EXCEPTION WHEN invalid_parameter_value THEN NULL")))
			done = stmt.At + len(stmt.Text)
		}
	}
	return out.String() + script[done:]
}

var (
	securityLabel  = text.Pattern(`(?i)security\s+label`)
	extensionEntry = text.Pattern(`(?m)^--\n-- Name: (?:EXTENSION )?(\S+); Type: (?:EXTENSION|COMMENT); .*\n--\n\n.*\n\n\n`)
)

// withoutHostedExtensions leaves out of a dump the extensions that may be only stand-ins.
func withoutHostedExtensions(dump string) string {
	return extensionEntry().ReplaceAllStringFunc(dump, func(entry string) string {
		if platform.Hosts(extensionEntry().FindStringSubmatch(entry)[1]) {
			return ""
		}
		return entry
	})
}
