package core

import (
	"iter"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
)

// Op is one op, as lists show it.
type Op struct {
	ID     oplog.OpID `json:"opid"`
	Schema string     `json:"schema"`
	Kind   string     `json:"kind"`
	// Title is the kind and the name of what the op is about.
	Title  string `json:"title"`
	Sealed bool   `json:"sealed"`
	Line   string `json:"line"`
	// Fault is why the op does not replay, if it does not.
	Fault *diag.Refusal `json:"fault,omitempty"`
	// Index is the op's place in History().Entries.
	Index int `json:"-"`
}

// Op describes the entry at an index of History().Entries.
func (d *Draft) Op(i int) Op {
	h := d.History()
	entry, line := &h.Entries[i], h.Line(i)
	log, _ := d.logs[entry.Log].parse() // the log has entries, so it parses
	op := Op{
		ID: entry.ID, Schema: h.Logs[entry.Log].Name, Kind: line.Kind, Title: h.Title(i),
		Sealed: entry.Position < log.Sealed(), Line: line.String(), Index: i,
	}
	if entry.Fault != nil {
		op.Fault = h.Refusal(i)
	}
	return op
}

// Ops lists the ops of the selected schemas, oldest first.
func (d *Draft) Ops() (iter.Seq[Op], error) {
	h, err := d.Linear()
	selected, _ := d.LogIndex() // Linear has checked it, unless all are selected
	return func(yield func(Op) bool) {
		for i := range h.Entries {
			if (d.all || h.Entries[i].Log == selected) && !yield(d.Op(i)) {
				return
			}
		}
	}, err
}

// NewestOps lists, newest first, the ops of the selected schemas whose opids begin as typed. For a log that is not one chain, it
// lists only the trunk.
func (d *Draft) NewestOps(typed string) iter.Seq[Op] {
	h := d.History()
	selected, _ := d.LogIndex() // with no schema selected, no entry matches
	return func(yield func(Op) bool) {
		for i := range slices.Backward(h.Entries) {
			if entry := &h.Entries[i]; (d.all || entry.Log == selected) && strings.HasPrefix(entry.ID.String(), typed) && !yield(d.Op(i)) {
				return
			}
		}
	}
}

// Added lists the ops that the decisions add.
func (d *Draft) Added() []Op {
	h := d.History()
	kept, stored := make([]int, len(h.Logs)), map[oplog.OpID]bool{}
	for _, file := range d.stored.logs {
		i := d.indexOf(file.name)
		if log, err := file.parse(); err == nil && i >= 0 {
			was, now := log.Lines(), h.Logs[i].Lines
			for kept[i] < min(len(was), len(now)) && was[kept[i]].ID == now[kept[i]].ID {
				kept[i]++
			}
			for _, line := range was[kept[i]:] {
				stored[line.ID] = true
			}
		}
	}
	var added []Op
	for i := range h.Entries {
		if entry := &h.Entries[i]; entry.Position >= kept[entry.Log] && !stored[entry.ID] {
			added = append(added, d.Op(i))
		}
	}
	return added
}

// Authored returns the last op that the decisions add, other than those that bring code along with it. There must be one.
func (d *Draft) Authored() Op {
	added := d.Added()
	last := added[len(added)-1]
	for _, op := range added {
		if d.History().Entries[last.Index].Transaction == history.TransactionOf(op.ID) {
			return op
		}
	}
	return last
}

// FindOp returns the index in History().Entries of an op of the selected schema, by its opid or a prefix of it.
func (d *Draft) FindOp(typed string) (int, error) {
	h, err := d.Linear()
	if err != nil {
		return 0, err
	}
	selected, err := d.LogIndex()
	if err != nil {
		return 0, err
	}
	log, _ := d.logs[selected].parse() // Linear has checked it
	position, err := log.Find(typed)
	if err != nil {
		return 0, err
	}
	return slices.IndexFunc(h.Entries, func(entry history.Entry) bool { return entry.Log == selected && entry.Position == position }), nil
}
