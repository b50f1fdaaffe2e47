package emit

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// age says whether clients may be using an element when a step runs, which decides the step's hazards.
type age uint8

const (
	inUse    age = iota // it was there before the script
	filled              // the script made it, from rows that were there before
	brandNew            // the script made it, and nobody depends on it yet
)

// noteCreated tracks the elements that the script itself creates. moved says that the script moved existing rows.
func (m *migration) noteCreated(a *action, moved, copied bool) {
	for i := a.first; i < a.end(); i++ {
		entry := &m.history.Entries[i]
		if history.Is[*ops.RunRawScript](entry) || copied {
			clear(m.empty)
		}
		for _, change := range entry.Changes {
			e, isBirth := change.Element(), change.Before == nil
			if m.Down {
				isBirth = change.After == nil
			}
			if e.Kind.Is(schema.KindExtension | schema.KindVerbatim) {
				m.unbound = append(m.unbound, e)
			}
			switch {
			case isBirth && (moved || entry.EffectOf != 0):
				m.ages[e.ID] = filled
			case isBirth && e.Kind == schema.KindTable:
				m.ages[e.ID], m.empty[e.ID] = brandNew, !copied && m.isShutOff(e.Table().PartitionOf)
			case isBirth:
				m.ages[e.ID] = brandNew
			case e.Kind == schema.KindTable && m.ages[e.ID] != brandNew && change.Before != nil && change.After != nil:
				// A parent shows the rows of the tables that join it.
				for _, parent := range slices.Concat(change.Before.Table().Parents(), change.After.Table().Parents()) {
					m.fill(parent)
				}
			}
			if moved {
				m.fill(e.Parent)
			}
		}
	}
}

// isShutOff reports whether a new table is out of clients' reach, so that no rows can arrive through its parent.
func (m *migration) isShutOff(parent schema.ID) bool { return parent == 0 || m.empty[parent] }

func (m *migration) fill(id schema.ID) {
	delete(m.empty, id)
	if m.ages[id] == brandNew {
		m.ages[id] = filled
	}
}
