package tail

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

const bufferHelp = `# The unsealed tail of schema %s, one op a line, with elements by name.
# Change a value to revise an op, delete its line to remove it, or move the line to reorder it.
# A line with no opid adds an op: AddColumn(in="people", name="age", type="integer")
# Ops bind by identity, so a line that you leave alone follows a name that you change above it.
# An empty file changes nothing.
`

// entry is one op of a buffer. A new one has no id.
type entry struct {
	id   oplog.OpID
	kind string
	args []ops.Arg
}

func (e entry) String() string {
	fields := make([]oplog.Field, len(e.args))
	for i, arg := range e.args {
		fields[i] = oplog.Field{Name: arg.Slot, Value: oplog.String(arg.Text)}
	}
	return e.kind + "(" + strings.TrimSuffix(e.id.String()+", "+oplog.FormatPayload(fields), ", ") + ")"
}

// Buffer writes the unsealed tail for a person to edit.
func (l Logs) Buffer() (string, error) {
	if err := l.Log().Check(); err != nil {
		return "", err
	}
	var buffer strings.Builder
	fmt.Fprintf(&buffer, bufferHelp, strings.Join(strings.Fields(l.Names[l.At]), " "))
	dryRun := l.Replay(l.Log().Lines())
	for _, e := range l.entries(dryRun) {
		if i, _ := dryRun.Find(e.id); dryRun.Entries[i].Fault != nil {
			fmt.Fprintf(&buffer, "# The next op fails: %s\n", strings.Join(strings.Fields(dryRun.Entries[i].Fault.Error()), " "))
		}
		buffer.WriteString(e.String() + "\n")
	}
	return buffer.String(), nil
}

func (l Logs) entries(dryRun DryRun) []entry {
	var entries []entry
	first := dryRun.Entry(l.Log().Sealed())
	cursor := dryRun.CursorAt(first)
	for i := first; i < len(dryRun.Entries); i++ {
		if dryRun.Entries[i].Log != dryRun.Log {
			continue
		}
		e := entry{id: dryRun.Entries[i].ID, kind: dryRun.Line(i).Kind}
		if op := dryRun.Entries[i].Op(); op != nil {
			e.args = cursor.Scope(i).Args(op)
		}
		entries = append(entries, e)
	}
	return entries
}

func parseEntry(text string) (entry, error) {
	kind, rest, _ := strings.Cut(text, "(")
	rest, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return entry{}, fmt.Errorf(`expected Kind(opid, slot="value") on one line`)
	}
	e := entry{kind: strings.TrimSpace(kind)}
	first, slots, _ := strings.Cut(rest, ",")
	if id, ok := oplog.ParseOpID(strings.TrimSpace(first)); ok {
		e.id, rest = id, slots
	}
	fields, err := oplog.ParsePayload(rest, nil)
	for _, field := range fields {
		if field.Value.Shape == oplog.ListShape {
			return entry{}, fmt.Errorf(`%s= takes its list as one string, such as "a,b"`, field.Name)
		}
		e.args = append(e.args, ops.Arg{Slot: strings.ToLower(field.Name), Text: field.Value.Text})
	}
	return e, err
}

// changedArgs gives the slots in which two lists differ; one that is gone gets an empty text, which clears it.
func changedArgs(before, after []ops.Arg) []ops.Arg {
	only := func(args []ops.Arg, slot string) []ops.Arg {
		return slices.DeleteFunc(slices.Clone(args), func(arg ops.Arg) bool { return arg.Slot != slot })
	}
	changed := slices.DeleteFunc(slices.Clone(after), func(arg ops.Arg) bool {
		return slices.Equal(only(before, arg.Slot), only(after, arg.Slot))
	})
	for _, arg := range before {
		if len(only(after, arg.Slot)) == 0 {
			changed = append(changed, ops.Arg{Slot: arg.Slot})
		}
	}
	return changed
}

