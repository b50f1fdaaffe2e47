package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core/text"
	"example.com/retrofit/views/paint"
)

// Input is one line of text being edited.
type Input struct {
	model textinput.Model
	// given is the text as it was set. Editing flattens line ends, so it stands until the first edit.
	given  string
	edited bool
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
	in.model.SetValue(value)
	in.model.CursorEnd()
	in.given, in.edited = value, false
}

// Value is the text.
func (in *Input) Value() string {
	if in.edited {
		return in.model.Value()
	}
	return in.given
}

// Type applies a key, and reports whether the text changed.
func (in *Input) Type(key tea.KeyMsg) bool {
	before := in.model.Value()
	in.model, _ = in.model.Update(key) // its commands only blink and read the clipboard
	changed := in.model.Value() != before
	in.edited = in.edited || changed
	return changed
}

// View shows the part of the text around the cursor, and the cursor if the input is active.
func (in *Input) View(width int, active bool) paint.Line {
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
	value = append(value, ' ')
	before := style.Of(string(value[:at]))
	if excess := before.Width() - max(width-4, 0); excess > 0 {
		_, before = before.Split(excess + 1)
		before = paint.Join(paint.Faint.Of("…"), before)
	}
	return paint.Join(before, paint.Reverse.Of(string(value[at])), style.Of(string(value[at+1:]))).Clip(width)
}
