package pgsql

import (
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// maskPlaceholders replaces @name, :name and sqlc.arg(name) with $1 and spaces, which keeps every offset.
func maskPlaceholders(text string) string {
	if !strings.ContainsAny(text, "@:") && !strings.Contains(text, "sqlc.") {
		return text
	}
	masked := []byte(text)
	eachPlaceholder(text, func(start, end int, afterIn bool) {
		param := "$1"
		if afterIn && end-start >= len("($1)") {
			param = "($1)"
		}
		copy(masked[start:end], param+strings.Repeat(" ", end-start))
	}, func(ts syntax.Tokens, i int) {
		masked[ts.Get(i+1).At] = '_' // a call of an unknown function, whose argument is a whole row
	})
	return string(masked)
}

// embeddedSource returns the table that a name at a token stands for, if it is the argument of sqlc.embed, which is never a column.
func (b *binding) embeddedSource(names []string, token int) *source {
	if b.code == nil || !b.Match(token-2, "sqlc_embed", "(") {
		return nil
	}
	return b.findSource(names)
}

// NumberPlaceholders returns an application's query as the server takes it, with $1, $2 and so on.
func NumberPlaceholders(text string) string {
	var splices []Splice
	numbers := map[string]int{}
	eachPlaceholder(text, func(start, end int, afterIn bool) {
		name := text[start:end]
		if numbers[name] == 0 {
			numbers[name] = len(numbers) + 1
		}
		param := " $" + strconv.Itoa(numbers[name])
		if afterIn {
			param = "(" + param + ")"
		}
		splices = append(splices, Splice{start, end, param})
	}, func(ts syntax.Tokens, i int) {
		end := ts.Next(i+3) - 1
		splices = append(splices, Splice{ts.Get(i).At, ts.Get(end).End(), ts.Cut(i+4, end) + ".*"})
	})
	return Spliced(text, splices)
}

// eachPlaceholder calls mask with the bounds of each, and embed with the first token of each sqlc.embed(table).
func eachPlaceholder(text string, mask func(start, end int, afterIn bool), embed func(ts syntax.Tokens, i int)) {
	ts := syntax.Tokenize(text)
	// inSubscript has an entry for each open bracket. In a subscript, a colon between two operands makes a slice.
	inSubscript := []bool{false}
	for i := 0; i < ts.Len(); i++ {
		t, before, next := ts.Get(i), ts.Get(i-1), ts.Get(i+1)
		touchesName := next.At == t.End() && next.IsName()
		switch {
		case ts.Match(i, "sqlc", ".", "embed", "("):
			embed(ts, i)
		case ts.Match(i, "sqlc", ".") && ts.Get(i+3).Is("("):
			end := ts.Next(i+3) - 1
			mask(t.At, ts.Get(end).End(), before.Is("in"))
			i = end
		case t.Kind == syntax.OperatorToken && touchesName && strings.HasSuffix(t.Text, "@") && !t.IsAny("<@", "@@", "^@", "@@@", "@-@"):
			mask(t.End()-1, next.End(), before.Is("in"))
		case t.Is(":") && (touchesName || next.At == t.End() && next.Kind == syntax.StringToken):
			if !last(inSubscript) || before.Is("[") || before.Kind == syntax.OperatorToken || before.Is(":") {
				mask(t.At, next.End(), before.Is("in"))
			}
		case t.Nesting() > 0:
			inSubscript = append(inSubscript, t.Is("[") && !before.IsAny("array", "[", ","))
		case t.Nesting() < 0 && len(inSubscript) > 1:
			inSubscript = inSubscript[:len(inSubscript)-1]
		}
	}
}

// SplitQueries returns the bounds of the statements in an application's file. One ends at a semicolon, or at the next "-- name:" comment.
func SplitQueries(text string) (bounds [][2]int) {
	start, end := -1, 0
	for t := range syntax.Scan(text) {
		switch {
		case t.Is(";") || isHeader(t):
			if start >= 0 {
				bounds = append(bounds, [2]int{start, end})
			}
			start = -1
		case t.Kind == syntax.CommentToken:
		case start < 0:
			start, end = t.At, t.End()
		default:
			end = t.End()
		}
	}
	if start >= 0 {
		bounds = append(bounds, [2]int{start, end})
	}
	return bounds
}

func isHeader(t syntax.Token) bool {
	return t.Kind == syntax.CommentToken && strings.HasPrefix(strings.TrimLeft(t.Text, "-/* \t:"), "name") &&
		(strings.Contains(t.Text, "name:") || strings.Contains(t.Text, ":name "))
}

// QueryName returns the name in the last "-- name:" comment of the text before a statement, or "".
func QueryName(before string) (name string) {
	for t := range syntax.Scan(before) {
		if !isHeader(t) {
			continue
		}
		_, rest, _ := strings.Cut(t.Text, "name")
		name, _, _ = strings.Cut(strings.TrimLeft(rest, ": \t"), " ")
	}
	return name
}
