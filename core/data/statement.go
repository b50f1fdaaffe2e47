package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// statement is as much of one statement as its tokens tell. Rows are never given to the parser: they can be any size.
type statement struct {
	// text has no semicolon, and no rows of a COPY.
	text, copyRows string
	*head
}

// head is a statement up to its rows. The many statements of a seed share one.
type head struct {
	syntax.Tokens
	// verb is insert, copy, update, delete, merge, truncate or setval; or empty.
	verb   string
	verbAt int
	// table is the name of what the statement writes, or for setval of the sequence.
	table             []string
	tableAt, tableEnd int
	// list is the token that opens the column list, or 0 if there is none.
	list    int
	columns []string
	// rest is the token after the table, its alias and its column list.
	rest int
	// hasRows marks INSERT … VALUES, whose Tokens end with that word, and COPY … FROM stdin.
	hasRows bool
	// cells is a reusable buffer for one row, so that a million statements do not each allocate one.
	cells []cell
}

// read looks at a statement. previous is the head of the one before, or nil.
func read(stmt syntax.Stmt, previous *head) statement {
	s := statement{text: stmt.Text, copyRows: stmt.Rows, head: previous}
	if previous == nil || previous.verb != "insert" || !previous.hasRows ||
		!strings.HasPrefix(s.text, previous.Text) || !strings.HasPrefix(strings.TrimLeft(s.text[len(previous.Text):], " \t\r\n"), "(") {
		s.head = readHead(s.text)
	}
	return s
}

func readFirst(text string, previous *head) statement {
	for stmt := range syntax.Statements(text) {
		return read(stmt, previous)
	}
	return statement{head: &head{}}
}

func readHead(text string) *head {
	h := &head{Tokens: syntax.Tokens{Text: text}}
	depth := 0
	for t := range syntax.Scan(text) {
		if t.Kind == syntax.CommentToken {
			continue
		}
		h.List = append(h.List, t)
		depth += nesting(t)
		before := h.Get(h.Len() - 2)
		if depth == 0 && t.Is("values") && h.Get(0).Is("insert") && !before.IsAny("default", "into", ".", "as") {
			h.Text = text[:t.End()]
			break
		}
	}
	h.readTarget()
	if h.verb == "insert" && len(h.Text) < len(text) {
		source := h.rest
		if h.Get(source).Is("overriding") {
			source += 3
		}
		h.hasRows = source == h.Len()-1
		if !h.hasRows { // as in SELECT … UNION VALUES
			h.Tokens = syntax.Tokenize(text)
		}
	}
	return h
}

func nesting(t syntax.Token) int {
	if t.Kind == syntax.PunctToken {
		switch t.Text {
		case "(", "[":
			return 1
		case ")", "]":
			return -1
		}
	}
	return 0
}

func (h *head) readTarget() {
	if h.Get(0).Is("with") {
		h.verbAt = h.Until(0, "insert", "update", "delete", "merge", "select")
	}
	verb, i := h.Get(h.verbAt), h.verbAt+1
	if verb.Is("select") {
		h.readCounter(i)
	}
	if !verb.IsAny("insert", "copy", "update", "delete", "merge", "truncate") {
		return
	}
	for h.Get(i).IsAny("into", "from", "table", "only") {
		i++
	}
	if !h.Get(i).IsName() {
		return
	}
	h.verb, h.table, h.tableAt, h.tableEnd = verb.Name(), h.Names(i), i, h.NameEnd(i)
	h.rest = h.tableEnd
	if h.verb == "insert" && h.Get(h.rest).Is("as") {
		h.rest += 2
	}
	if h.loads() && h.Get(h.rest).Is("(") && !h.Get(h.rest+1).IsAny("select", "with", "table", "(") && !h.Match(h.rest+1, "values", "(") {
		h.list, h.rest = h.rest, h.Next(h.rest)
		for _, item := range h.Items(h.list+1, h.rest-1) {
			h.columns = append(h.columns, h.Get(item[0]).Name())
		}
	}
	h.hasRows = h.verb == "copy" && h.Match(h.rest, "from", "stdin")
}

