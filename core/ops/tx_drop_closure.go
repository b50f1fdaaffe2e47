package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// dropClosure is an element and all that PostgreSQL drops with it without being told to cascade.
type dropClosure struct {
	*schema.Catalog
	list []*schema.Element
	has  map[schema.ID]bool
}

func closureOf(c *schema.Catalog, e *schema.Element) *dropClosure {
	d := &dropClosure{Catalog: c, has: map[schema.ID]bool{}}
	d.add(e)
	return d
}

func (d *dropClosure) add(e *schema.Element) {
	if d.has[e.ID] {
		return
	}
	d.has[e.ID], d.list = true, append(d.list, e)
	if e.Kind != schema.KindSchema {
		for _, child := range d.Children(e.ID, schema.AnyKind) {
			d.add(child)
		}
	}
	if e.Kind == schema.KindExtension {
		for _, dependent := range dependentsOfExtension(d.Catalog, e) {
			d.add(dependent)
		}
	}
	for _, copied := range d.Copies(e) {
		outlived := slices.ContainsFunc(d.Origins(copied), func(origin *schema.Element) bool { return !d.has[origin.ID] })
		if (copied.Inherited || copied.AttachedTo != 0) && !outlived && !d.has[e.Parent] {
			d.add(copied)
		}
	}
	for _, dependent := range d.Dependents(e.ID, schema.AnyKind) {
		if goesWith(dependent, e) {
			d.add(dependent)
		}
	}
}

// goesWith reports whether PostgreSQL drops a dependent automatically along with e.
func goesWith(dependent, e *schema.Element) bool {
	switch {
	case dependent.AttachedTo == e.ID, dependent.Kind == schema.KindSequence, dependent.IsMemberSetting():
		return true
	case dependent.Kind == schema.KindTable:
		return dependent.Table().PartitionOf == e.ID
	case dependent.Kind == schema.KindVerbatim:
		class := dependent.Verbatim().Class
		return (class == "STATISTICS" || class == "CONSTRAINT") && e.Kind.Is(schema.AnyRelation|schema.KindColumn) ||
			(class == "RULE" || class == schema.PublishedTable) && dependent.Verbatim().Identity.Mentions(e.ID)
	case e.Kind != schema.KindColumn || dependent.Parent != e.Parent:
		return false
	case dependent.Kind == schema.KindForeignKey:
		return slices.Contains(dependent.ForeignKey().Columns, e.ID)
	}
	return dependent.Kind.Is(schema.AnyConstraint | schema.KindIndex)
}

type blocker struct{ dependent, on *schema.Element }

func (d *dropClosure) blockers() []blocker {
	var found []blocker
	for _, e := range d.list {
		dependents := d.Dependents(e.ID, schema.AnyKind)
		if e.Kind == schema.KindSchema {
			dependents = d.Children(e.ID, schema.AnyKind)
		}
		for _, dependent := range dependents {
			// A table leaves its publications by itself.
			if pgsql.IsPublication(dependent) && (e.Kind == schema.KindTable || e.Kind == schema.KindColumn && d.has[e.Parent]) {
				continue
			}
			// A table depends on its indexes only through marks, such as CLUSTER, that a drop clears.
			if !d.has[dependent.ID] && (dependent.Kind != schema.KindTable || !e.Kind.Is(schema.AnyIndexed)) {
				found = append(found, blocker{dependent, e})
			}
		}
	}
	return found
}

// DropClosure lists an element and all that is dropped with it.
func DropClosure(c *schema.Catalog, e *schema.Element) []*schema.Element { return closureOf(c, e).list }

// Obstacle returns an op that DROP … CASCADE would do before dropping e, or nil once nothing is in the way.
// The op is a Drop, which may have obstacles of its own, or a DropDefault.
func Obstacle(c *schema.Catalog, e *schema.Element) Op {
	blockers := closureOf(c, e).blockers()
	if len(blockers) == 0 {
		return nil
	}
	dependent, on := blockers[0].dependent, blockers[0].on
	if column := dependent.Column(); column != nil && column.Type.Element != on.ID && column.Generated.IsZero() && on.Kind != schema.KindSchema {
		return &DropDefault{On: dependent.ID, Only: len(c.ChildTables(dependent.Parent)) > 0}
	}
	for origins := c.Origins(dependent); len(origins) > 0; origins = c.Origins(dependent) {
		dependent = origins[0]
	}
	if dependent.Kind == schema.KindSequence && dependent.Sequence().OwnedBy != 0 {
		dependent = c.Get(c.Get(dependent.Sequence().OwnedBy).Parent)
	}
	return Dropping(dependent)
}
