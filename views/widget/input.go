package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/views/paint"
)

// Input is text being edited: one line, unless it holds more.
type Input struct {
	model textinput.Model
	// lines takes the place of model once the text has line ends or tabs.
	lines  *lines
	edited bool
	// Multiline lets line ends be typed and pasted.
	Multiline bool
	// Placeholder is shown while there is no text.
	Placeholder string
	// Secret hides the passwords of connection strings.
	Secret bool
}

// NewInput returns an input with the cursor after its text.
func NewInput(value, placeholder string) *Input {
	in := &Input{model: textinput.New(), Placeholder: placeholder}
	in.model.Cursor.SetMode(cursor.CursorStatic)
	in.model.Focus()
	in.Set(value)
	return in
}

// Set replaces the text.
func (in *Input) Set(value string) {
	in.lines, in.edited = nil, false
	if isExact(value) {
		in.lines, value = &lines{text: []rune(value)}, ""
	}
	in.model.SetValue(value)
	in.model.CursorEnd()
}

// Value is the text.
func (in *Input) Value() string {
	if in.lines != nil {
		return string(in.lines.text)
	}
	return in.model.Value()
}

// Edited reports whether a key has changed the text since it was set.
func (in *Input) Edited() bool { return in.edited }

// Type applies a key, and reports whether the text changed.
func (in *Input) Type(key tea.KeyMsg) (changed bool) {
	if in.lines == nil && in.Multiline && isExact(string(key.Runes)) {
		in.lines = &lines{[]rune(in.model.Value()), in.model.Position()}
	}
	if in.lines != nil {
		changed = in.lines.press(key)
	} else {
		before := in.model.Value()
		in.model, _ = in.model.Update(key) // its commands only blink and read the clipboard
		changed = in.model.Value() != before
	}
	in.edited = in.edited || changed
	return changed
}

// MoveLine takes the cursor a line down or up, and reports whether there is such a line.
func (in *Input) MoveLine(down bool) bool { return in.lines != nil && in.lines.move(down) }

// Rows is View for a text that may have several lines, of which it shows at most so many.
func (in *Input) Rows(width, height int, active bool) []paint.Line {
	if in.lines != nil {
		return in.lines.view(width, height, active)
	}
	return []paint.Line{in.View(width, active)}
}

// View shows the part of the text around the cursor, and the cursor if the input is active.
func (in *Input) View(width int, active bool) paint.Line {
	if in.lines != nil {
		return in.lines.view(width, 1, active)[0]
	}
	value, at := []rune(in.model.Value()), in.model.Position()
	if hidden := text.Redact(string(value)); in.Secret && hidden != string(value) {
		shown := []rune(hidden)
		value, at = shown, max(len(shown)-(len(value)-at), 0)
	}
	style := paint.Plain
	if len(value) == 0 {
		value, style = []rune(in.Placeholder), paint.Faint
	}
	if !active {
		return style.Of(string(value)).Clip(width)
	}
	return withCursor(value, at, style, width)
}
