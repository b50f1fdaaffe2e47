package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// BufferStale refuses an edited buffer whose tail has changed since the buffer was made.
const BufferStale diag.Code = "buffer-stale"

// tailLogs gives the project's logs, with the selected one to work on.
func (d *Draft) tailLogs() (tail.Logs, error) {
	at, err := d.LogIndex()
	if err != nil {
		return tail.Logs{}, err
	}
	names, all := make([]string, len(d.logs)), make([]*oplog.Log, len(d.logs))
	for i, file := range d.logs {
		names[i] = file.name
		all[i], err = file.parse()
		if err != nil {
			return tail.Logs{}, err
		}
	}
	return tail.New(names, all, at, d.replay.latest.Load()), nil
}

// take writes a change to the logs, and updates the data files to match.
func (e *Edit) take(change tail.Change) error {
	before := e.replay
	before.latest.CompareAndSwap(nil, change.Latest())
	for i, log := range change.All {
		e.SetLog(change.Names[i], log)
	}
	if e.replay != before && change.Latest() != nil {
		e.replay.latest.Store(change.Latest()) // the next replay starts from the change's dry run
	}
	e.Advise(change.Advisories...)
	return e.keepAnchors(change)
}

// editTail makes a decision of an edit that must not dirty a clean tail, unless that is accepted.
func (d *Draft) editTail(command []string, acceptDirty bool, edit func(tail.Logs) (tail.Change, error)) (*Draft, error) {
	if acceptDirty {
		command = append(command, "--accept-dirty")
	}
	return d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		before := e.History()
		logs, err := e.tailLogs()
		if err != nil {
			return err
		}
		change, err := edit(logs)
		if err != nil {
			return err
		}
		change, err = reconcile.CarryPast(logs, change)
		if err != nil {
			return err
		}
		if _, err := change.Validate(logs, acceptDirty); err != nil {
			return err
		}
		if err := e.take(change); err != nil {
			return err
		}
		return e.followRevision(before)
	}})
}

// LeftDirty reports whether a decision has left ops that fail in replay.
func (d *Draft) LeftDirty() bool {
	return slices.ContainsFunc(d.advisories, func(a diag.Advisory) bool { return a.Code == tail.CodeDirty })
}

// ReviseOp gives some slots of an unsealed op again. It works on a dirty tail and inside a fork.
func (d *Draft) ReviseOp(opid string, args []ops.Arg, acceptDirty bool) (*Draft, error) {
	command := []string{"op", "revise", opid}
	for _, arg := range args {
		command = append(command, arg.String())
	}
	return d.editTail(command, acceptDirty, func(logs tail.Logs) (tail.Change, error) {
		at, err := logs.Log().Find(opid)
		if err != nil {
			return tail.Change{}, err
		}
		if op, err := ops.New(logs.Log().Lines()[at].Kind); err == nil {
			if err := checkSlotNames(op, args); err != nil {
				return tail.Change{}, err
			}
		}
		return logs.Revise(at, args, acceptDirty)
	})
}

// RemoveOps leaves unsealed ops out. It works on a dirty tail and inside a fork.
func (d *Draft) RemoveOps(opids []string, acceptDirty bool) (*Draft, error) {
	return d.editTail(append([]string{"op", "remove"}, opids...), acceptDirty, func(logs tail.Logs) (change tail.Change, err error) {
		positions := make([]int, len(opids))
		for i, opid := range opids {
			positions[i], err = logs.Log().Find(opid)
			if err != nil {
				return change, err
			}
		}
		return logs.Remove(positions...)
	})
}

// TailBuffer writes the unsealed tail for a person to edit.
func (d *Draft) TailBuffer() (string, error) {
	logs, err := d.tailLogs()
	if err != nil {
		return "", err
	}
	return logs.Buffer()
}

// RewriteTail makes the unsealed tail what edited says, which began as the TailBuffer original. file names it in messages.
func (d *Draft) RewriteTail(file, original, edited string, acceptDirty bool) (*Draft, error) {
	return d.editTail([]string{"op", "revise", "-i"}, acceptDirty, func(logs tail.Logs) (tail.Change, error) {
		// An op that was added meanwhile would look like one that the person deleted.
		if current, err := logs.Buffer(); err != nil || current != original {
			return tail.Change{}, diag.Refuse(BufferStale, "the oplog changed while its tail was being edited").WithHint("run `retrofit op revise -i` again")
		}
		return logs.Rewrite(file, strings.ReplaceAll(edited, "\r\n", "\n"), acceptDirty)
	})
}

// OpChange is a line that the decisions add, revise or remove.
type OpChange struct {
	Schema string     `json:"schema"`
	Change string     `json:"change"`
	ID     oplog.OpID `json:"opid"`
	Kind   string     `json:"kind"`
	Title  string     `json:"title"`
}

// OpChanges lists what the decisions do to ops, their order aside.
func (d *Draft) OpChanges() []OpChange {
	var changes []OpChange
	for _, file := range d.logs {
		stored, err := d.stored.logFile(file.name)
		if err != nil || stored == file {
			continue
		}
		before, errBefore := stored.parse()
		after, errAfter := file.parse()
		if errBefore != nil || errAfter != nil {
			continue
		}
		note := func(s *projectState, change string, line oplog.Line) {
			title, h := line.Kind, s.replay.history()
			if i, ok := h.Find(line.ID); ok {
				title = h.Title(i)
			}
			changes = append(changes, OpChange{file.name, change, line.ID, line.Kind, title})
		}
		for _, line := range before.Lines() {
			if _, kept := after.Index(line.ID); !kept {
				note(d.stored, "removed", line)
			}
		}
		for _, line := range after.Lines() {
			if at, had := before.Index(line.ID); !had {
				note(d.projectState, "added", line)
			} else if before.Lines()[at].Payload != line.Payload {
				note(d.projectState, "revised", line)
			}
		}
	}
	return changes
}
