package pgsql

import (
	"iter"
	"runtime"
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
func (s *Stmt) Parse() error { return s.parse(nil) }

func (s *Stmt) parse(into *arena) error {
	if s.Meta {
		return nil
	}
	p, f := parseText(s.Text, into)
	if f != nil {
		return f.At(s.PlaceAt(f.at))
	}
	if len(p.trees) != 1 {
		return diag.Refuse(SyntaxError, "cannot tell where this statement ends").At(s.Place()).WithHint("check its BEGIN ATOMIC and END")
	}
	s.Tree, s.Newer = p.trees[0].Stmt, p.newer
	return nil
}

// Parsed is a statement that has its Tree, with its tokens.
type Parsed struct {
	Stmt
	Tokens Tokens
}

// batch is some statements that one core parses.
type batch struct {
	arena
	parsed []Parsed
	err    error
	done   chan struct{}
}

func (b *batch) parse(stmts []Stmt) {
	b.reset()
	b.parsed = make([]Parsed, 0, len(stmts))
	for _, s := range stmts {
		if b.err = s.parse(&b.arena); b.err != nil {
			break
		}
		b.parsed = append(b.parsed, Parsed{s, b.tokenize(s.Text)})
	}
	b.done <- struct{}{}
}

// ParseEach yields statements in order, parsed, and ends after a refusal. Other cores parse a little ahead of the loop.
// A tree and its tokens are good only until the loop's next turn; the strings in them last.
func ParseEach(stmts []Stmt) iter.Seq2[*Parsed, error] {
	const batchSize = 16
	return func(yield func(*Parsed, error) bool) {
		var ahead []*batch
		start := func(b *batch) {
			next := stmts[:min(batchSize, len(stmts))]
			stmts, ahead = stmts[len(next):], append(ahead, b)
			go b.parse(next)
		}
		for len(stmts) > 0 && len(ahead) < 4*runtime.GOMAXPROCS(0) {
			start(&batch{done: make(chan struct{}, 1)})
		}
		for ; len(ahead) > 0; ahead = ahead[1:] {
			b := ahead[0]
			<-b.done
			for i := range b.parsed {
				if !yield(&b.parsed[i], nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
				return
			}
			if len(stmts) > 0 {
				start(b)
			}
		}
	}
}
