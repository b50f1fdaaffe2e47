package syntax

import (
	"strings"
	"unicode/utf8"

	"example.com/retrofit/core/base/diag"
)

// The limits on one statement. The parser is C: past them it would run out of memory or stack,
// and take the process with it.
const (
	MaxStatementBytes = 32 << 20
	MaxNesting        = 3000
)

func checkLimits(text string) *Error {
	if len(text) > MaxStatementBytes {
		return &Error{Refusal: diag.Refuse(TooLarge, "a statement is longer than %d MiB", MaxStatementBytes>>20).
			WithHint("split it into several statements, or load its rows with COPY")}
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return &Error{diag.Refuse(SyntaxError, "the SQL holds a NUL byte").WithHint("remove it: PostgreSQL's text cannot hold one"), at}
	}
	if !utf8.ValidString(text) {
		return &Error{Refusal: diag.Refuse(SyntaxError, "the SQL is not valid UTF-8").WithHint("save it as UTF-8")}
	}
	if len(text) > MaxNesting && nesting(text) > MaxNesting {
		return tooDeep()
	}
	return nil
}

func tooDeep() *Error {
	return &Error{Refusal: diag.Refuse(TooLarge, "a statement nests or chains too deeply: the limit is about %d operations", MaxNesting).
		WithHint("split it into several statements, or write a long chain as a VALUES list")}
}

// nesting estimates the depth of the tree that a text parses to. Chains such as 1+1+1 deepen it
// as parentheses do; lists, AND and OR do not.
func nesting(text string) int {
	type group struct {
		chain, longest, joins, inner int
		// betweens counts the BETWEENs that still lack their AND.
		betweens int
		isCase   bool
	}
	depth := func(g group) int { return 1 + max(g.chain, g.longest) + g.joins + g.inner }
	open := []group{{}}
	closeGroup := func() {
		inner := depth(last(open))
		open = open[:len(open)-1]
		open[len(open)-1].inner = max(last(open).inner, inner)
	}
	var previous Token
	for t := range Scan(text) {
		switch g := &open[len(open)-1]; {
		case len(open) > MaxNesting:
			return len(open)
		case t.Kind == CommentToken:
			if inner := strings.Count(t.Text, "/*"); inner > MaxNesting { // the parser's time grows with their square
				return inner
			}
			continue
		case t.Kind == WordToken && previous.Is("."): // a name, even if it looks like a keyword
		case t.Nesting() > 0, t.Is("case"):
			open = append(open, group{isCase: t.Is("case")})
		case t.Nesting() < 0:
			for wasCase := true; wasCase && len(open) > 1; closeGroup() {
				wasCase = last(open).isCase
			}
		case t.Is("end") && g.isCase:
			closeGroup()
		case t.Is("between"):
			g.chain, g.betweens = g.chain+1, g.betweens+1
		case t.Is("and") && g.betweens > 0:
			g.betweens--
		case t.IsAny(",", ";", "and", "or", "when"):
			g.chain, g.longest = 0, max(g.chain, g.longest)
		case t.IsAny("union", "intersect", "except", "join"):
			g.chain, g.longest, g.joins = 0, max(g.chain, g.longest), g.joins+1
		case t.Kind == OperatorToken, t.IsAny("::", "not", "is", "isnull", "notnull", "collate", "at", "in", "operator", "like", "ilike", "similar"):
			g.chain++
		}
		previous = t
	}
	for len(open) > 1 {
		closeGroup()
	}
	return depth(open[0])
}

func last[T any](list []T) T { return list[len(list)-1] }
