package drift

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// LeftOut reports whether an element of a catalog takes no part in a comparison.
func (o Options) LeftOut(c *schema.Catalog, e *schema.Element) bool {
	named := func(name string) bool { return o.LeavesOut != nil && o.LeavesOut(c.SchemaOf(e.ID).Name, name) }
	if e.IsWorkingObject() {
		return true
	}
	if e.Kind == schema.KindSchema {
		return len(o.Schemas) > 0 && !slices.Contains(o.Schemas, e.Name) || named("")
	}
	parent := c.Last(e.Parent)
	if e.IsMemberSetting() || o.skipped(e) || o.LeftOut(c, parent) || (parent.Kind == schema.KindSchema || e.Kind == schema.KindIndex) && named(e.Name) {
		return true
	}
	var follows schema.ID
	switch {
	case e.Kind == schema.KindSequence:
		follows = e.Sequence().OwnedBy
	case e.Kind == schema.KindTable && c.Last(e.Table().PartitionOf) != nil && c.Last(e.Table().PartitionOf).Parent == e.Parent:
		follows = e.Table().PartitionOf
	}
	return follows != 0 && o.LeftOut(c, c.Last(follows))
}

// leftOut also leaves out a foreign key to a table that is left out and that only its side has.
func (m *comparison) leftOut(side *side, e *schema.Element) bool {
	if fk := e.ForeignKey(); fk != nil && m.foreign(side, fk.Table) {
		return true
	}
	if e.Kind == schema.KindPolicy && side.paired(e.ID) {
		// A policy for ignored roles alone is compared where the other side gives it another role.
		other := m.inSource(e.ID)
		if side == &m.source {
			other = m.inLog(e.ID)
		}
		if other != nil && !m.skipped(other) {
			return m.LeftOut(side.Catalog, side.Last(e.Parent))
		}
	}
	return m.LeftOut(side.Catalog, e) || side == &m.log && m.standsForForeignKey(e)
}

// standsForForeignKey reports whether a log keeps as text a foreign key that the source, with more schemas, could bind.
func (m *comparison) standsForForeignKey(h *schema.Element) bool {
	if !h.IsOutwardKey() {
		return false
	}
	s := m.source.Find(m.log.partner[h.Parent], schema.KindForeignKey, h.Name)
	return s != nil && m.foreign(&m.source, s.ForeignKey().Table)
}

// foreign reports whether an element is left out and has no match on the other side.
func (m *comparison) foreign(side *side, id schema.ID) bool {
	e := side.Last(id)
	return e != nil && !side.paired(id) && m.LeftOut(side.Catalog, e)
}
