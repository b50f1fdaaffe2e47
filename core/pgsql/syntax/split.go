package syntax

import (
	"iter"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// Split cuts a script into statements where psql would, without parsing them.
func Split(script string) ([]Stmt, error) {
	var stmts []Stmt
	for s, err := range Statements(script) {
		if err != nil {
			return nil, err
		}
		stmts = append(stmts, s)
	}
	return stmts, nil
}

// Statements is Split one statement at a time. An error is the last thing that it yields.
func Statements(script string) iter.Seq2[Stmt, error] {
	return func(yield func(Stmt, error) bool) {
		line, counted := 1, 0
		for first := scanToken(script, 0); first.Kind != NoToken; {
			if first.Kind == CommentToken || first.Is(";") {
				first = scanToken(script, first.End())
				continue
			}
			line, counted = line+strings.Count(script[counted:first.At], "\n"), first.At
			s := Stmt{At: first.At, Line: line, Meta: first.Is(`\`)}
			next, err := s.cut(script, first)
			s.End = next
			if strings.HasPrefix(script[next:], ";") {
				s.End++
			}
			if !yield(s, err) || err != nil {
				return
			}
			first = scanToken(script, next)
		}
	}
}

// cut finds the statement's text and rows, and returns the offset at which the script goes on.
func (s *Stmt) cut(script string, first Token) (int, error) {
	next := lineEnd(script, s.At)
	if s.Meta {
		s.Text = strings.TrimSpace(script[s.At:next])
	} else {
		end, stop := statementEnd(script, first)
		s.Text, next = script[s.At:end], stop.At
		if stop.Kind == UnclosedToken {
			return 0, diag.Refuse(SyntaxError, "a quote or comment that opens here is never closed").
				At(s.PlaceAt(stop.At - s.At)).WithHint("close it")
		}
	}
	if !first.Is("copy") && !strings.HasPrefix(s.Text, `\copy`) || Tokenize(s.Text).Find(0, "from", "stdin") < 0 {
		return next, nil
	}
	return s.cutRows(script, next)
}

// statementEnd returns the offset past a statement's last token, and the token that ends it.
func statementEnd(script string, t Token) (int, Token) {
	creates := t.Is("create")
	var previous Token
	for depth, blocks := 0, 0; ; t = scanToken(script, t.End()) {
		switch t.Kind {
		case CommentToken:
			continue
		case NoToken:
			return previous.End(), t
		case UnclosedToken:
			return t.End(), t
		case PunctToken:
			depth = max(0, depth+t.Nesting())
			if t.Text == `\` || t.Text == ";" && depth == 0 && blocks == 0 {
				return previous.End(), t
			}
		case WordToken:
			switch {
			case !creates || depth > 0:
			case t.Is("atomic") && previous.Is("begin"):
				blocks++
			case blocks > 0 && t.Is("end") && previous.IsAny(";", "atomic"):
				blocks--
			}
		}
		previous = t
	}
}

// cutRows takes the lines after the one that holds an offset, up to the line \. or the script's end.
func (s *Stmt) cutRows(script string, at int) (int, error) {
	rest, rows, _ := strings.Cut(script[at:], "\n")
	if Tokenize(strings.TrimPrefix(rest, ";")).Len() > 0 {
		return 0, diag.Refuse(SyntaxError, "another statement follows COPY … FROM stdin on its line").
			At(s.Place()).WithHint("move it below the rows")
	}
	size := 0
	for line := range strings.Lines(rows) {
		if strings.TrimRight(line, "\r\n") == `\.` {
			s.Rows = rows[:size]
			return len(script) - len(rows) + size + len(line), nil
		}
		if strings.HasPrefix(line, `\.`) && strings.TrimSpace(line) == `\.` {
			return 0, diag.Refuse(SyntaxError, `spaces follow the \. that closes this COPY, so the rest of the file would be read as its rows`).
				At(s.Place()).WithHint("remove them, and see that the rows have not gained some too")
		}
		size += len(line)
	}
	s.Rows = rows
	return len(script), nil
}
