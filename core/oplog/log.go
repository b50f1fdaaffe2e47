package oplog

import (
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
)

// Log is one oplog. It never changes: every edit gives a new Log.
type Log struct {
	engine int
	lines  []Line
	source *source
	// edited is false while the log is still exactly its source's text.
	edited      bool
	markers     []Markers
	chainErrors chainErrors

	index    func() *index
	seals    func() []int
	verified func() error
}

// New makes an empty log for a major version of PostgreSQL.
func New(engine int) *Log { return newLog(engine, nil, &source{newline: "\n"}, true) }

func newLog(engine int, lines []Line, from *source, edited bool) *Log {
	l := &Log{engine: engine, lines: slices.Clip(lines), source: from, edited: edited}
	l.index = sync.OnceValue(func() *index { return newIndex(l.lines) })
	l.seals = sync.OnceValue(l.findSeals)
	l.verified = sync.OnceValue(l.verify)
	return l
}

// Engine is the major version of PostgreSQL that the log is written for.
func (l *Log) Engine() int { return l.engine }

// File is the name that the log was parsed under.
func (l *Log) File() string { return l.source.file }

// Lines returns the ops in chain order; the caller must not change them.
// Past a fork each block follows the one before it. With a duplicate opid or a missing prev the order is the file's.
func (l *Log) Lines() []Line { return l.lines }

// Len counts the ops.
func (l *Log) Len() int { return len(l.lines) }

// Head is the last op's id, or zero in an empty log.
func (l *Log) Head() OpID { return l.before(len(l.lines)) }

func (l *Log) before(at int) OpID {
	if at == 0 {
		return 0
	}
	return l.lines[at-1].ID
}

// Index finds an op's position in Lines.
func (l *Log) Index(id OpID) (int, bool) { return l.index().find(id) }

// Find resolves an opid that a user typed, in full or by a unique prefix, to its position in Lines.
func (l *Log) Find(text string) (int, error) {
	const shortest = 4
	if id, ok := ParseOpID(text); ok {
		if at, ok := l.Index(id); ok {
			return at, nil
		}
	} else if len(text) >= shortest && len(text) < idDigits {
		low, ok := ParseOpID(text + strings.Repeat("0", idDigits-len(text)))
		matches := func(line Line) bool { return ok && (line.ID^low)>>(4*(idDigits-len(text))) == 0 }
		if at := slices.IndexFunc(l.lines, matches); at >= 0 {
			if other := slices.IndexFunc(l.lines[at+1:], matches); other >= 0 {
				return 0, diag.Refuse(CodeOpidAmbiguous, "%q begins both %s and %s", text, l.lines[at].ID, l.lines[at+1+other].ID).
					WithHint("give more of the opid")
			}
			return at, nil
		}
	}
	return 0, diag.Refuse(CodeOpidUnknown, "the oplog has no op %q", text).At(diag.Place{File: l.File()}).
		WithHint("`retrofit op list` shows the opids; give at least %d digits of one", shortest)
}

// Place says where a line stands, for a message about it.
func (l *Log) Place(line Line) diag.Place {
	return diag.Place{File: l.File(), Line: line.Number, Text: line.String()}
}