// Rewrite makes the unsealed tail what an edited Buffer says. file names the buffer in messages.
func (l Logs) Rewrite(file, buffer string, acceptDirty bool) (Change, error) {
	log := l.Log()
	if err := log.Check(); err != nil || strings.TrimSpace(buffer) == "" {
		return Change{Logs: l}, err
	}
	sealed := log.Lines()[:log.Sealed():log.Sealed()]
	r := rewriter{log: log, workspace: l.workspaceAfter(sealed, nil), acceptDirty: acceptDirty, unlisted: map[oplog.OpID]entry{}}
	for _, e := range l.entries(l.Replay(log.Lines())) {
		r.unlisted[e.id] = e
	}
	lines := sealed
	for number, text := range strings.Split(buffer, "\n") {
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '#' {
			continue
		}
		line, err := r.read(text)
		if err != nil {
			return Change{}, diag.From(err).At(diag.Place{File: file, Line: number + 1, Text: text})
		}
		lines = append(lines, line)
		r.workspace.enter(line)
	}
	if err := l.checkOrder(lines); err != nil {
		return Change{}, err
	}
	// Each deleted op goes back after its predecessor, so that Remove sees it where it stood.
	lines = slices.Concat(sealed, r.withUnlisted(lines[len(sealed):]))
	oplog.Chain(0, lines)
	if len(r.unlisted) == 0 && slices.Equal(lines, log.Lines()) {
		return Change{Logs: l}, nil
	}
	var deleted []int
	for at := len(sealed); at < len(lines); at++ {
		if _, gone := r.unlisted[lines[at].ID]; gone {
			deleted = append(deleted, at)
		}
	}
	return l.With(log.WithLines(lines)).Remove(deleted...)
}

type rewriter struct {
	log         *oplog.Log
	workspace   *workspace
	acceptDirty bool
	unlisted    map[oplog.OpID]entry
}

func (r *rewriter) read(text string) (oplog.Line, error) {
	invalid := func(format string, args ...any) (oplog.Line, error) {
		return oplog.Line{}, diag.Refuse(CodeBufferInvalid, format, args...).WithHint("keep each op's kind and opid as they were, and write a new op with no opid")
	}
	e, err := parseEntry(text)
	if err != nil {
		return invalid("%v", err)
	}
	if e.id == 0 {
		op, err := r.workspace.Author(e.kind, e.args)
		if err != nil {
			return oplog.Line{}, err
		}
		payload, err := r.workspace.run(ops.Act{Op: op})
		return oplog.Line{Kind: op.About().Kind, ID: oplog.NewOpID(), Payload: payload}, err
	}
	was, ok := r.unlisted[e.id]
	if !ok {
		return invalid("op %s is not in the unsealed tail, or appears twice in the buffer", e.id)
	} else if !strings.EqualFold(was.kind, e.kind) {
		return invalid("op %s is %s, and cannot become %s", e.id, was.kind, e.kind)
	}
	delete(r.unlisted, e.id)
	at, _ := r.log.Index(e.id)
	line, changed := r.log.Lines()[at], changedArgs(was.args, e.args)
	act, err := ops.Decode(line)
	switch {
	case len(changed) > 0 && err == nil:
		line.Payload, err = r.workspace.revise(line, act, changed, r.acceptDirty)
	case err == nil:
		_, _ = r.workspace.tx.Replay(act.Op) // Validate checks the ops that were left alone
	case len(changed) == 0:
		err = nil
	}
	return line, err
}

func (r *rewriter) withUnlisted(kept []oplog.Line) []oplog.Line {
	after := map[oplog.OpID][]oplog.Line{}
	var last oplog.OpID
	for _, line := range r.log.Lines()[r.log.Sealed():] {
		if _, gone := r.unlisted[line.ID]; gone {
			after[last] = append(after[last], line)
		} else {
			last = line.ID
		}
	}
	lines := after[0]
	for _, line := range kept {
		lines = append(append(lines, line), after[line.ID]...)
	}
	return lines
}
