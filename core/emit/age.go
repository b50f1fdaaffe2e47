package emit

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// age is what a script knows of an element when one of its steps runs.
type age uint8

const (
	inUse   age = iota // it was there before the script
	filled             // the script made it, from rows that were there before
	newborn            // the script made it, and nobody depends on it yet
)

// noteBirths keeps track of what the script itself has made. moved says that rows from before the script were moved.
func (m *migration) noteBirths(a *action, moved, copied bool) {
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
				m.ages[e.ID], m.empty[e.ID] = newborn, !copied && m.isShutOff(e.Table().PartitionOf)
			case isBirth:
				m.ages[e.ID] = newborn
			case e.Kind == schema.KindTable && m.ages[e.ID] != newborn && change.Before != nil && change.After != nil:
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

// isShutOff reports whether no client can put rows into a new table through its parent.
func (m *migration) isShutOff(parent schema.ID) bool { return parent == 0 || m.empty[parent] }

func (m *migration) fill(id schema.ID) {
	delete(m.empty, id)
	if m.ages[id] == newborn {
		m.ages[id] = filled
	}
}
