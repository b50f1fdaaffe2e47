package views

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// search narrows a pane's list to the rows that hold some words.
type search struct {
	query string
	// asked counts the searches, so that a stale result can be recognized.
	asked int
	// text gives what an item is found by, on any goroutine; texts holds that for all, once a search has needed it.
	text     func(item int) string
	texts    []string
	indexing bool
	// within, if set, are the only items shown, and about says what they share.
	within []int
	about  string
}

func (s *search) note() paint.Line {
	var note paint.Line
	if s.within != nil {
		note = paint.Cyan.F(" %s ", s.about)
	}
	if s.query != "" {
		note = paint.Join(note, paint.Cyan.F(" /%s ", s.query))
	}
	return note
}

// setItems gives the list new items, and searches them again.
func (p *Pane) setItems(size int, row func(int) widget.Row, text func(int) string) {
	p.list.Set(size, row)
	p.host.Cancel(p.Title + " search")
	p.search = search{query: p.search.query, asked: p.search.asked, text: text}
	p.searchFor(p.search.query)
}

func (p *Pane) setRows(rows []widget.Row) {
	p.setItems(len(rows), func(i int) widget.Row { return rows[i] }, func(i int) string { return rows[i].Text.String() })
}

func (p *Pane) narrow(about string, items []int) {
	p.search.about, p.search.within = about, items
	p.searchFor("")
}

// reveal selects an item, even one that the search hides.
func (p *Pane) reveal(item int) {
	p.list.Select(item)
	if p.list.Item() != item {
		p.narrow("", nil)
		p.list.Select(item)
	}
}

func (p *Pane) searchFor(query string) {
	s := &p.search
	s.query, s.asked = query, s.asked+1
	asked := s.asked
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		p.list.Narrow(s.within)
		return
	}
	if s.texts == nil {
		p.index()
		return
	}
	texts, within := s.texts, s.within
	matching(p.host, p.Title+" match", len(texts), func() []int {
		found := []int{}
		for item, text := range texts {
			if _, inside := slices.BinarySearch(within, item); (inside || within == nil) && widget.HasAll(text, words) {
				found = append(found, item)
			}
		}
		return found
	}, func(found []int) {
		if s.asked == asked {
			p.list.Narrow(found)
		}
	})
}

// matchedAtOnce is the most texts that are searched between a key and its frame.
const matchedAtOnce = 20_000

// matching searches a short list at once, and a long one in the background.
func matching(host Host, key string, size int, find func() []int, show func(found []int)) {
	if size <= matchedAtOnce {
		show(find())
		return
	}
	Background(host, Job{Key: key, Holds: keymap.Input}, func(context.Context) ([]int, error) { return find(), nil }, func(found []int, _ error) { show(found) })
}

func (p *Pane) index() {
	if p.search.indexing || p.search.texts != nil {
		return
	}
	p.search.indexing = true
	size, text := p.list.Size(), p.search.text
	Background(p.host, Job{Key: p.Title + " search", Holds: keymap.Input}, func(ctx context.Context) ([]string, error) {
		texts := make([]string, size)
		for i := 0; i < size && ctx.Err() == nil; i++ {
			texts[i] = strings.ToLower(text(i))
		}
		return texts, nil
	}, func(texts []string, cancelled error) {
		if cancelled == nil {
			p.search.texts = texts
			p.searchFor(p.search.query)
		}
	})
}

func (p *Pane) startSearch() {
	p.inDetail = false
	p.index()
	p.host.Open(&SearchBar{p, widget.NewInput(p.search.query, "")})
}

// SearchBar is the dialog that takes the footer's place while a search is typed.
type SearchBar struct {
	pane  *Pane
	input *widget.Input
}

// Scope implements Dialog.
func (*SearchBar) Scope() keymap.Scope { return keymap.Input }

// Hints implements Dialog.
func (*SearchBar) Hints() []Hint { return []Hint{{keymap.Enter, "keep"}, {keymap.Back, "clear"}} }

// Draw implements Dialog: the bar has no box.
func (*SearchBar) Draw(int, int) []paint.Line { return nil }

// Line is the bar.
func (b *SearchBar) Line(width int) paint.Line {
	return paint.Join(paint.Cyan.Of(" Search: "), b.input.View(width-9, true))
}

// Type implements Dialog.
func (b *SearchBar) Type(key tea.KeyMsg) {
	if b.input.Type(key) {
		b.pane.searchFor(b.input.Value())
	}
}

// Do implements Dialog.
func (b *SearchBar) Do(action keymap.Action) {
	if action == keymap.Back {
		b.pane.searchFor("")
	}
	if !b.pane.list.Do(action) {
		b.pane.host.Close(b)
	}
}
