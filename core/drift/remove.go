package drift

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// statefulKinds hold rows or a counter, or are needed by those that do. One that stays is never dropped and created again.
const statefulKinds = schema.KindSchema | schema.KindExtension | schema.KindTable | members | schema.KindSequence | schema.AnyType

// dropEarly drops what is gone and holds no rows, unless something that stays still needs it.
func (c *converger) dropEarly(id schema.ID) {
	h := c.log.Get(id)
	switch {
	case h == nil || c.log.isCopy(h) || c.implied(&c.log, h) && h.Kind != schema.KindForeignKey:
	case h.Kind == schema.KindForeignKey && !c.log.paired(h.Parent):
	case h.Kind.Is(constraintsAndIndexes | schema.KindTrigger | schema.KindPolicy):
		c.remove(id)
	case h.Kind == schema.KindTable && c.log.paired(h.Table().PartitionOf):
		// Its bound may overlap that of a new partition.
		if c.unneeded(h) {
			c.remove(id)
		} else {
			c.apply(&ops.DetachPartition{On: id})
		}
	case h.Kind == schema.KindVerbatim && !slices.ContainsFunc(h.Uses(), func(id schema.ID) bool { return c.log.Last(id).Kind.Is(schema.AnyRelation) }):
		// Collations and operators are used by names that nothing binds.
	case !h.Kind.Is(statefulKinds) && c.unneeded(h):
		c.remove(id)
	}
}

// unneeded reports whether all that depends on an element is itself gone, and holds no rows.
func (c *converger) unneeded(h *schema.Element) bool {
	seen := map[schema.ID]bool{}
	var free func(e *schema.Element) bool
	free = func(e *schema.Element) bool {
		going := ops.DropClosure(c.log.Catalog, e)
		for _, part := range going {
			seen[part.ID] = true
		}
		return !slices.ContainsFunc(going, func(part *schema.Element) bool {
			return c.log.paired(part.ID) && part.Kind.Is(statefulKinds) || slices.ContainsFunc(c.log.Dependents(part.ID, schema.AnyKind), func(user *schema.Element) bool {
				return !seen[user.ID] && (c.log.paired(user.ID) || user.Kind.Is(statefulKinds) || !free(user))
			})
		})
	}
	return free(h)
}

// remove drops an element of the log, after what depends on it. What should have stayed is made again later.
func (c *converger) remove(id schema.ID) {
	h := c.log.Get(id)
	if h == nil || c.err != nil || c.removing[id] {
		return
	}
	c.removing[id] = true
	defer delete(c.removing, id)
	if c.leftOut(&c.log, h) {
		c.err = diag.Refuse(NoWay, "%s is in the way of a change, and is left out of this comparison", c.log.Describe(h)).
			WithHint("run drift with --all-schemas or without the pattern that ignores it, or change it first with retrofit op add")
		return
	}
	switch {
	case c.wouldEmpty(h):
		c.err = diag.Refuse(NoWay, "the typed table %s would be dropped and made again, and lose its rows", h.Name).
			WithHint("record the ALTER statements with retrofit import, or drop it first with retrofit op add DropVerbatim")
	case c.log.isCopy(h):
		if original := c.log.original(h); !original.Kind.Is(statefulKinds) || !c.log.paired(original.ID) {
			c.remove(original.ID)
		}
	case h.Kind == schema.KindSequence && h.Sequence().Identity:
		c.apply(&ops.DropIdentity{On: h.Sequence().OwnedBy})
	case h.Kind == schema.KindColumn && c.log.Get(h.Parent).Kind.Is(schema.AnyView):
		c.remove(h.Parent)
	default:
		c.breakCycles(h)
		for _, casualty := range ops.DropClosure(c.log.Catalog, h) {
			c.spare(casualty, h)
		}
		c.apply(ops.Dropping(h))
	}
}

// wouldEmpty reports whether h is a typed table, which no op can alter, and the source has a table of its name.
func (c *converger) wouldEmpty(h *schema.Element) bool {
	if !h.IsTypedTable() || c.EffectOf != 0 { // an effect only records what a script has done
		return false
	}
	return first(c.source.FindAll(c.log.partner[h.Parent], schema.KindTable|schema.KindVerbatim, h.Name), func(s *schema.Element) bool {
		return s.Kind == schema.KindTable || s.IsTypedTable()
	}) != nil
}

