package pgsql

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
	BadName     diag.Code = "bad-name"
	// NeedsObserve is SQL whose meaning depends on something that the catalog does not hold.
	NeedsObserve diag.Code = "needs-observe"
	// Unresolved is a name that nothing, or more than one thing, has.
	Unresolved diag.Code = "rule-exists-and-alive"
)

// parsed is the parser's reading of a text.
type parsed struct {
	trees []*pg.RawStmt
	newer []Newer
}

// fault is a refusal with the byte offset of its cause.
type fault struct {
	*diag.Refusal
	at int
}

func parseText(text string, into *arena) (parsed, *fault) {
	if f := cmp.Or(checkLimits(text), invisibleIn(text)); f != nil {
		return parsed{}, f
	}
	trees, f := runParser(text, into)
	if f == nil {
		return parsed{trees: trees}, nil
	}
	b := newBridge(text)
	if len(b.newer) == 0 {
		return parsed{}, f
	}
	trees, f = runParser(string(b.text), into)
	if f != nil {
		return parsed{}, f
	}
	f = b.restoreMergeLists(trees, into)
	if f != nil {
		return parsed{}, f
	}
	b.restore(trees)
	return parsed{trees, b.newer}, nil
}

func runParser(text string, into *arena) ([]*pg.RawStmt, *fault) {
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
		return nil, &fault{Refusal: diag.From(err)}
	}
	return result.Stmts, nil
}

func syntaxFault(text string, err error) *fault {
	at := 0
	if cause, ok := errors.AsType[*parser.Error](err); ok {
		for n := 1; n < cause.Cursorpos && at < len(text); n++ {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
	}
	refusal := diag.Refuse(SyntaxError, "%s", excerpt(err.Error())).WithHint("correct the SQL")
	if f := explainSyntax(text, at, refusal); f != nil {
		return f
	}
	return &fault{refusal, at}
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

func needsServer(what string) *diag.Refusal {
	return diag.Refuse(NeedsObserve, "%s cannot be known without a server", what)
}
