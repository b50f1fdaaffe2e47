package drift

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// leaveParents detaches a table from the parents that it is not to keep. It comes first, so that bounds never overlap.
func (c *converger) leaveParents(h, s *schema.Element) {
	table := h.Table()
	if table.PartitionOf != 0 && !c.samePartitionOf(h, s) && !c.dissolves(h) {
		c.apply(&ops.DetachPartition{On: h.ID})
	}
	kept := 0
	for _, parent := range table.Inherits {
		if wanted := s.Table().Inherits; kept < len(wanted) && c.sameID(parent, wanted[kept]) {
			kept++
		} else {
			c.apply(&ops.Disinherit{On: h.ID, From: parent})
		}
	}
}

// leaveOtherParents detaches the tables that inherit a column or check from h and from elsewhere too, since PostgreSQL would not rename it.
func (c *converger) leaveOtherParents(h *schema.Element) {
	if !h.Kind.Is(schema.KindColumn | schema.KindCheck) {
		return
	}
	family := c.log.WithCopies(h)
	isOutside := func(origin *schema.Element) bool { return !slices.Contains(family, origin) }
	for _, copied := range family[1:] {
		if c.err != nil || !slices.ContainsFunc(c.log.Origins(copied), isOutside) {
			continue
		}
		names := c.inheritedNames(copied)
		if len(names) > 1 && h.Kind == schema.KindColumn && c.log.paired(copied.ID) {
			c.err = diag.Refuse(NoWay, "%s would become both %s and %s, since its parents no longer agree on its name", c.log.Describe(copied), names[0], names[1]).
				WithHint("record Disinherit, the rename and a CopyColumn with retrofit op add, and run drift again")
			return
		}
		c.orphan(c.log.Get(copied.Parent))
	}
}

// joinEarly lets a new table inherit while it is blank, so that its parents' columns come first and are not its own.
func (c *converger) joinEarly(s *schema.Element) {
	h := c.inLog(s.ID)
	if len(s.Table().Inherits) == 0 || len(c.log.Columns(h.ID)) > 0 || !c.provide(s, s.Table().Inherits...) {
		return
	}
	if first(c.source.Columns(s.ID), func(column *schema.Element) bool { return column.Inherited }) != nil {
		c.inherit(h, s)
	}
}

func (c *converger) inherit(h, s *schema.Element) {
	for _, parent := range c.wanted(s).Table().Inherits {
		if !slices.Contains(c.log.Get(h.ID).Table().Inherits, parent) {
			c.dropGoneParts(parent)
			c.apply(&ops.Inherit{On: h.ID, From: parent})
		}
	}
}

// dropGoneParts drops a table's removed columns earlier than usual, since a child table must have all of its parent's columns.
func (c *converger) dropGoneParts(table schema.ID) {
	for _, column := range c.log.Columns(table) {
		if !c.log.paired(column.ID) {
			c.remove(column.ID)
		}
	}
}

// alterFamily gives a table, which has its columns by now, its partition key and its parents.
func (c *converger) alterFamily(h, s *schema.Element, in aspect) {
	want := s.Table()
	if c.dissolves(h) {
		c.ensure(c.source.Get(want.PartitionOf))
		return
	}
	if in.has(inPartitionKey) && c.provide(s, usesOf(want.PartitionBy)...) {
		c.repartition(h, s)
	}
	if !in.has(inParents) || !c.provide(s, append(usesOf(want.Bound), want.Parents()...)...) {
		return
	}
	for _, parent := range want.Parents() {
		c.ensureParts(c.source.Get(parent), schema.KindCheck)
	}
	c.ensureParts(s, schema.KindCheck)
	if w := c.wanted(s).Table(); w.PartitionOf == 0 {
		c.inherit(h, s)
	} else if c.log.Get(h.ID).Table().PartitionOf == 0 && c.log.Get(w.PartitionOf).IsPartitioned() {
		c.dropGoneParts(h.ID)
		c.dropGoneParts(w.PartitionOf)
		c.apply(&ops.AttachPartition{On: h.ID, To: w.PartitionOf, Bound: w.Bound, Adopts: true})
	}
}

func (c *converger) alterTable(h, s *schema.Element, in aspect) {
	want := s.Table()
	if in.has(inRowSecurity) {
		c.apply(&ops.SetRowLevelSecurity{On: h.ID, Enabled: want.RowSecurity, Forced: want.ForceRowSecurity})
	}
	if in.has(inReplicaIdentity) && c.provide(s, want.ReplicaIndex) {
		c.apply(&ops.SetReplicaIdentity{On: h.ID, Identity: want.ReplicaIdentity, Index: c.source.partner[want.ReplicaIndex]})
	}
	if in.has(inCluster) && c.provide(s, want.ClusterIndex) {
		c.apply(&ops.SetClusterIndex{On: h.ID, Index: c.source.partner[want.ClusterIndex]})
	}
}

// ensureLoggingOrder first changes the related tables, since a logged table may not refer to an unlogged one.
func (c *converger) ensureLoggingOrder(s *schema.Element) {
	if s.Kind != schema.KindTable {
		return
	}
	for _, fk := range slices.Concat(c.source.Children(s.ID, schema.KindForeignKey), c.source.Dependents(s.ID, schema.KindForeignKey)) {
		if s.Table().Unlogged {
			c.ensure(c.source.Get(fk.Parent))
		} else {
			c.ensure(c.source.Get(fk.ForeignKey().Table))
		}
	}
}
