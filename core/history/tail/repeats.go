package tail

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Repeats finds the ops that repeat an earlier block's, as when two branches import one file.
type Repeats struct {
	stay survivors
	// IDs are the repeats, in order.
	IDs []oplog.OpID
}

// FindRepeats takes blocks in their order, each as it replays on its own, and pairs each op that may go
// with the same act of an earlier block. What an op names counts as the same once its maker is paired.
func FindRepeats(blocks [][]history.Entry, mayGo func(oplog.OpID) bool) Repeats {
	r := Repeats{stay: newSurvivors()}
	dropped := map[schema.ID]bool{}
	for _, entry := range slices.Concat(blocks...) {
		for _, change := range entry.Changes {
			dropped[change.Element().ID] = change.After == nil
		}
	}
	lasts := func(op ops.Op) bool {
		return !slices.ContainsFunc(ops.Mints(op), func(id schema.ID) bool { return dropped[id] })
	}
	var earlier []history.Entry
	for _, block := range blocks {
		unpaired := map[oplog.Line][]history.Entry{}
		for _, entry := range earlier {
			act := anonymous(entry.Op(), r.stay.elements)
			unpaired[act] = append(unpaired[act], entry)
		}
		for _, entry := range block {
			switch entry.Op().(type) {
			case nil, *ops.Seal, *ops.MarkData:
				continue // what these stand for is not on their lines
			}
			act := anonymous(entry.Op(), r.stay.elements)
			// An element that its own side dropped again cannot stand for one that the other side keeps.
			if twins := unpaired[act]; len(twins) > 0 && mayGo(entry.ID) && (lasts(twins[0].Op()) || !lasts(entry.Op())) {
				r.pair(entry, twins[0])
				unpaired[act] = twins[1:]
			} else {
				earlier = append(earlier, entry)
			}
		}
	}
	return r
}

func (r *Repeats) pair(goes, stays history.Entry) {
	r.IDs, r.stay.ops[goes.ID] = append(r.IDs, goes.ID), stays.ID
	rebind := func(from, to schema.ID) {
		if from != to {
			r.stay.elements[from], r.stay.makers[to] = to, stays.ID
		}
	}
	own := ops.Mints(stays.Op())
	for i, id := range ops.Mints(goes.Op()) {
		rebind(id, own[i])
	}
	type creation struct {
		kind   schema.Kind
		parent schema.ID
		name   string
	}
	born := map[creation]schema.ID{}
	for _, change := range stays.Changes {
		if e := change.After; change.Before == nil {
			born[creation{e.Kind, follow(r.stay.elements, e.Parent), e.Name}] = e.ID
		}
	}
	for _, change := range goes.Changes {
		if e := change.After; change.Before == nil && r.stay.elements[e.ID] == 0 {
			if id, ok := born[creation{e.Kind, follow(r.stay.elements, e.Parent), e.Name}]; ok {
				rebind(e.ID, id)
			}
		}
	}
}

// RemoveRepeats leaves the repeats out, and rebinds what names their elements. None of them may be sealed.
func (l Logs) RemoveRepeats(r Repeats) (Change, error) {
	gone := make(map[oplog.OpID]bool, len(r.IDs))
	for _, id := range r.IDs {
		gone[id] = true
	}
	return l.cut(gone, r.stay)
}

// anonymous writes an op without its opid or the ids that it mints, and with what it names rebound.
func anonymous(op ops.Op, rebound map[schema.ID]schema.ID) oplog.Line {
	minted := ops.Mints(op)
	return ops.Act{Op: ops.Rebind(op, func(id schema.ID) schema.ID {
		if at := slices.Index(minted, id); at >= 0 {
			return schema.ID(at + 1)
		}
		return follow(rebound, id)
	})}.Line(0)
}

// SameAct reports whether two ops differ only in the ids that they mint.
func SameAct(a, b ops.Op) bool { return a != nil && b != nil && anonymous(a, nil) == anonymous(b, nil) }
