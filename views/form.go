package views

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// form is the dialog that authors or revises an op. Its fields are the operator's slots.
type form struct {
	host     Host
	verb     string
	operator core.Operator
	// scope is where names are looked up, and apply the engine call. Both run in the background.
	scope func() (ops.Scope, error)
	apply func(d *core.Draft, args []ops.Arg) (*core.Draft, error)
	// preview describes the draft that apply gave.
	preview func(before, after *core.Draft) *widget.Page
	// given are the arguments of the op being revised.
	given []ops.Arg
	then  func()

	fields      []*formField
	at          int
	suggestions suggestions
	// result is what the engine makes of the fields as they are.
	result *widget.Page
	scroll widget.Scroll
}

type formField struct {
	core.OperatorSlot
	input *widget.Input
	// values are all that could be typed, and texts the same for matching.
	values, texts []string
}

// open shows the form, filled in with some arguments, at the first field that still needs one.
func (f *form) open(host Host, args []ops.Arg) {
	f.host, f.scope = host, sync.OnceValues(f.scope)
	for _, slot := range f.operator.Slots {
		had := len(f.fields)
		for _, arg := range args {
			if arg.Slot == slot.Name {
				f.fields = append(f.fields, newField(slot, arg.Text))
			}
		}
		if len(f.fields) == had || repeats(slot) {
			f.fields = append(f.fields, newField(slot, ""))
		}
	}
	host.Open(f)
	f.moveTo(max(f.missing(), 0))
	f.try()
}

func newField(slot core.OperatorSlot, text string) *formField {
	input := widget.NewInput(text, "")
	input.Multiline = slices.Contains([]string{"text", "SQL", "table=SQL", "parameters"}, slot.Form)
	return &formField{OperatorSlot: slot, input: input}
}

// missing returns the first required field that is empty, or -1.
func (f *form) missing() int {
	args := f.args()
	return slices.IndexFunc(f.fields, func(field *formField) bool {
		return field.Required && !slices.ContainsFunc(args, func(arg ops.Arg) bool { return arg.Slot == field.Name })
	})
}

func (f *form) args() (args []ops.Arg) {
	for _, field := range f.fields {
		if text := field.input.Value(); text != "" {
			args = append(args, ops.Arg{Slot: field.Name, Text: text})
		}
	}
	return args
}

// changes returns the arguments of the slots that differ from those given; an empty text clears one.
func (f *form) changes() (changed []ops.Arg) {
	for _, slot := range f.operator.Slots {
		other := func(arg ops.Arg) bool { return arg.Slot != slot.Name }
		was, now := slices.DeleteFunc(slices.Clone(f.given), other), slices.DeleteFunc(f.args(), other)
		if len(now) == 0 && len(was) > 0 {
			now = []ops.Arg{{Slot: slot.Name}}
		}
		if !slices.Equal(was, now) {
			changed = append(changed, now...)
		}
	}
	return changed
}

func (f *form) moveTo(at int) {
	if len(f.fields) == 0 {
		return
	}
	f.at, f.suggestions = (at+len(f.fields))%len(f.fields), suggestions{}
	field, args := f.fields[f.at], f.args()
	Background(f.host, Job{Key: "form values", Holds: keymap.Input}, func(context.Context) ([2][]string, error) {
		scope, err := f.scope()
		if err != nil {
			return [2][]string{}, err
		}
		values := core.SlotValues(scope, f.operator.Kind, args, field.Name)
		return [2][]string{values, widget.Lower(values)}, nil
	}, func(found [2][]string, _ error) {
		field.values, field.texts = found[0], found[1]
		f.suggest()
		if f.suggestions.picked > 0 {
			f.try()
		}
	})
}

// stem is the part of a field's text that completing keeps: a list's earlier items.
func (field *formField) stem() string {
	text := field.input.Value()
	if field.Form == "element" || field.Form == "type" {
		return ""
	}
	return text[:strings.LastIndexAny(text, ",=")+1]
}

func (f *form) suggest() {
	field := f.fields[f.at]
	typed := field.input.Value()[len(field.stem()):]
	f.suggestions = suggestions{}
	// What the user has not touched is never completed, so that saving leaves it as it is.
	if slices.Contains(field.values, typed) || typed != "" && !field.input.Edited() || repeats(field.OperatorSlot) && !strings.Contains(field.input.Value(), "=") {
		return
	}
	for _, i := range widget.Match(typed, field.texts) {
		f.suggestions.texts = append(f.suggestions.texts, field.values[i])
	}
	// A type need not be one of those offered.
	if typed != "" && field.Form != "type" {
		f.suggestions.picked = 1
	}
}

