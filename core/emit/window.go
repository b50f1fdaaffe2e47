package emit

import "example.com/retrofit/core/history"

// Window is the ops that a migration runs: indexes into a history's entries, in order.
type Window []int

// Span is the ops of one log that come after its first From, up to its first To.
type Span struct{ Log, From, To int }

// WindowOf returns the window that holds some spans, each of another log.
func WindowOf(h *history.History, spans ...Span) Window {
	byLog := make([]Span, len(h.Logs))
	for _, span := range spans {
		byLog[span.Log] = span
	}
	var window Window
	for i := range h.Entries {
		entry := &h.Entries[i]
		if span := byLog[entry.Log]; span.From <= entry.Position && entry.Position < span.To {
			window = append(window, i)
		}
	}
	return window
}

// Between returns the window that skips the history's first from entries and ends after its first to, whatever their
// logs.
func Between(from, to int) Window {
	var window Window
	for i := from; i < to; i++ {
		window = append(window, i)
	}
	return window
}
