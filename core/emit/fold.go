package emit

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// run is the entries from first to last, whose steps are written together.
type run struct {
	first, last int
	// created is what a folded run creates: an empty table or a type, and then its parts.
	created []schema.ID
	// effects counts the entries after last that only record what its raw script does.
	effects int
	// shared says that its ops change one table, and online share a copy of it.
	shared bool
}

// end is the entry after the run.
func (r run) end() int { return r.last + r.effects + 1 }

// fold groups a window's entries into runs. Ops that only add to a new table or type join the op that creates it, so
// that the script has one CREATE. A data record ends a run, since the table may then have rows.
func fold(h *history.History, window Window, records map[oplog.OpID][]Data) []run {
	var runs []run
	var created map[schema.ID]bool
	for _, i := range window {
		entry := &h.Entries[i]
		if entry.EffectOf != 0 && len(runs) > 0 && i == runs[len(runs)-1].end() && h.Entries[runs[len(runs)-1].last].ID == entry.EffectOf {
			runs[len(runs)-1].effects++
			continue
		}
		if created != nil && i == runs[len(runs)-1].last+1 && records[h.Entries[i-1].ID] == nil && staysWithin(entry, created) && unrecordedRevoke(h, entry) == nil {
			runs[len(runs)-1].last = i
		} else {
			runs = append(runs, run{first: i, last: i})
			if !startsRun(entry) {
				created = nil
				continue
			}
			created = map[schema.ID]bool{}
		}
		current := &runs[len(runs)-1]
		for _, change := range entry.Changes {
			if change.Before == nil && !created[change.After.ID] {
				created[change.After.ID], current.created = true, append(current.created, change.After.ID)
			}
		}
	}
	return runs
}

func startsRun(entry *history.Entry) bool {
	switch ops.Prototype(entry.Kind()).(type) {
	case *ops.CreateTable, *ops.CreatePartition, *ops.CreateDomain, *ops.CreateCompositeType:
		return entry.EffectOf == 0 && entry.Fault == nil
	}
	return false
}

// staysWithin reports whether an op changes only what a run has made, and adds only parts of that.
func staysWithin(entry *history.Entry, created map[schema.ID]bool) bool {
	if len(entry.Changes) == 0 || entry.EffectOf != 0 || startsRun(entry) {
		return false
	}
	var added []schema.ID
	ours := func(id schema.ID) bool { return created[id] || slices.Contains(added, id) }
	for _, change := range entry.Changes {
		switch e := change.Element(); {
		case change.Before != nil:
			if !ours(e.ID) {
				return false
			}
		case ours(e.Parent), e.Kind == schema.KindSequence && ours(e.Sequence().OwnedBy), e.Kind == schema.KindTable && ours(e.Table().PartitionOf):
			added = append(added, e.ID)
		default:
			return false
		}
	}
	return true
}

// surviving returns those of the run's new elements that a catalog still has.
func (r run) surviving(c *schema.Catalog) []*schema.Element {
	var elements []*schema.Element
	for _, id := range r.created {
		if e := c.Get(id); e != nil {
			elements = append(elements, e)
		}
	}
	return elements
}