// spare detaches what is to stay from an element whose drop would remove it too.
func (c *converger) spare(casualty, going *schema.Element) {
	s := c.inSource(casualty.ID)
	casualty = c.log.Get(casualty.ID)
	if s == nil || casualty == nil {
		return
	}
	c.former[s.ID] = casualty
	if casualty.Owner != "" {
		c.owners[s.ID] = casualty.Owner
	}
	switch parent := c.log.Get(casualty.Parent); {
	case casualty.ID == going.ID:
	case casualty.Kind == schema.KindSequence && !casualty.Sequence().Identity:
		c.apply(&ops.SetSequenceColumn{On: casualty.ID})
		c.waiting = append(c.waiting, s)
	case casualty.Kind == schema.KindTable:
		c.orphan(casualty)
	case casualty.Kind == schema.KindColumn && going.Kind == schema.KindColumn && !c.log.paired(going.ID) && c.log.isCopy(casualty):
		c.orphan(parent)
	}
}

// orphan detaches a table from its parents, to which it is attached again later.
func (c *converger) orphan(table *schema.Element) {
	if table.Table().PartitionOf != 0 {
		c.apply(&ops.DetachPartition{On: table.ID})
	}
	for _, parent := range table.Table().Inherits {
		c.apply(&ops.Disinherit{On: table.ID, From: parent})
	}
	if s := c.inSource(table.ID); s != nil {
		c.waiting = append(c.waiting, s)
	}
}

// clear gets an element out of the way of a change to something that it depends on.
func (c *converger) clear(id schema.ID) {
	h, s := c.log.Get(id), c.inSource(id)
	switch column := h.Column(); {
	case h.Kind == schema.KindTable && s == nil, !h.Kind.Is(statefulKinds):
		c.remove(id)
	case s == nil && !c.implied(&c.log, h) || s == nil && c.log.isCopy(h):
		c.remove(id)
	case s == nil && column != nil && !column.Default.IsZero():
		c.apply(&ops.DropDefault{On: id})
	case s == nil && isOwnedSequence(h):
		c.remove(h.Sequence().OwnedBy)
	case s == nil && c.removing[h.Parent]: // it is in a cycle with what holds it
		c.remove(id)
	case s == nil:
		c.remove(h.Parent)
	case column != nil && c.clearExpression(h, s):
	case !c.outOfTurn[s.ID]:
		c.outOfTurn[s.ID], c.started[s.ID] = true, false
		c.ensure(s)
		delete(c.outOfTurn, s.ID)
	}
}

// clearExpression takes away a default or a generated expression, and reports whether there was one. No stored value is lost.
func (c *converger) clearExpression(h, s *schema.Element) bool {
	c.waiting = append(c.waiting, s)
	switch {
	case !h.Column().Default.IsZero():
		c.apply(&ops.DropDefault{On: h.ID})
	case h.Column().Generated.IsZero():
		return false
	case s.Column().Generated.IsZero() && !h.Column().Virtual:
		c.apply(&ops.DropGeneratedExpression{On: c.log.original(h).ID})
	default:
		c.apply(ops.Dropping(c.log.original(h)))
	}
	return true
}

// vacate frees a name that another element needs.
func (c *converger) vacate(id schema.ID) {
	h := c.log.Get(id)
	aside := ops.Renaming(h, schema.CutName(h.Name, schema.MaxNameBytes-17)+"_old_"+id.String())
	switch {
	case c.leftOut(&c.log, h), aside == nil:
		c.remove(id)
	case c.log.paired(id) || c.implied(&c.log, h) || !c.unneeded(h):
		if s := c.inSource(id); s != nil {
			c.waiting = append(c.waiting, s)
		}
		aside.On = c.renamable(h).ID
		c.apply(aside)
	default:
		c.remove(id)
	}
}

// renamable returns the element whose rename renames h.
func (c *converger) renamable(h *schema.Element) *schema.Element {
	if h.AttachedTo != 0 {
		return h
	}
	return c.log.original(h)
}
