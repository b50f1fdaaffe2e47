package data

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// rowsPerInsert keeps a statement small enough for the server to plan cheaply.
const rowsPerInsert = 1000

// inserts writes rows as INSERT statements.
type inserts struct {
	// head ends in VALUES, and tail is what follows the rows.
	head, tail string
	// single keeps all rows in one statement, as rows that refer to each other need.
	single bool
	done   []string
	open   strings.Builder
	rows   int
}

func (w *inserts) add(values []string) {
	if w.rows == 0 {
		w.open.WriteString(w.head)
	} else {
		w.open.WriteByte(',')
	}
	w.open.WriteString("\n  (")
	for i, value := range values {
		if i > 0 {
			w.open.WriteString(", ")
		}
		w.open.WriteString(value)
	}
	w.open.WriteByte(')')
	w.rows++
	if w.rows == rowsPerInsert && !w.single {
		w.statements()
	}
}

func (w *inserts) statements() []string {
	if w.rows > 0 {
		w.open.WriteString(w.tail + ";")
		w.done, w.rows = append(w.done, w.open.String()), 0
		size := w.open.Len()
		w.open.Reset()
		w.open.Grow(min(size+size/16, 1<<20))
	}
	return w.done
}

// withoutCopy formats the COPY blocks of a body as INSERT, for runners that cannot feed standard input.
func withoutCopy(body string, single bool) string {
	var edits []edit
	for stmt := range syntax.Statements(body) {
		if stmt.Text == "" || stmt.Text[0]|0x20 != 'c' {
			continue
		}
		s := read(stmt, nil)
		if s.verb != "copy" || !s.readable() {
			continue
		}
		w := inserts{head: "INSERT INTO " + s.Cut(s.tableAt, s.rest) + " OVERRIDING SYSTEM VALUE VALUES", single: single}
		var values []string
		s.eachRow(func(r row) {
			values = values[:0]
			for _, c := range r.cells {
				values = append(values, c.sql())
			}
			w.add(values)
		})
		edits = append(edits, edit{stmt.At, stmt.End, strings.Join(append(w.statements(), ""), "\n")})
	}
	if edits == nil {
		return body
	}
	return apply(body, edits)
}
