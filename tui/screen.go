package tui

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"example.com/retrofit/views/paint"
)

// screen paints each frame as soon as it is made. Bubble Tea's own renderer paints on a timer,
// which either makes keys wait for the next tick or keeps an idle program awake.
type screen struct {
	out   io.Writer
	theme *paint.Theme
	shown []string
}

// parked is all that Bubble Tea is given to paint. It then clears from the last cell on, which no frame uses.
var parked = ansi.CursorPosition(9999, 9999)

// paint writes the rows that differ from those shown, and returns the view for Bubble Tea.
func (s *screen) paint(frame []paint.Line) string {
	var out strings.Builder
	rows := make([]string, len(frame))
	for y, line := range frame {
		rows[y] = s.theme.Render(line)
		if y >= len(s.shown) || rows[y] != s.shown[y] {
			out.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseEntireLine + rows[y])
		}
	}
	s.shown = rows
	if out.Len() > 0 {
		// With wrapping off, a character that the terminal draws wider than measured harms one row only.
		s.write(ansi.SetModeSynchronizedOutput + ansi.ResetModeAutoWrap + out.String() + ansi.SetModeAutoWrap + ansi.ResetModeSynchronizedOutput)
	}
	return parked
}

// forget makes the next frame paint every row.
func (s *screen) forget() { s.shown = nil }

func (s *screen) write(text string) {
	_, _ = io.WriteString(s.out, text) // a terminal that has gone ends the program through its input
}
