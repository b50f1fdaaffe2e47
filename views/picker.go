package views

import (
	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// Options are what a picker picks among.
type Options struct {
	// Texts are what each is found by, in lower case.
	Texts []string
	Row   func(i int) widget.Row
	// Preview, if set, describes the one under the cursor.
	Preview func(i int) *widget.Page
	Pick    func(i int)
}

// Named makes options of rows that are found by their own text.
func Named(rows []widget.Row, pick func(i int)) Options {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = paint.Spaced(" ", row.Text, row.Note).String()
	}
	return Options{Texts: widget.Lower(texts), Row: func(i int) widget.Row { return rows[i] }, Pick: pick}
}

// Picker is a dialog that narrows a list as one types.
type Picker struct {
	host    Host
	title   string
	input   *widget.Input
	options Options
	found   []int
	list    widget.List
	// preview is of the option previewed.
	preview   *widget.Page
	previewed int
	scroll    widget.Scroll
}

// Pick opens a picker.
func Pick(host Host, title string, options Options) *Picker {
	p := &Picker{host: host, title: title, input: widget.NewInput("", "type to search")}
	p.set(options)
	host.Open(p)
	return p
}

func (p *Picker) set(options Options) {
	p.options, p.preview = options, nil
	p.show(nil)
	p.match()
}

func (p *Picker) match() {
	typed, texts := p.input.Value(), p.options.Texts
	matching(p.host, "match", len(texts), func() []int { return widget.Match(typed, texts) }, p.show)
}

func (p *Picker) show(found []int) {
	p.found = found
	p.list.Set(len(p.found), func(i int) widget.Row { return p.options.Row(p.found[i]) })
	p.list.Select(0)
}

// Scope implements Dialog.
func (*Picker) Scope() keymap.Scope { return keymap.Input }

// Hints implements Dialog.
func (*Picker) Hints() []Hint {
	return []Hint{{keymap.Enter, "pick"}, {keymap.Down, "next"}, {keymap.Up, "previous"}, {keymap.Back, "close"}}
}

// Type implements Dialog.
func (p *Picker) Type(key tea.KeyMsg) {
	if p.input.Type(key) {
		p.match()
	}
}

// Do implements Dialog.
func (p *Picker) Do(action keymap.Action) {
	switch {
	case p.preview != nil && (action == keymap.PageDown || action == keymap.PageUp):
		p.scroll.Do(action, p.preview)
	case p.list.Do(action):
	case action == keymap.Complete:
		p.list.By(1)
	case action == keymap.Previous:
		p.list.By(-1)
	case action == keymap.Back:
		p.host.Close(p)
	case action == keymap.Enter && p.list.Item() >= 0:
		p.host.Close(p)
		p.options.Pick(p.found[p.list.Item()])
	}
}

// Click selects a row of the dialog, and picks one that is selected already.
func (p *Picker) Click(row int) {
	if p.list.Click(row - 3) {
		p.Do(keymap.Enter)
	}
}

// Draw implements Dialog.
func (p *Picker) Draw(width, height int) []paint.Line {
	if p.options.Preview == nil {
		width, height = min(width, 104), min(height, max(len(p.options.Texts), 1)+4)
	}
	inner, room := width-2, height-4
	rows := []paint.Line{paint.Join(paint.Space(1), p.input.View(inner-2, true)), paint.Faint.Repeat("─", inner)}
	if p.options.Preview == nil {
		rows = append(rows, p.list.View(inner, room, true)...)
	} else {
		left := min(64, inner/2)
		preview := p.scroll.View(p.previewPage(), inner-left-4, room)
		rows = append(rows, paint.Beside(p.list.View(left, room, true), append(preview, make([]paint.Line, max(room-len(preview), 0))...), left, inner)...)
	}
	keys := p.host.Keys()
	note := paint.Join(p.scroll.Note(keys.Key(keymap.Input, keymap.PageUp), keys.Key(keymap.Input, keymap.PageDown)),
		paint.Faint.F(" %d of %d ", p.list.Position(), p.list.Len()))
	return paint.Box{Title: dialogTitle(p.title), Note: note, Rows: rows, Focused: true}.Draw(width, height)
}

func (p *Picker) previewPage() *widget.Page {
	if p.list.Item() < 0 {
		return &widget.Page{}
	}
	if at := p.found[p.list.Item()]; p.preview == nil || at != p.previewed {
		p.preview, p.previewed = p.options.Preview(at), at
		p.scroll.To(0)
	}
	return p.preview
}
