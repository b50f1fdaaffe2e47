package pgsql

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Publication is what the statements of a publication amount to. It is read from their tokens, so replay may use it.
type Publication struct {
	Name      string
	AllTables bool
	Members   []PublicationMember
	// Options holds the value, as written, of each option that is given.
	Options map[string]string
}

// PublicationMember is a table or a schema in a publication's list.
type PublicationMember struct {
	IsSchema bool
	// ID is 0 for what no log holds.
	ID schema.ID
	// Name has any ONLY. Columns and Where are without their parentheses.
	Name, Columns, Where schema.SQL
}

// IsPublication reports whether an element is one.
func IsPublication(e *schema.Element) bool {
	return e != nil && e.Kind == schema.KindVerbatim && e.Verbatim().Class == "PUBLICATION"
}

// ReadPublication folds a publication's CREATE and the ALTER statements after it.
func ReadPublication(e *schema.Element) Publication {
	sql := e.Verbatim().Statement
	p, ts := Publication{Name: e.Name, Options: map[string]string{}}, syntax.Tokenize(sql.Text)
	for start := 0; start < ts.Len(); start = ts.Until(start, ";") + 1 {
		verb, end := start+3, ts.Until(start, ";")
		list := min(ts.Until(verb, "with"), end)
		switch {
		case !ts.Get(start + 1).Is("publication"):
		case ts.Match(verb, "set", "("):
			p.readOptions(ts, verb+1)
		case ts.Match(verb, "for", "all", "tables"):
			p.AllTables = true
		case ts.Get(verb).Is("set"):
			p.Members = readMembers(sql, ts, verb+1, list)
		case ts.Get(verb).IsAny("for", "add"):
			p.Members = append(p.Members, readMembers(sql, ts, verb+1, list)...)
		case ts.Get(verb).Is("drop"):
			for _, gone := range readMembers(sql, ts, verb+1, list) {
				p.Members = slices.DeleteFunc(p.Members, gone.IsSameObject)
			}
		}
		if list < end {
			p.readOptions(ts, list+1)
		}
	}
	return p
}

// ReplacesMembers reports whether some statements give a publication a whole new list.
func ReplacesMembers(sql schema.SQL) bool {
	ts := syntax.Tokenize(sql.Text)
	for start := 0; start < ts.Len(); start = ts.Until(start, ";") + 1 {
		if ts.Match(start, "alter", "publication") && ts.Get(start+3).Is("set") && !ts.Get(start+4).Is("(") {
			return true
		}
	}
	return false
}

func (p *Publication) readOptions(ts syntax.Tokens, open int) {
	for _, item := range ts.Items(open+1, ts.Next(open)-1) {
		value := ts.Cut(item[0]+2, item[1])
		if value == "" {
			value = "true"
		}
		p.Options[ts.Get(item[0]).Name()] = value
	}
}

func readMembers(sql schema.SQL, ts syntax.Tokens, from, to int) (members []PublicationMember) {
	isSchema := false
	for _, item := range ts.Items(from, to) {
		at := item[0]
		switch {
		case ts.Match(at, "tables", "in", "schema"):
			at, isSchema = at+3, true
		case ts.Get(at).Is("table"):
			at, isSchema = at+1, false
		}
		end := at + 1
		if ts.Match(at, "only", "(") {
			end = ts.Next(end)
		}
		end = min(ts.Until(end, "(", "where"), item[1])
		member := PublicationMember{IsSchema: isSchema, Name: cutBound(sql, ts, at, end)}
		for _, ref := range member.Name.Refs {
			if ref.Form == nameRef {
				member.ID = ref.Target
			}
		}
		if ts.Get(end).Is("(") {
			member.Columns = cutBound(sql, ts, end+1, ts.Next(end)-1)
			end = ts.Next(end)
		}
		if ts.Get(end).Is("where") {
			member.Where = cutBound(sql, ts, end+2, item[1]-1)
		}
		members = append(members, member)
	}
	return members
}

