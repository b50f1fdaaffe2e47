package views

import (
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// repeats reports whether a slot is given once for each of its items.
func repeats(slot core.OperatorSlot) bool { return strings.HasPrefix(slot.Form, "table=") }

func slotLabel(slot core.OperatorSlot) string {
	if slot.Required {
		return slot.Name + "*"
	}
	return slot.Name
}

// isMissing reports whether a refusal says no more than that a field is still empty.
func isMissing(err error) bool {
	return diag.Is(err, ops.BadArgument) && strings.Contains(diag.From(err).Message, " needs ")
}

func (f *form) Hints() []Hint {
	hints := []Hint{{keymap.Enter, "put in the draft"}, {keymap.Complete, "next field"}}
	if f.missing() >= 0 {
		hints[0].Label = "next"
	}
	if _, completes := f.suggestions.current(); completes {
		hints[1].Label = "complete"
	}
	if len(f.suggestions.texts) > 0 {
		hints = append(hints, Hint{keymap.Down, "pick"})
	}
	if len(f.fields) > 0 && f.fields[f.at].input.Multiline {
		hints = append(hints, Hint{keymap.NewLine, "new line"}, Hint{keymap.Editor, "$EDITOR"})
	}
	return append(hints, Hint{keymap.Back, "close"})
}

// sideBySideFrom is the width from which the result is drawn beside the fields.
const sideBySideFrom = 110

func (f *form) Draw(width, height int) []paint.Line {
	height = min(height, 40)
	inner, room := width-4, height-2
	result := f.result
	if result == nil {
		result = &widget.Page{}
		result.Add(paint.Plain.Of(f.operator.Summary))
		result.Gap()
		result.Add(paint.Faint.Of("The SQL and what it does to your rows show here, once the fields marked * are filled."))
	}
	var rows []paint.Line
	if width >= sideBySideFrom {
		left := inner * 2 / 5
		if len(f.fields) > 0 && strings.Contains(f.fields[f.at].input.Value(), "\n") {
			left = inner * 3 / 5
		}
		fields := f.fieldRows(left, room)
		rows = paint.Beside(append(fields, make([]paint.Line, room-len(fields))...), f.scroll.View(result, inner-left-3, room), left, inner)
	} else {
		rows = append(f.fieldRows(inner, room*3/5), paint.Faint.Repeat("─", inner))
		rows = append(rows, f.scroll.View(result, inner, room-len(rows))...)
	}
	keys := f.host.Keys()
	note := f.scroll.Note(keys.Key(keymap.Input, keymap.PageUp), keys.Key(keymap.Input, keymap.PageDown))
	heading := dialogTitle(f.verb + " " + f.operator.Kind)
	return paint.Box{Title: heading, Note: note, Rows: widget.Inset(rows), Focused: true}.Draw(width, height)
}

// fieldRows shows the fields around the active one, which has its help and suggestions under it.
func (f *form) fieldRows(width, height int) []paint.Line {
	labels := 0
	for _, field := range f.fields {
		labels = max(labels, min(len(field.Name)+3, width/2))
	}
	var rows []paint.Line
	end := 0
	for i, field := range f.fields {
		label, style := field.Name, paint.Faint
		if field.Required && (i == 0 || f.fields[i-1].Name != field.Name) {
			label, style = slotLabel(field.OperatorSlot), paint.Plain
		}
		field.input.Placeholder = field.Help
		if i == f.at {
			field.input.Placeholder, style = "", paint.Green|paint.Bold
		}
		lines := 1
		if i == f.at {
			lines = max(height-4, 1)
		}
		for _, row := range field.input.Rows(width-labels, lines, i == f.at) {
			rows, label = append(rows, paint.Join(style.Of(label).Fit(labels), row)), ""
		}
		if i == f.at {
			under := paint.Cyan.Of(field.Help).Wrap(width-labels, 0)
			under = append(under, f.suggestions.view(width-labels, max(min(height/2-1, 12), 1))...)
			for _, row := range under[:min(len(under), height-1)] {
				rows = append(rows, paint.Join(paint.Space(labels), row))
			}
			end = len(rows)
		}
	}
	from := max(end-height, 0)
	return rows[from:min(from+height, len(rows))]
}
