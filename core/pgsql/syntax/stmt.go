package syntax

import (
	"strings"
	"unsafe"

	"example.com/retrofit/core/base/diag"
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
	return diag.Place{Line: s.Line + strings.Count(before, "\n"), Text: s.quotable(strings.TrimSpace(line))}
}

// Parse fills in the statement's Tree. A refusal has the line at fault, but no file.
func (s *Stmt) Parse() error { return s.parse(nil) }

func (s *Stmt) parse(into *arena) error {
	if s.Meta {
		return nil
	}
	p, f := parseText(s.Text, into)
	if f != nil {
		refusal := f.At(s.PlaceAt(f.Offset))
		if s.mayShowPassword() {
			refusal.Message = withoutHiddenToken(refusal.Message, refusal.Text)
		}
		return refusal
	}
	if len(p.Trees) != 1 {
		return diag.Refuse(SyntaxError, "cannot tell where this statement ends").At(s.Place()).WithHint("check its BEGIN ATOMIC and END")
	}
	s.Tree, s.Newer = p.Trees[0].Stmt, p.Newer
	return nil
}

// OffsetOf returns where a string starts in the statement's text, if it was sliced from that text.
func (s *Stmt) OffsetOf(part string) (at int, isPart bool) {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(s.Text)))
	return int(offset), offset < uintptr(len(s.Text))
}
