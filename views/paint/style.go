// Package paint is styled text that knows its width. All text enters through Style.Of, which escapes control
// characters, so nothing that a user named can act on the terminal.
package paint

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"example.com/retrofit/core/base/text"
)

// Style is one of the terminal's own colours, joined by | with any attributes.
type Style uint8

// The colours, by their ANSI numbers.
const (
	Plain Style = iota
	Red
	Green
	Yellow
	Blue
	Magenta
	Cyan

	colours Style = 7
)

// The attributes.
const (
	Bold Style = 8 << iota
	Faint
	Reverse
	// Selected is the row under the cursor. It hides the colour, which might not show on it.
	Selected
)

// Of styles one line of text.
func (s Style) Of(words string) Line {
	if words == "" {
		return nil
	}
	words = text.EscapeLine(words)
	return Line{{words, s, width(words)}}
}

// F is Of for a format.
func (s Style) F(format string, args ...any) Line { return s.Of(fmt.Sprintf(format, args...)) }

// Theme holds the sequences that start and end each style.
type Theme [2 * Selected]struct{ on, off string }

// NewTheme makes the theme for a terminal, with attributes alone where colour is not wanted.
func NewTheme(colour bool) *Theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	var theme Theme
	for i := range theme {
		s := Style(i)
		style := renderer.NewStyle().Bold(s&Bold != 0).Faint(s&Faint != 0).Reverse(s&Reverse != 0)
		switch {
		case s&Selected != 0 && colour:
			style = style.Faint(false).Foreground(lipgloss.Color("15")).Background(lipgloss.Color("4"))
		case s&Selected != 0:
			style = style.Faint(false).Reverse(true)
		case s&colours != 0 && colour:
			style = style.Foreground(lipgloss.Color(strconv.Itoa(int(s & colours))))
		}
		theme[i].on, theme[i].off, _ = strings.Cut(style.Render("x"), "x")
	}
	return &theme
}

// Render returns a line with the terminal's escape sequences.
func (t *Theme) Render(line Line) string {
	var out strings.Builder
	style := Plain
	for _, span := range line {
		if span.Style != style {
			out.WriteString(t[style].off)
			out.WriteString(t[span.Style].on)
			style = span.Style
		}
		out.WriteString(span.Text)
	}
	out.WriteString(t[style].off)
	return out.String()
}
