package core

import (
	"slices"

	"example.com/retrofit/core/code"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// A body is text, so it does not follow when an earlier rename is revised or removed. The ops that state one are revised with it.

// followRevision brings routines and triggers along with an edit of the tail. before is the history without the edit.
func (e *Edit) followRevision(before *history.History) error {
	after, same := e.History(), 0
	for same < min(len(before.Entries), len(after.Entries)) && before.Line(same).SameAct(after.Line(same)) && before.Entries[same].ID == after.Entries[same].ID {
		same++
	}
	was, is := before.Entries[same:], after.Entries[same:]
	if !code.ChangesNames(was) && !code.ChangesNames(is) || len(before.Faults())+len(after.Faults()) > 0 {
		return nil
	}
	if _, err := e.SelectAll().Linear(); err != nil {
		return nil //nolint:nilerr // the ops of a fork's blocks are checked once it is closed
	}
	if err := e.restateBodies(before, after, same); err != nil {
		return err
	}
	if err := e.removeFollowers(before, same); err != nil {
		return err
	}
	after = e.History()
	delta := code.Between(before.Catalog, after.Catalog, was, is)
	e.Advise(e.revisedQueryWarnings(delta)...)
	repair := delta.Routines()
	for _, refusal := range repair.Refusals {
		e.Advise(tail.Warning(refusal))
	}
	if len(repair.Ops) == 0 {
		return nil
	}
	cause := after.Entries[len(after.Entries)-1].ID
	if at := slices.IndexFunc(is, func(entry history.Entry) bool { return code.ChangesNames([]history.Entry{entry}) }); at >= 0 {
		cause = is[at].ID
	}
	return e.Append(func(author *history.Author) error {
		return e.appendRepair(author, repair, oplog.NewOpID(), history.TransactionOf(cause))
	})
}

// restateBodies revises the unsealed ops, from an index on, that state a body or a trigger's call and that the edit left alone.
func (e *Edit) restateBodies(before, after *history.History, from int) error {
	then, now := before.CursorAt(from), after.CursorAt(from)
	revised := map[int][]oplog.Line{}
	for i := from; i < len(after.Entries); i++ {
		entry := &after.Entries[i]
		states := history.Is[*ops.CreateFunction](entry) || history.Is[*ops.ReplaceFunction](entry) || history.Is[*ops.CreateTrigger](entry) || history.Is[*ops.ReplaceTrigger](entry)
		old, kept := before.Find(entry.ID)
		if !states || !kept || old < from || !before.Line(old).SameAct(after.Line(i)) || e.Op(i).Sealed {
			continue
		}
		act := entry.Act()
		op, err := code.Between(then.Seek(old+1), now.Seek(i+1), before.Entries[from:old], after.Entries[from:i]).Restate(act.Op, before.Catalog)
		if err != nil {
			return err
		}
		if op == nil {
			continue
		}
		if revised[entry.Log] == nil {
			revised[entry.Log] = slices.Clone(after.Logs[entry.Log].Lines)
		}
		act.Op = op
		revised[entry.Log][entry.Position].Payload = act.Line(0).Payload
	}
	for at, lines := range revised {
		log, err := e.Log(after.Logs[at].Name)
		if err != nil {
			return err
		}
		e.SetLog(after.Logs[at].Name, log.WithLines(lines))
	}
	return nil
}

// removeFollowers removes the ops that only followed a rename which is gone. One that a later op builds on stays.
func (e *Edit) removeFollowers(before *history.History, from int) error {
	after, orphaned := e.History(), map[oplog.OpID]bool{}
	for _, entry := range before.Entries[from:] {
		if _, kept := after.Find(entry.ID); !kept {
			orphaned[history.TransactionOf(entry.ID)] = true
		}
	}
	for i := from; i < len(after.Entries); i++ {
		if code.LosesNames(after.Entries[i : i+1]) { // they follow this one too
			delete(orphaned, after.Entries[i].Transaction)
		}
	}
	positions := map[int][]int{}
	for i := from; i < len(after.Entries); i++ {
		if entry := &after.Entries[i]; orphaned[entry.Transaction] && !e.Op(i).Sealed {
			positions[entry.Log] = append(positions[entry.Log], entry.Position)
		}
	}
	for at, list := range positions {
		logs, err := e.Select(after.Logs[at].Name).tailLogs()
		if err != nil {
			return err
		}
		change, err := logs.Remove(list...)
		if err == nil {
			_, err = change.Validate(logs, false)
		}
		if err != nil {
			continue
		}
		if err := e.take(change); err != nil {
			return err
		}
	}
	return nil
}
