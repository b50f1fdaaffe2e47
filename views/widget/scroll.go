package widget

import (
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
)

// Scroll is a window on a page. It counts in pieces, so its cost does not depend on the page's length.
type Scroll struct {
	piece, row    int
	width, height int
	// pieces holds, for each row last shown, the piece that it is of.
	pieces []int
	more   bool
}

// PieceAt is the piece that a row of the window shows, or -1.
func (s *Scroll) PieceAt(row int) int {
	if row < 0 || row >= len(s.pieces) {
		return -1
	}
	return s.pieces[row]
}

// To puts a piece at the top.
func (s *Scroll) To(piece int) { s.piece, s.row = piece, 0 }

// By moves so many rows down.
func (s *Scroll) By(rows int) { s.row += rows }

// Reveal moves no further than it takes to show the pieces from first to last, or else the first.
func (s *Scroll) Reveal(page *Page, first, last int) {
	rows := 0
	for i := s.piece; i <= last && i < page.size; i++ {
		rows += len(page.piece(i, s.width))
	}
	if rows-s.row > s.height {
		s.row = rows - s.height
		s.clamp(page)
	}
	if first < s.piece || first == s.piece && s.row > 0 {
		s.To(first)
	}
}

// Do moves for an action, and reports whether it is one that moves.
func (s *Scroll) Do(action keymap.Action, page *Page) bool {
	switch action {
	case keymap.Top:
		s.To(0)
	case keymap.Bottom:
		s.To(page.size)
	default:
		rows, moves := stride(action, s.height)
		s.By(rows)
		return moves
	}
	return true
}

func stride(action keymap.Action, height int) (rows int, moves bool) {
	switch action {
	case keymap.Down:
		return 1, true
	case keymap.Up:
		return -1, true
	case keymap.PageDown:
		return max(height-1, 1), true
	case keymap.PageUp:
		return -max(height-1, 1), true
	}
	return 0, false
}

// clamp brings the row inside its piece.
func (s *Scroll) clamp(page *Page) {
	s.piece = min(s.piece, page.size)
	for s.row < 0 && s.piece > 0 {
		s.piece--
		s.row += len(page.piece(s.piece, s.width))
	}
	for s.row = max(s.row, 0); s.piece < page.size; s.piece++ {
		rows := len(page.piece(s.piece, s.width))
		if s.row < rows {
			return
		}
		s.row -= rows
	}
	s.row = 0
}

// View returns the rows in view.
func (s *Scroll) View(page *Page, width, height int) []paint.Line {
	s.width, s.height = width, max(height, 0)
	rows := s.collect(page)
	if len(rows) < s.height && s.piece+s.row > 0 {
		s.row -= s.height - len(rows)
		rows = s.collect(page)
	}
	s.more = len(rows) > s.height
	return rows[:min(len(rows), s.height)]
}

func (s *Scroll) collect(page *Page) (rows []paint.Line) {
	s.clamp(page)
	s.pieces = s.pieces[:0]
	for i, skip := s.piece, s.row; i < page.size && len(rows) <= s.height; i, skip = i+1, 0 {
		for _, row := range page.piece(i, s.width)[skip:] {
			rows, s.pieces = append(rows, row), append(s.pieces, i)
		}
	}
	return rows
}

// Note says which way there is more to see, and by which keys.
func (s *Scroll) Note(up, down string) paint.Line {
	var above, below paint.Line
	if s.piece+s.row > 0 {
		above = paint.Faint.F(" %s ↑ ", up)
	}
	if s.more {
		below = paint.Yellow.F(" %s ↓ more ", down)
	}
	return paint.Join(above, below)
}

// Inset gives rows a margin of one cell on the left.
func Inset(rows []paint.Line) []paint.Line {
	inset := make([]paint.Line, len(rows))
	for i, row := range rows {
		inset[i] = paint.Join(paint.Space(1), row)
	}
	return inset
}
