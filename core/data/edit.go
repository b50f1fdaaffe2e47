package data

import "strings"

// rewriter copies a text with replacements, made in order. With none it copies nothing.
type rewriter struct {
	text string
	out  strings.Builder
	done int
	// growth is how much longer the result is expected to be.
	growth int
}

func (w *rewriter) replace(at, end int, with string) {
	if w.out.Cap() == 0 {
		w.out.Grow(len(w.text) + max(w.growth, len(with)) + 1)
	}
	w.out.WriteString(w.text[w.done:at])
	w.out.WriteString(with)
	w.done = end
}

func (w *rewriter) result() string {
	if w.out.Cap() == 0 {
		return w.text
	}
	w.out.WriteString(w.text[w.done:])
	return w.out.String()
}

// edit replaces text[at:end].
type edit struct {
	at, end int
	text    string
}

// apply makes edits that are in order.
func apply(text string, edits []edit) string {
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.at] + e.text)
		done = e.end
	}
	return out.String() + text[done:]
}

// replace is the edit of the tokens from one index up to another; with none between, it inserts after the token before.
func (h *head) replace(from, to int, text string) edit {
	end := h.Get(to - 1).End()
	return edit{min(h.Get(from).At, end), end, text}
}
