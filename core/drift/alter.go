package drift

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// alter changes the log's element to match a source's element, and reports whether that is finished.
func (c *converger) alter(s *schema.Element) bool {
	steps := []func(h, s *schema.Element, in aspect){c.alterPlace, c.alterOwner}
	switch {
	case s.Kind == schema.KindTable:
		c.joinEarly(s)
		c.ensureParts(s, schema.KindColumn)
		steps = append(steps, c.alterFamily, c.alterTable)
	case s.Column() != nil:
		steps = append(steps, c.loosenColumn, c.castColumn, c.tightenColumn)
	case s.Kind.Is(schema.KindEnum | schema.KindComposite):
		for _, id := range slices.Concat(s.Uses(), schema.IDs(c.source.Columns(s.ID))) {
			c.ensure(c.source.Get(id))
		}
		steps = append(steps, c.alterOwn)
	default:
		steps = append(steps, c.alterDefinition, c.alterOwn)
	}
	steps = append(steps, c.alterSettings, c.alterAttributes, c.alterAnnotations)
	for _, step := range steps {
		h := c.inLog(s.ID)
		if h == nil {
			return false
		}
		in := c.differ(h, s)
		if owner := c.owners[s.ID]; owner != "" && h.Owner == "" && !isOwnedSequence(h) {
			in |= inOwner
		}
		if in == 0 {
			return true
		}
		step(h, s, in)
	}
	h := c.inLog(s.ID)
	return h != nil && c.differ(h, s) == 0
}

// place gives an element its name and its schema.
func (c *converger) place(s *schema.Element) {
	if h := c.inLog(s.ID); h != nil {
		c.alterPlace(h, s, c.differ(h, s))
	}
}

func (c *converger) alterPlace(h, s *schema.Element, in aspect) {
	if in.has(inName) {
		c.leaveOtherParents(h)
		c.apply(ops.Renaming(h, s.Name))
	}
	if in.has(inSchema) {
		c.ensure(c.source.Get(s.Parent))
		if c.source.paired(s.Parent) {
			c.apply(&ops.SetSchema{On: h.ID, To: c.source.partner[s.Parent]})
		}
	}
}

func (c *converger) alterOwner(h, s *schema.Element, in aspect) {
	if !in.has(inOwner) {
		return
	}
	owner := s.Owner
	if owner == "" && !c.ByID {
		owner = c.owners[s.ID]
	} else if owner == c.Runner && !c.NamesRunner {
		owner = ""
	}
	c.apply(&ops.SetOwner{On: h.ID, Role: owner})
}

// alterDefinition replaces the kinds that keep their identity under a new definition.
func (c *converger) alterDefinition(h, s *schema.Element, in aspect) {
	if !in.has(inDefinition) || !c.provide(s, s.Uses()...) || !c.sameID(h.ID, s.ID) {
		return
	}
	switch {
	case s.Kind == schema.KindRange:
		c.apply(&ops.ReplaceRangeType{On: h.ID, Def: *c.wanted(s).Range()})
	case s.Kind.Is(schema.AnyView):
		c.apply(&ops.ReplaceView{On: h.ID, ViewDef: c.viewDef(s)})
	case s.Kind.Is(schema.AnyRoutine):
		c.apply(&ops.ReplaceFunction{On: h.ID, Def: *c.wanted(s).Routine()})
	case s.Kind == schema.KindPolicy:
		c.apply(&ops.ReplacePolicy{On: h.ID, Def: c.wantedPolicy(s)})
	}
}

