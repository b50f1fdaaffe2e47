package pgsql

import (
	"iter"
	"runtime"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
)

// Stmt is one statement of a script, or one psql command.
type Stmt struct {
	// Text runs from the first token to the last, without the semicolon. The tree's locations are offsets into it.
	Text string
	// At and Line are where Text starts in the script.
	At, Line int
	// End is where the script goes on: past the semicolon, or past the line that closes the Rows.
	End int
	// Meta marks a psql command, such as \restrict. It has no Tree.
	Meta bool
	// Rows are the lines that follow a COPY … FROM stdin, without the closing \.
	Rows string
	Tree *Node
	// Newer lists the forms in Text that the parser's grammar lacks.
	Newer []Newer
}

// Place returns where the statement starts, for a message.
func (s *Stmt) Place() diag.Place { return s.PlaceAt(0) }

// PlaceAt returns the line of the statement that holds an offset.
func (s *Stmt) PlaceAt(at int) diag.Place {
	before := s.Text[:min(max(at, 0), len(s.Text))]
	start := strings.LastIndexByte(before, '\n') + 1
	line := s.Text[start:lineEnd(s.Text, start)]
	return diag.Place{Line: s.Line + strings.Count(before, "\n"), Text: excerpt(strings.TrimSpace(line))}
}

// Parse fills in the statement's Tree. A refusal has the line at fault, but no file.
func (s *Stmt) Parse() error {
	if s.Meta {
		return nil
	}
	p, f := parseText(s.Text)
	if f != nil {
		return f.At(s.PlaceAt(f.at))
	}
	if len(p.trees) != 1 {
		return diag.Refuse(SyntaxError, "cannot tell where this statement ends").At(s.Place()).WithHint("check its BEGIN ATOMIC and END")
	}
	s.Tree, s.Newer = p.trees[0].Stmt, p.newer
	return nil
}

// ParseScript splits a script and parses its statements.
func ParseScript(script string) ([]Stmt, error) {
	stmts, err := Split(script)
	if err != nil {
		return nil, err
	}
	return stmts, ParseAll(stmts)
}

// ParseAll parses statements on all cores, and returns the refusal of the first that has one.
func ParseAll(stmts []Stmt) error {
	i := 0
	for s, err := range ParseEach(stmts) {
		if err != nil {
			return err
		}
		stmts[i], i = s, i+1
	}
	return nil
}

// ParseEach yields parsed copies of statements in order, and ends after a refusal. Other cores parse
// a little ahead of the loop, so parsing overlaps its work and only a few trees are held at a time.
func ParseEach(stmts []Stmt) iter.Seq2[Stmt, error] {
	const batchSize = 32
	type batch struct {
		stmts []Stmt
		err   error
	}
	parse := func(stmts []Stmt) batch {
		for i := range stmts {
			if err := stmts[i].Parse(); err != nil {
				return batch{stmts[:i], err}
			}
		}
		return batch{stmts, nil}
	}
	return func(yield func(Stmt, error) bool) {
		var ahead []chan batch
		for rest := stmts; len(rest) > 0 || len(ahead) > 0; ahead = ahead[1:] {
			for len(rest) > 0 && len(ahead) < 4*runtime.GOMAXPROCS(0) {
				next, done := slices.Clone(rest[:min(batchSize, len(rest))]), make(chan batch, 1)
				go func() { done <- parse(next) }()
				rest, ahead = rest[len(next):], append(ahead, done)
			}
			parsed := <-ahead[0]
			for _, s := range parsed.stmts {
				if !yield(s, nil) {
					return
				}
			}
			if parsed.err != nil {
				yield(Stmt{}, parsed.err)
				return
			}
		}
	}
}
