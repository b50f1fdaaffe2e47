package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// newPartition is a table that an action makes a partition of another.
type newPartition struct {
	id, parent schema.ID
	action     int
}

// checkNewPartitions sees to the replica identity of the partitions that join a table in use. PostgreSQL hands down only a primary key,
// and refuses UPDATE and DELETE on a published table once they reach a partition that has no identity.
// So a partition commits with the op that gives it one, and the script stops if it ends with none. Going down restores what was there.
func (m *migration) checkNewPartitions(publications []publicationChange) {
	if m.Down || m.fromNothing {
		return
	}
	arrivals, identifiedBy := m.findNewPartitions()
	if len(arrivals) == 0 {
		return
	}
	end := m.after(&m.actions[len(m.actions)-1]).Clone()
	for _, arrival := range arrivals {
		a, table := &m.actions[arrival.action], end.Get(arrival.id)
		if table == nil || table.Table().PartitionOf != arrival.parent || !m.isInUseTree(end, table) || m.before(a).Get(arrival.parent) == nil {
			continue
		}
		leaves := []*schema.Element{table}
		if table.IsPartitioned() {
			leaves = ops.LeafPartitions(end, table.ID)
		}
		for _, leaf := range leaves {
			c := m.after(a)
			first, last := c.Get(leaf.ID), ops.RowIdentityOf(end, leaf)
			switch {
			case first == nil || first.IsPartitioned():
			case last.IsNone():
				adapted := m.adapt(end, last, m.before(a).Get(arrival.parent), arrival.action, publications)
				m.checkFirst(a, ops.StopAtKeylessPartition(m.before(a), arrival.parent, first, adapted))
			case !ops.RowIdentityOf(c, first).IsNone():
				a.atomic = a.atomic || last.Kind != "" || c.PrimaryKey(arrival.parent) == nil
			case last.Kind != "" || end.PrimaryKey(arrival.parent) == nil:
				a.atomic = true
				m.link(arrival.action, identifiedBy[leaf.ID])
			}
		}
	}
}

// findNewPartitions also gives the last action that sets each table's replica identity or primary key.
func (m *migration) findNewPartitions() (arrivals []newPartition, identifiedBy map[schema.ID]int) {
	identifiedBy = map[schema.ID]int{}
	var detached []newPartition
	for i := range m.actions {
		a := &m.actions[i]
		for change := range m.changes(a) {
			e, was := change.After, &schema.Table{}
			if e != nil && e.Kind == schema.KindPrimaryKey && change.Before == nil {
				identifiedBy[e.Parent] = i
			}
			if e == nil || e.Kind != schema.KindTable {
				continue
			}
			if change.Before != nil {
				was = change.Before.Table()
			}
			if e.Table().ReplicaIdentity != was.ReplicaIdentity {
				identifiedBy[e.ID] = i
			}
			switch parent := e.Table().PartitionOf; {
			case parent == was.PartitionOf, a.opaque, len(a.steps) == 0, len(a.rebuilt) > 0: // a move of rows has its own checks
			case parent == 0:
				detached = append(detached, newPartition{id: e.ID, parent: was.PartitionOf})
			case !slices.Contains(detached, newPartition{id: e.ID, parent: parent}):
				arrivals = append(arrivals, newPartition{e.ID, parent, i})
			}
		}
	}
	return arrivals, identifiedBy
}

// isInUseTree reports whether the database had one of the tables above a partition before the script.
func (m *migration) isInUseTree(c *schema.Catalog, partition *schema.Element) bool {
	parent := c.Get(partition.Table().PartitionOf)
	return parent != nil && (m.ages[parent.ID] != brandNew || m.isInUseTree(c, parent))
}