// alterOwn changes the aspects that only one kind has, tables and columns aside.
func (c *converger) alterOwn(h, s *schema.Element, in aspect) {
	if in.has(inVersion) {
		c.apply(&ops.UpdateExtension{On: h.ID, Version: s.Extension().Version})
	}
	if in.has(inValueOrder) {
		gone := slices.DeleteFunc(slices.Clone(h.Enum().Values), c.log.paired)
		kept := slices.DeleteFunc(c.wanted(s).Enum().Values, func(id schema.ID) bool { return id == 0 })
		c.apply(&ops.ReorderEnumValues{On: h.ID, Values: append(kept, gone...)})
	}
	if in.has(inFlags) {
		c.apply(ops.ChangingFlags(h, s)...)
	}
	if in.has(inFiring) {
		c.apply(ops.Firing(h.ID, s.Trigger().Firing))
	}
	if in.has(inAttachment) && h.AttachedTo == 0 && c.provide(s, s.AttachedTo) {
		c.ensure(c.source.Get(s.Parent))
		if h := c.inLog(s.ID); h != nil && h.AttachedTo == 0 && c.log.Get(h.Parent).Table().PartitionOf == c.inLog(s.AttachedTo).Parent {
			c.apply(&ops.AttachIndex{On: h.ID, To: c.source.partner[s.AttachedTo]})
		}
	}
	if in.has(inCounting | inOwningColumn) {
		c.alterSequence(s)
	}
	if in.has(inDefaultGrants) {
		revoke, grant := c.defaultGrantChanges(h, s)
		for i, d := range slices.Concat(revoke, grant) {
			c.apply(ops.GrantingDefault(h.ID, d, i >= len(revoke)))
		}
	}
}

func (c *converger) alterSequence(s *schema.Element) {
	ready := c.provide(s, s.Sequence().OwnedBy)
	h := c.inLog(s.ID)
	if h == nil {
		return
	}
	in := c.differ(h, s)
	if in.has(inCounting) {
		c.apply(ops.AlteringSequence(h.ID, h.Sequence(), s.Sequence()))
	}
	if !in.has(inOwningColumn) || !ready {
		return
	}
	column := c.inLog(s.Sequence().OwnedBy)
	if column == nil {
		c.apply(&ops.SetSequenceColumn{On: h.ID})
		return
	}
	// PostgreSQL ties a sequence only to a table of its own owner.
	if owner := c.log.Get(column.Parent).Owner; owner != h.Owner && h.Sequence().OwnedBy == 0 {
		c.apply(&ops.SetOwner{On: h.ID, Role: owner})
	}
	c.apply(&ops.SetSequenceColumn{On: h.ID, Column: column.ID})
}

func (c *converger) alterSettings(h, s *schema.Element, in aspect) {
	if in.has(inUnlogged) && isOwnedSequence(s) {
		// A change of its table takes it along.
		c.ensure(c.source.Get(c.source.Get(s.Sequence().OwnedBy).Parent))
		if c.log.Get(h.ID).Sequence().Unlogged == s.Sequence().Unlogged {
			in &^= inUnlogged
		}
	}
	if in.has(inUnlogged) {
		c.ensureLoggingOrder(s)
		c.apply(&ops.SetUnlogged{On: h.ID, Unlogged: s.Table() != nil && s.Table().Unlogged || s.Sequence() != nil && s.Sequence().Unlogged})
	}
	if in.has(inOptions) {
		op := &ops.SetOptions{On: h.ID, Set: optionsOf(s)}
		for _, option := range optionsOf(h) {
			if _, kept := op.Set.Get(option.Name); !kept {
				op.Reset = append(op.Reset, option.Name)
			}
		}
		c.apply(op)
	}
	if in.has(inStorage) {
		op, have, want := &ops.SetStorage{On: h.ID}, h.Storage(), s.Storage()
		if tablespace(have) != tablespace(want) {
			op.Tablespace = tablespace(want)
		}
		if !h.Kind.Is(schema.AnyIndexed) && method(have) != method(want) {
			op.Method = method(want)
		}
		c.apply(op)
	}
}

func (c *converger) alterAttributes(h, s *schema.Element, in aspect) {
	if in.has(inComment) && h.Comment != s.Comment {
		c.apply(ops.Commenting(h, s.Comment))
	}
	if key := s.Key(); key != nil && in.has(inComment) && key.IndexComment != h.Key().IndexComment {
		op := ops.Commenting(h, key.IndexComment)
		op.OfIndex = true
		c.apply(op)
	}
	if in.has(inGrants) {
		have, want := c.grantsOf(h, s)
		c.apply(ops.Granting(h.ID, have, want)...)
	}
}
