package runner

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// lineWriter builds SQL from some of the lines of a file. It replaces the others with empty lines outside quotes,
// where they change nothing, so that statements keep their line numbers.
type lineWriter struct {
	sql strings.Builder
	// owed counts the empty lines that are still to be written, and outside is an offset that is known to be outside quotes.
	owed, outside int
}

func (w *lineWriter) keep(line string) {
	w.sql.WriteString(line)
	w.catchUp()
}

func (w *lineWriter) skip() {
	w.owed++
	w.catchUp()
}

func (w *lineWriter) catchUp() {
	if w.owed > 0 && lastToken(w.sql.String()[w.outside:]).Kind != syntax.UnclosedToken {
		w.sql.WriteString(strings.Repeat("\n", w.owed))
		w.owed, w.outside = 0, w.sql.Len()
	}
}

func lastToken(sql string) (last syntax.Token) {
	for t := range syntax.Scan(sql) {
		last = t
	}
	return last
}

// endStatement ends whatever statement is open. The CR ends a comment before it, and is not counted as a line.
const endStatement = "\r;"

// withSemicolons ends a statement at each delimiter that is outside quotes and parentheses.
func withSemicolons(sql, delimiter string) string {
	if delimiter == "" || strings.TrimSpace(delimiter) == ";" {
		return sql
	}
	var out strings.Builder
	start := 0
	for from := 0; ; {
		at := strings.Index(sql[from:], delimiter)
		if at < 0 {
			return out.String() + sql[start:]
		}
		at += from
		from = at + len(delimiter)
		if statement := sql[start:at]; isWhole(statement) {
			out.WriteString(statement + endStatement + strings.Repeat("\n", strings.Count(delimiter, "\n")))
			start = from
		}
	}
}

func isWhole(sql string) bool {
	depth := 0
	for t := range syntax.Scan(sql) {
		switch {
		case t.Kind == syntax.UnclosedToken:
			return false
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
	}
	return depth == 0
}
