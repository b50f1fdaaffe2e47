package pgsql

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"

	"example.com/retrofit/core/diag"
)

// The codes of this package's refusals.
const (
	SyntaxError diag.Code = "sql-syntax"
	TooLarge    diag.Code = "sql-too-large"
	BadName     diag.Code = "bad-name"
	// Unresolved is a name that nothing, or more than one thing, has.
	Unresolved diag.Code = "rule-exists-and-alive"
)

// parseTrees runs the parser. A fault comes with its byte offset.
func parseTrees(text string) ([]*pg.RawStmt, int, *diag.Refusal) {
	if at := strings.IndexByte(text, 0); at >= 0 {
		return nil, at, diag.Refuse(SyntaxError, "the SQL holds a NUL byte").WithHint("remove it: PostgreSQL's text cannot hold one")
	}
	if !utf8.ValidString(text) {
		return nil, 0, diag.Refuse(SyntaxError, "the SQL is not valid UTF-8").WithHint("save it as UTF-8")
	}
	tree, err := pg.Parse(text)
	if err == nil {
		return tree.Stmts, 0, nil
	}
	at := 0
	if fault, ok := errors.AsType[*parser.Error](err); ok {
		for n := 1; n < fault.Cursorpos && at < len(text); n++ {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
	}
	return nil, at, diag.Refuse(SyntaxError, "%s", excerpt(err.Error())).WithHint("correct the SQL")
}

// excerpt shortens text for a message.
func excerpt(text string) string {
	const most = 160
	line, _, more := strings.Cut(text, "\n")
	if len(line) > most {
		line, more = strings.ToValidUTF8(line[:most], ""), true
	}
	if more {
		return strings.TrimSpace(line) + " …"
	}
	return line
}

// Strings returns the values of a list of String nodes, such as the parts of a name.
func Strings(nodes []*pg.Node) []string {
	values := make([]string, len(nodes))
	for i, n := range nodes {
		values[i] = n.GetString_().GetSval()
	}
	return values
}

func unresolved(format string, args ...any) *diag.Refusal {
	return diag.Refuse(Unresolved, format, args...)
}
