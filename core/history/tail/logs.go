// Package tail edits the ops that are already in a log: it revises, removes, seals and unseals them,
// and updates the references to them in other ops. It works on a dirty tail, and inside a fork's blocks.
package tail

import (
	"slices"
	"strings"
	"sync/atomic"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
)

// The refusals and advisories of this package.
const (
	CodeDirty          diag.Code = "tail-dirty"
	CodeNeeded         diag.Code = "op-needed"
	CodeDisplaces      diag.Code = "op-displaces-table"
	CodeRebound        diag.Code = "ops-rebound"
	CodeEffectsRemoved diag.Code = "effects-removed"
	CodeEffectOrphaned diag.Code = "effect-removed"
	CodeBufferInvalid  diag.Code = "buffer-invalid"
)

// Logs is a project's oplogs, one of which is being worked on. An edit gives new Logs.
type Logs struct {
	Names []string
	All   []*oplog.Log
	// At is the position of the one being worked on.
	At int
	// latest is the last replay made, from which the next takes its common prefix.
	latest *atomic.Pointer[history.History]
}

// New starts work on one of some logs. earlier, which may be nil, is any replay that is at hand.
func New(names []string, all []*oplog.Log, at int, earlier *history.History) Logs {
	l := Logs{names, all, at, new(atomic.Pointer[history.History])}
	l.latest.Store(earlier)
	return l
}

// Latest is the last replay made, or nil.
func (l Logs) Latest() *history.History { return l.latest.Load() }

// Log is the one being worked on.
func (l Logs) Log() *oplog.Log { return l.All[l.At] }

// With replaces the log being worked on.
func (l Logs) With(log *oplog.Log) Logs { return l.withAt(l.At, log) }

// Find returns the line of an op in any of the logs, and whether a Seal covers it.
func (l Logs) Find(id oplog.OpID) (line oplog.Line, sealed, found bool) {
	for _, log := range l.All {
		if at, has := log.Index(id); has {
			return log.Lines()[at], len(log.SealsOver(at)) > 0, true
		}
	}
	return line, false, false
}

// WithPayloads replaces the payloads of some ops, in whichever logs they are.
func (l Logs) WithPayloads(payloads map[oplog.OpID]string) Logs {
	for at, log := range l.All {
		var lines []oplog.Line
		for id, payload := range payloads {
			position, has := log.Index(id)
			if !has {
				continue
			}
			if lines == nil {
				lines = slices.Clone(log.Lines())
			}
			lines[position].Payload = payload
		}
		if lines != nil {
			l = l.withAt(at, log.WithLines(lines))
		}
	}
	return l
}

func (l Logs) withAt(at int, log *oplog.Log) Logs {
	l.All = slices.Clone(l.All)
	l.All[at] = log
	return l
}

// Replay runs a chain of lines in the place of the log being worked on, with the logs that are tied to it.
func (l Logs) Replay(chain []oplog.Line) DryRun { return l.replay(chain, l.tied(chain)) }

func (l Logs) replay(chain []oplog.Line, withOthers bool) DryRun {
	var dryRun DryRun
	var logs []history.Log
	for at, log := range l.All {
		one := history.Log{Name: l.Names[at], File: log.File(), Engine: log.Engine(), Lines: log.Lines()}
		if at == l.At {
			one.Lines, dryRun.Log = chain, len(logs)
		} else if !withOthers {
			continue
		}
		logs = append(logs, one)
	}
	if latest := l.latest.Load(); latest != nil {
		dryRun.History = latest.Replayed(logs)
	} else {
		dryRun.History = history.Replay(logs)
	}
	l.latest.Store(dryRun.History)
	return dryRun
}

// Tied reports whether any of the logs may need another.
func (l Logs) Tied() bool { return l.tied(nil) }

// tied reports whether any log may need another. Looking at the text spares decoding those that do not.
func (l Logs) tied(chain []oplog.Line) bool {
	hasNeeds := func(log *oplog.Log) bool { return slices.ContainsFunc(log.Lines(), mayNeed) }
	return len(l.All) > 1 && (slices.ContainsFunc(chain, mayNeed) || slices.ContainsFunc(l.All, hasNeeds))
}

func mayNeed(line oplog.Line) bool { return strings.Contains(line.Payload, "needs") }

// Editable refuses a log in which an opid does not name one line, or whose conflict markers an edit would erase.
func (l Logs) Editable() error {
	if log := l.Log(); len(log.Markers())+len(log.Doubled()) > 0 {
		return log.Check()
	}
	return nil
}

// Linear reports whether the log at a position is one chain.
func (l Logs) Linear(at int) bool { return l.All[at].Linear() }