// readCounter recognizes the setval with which pg_dump restores a sequence.
func (h *head) readCounter(i int) {
	if h.Match(i, "pg_catalog", ".") {
		i += 2
	}
	if name, isText := (cell{text: h.Get(i + 2).Text, plain: true}).value(); h.Match(i, "setval", "(") && isText {
		if names, err := pgsql.SplitName(name); err == nil {
			h.verb, h.table = "setval", names
		}
	}
}

// loads reports whether the statement adds rows to its table.
func (h *head) loads() bool { return h.verb == "insert" || h.verb == "copy" }

// readable reports whether the rows can be cut into cells: a COPY with options may have any format.
func (h *head) readable() bool { return h.hasRows && (h.verb == "insert" || h.rest+2 == h.Len()) }

// overrides reports whether the statement may give values to an identity column.
func (h *head) overrides() bool { return h.verb == "copy" || h.Get(h.rest).Is("overriding") }

// changesRows reports whether the statement works on rows that are there already.
func (h *head) changesRows() bool {
	return h.verb != "" && h.verb != "setval" && !h.hasRows && !h.Match(h.rest, "default", "values")
}

// isLiteral reports whether the statement is rows that depend on nothing in the database.
func (s statement) isLiteral() bool {
	if s.verb == "copy" || !s.hasRows {
		return s.hasRows || s.isDefaultRow()
	}
	for t := range syntax.Scan(s.text[len(s.Text):]) {
		if t.Kind == syntax.WordToken && t.IsAny("select", "table") {
			return false
		}
	}
	return true
}

// conflictClause returns the ON CONFLICT that follows the rows of an INSERT, if it has one.
func (s statement) conflictClause() string {
	if s.verb != "insert" || !s.hasRows {
		return ""
	}
	rows := s.text[len(s.Text):]
	var before syntax.Token
	for t := range syntax.Scan(rows) {
		if before.Is("on") && t.Is("conflict") {
			return rows[before.At:]
		}
		if t.Kind != syntax.CommentToken {
			before = t
		}
	}
	return ""
}

func (h *head) isDefaultRow() bool {
	return h.verb == "insert" && h.verbAt == 0 && h.Match(h.rest, "default", "values") && h.rest+2 == h.Len()
}

// runsInAnyOrder reports whether the statement is rows whose values cannot depend on what has run before:
// they have no query, and call no sequence and no function of the schema's own.
func (s statement) runsInAnyOrder(c *schema.Catalog, path []string) bool {
	if s.verb == "copy" || !s.hasRows {
		return s.isLiteral()
	}
	rows := s.text[len(s.Text):]
	if strings.Count(rows, "(") == 1 {
		return true
	}
	var names []string
	dotted := false
	for t := range syntax.Scan(rows) {
		switch {
		case t.Kind == syntax.CommentToken, t.Is("."):
		case t.Kind == syntax.WordToken && t.IsAny("select", "table"):
			return false
		case t.IsName() && dotted:
			names = append(names, t.Name())
		case t.IsName():
			names = append(names[:0], t.Name())
		case len(names) > 0 && t.Is("(") &&
			(slices.Contains(sequenceFunctions, names[len(names)-1]) || find(c, path, names, schema.AnyRoutine) != nil):
			return false
		default:
			names = names[:0]
		}
		dotted = t.Is(".")
	}
	return true
}

// dependsOnOrder reports whether a body loads rows that must keep their place.
func dependsOnOrder(c *schema.Catalog, path []string, body string) bool {
	var previous *head
	for stmt := range syntax.Statements(body) {
		s := read(stmt, previous)
		previous = s.head
		if s.loads() && !s.runsInAnyOrder(c, path) {
			return true
		}
	}
	return false
}

var sequenceFunctions = []string{"currval", "lastval", "nextval", "setval"}