// cutBound returns some tokens of bound SQL, for a place where one table is in scope and no name can be captured.
func cutBound(sql schema.SQL, ts syntax.Tokens, from, to int) schema.SQL {
	start, piece := ts.Get(from).At, schema.SQL{Text: ts.Cut(from, to)}
	for _, ref := range sql.Refs {
		ref.At -= start
		if ref.Form == sourceRef || ref.Form == keepRef || ref.At < 0 || ref.At+ref.Len > len(piece.Text) {
			continue
		}
		if ref.Form == bareRef {
			ref.Form, ref.Text = columnRef, ""
		}
		piece.Refs = append(piece.Refs, ref)
	}
	return piece
}

// IsSameObject reports whether two members are of one table or schema.
func (m PublicationMember) IsSameObject(other PublicationMember) bool {
	lastName := func(sql schema.SQL) string {
		ts := syntax.Tokenize(strings.TrimRight(sql.Text, "*) "))
		return ts.Get(ts.Len() - 1).Name()
	}
	return m.IsSchema == other.IsSchema && m.ID == other.ID && (m.ID != 0 || lastName(m.Name) == lastName(other.Name))
}

// Object returns a member's name as to_regclass or to_regnamespace reads it, and whether child tables join with it.
func (m PublicationMember) Object(c *schema.Catalog) (name string, withChildren bool) {
	ts := syntax.Tokenize(Render(c, m.Name))
	for i := range ts.Len() {
		if !ts.Get(i).IsAny("only", "(", ")", "*") {
			name += ts.Cut(i, i+1)
		}
	}
	return name, !m.IsSchema && !ts.Get(0).Is("only")
}

// Uses lists the elements that a member names.
func (m PublicationMember) Uses() []schema.ID {
	var ids []schema.ID
	for _, ref := range slices.Concat(m.Name.Refs, m.Columns.Refs, m.Where.Refs) {
		if ref.Target != 0 {
			ids = append(ids, ref.Target)
		}
	}
	return ids
}

// IsWhole reports whether a member has neither a column list nor a row filter.
func (m PublicationMember) IsWhole() bool { return m.Columns.IsZero() && m.Where.IsZero() }

// Statement returns the one CREATE that makes the publication.
func (p Publication) Statement() schema.SQL {
	out := new(Composer).Write("CREATE PUBLICATION " + Ident(p.Name))
	switch {
	case p.AllTables:
		out.Write(" FOR ALL TABLES")
	case len(p.Members) > 0:
		out.Write(" FOR ").Embed(MemberList(p.Members))
	}
	if len(p.Options) > 0 {
		out.Write(" WITH (" + optionList(p.Options) + ")")
	}
	return out.SQL()
}

// MemberList writes members as CREATE and ALTER PUBLICATION take them.
func MemberList(members []PublicationMember) schema.SQL {
	var out Composer
	for i, m := range members {
		if i > 0 {
			out.Write(", ")
		}
		// PostgreSQL 14 takes the word TABLE only once.
		switch {
		case i > 0 && m.IsSchema == members[i-1].IsSchema:
		case m.IsSchema:
			out.Write("TABLES IN SCHEMA ")
		default:
			out.Write("TABLE ")
		}
		out.Embed(m.Name)
		if !m.Columns.IsZero() {
			out.Write(" (").Embed(m.Columns).Write(")")
		}
		if !m.Where.IsZero() {
			out.Write(" WHERE (").Embed(m.Where).Write(")")
		}
	}
	return out.SQL()
}

// OptionChanges lists the options that take a publication from another's to its own, or is empty.
func (p Publication) OptionChanges(from Publication) string {
	changes := maps.Clone(p.Options)
	for name, value := range from.Options {
		if now, kept := changes[name]; !kept {
			changes[name] = Literal(publicationDefaults[name])
		} else if now == value {
			delete(changes, name)
		}
	}
	return optionList(changes)
}

func optionList(options map[string]string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		items = append(items, Ident(name)+" = "+options[name])
	}
	return strings.Join(items, ", ")
}

// IsOff reports whether the value of a boolean option, as written, is false.
func IsOff(value string) bool {
	return slices.Contains([]string{"false", "f", "off", "no", "n", "0"}, strings.ToLower(strings.Trim(value, "'")))
}
