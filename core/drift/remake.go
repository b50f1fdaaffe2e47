package drift

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// unpairRecreated unpairs the elements that no op can alter to match, so that one is dropped and the other created.
// Columns of such a type are cast to the new one. It reports whether it parted any.
func (c *converger) unpairRecreated(found findings) bool {
	var remade []*schema.Element
	for _, change := range found.changed {
		switch h := change.h; {
		case c.mustRemake(change):
			remade = append(remade, c.log.original(h))
		case change.in.has(inType) && h.Kind == schema.KindColumn && c.log.Get(h.Parent).Kind == schema.KindComposite:
			remade = append(remade, c.log.Get(h.Parent))
		case change.in.has(inValueOrder) && c.nested(h):
			remade = append(remade, h)
		}
	}
	for _, h := range found.gone {
		if h.Kind == schema.KindEnumValue && c.nested(c.log.Get(h.Parent)) {
			remade = append(remade, c.log.Get(h.Parent))
		}
	}
	remade = slices.DeleteFunc(remade, func(h *schema.Element) bool { return !c.log.paired(h.ID) })
	for _, h := range remade {
		if s := c.inSource(h.ID); s != nil {
			c.former[s.ID] = h
			if h.Owner != "" {
				c.owners[s.ID] = h.Owner
			}
		}
		// Values and attributes reach the new type by their names.
		for _, member := range c.log.Children(h.ID, members) {
			if s := c.inSource(member.ID); s != nil {
				c.place(s)
			}
		}
		for _, twin := range c.log.WithCopies(h) {
			c.unpair(twin.ID)
		}
		for part := range c.log.Tree(h.ID) {
			c.unpair(part.ID)
		}
	}
	return len(remade) > 0
}

func (c *converger) mustRemake(change changed) bool {
	h, s, in := change.h, change.s, change.in
	switch {
	case h.Kind == schema.KindDomain:
		return in.has(inType)
	case h.Kind == schema.KindExtension:
		return in.has(inSchema) && h.Extension().Home+s.Extension().Home != ""
	case h.Kind.Is(schema.AnyView | schema.AnyRoutine | schema.KindPolicy | schema.KindRange):
		return false
	case h.Kind == schema.KindColumn:
		// Only a column whose values are computed on one side or the other differs in its definition.
		return in.has(inDefinition)
	case in.has(inAttachment) && h.AttachedTo != 0:
		table := c.inSource(h.Parent)
		return c.sameID(c.log.Get(h.Parent).Table().PartitionOf, table.Table().PartitionOf) && c.log.paired(h.AttachedTo)
	case h.Kind.Is(schema.AnyIndexed) && in.has(inOptions):
		return in.has(inDefinition) || c.log.Get(h.Parent).IsPartitioned()
	case h.Kind == schema.KindCheck && h.Check().NoInherit != s.Check().NoInherit:
		return in.has(inDefinition) || len(c.log.ChildTables(h.Parent)) > 0
	}
	return in.has(inDefinition)
}

// nested reports whether a range type is built on an enum, which keeps the enum from being swapped in place.
func (c *converger) nested(enum *schema.Element) bool {
	return len(c.log.Dependents(enum.ID, schema.KindRange)) > 0
}

// clearRebuilt drops the dependents that an op would recreate unchanged, where the source changes them:
// the old definition may not fit the op's result.
func (c *converger) clearRebuilt(op ops.Op) {
	var subject schema.ID
	switch op := op.(type) {
	case *ops.CastColumn:
		subject = op.On
	case *ops.ReplaceView:
		subject = op.On
	case *ops.ReplaceFunction:
		subject = op.On
	case *ops.DropEnumValue, *ops.ReorderEnumValues, *ops.ReplaceRangeType, *ops.SetGeneratedExpression:
	default:
		return
	}
	for _, id := range ops.Rebuilt(c.log.Catalog, c.author.Engine, op) {
		h, s := c.log.Get(id), c.inSource(id)
		if h == nil || id == subject || h.Kind == schema.KindColumn && c.log.Get(h.Parent).Kind.Is(schema.AnyView) || c.leftOut(&c.log, h) {
			continue
		}
		if generated, ok := op.(*ops.SetGeneratedExpression); ok && c.log.original(h).ID == generated.On {
			continue
		}
		if s == nil || c.differ(h, s).has(inDefinition|inDefault|inGenerated) {
			c.clear(id)
		}
	}
}

// clearForCasts drops what relates several columns that change type, since it would not hold between two casts.
func (c *converger) clearForCasts(changes []changed) {
	casts := map[schema.ID]int{}
	for _, change := range changes {
		h := change.h
		if h.Kind != schema.KindColumn || !change.in.has(inType) || c.log.Get(h.ID) == nil {
			continue
		}
		from, to := h.Column().Type, change.s.Column().Type
		if from.Element == 0 && to.Element == 0 && comparableAcross(from, to) {
			continue
		}
		for _, user := range c.log.Dependents(h.ID, schema.KindForeignKey|schema.KindCheck|schema.KindIndex|schema.AnyView|schema.KindPolicy|schema.KindTrigger|schema.AnyRoutine) {
			casts[user.ID]++
			plain := user.Kind == schema.KindIndex && user.Index().Where.IsZero() && user.Index().Keys.PlainColumns() != nil
			// PostgreSQL keeps the old type's casts in a check or an index, which may then not apply.
			if !plain && (casts[user.ID] > 1 || !c.log.paired(user.ID) && user.Kind == schema.KindForeignKey || user.Kind.Is(schema.KindCheck|schema.KindIndex)) && !c.leftOut(&c.log, user) {
				c.remove(user.ID)
			}
		}
	}
}

func comparableAcross(from, to schema.Type) bool {
	_, fromInteger := schema.IntegerLimit(from.Parts().Base)
	_, toInteger := schema.IntegerLimit(to.Parts().Base)
	return from.SameBase(to) || fromInteger && toInteger && from.IsArray() == to.IsArray()
}
