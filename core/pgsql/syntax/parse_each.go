package syntax

import (
	"iter"
	"runtime"
)

// Parsed is a statement that has its Tree, with its tokens.
type Parsed struct {
	Stmt
	Tokens Tokens
}

// batch is some statements that one core parses.
type batch struct {
	arena
	parsed []Parsed
	err    error
	done   chan struct{}
}

func (b *batch) parse(stmts []Stmt) {
	b.reset()
	b.parsed = make([]Parsed, 0, len(stmts))
	for _, s := range stmts {
		b.err = s.parse(&b.arena)
		if b.err != nil {
			break
		}
		b.parsed = append(b.parsed, Parsed{s, b.tokenize(s.Text)})
	}
	b.done <- struct{}{}
}

// ParseEach yields statements in order, parsed, and ends after a refusal. Other cores parse a little ahead of the loop. A
// tree and its tokens are valid only until the next iteration; the strings in them stay valid.
func ParseEach(stmts []Stmt) iter.Seq2[*Parsed, error] {
	const batchSize = 16
	return func(yield func(*Parsed, error) bool) {
		var ahead []*batch
		start := func(b *batch) {
			next := stmts[:min(batchSize, len(stmts))]
			stmts, ahead = stmts[len(next):], append(ahead, b)
			go b.parse(next)
		}
		// Each batch under way has its own memory, so a short script gets few.
		for most := min(4*runtime.GOMAXPROCS(0), 2+len(stmts)/(8*batchSize)); len(stmts) > 0 && len(ahead) < most; {
			start(&batch{done: make(chan struct{}, 1)})
		}
		for ; len(ahead) > 0; ahead = ahead[1:] {
			b := ahead[0]
			<-b.done
			for i := range b.parsed {
				if !yield(&b.parsed[i], nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
				return
			}
			if len(stmts) > 0 {
				start(b)
			}
		}
	}
}
