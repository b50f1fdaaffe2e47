package views

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// prompt is a dialog that asks for one line of text.
type prompt struct {
	host         Host
	title, about string
	input        *widget.Input
	// suggest, if set, lists completions. It runs in the background.
	suggest     func(typed string) []string
	suggestions suggestions
	// take gets the answer. The prompt stays open until it is closed, so that a refusal loses no typing.
	take  func(p *prompt, answer string)
	fault error
}

func (p *prompt) open(host Host) {
	p.host = host
	host.Open(p)
	p.changed()
}

// decide makes a decision that closes the prompt, or is refused inside it.
func (p *prompt) decide(decision Decision) {
	then := decision.Then
	if decision.Refused == nil {
		decision.Refused = p.refuse
	}
	decision.Then = func() {
		p.host.Close(p)
		if then != nil {
			then()
		}
	}
	p.host.Decide(decision)
}

func (p *prompt) refuse(err error) { p.fault, p.suggestions = err, suggestions{} }

func (p *prompt) changed() {
	p.fault, p.suggestions.picked = nil, 0
	typed := p.input.Value()
	if p.suggest != nil {
		Background(p.host, Job{Key: "suggest", Holds: keymap.Input}, func(context.Context) ([]string, error) { return p.suggest(typed), nil },
			func(found []string, _ error) { p.suggestions = suggestions{texts: found} })
	}
}

func (*prompt) Scope() keymap.Scope { return keymap.Input }

func (p *prompt) Hints() []Hint {
	if len(p.suggestions.texts) > 0 {
		return []Hint{{keymap.Enter, "go"}, {keymap.Complete, "complete"}, {keymap.Down, "pick"}, {keymap.Back, "close"}}
	}
	return []Hint{{keymap.Enter, "go"}, {keymap.Back, "close"}}
}

func (p *prompt) Type(key tea.KeyMsg) {
	if p.input.Type(key) {
		p.changed()
	}
}

func (p *prompt) Do(action keymap.Action) {
	switch {
	case p.suggestions.do(action):
	case action == keymap.Back:
		p.host.Cancel(DecisionJob)
		p.host.Close(p)
	case action == keymap.Complete && len(p.suggestions.texts) > 0:
		p.input.Set(p.suggestions.texts[max(p.suggestions.picked-1, 0)])
		p.changed()
	case action == keymap.Enter:
		if picked, ok := p.suggestions.current(); ok {
			p.input.Set(picked)
		}
		if p.input.Value() != "" {
			p.take(p, p.input.Value())
		}
	}
}

func (p *prompt) Draw(width, height int) []paint.Line {
	width = min(width-4, 84)
	var page widget.Page
	page.Add(paint.Plain.Of(p.about))
	page.Gap()
	page.Add(paint.Cyan.Of("› "), p.input.View(width-6, true))
	page.Code(p.suggestions.view(width-4, max(min(8, height-8), 1)))
	if p.fault != nil {
		page.Gap()
		addRefusal(&page, p.fault)
	}
	rows := page.Rows(width - 4)
	// The box keeps its size as suggestions come and go, so that the input stays where it is.
	if p.suggest != nil {
		rows = append(rows, make([]paint.Line, max(12-len(rows), 0))...)
	}
	return paint.Box{Title: dialogTitle(p.title), Rows: widget.Inset(rows), Focused: true}.Draw(width, min(len(rows)+2, height))
}

// suggestions are the completions under an input.
type suggestions struct {
	texts []string
	// picked counts from 1; at 0 none is.
	picked int
}

func (s *suggestions) current() (string, bool) {
	if s.picked == 0 || s.picked > len(s.texts) {
		return "", false
	}
	return s.texts[s.picked-1], true
}

func (s *suggestions) do(action keymap.Action) bool {
	switch {
	case len(s.texts) == 0:
		return false
	case action == keymap.Down:
		s.picked = min(s.picked+1, len(s.texts))
	case action == keymap.Up && s.picked > 0:
		s.picked--
	default:
		return false
	}
	return true
}

func (s *suggestions) view(width, most int) (rows []paint.Line) {
	from := max(s.picked-most, 0)
	for i := from; i < min(from+most, len(s.texts)); i++ {
		var more paint.Line
		if left := len(s.texts) - i - 1; left > 0 && i == from+most-1 {
			more = paint.Faint.F("%d more", left)
		}
		rows = append(rows, widget.Pointed(paint.Spread(paint.Faint.Of(" "+s.texts[i]), more, width-2), i == s.picked-1, true))
	}
	return rows
}
