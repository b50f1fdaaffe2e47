// Package syntax reads SQL text without a catalog: it scans and splits scripts, parses statements, and bridges
// the forms of PostgreSQL 17 and 18 that the parser's grammar lacks. It is the only package that uses unsafe.
package syntax

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"

	"example.com/retrofit/core/base/diag"
)

// The codes of this package's refusals.
const (
	SyntaxError diag.Code = "sql-syntax"
	TooLarge    diag.Code = "sql-too-large"
)

// Result is the statements of a text.
type Result struct {
	Trees []*pg.RawStmt
	Newer []Newer
}

// Error is a refusal with the byte offset of its cause.
type Error struct {
	*diag.Refusal
	Offset int
}

// Parse reads a text of any number of statements, with no psql commands.
func Parse(text string) (Result, *Error) { return parseText(text, nil) }

func parseText(text string, into *arena) (Result, *Error) {
	if f := cmp.Or(checkLimits(text), invisibleIn(text)); f != nil {
		return Result{}, f
	}
	trees, f := runParser(text, into)
	if f == nil {
		return Result{Trees: trees}, nil
	}
	b := newBridge(text)
	if len(b.newer) == 0 {
		return Result{}, f
	}
	trees, f = runParser(string(b.text), into)
	if f != nil {
		return Result{}, f
	}
	f = b.restoreMergeLists(trees, into)
	if f != nil {
		return Result{}, f
	}
	b.restore(trees)
	return Result{trees, b.newer}, nil
}

func runParser(text string, into *arena) ([]*pg.RawStmt, *Error) {
	var result *pg.ParseResult
	encoded, err := pg.ParseToJSON(text)
	switch {
	case err != nil:
		return nil, syntaxFault(text, err)
	case losesBareNegatives(text, encoded):
		// The text has parsed once, so only protobuf's own limit on depth can stop this.
		result, err = pg.Parse(text)
		if err != nil {
			return nil, tooDeep()
		}
	default:
		result, err = decode(withNegatives(text, encoded), into)
	}
	if err != nil {
		return nil, &Error{Refusal: diag.From(err)}
	}
	return result.Stmts, nil
}

func syntaxFault(text string, err error) *Error {
	at := 0
	if cause, ok := errors.AsType[*parser.Error](err); ok {
		for n := 1; n < cause.Cursorpos && at < len(text); n++ {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
	}
	refusal := diag.Refuse(SyntaxError, "%s", Excerpt(err.Error())).WithHint("correct the SQL")
	if f := explainSyntax(text, at, refusal); f != nil {
		return f
	}
	return &Error{refusal, at}
}

// Excerpt shortens text for a message.
func Excerpt(text string) string {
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