// try previews the op with the current fields, using the suggestion under the cursor.
func (f *form) try() {
	if picked, ok := f.suggestions.current(); ok {
		field := f.fields[f.at]
		typed := field.input
		field.input = widget.NewInput(field.stem()+picked, "")
		defer func() { field.input = typed }()
	}
	d, args, complete := f.host.State().Draft, f.changes(), f.missing() < 0
	Background(f.host, Job{Key: "form preview"}, func(context.Context) (*widget.Page, error) {
		next, err := f.apply(d, args)
		if err != nil {
			return nil, err
		}
		return f.preview(d, next), nil
	}, func(page *widget.Page, err error) {
		f.result = page
		if err != nil && (complete || !isMissing(err)) {
			f.refuse(err)
		}
	})
}

func (f *form) refuse(err error) {
	f.result = &widget.Page{}
	addRefusal(f.result, err)
}

func (*form) Scope() keymap.Scope { return keymap.Input }

func (f *form) Type(key tea.KeyMsg) {
	if len(f.fields) == 0 || !f.fields[f.at].input.Type(key) {
		return
	}
	if field := f.fields[f.at]; repeats(field.OperatorSlot) && (f.at+1 == len(f.fields) || f.fields[f.at+1].Name != field.Name) {
		f.fields = slices.Insert(f.fields, f.at+1, newField(field.OperatorSlot, ""))
	}
	f.suggest()
	f.try()
}

// editLines does the actions that are for a field's text, and reports whether this was one.
func (f *form) editLines(action keymap.Action) bool {
	if len(f.fields) == 0 {
		return false
	}
	input := f.fields[f.at].input
	switch {
	case action == keymap.Up || action == keymap.Down:
		return input.MoveLine(action == keymap.Down)
	case action != keymap.NewLine && action != keymap.Editor:
		return false
	case !input.Multiline:
		f.host.Say(paint.Yellow.F("%s= takes one line.", f.fields[f.at].Name))
	case action == keymap.NewLine:
		f.Type(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{'\n'}})
	default:
		editText(f.host, input.Value(), func(edited string) {
			input.Set(edited)
			f.try()
		})
	}
	return true
}

// editText opens a text in the editor. Editors add a final line end, so one is added before and removed after.
func editText(host Host, text string, then func(edited string)) {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	host.Edit(text+newline, func(edited string) { then(strings.TrimSuffix(edited, newline)) })
}

func (f *form) Do(action keymap.Action) {
	if f.editLines(action) {
		return
	}
	if f.suggestions.do(action) {
		f.try()
		return
	}
	picked, completes := f.suggestions.current()
	completes = completes && (action == keymap.Complete || action == keymap.Enter)
	if completes {
		field := f.fields[f.at]
		field.input.Set(field.stem() + picked)
		f.suggestions = suggestions{}
	}
	switch action {
	case keymap.Back:
		f.host.Close(f)
	case keymap.PageDown, keymap.PageUp:
		f.scroll.Do(action, cmp.Or(f.result, &widget.Page{}))
	case keymap.Up, keymap.Previous:
		f.moveTo(f.at - 1)
		f.try()
	case keymap.Down, keymap.Complete:
		// After one item of a list, another may follow.
		if !completes || f.fields[f.at].Form == "element" || f.fields[f.at].Form == "type" || len(f.fields[f.at].Choices) > 0 {
			f.moveTo(f.at + 1)
		}
	case keymap.Enter:
		if missing := f.missing(); missing >= 0 {
			f.moveTo(missing)
		} else {
			f.submit()
		}
	}
}

func (f *form) submit() {
	args := f.changes()
	if len(args) == 0 && f.given != nil {
		f.host.Close(f)
		return
	}
	label := f.verb + " " + f.operator.Kind
	for _, arg := range args {
		label += " " + arg.String()
	}
	decision := drafting(label, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return f.apply(d, args) })
	decision.Refused = f.refuse
	decision.Then = func() {
		f.host.Close(f)
		if f.then != nil {
			f.then()
		}
	}
	f.host.Decide(decision)
}
