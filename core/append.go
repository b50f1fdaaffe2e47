package core

import (
	"cmp"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/project"
)

// Append calls write to add ops, each to its schema's log. A CreateSchema registers its schema. The selected logs that
// are already registered must be clean.
func (e *Edit) Append(write func(*history.Author) error) error {
	if _, unregistered := e.Selected(); unregistered == nil {
		if _, err := e.ValidHistory(); err != nil {
			return err
		}
	}
	before := e.History()
	author := before.Author()
	author.Engine = e.engine()
	if err := write(author); err != nil {
		return err
	}
	after := author.Finish()
	for i := range after.Logs {
		log, had := &after.Logs[i], 0
		if i < len(before.Logs) {
			had = len(before.Logs[i].Lines)
		} else {
			log.File = project.DefaultPath(log.Name)
			if err := e.register(log.Name, log.File, log.Engine); err != nil {
				return err
			}
		}
		if len(log.Lines) == had {
			continue
		}
		stored, err := e.Log(log.Name)
		if err := cmp.Or(err, e.logs[i].checkValid()); err != nil {
			return err
		}
		if stored.Len() != had {
			return diag.Refuse(PathTaken, "%s holds an oplog that is not registered", log.File).
				WithHint("register it with retrofit schema create %s, or delete it", text.Command(log.Name))
		}
		e.SetLog(log.Name, stored.Extended(log.Lines))
	}
	// The author has replayed the new ops already.
	e.change(func(s *projectState) {
		s.replay = &replay{logs: s.logs}
		s.replay.once.Do(func() { s.replay.latest.Store(after) })
	})
	e.Advise(e.ModelWarnings(len(before.Entries))...)
	e.Advise(e.queryWarnings(before)...)
	e.Advise(e.callerWarnings(before)...)
	return e.err
}
