package drift

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// loosenColumn takes away what a column is to lose, and what would not survive its cast.
func (c *converger) loosenColumn(h, s *schema.Element, in aspect) {
	have, want := h.Column(), s.Column()
	if sequence := c.log.OwnedSequence(h.ID); sequence != nil && c.log.paired(sequence.ID) && c.inSource(sequence.ID).Sequence().Identity != sequence.Sequence().Identity {
		if have.Identity != "" {
			c.apply(&ops.IdentityToSerial{On: h.ID})
		} else {
			c.apply(&ops.SerialToIdentity{On: h.ID, Identity: want.Identity})
		}
		h = c.log.Get(h.ID)
		have, in = h.Column(), c.differ(h, s)
	}
	if have.Identity != "" && want.Identity == "" {
		c.apply(&ops.DropIdentity{On: h.ID})
	}
	if in.has(inGenerated) && !have.Generated.IsZero() && (want.Generated.IsZero() || in.has(inType)) && !c.log.isCopy(h) {
		c.clearExpression(h, s)
	}
	if in.has(inDefault) && !have.Default.IsZero() && (want.Default.IsZero() || in.has(inType)) {
		c.apply(&ops.DropDefault{On: h.ID, Only: c.onlyHere(s)})
	}
	if in.has(inNotNull) && have.NotNull && c.sameID(h.ID, s.ID) {
		c.apply(&ops.DropNotNull{On: h.ID})
	}
}

func (c *converger) castColumn(h, s *schema.Element, in aspect) {
	if in.has(inType) && h.Kind == schema.KindColumn && !c.log.isCopy(h) && c.provide(s, s.Column().Type.Element) && c.sameID(h.ID, s.ID) {
		want := c.wanted(s).Column()
		c.apply(&ops.CastColumn{On: h.ID, Type: want.Type, Collation: want.Collation, ResetsKeys: ops.KeysNameDefaults(c.log.Catalog, c.log.Get(h.ID))})
	}
}

// tightenColumn gives a column what it lacks, once it has its type.
func (c *converger) tightenColumn(h, s *schema.Element, in aspect) {
	have, want := h.Column(), s.Column()
	if in.has(inType) {
		return
	}
	if want.NotNull && !have.NotNull {
		c.dropAnnotations(h, s)
		c.apply(&ops.AddNotNull{On: h.ID, Name: want.NotNullName})
	}
	switch {
	case in.has(inIdentity) && have.Identity != "":
		c.apply(&ops.SetIdentityGeneration{On: h.ID, Identity: want.Identity})
	case in.has(inIdentity):
		c.apply(&ops.AddIdentity{On: h.ID, Identity: want.Identity, Sequence: ownedSequence(c.source.OwnedSequence(s.ID))})
	case in.has(inDefault) && !want.Default.IsZero() && c.provide(s, usesOf(want.Default)...) && c.sameID(h.ID, s.ID):
		c.apply(&ops.SetDefault{On: h.ID, Expr: c.wanted(s).Column().Default, Only: c.onlyHere(s), Advance: c.takesNewCounter(h, s)})
	case in.has(inGenerated) && !want.Generated.IsZero() && !(c.log.isCopy(h) && have.Generated.IsZero()) &&
		c.provide(s, usesOf(want.Generated)...) && c.sameID(h.ID, s.ID):
		c.apply(&ops.SetGeneratedExpression{On: h.ID, Expr: c.wanted(s).Column().Generated})
	}
}

// takesNewCounter reports whether a column that may have rows gets its values from a sequence that could repeat them.
// One that the column owns is advanced when it is tied to it.
func (c *converger) takesNewCounter(h, s *schema.Element) bool {
	sequence := ops.NumberingSequence(c.source.Catalog, s)
	return sequence != nil && sequence.Sequence().OwnedBy != s.ID && !c.made[h.ID] && c.log.Get(h.Parent).Kind == schema.KindTable
}

// onlyHere reports whether the source sets a column's default on its table alone, and not on the child tables.
func (c *converger) onlyHere(s *schema.Element) bool {
	copies := c.source.Copies(s)
	return len(copies) > 0 && first(copies, func(twin *schema.Element) bool { return twin.Column().Default.Same(s.Column().Default) }) == nil
}
