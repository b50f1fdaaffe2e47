package ddl

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// creator returns the element whose unit makes e: e itself, or one whose statement includes or implies it.
func (p *planner) creator(e *schema.Element) *schema.Element {
	if in := p.madeWith(e); in != nil {
		return p.creator(in)
	}
	return e
}

func (p *planner) madeWith(e *schema.Element) *schema.Element {
	switch {
	case e.Kind == schema.KindSequence:
		if column := p.Get(e.Sequence().OwnedBy); column != nil && p.has[column.ID] && (e.Sequence().Identity || p.styleOf(column).serial) {
			return column
		}
	case e.Kind.Is(schema.KindColumn|schema.KindEnumValue) && p.has[e.Parent], p.inline(e):
		return p.Get(e.Parent)
	case e.Inherited, e.AttachedTo != 0:
		return p.copiedWith(e)
	}
	return nil
}

// copiedWith returns the element whose creation makes a copy: the original, or the child table if that comes later.
func (p *planner) copiedWith(e *schema.Element) *schema.Element {
	origin := p.Origins(e)[0]
	switch {
	case e.Kind.Is(schema.AnyIndexed) && p.has[origin.ID] && !p.isPlainFamily(origin):
		return nil
	case p.has[e.Parent] && (!p.has[origin.ID] || e.Kind.Is(schema.AnyIndexed) || p.comesWithTable(origin)):
		return p.Get(e.Parent)
	case p.has[origin.ID]:
		return origin
	}
	return nil
}

// comesWithTable reports whether a column or check is there as soon as its table is.
func (p *planner) comesWithTable(e *schema.Element) bool {
	in := p.madeWith(e)
	return in != nil && in.ID == e.Parent
}

// members appends an element and all that its unit makes along with it.
func (p *planner) members(e *schema.Element, found []*schema.Element) []*schema.Element {
	found = append(found, e)
	var candidates []*schema.Element
	switch {
	case e.Kind == schema.KindSchema:
	case e.Kind.Is(schema.AnyRelation | schema.AnyType):
		candidates = p.Children(e.ID, schema.AnyKind)
	case e.Kind == schema.KindColumn && p.has[e.Parent]:
		candidates = p.Dependents(e.ID, schema.KindSequence)
	default:
		candidates = append(p.Dependents(e.ID, schema.KindSequence), p.Copies(e)...)
	}
	for _, candidate := range candidates {
		if p.has[candidate.ID] && p.madeWith(candidate) == e {
			found = p.members(candidate, found)
		}
	}
	return found
}

// inline reports whether a constraint is written inside the CREATE of its table or domain.
func (p *planner) inline(e *schema.Element) bool {
	switch {
	case !p.has[e.Parent] || !p.has[e.ID] || e.Inherited || e.AttachedTo != 0:
		return false
	case e.Kind == schema.KindCheck:
		// CREATE TABLE ignores NOT VALID.
		return !e.Check().NotValid && !p.late(e.Check().Expr, e.Parent)
	case e.Kind.Is(schema.AnyKey):
		return p.isPlainFamily(e) && !p.repeatsKey(e)
	}
	return false
}

// repeatsKey reports whether CREATE TABLE would merge a unique constraint into another on the same columns.
func (p *planner) repeatsKey(e *schema.Element) bool {
	return e.Kind == schema.KindUnique && slices.ContainsFunc(p.Children(e.Parent, schema.AnyKey), func(other *schema.Element) bool {
		return (other.Kind == schema.KindPrimaryKey || other.Rank < e.Rank) && slices.Equal(other.Key().Columns, e.Key().Columns)
	})
}

// followsTable reports whether an index can be made right after its table.
func (p *planner) followsTable(index *schema.Element) bool {
	if index.AttachedTo != 0 || !p.isPlainFamily(index) {
		return false
	}
	return !p.usesAny(index, schema.AnyRoutine|schema.KindVerbatim)
}

// late reports whether SQL on a table or domain might need something that in turn needs that table or domain.
func (p *planner) late(sql schema.SQL, creator schema.ID) bool {
	return slices.ContainsFunc(sql.Refs, func(ref schema.Ref) bool {
		target := p.Get(ref.Target)
		if target == nil || target.ID == creator || !p.has[target.ID] {
			return false
		}
		const harmless = schema.KindEnum | schema.KindEnumValue | schema.KindSequence
		return target.Kind.Is(schema.AnyRelation) ||
			target.Kind.Is(schema.AnyRoutine|schema.KindVerbatim) && p.usesAny(target, schema.AnyKind&^harmless)
	})
}

// lateDefault reports whether a column's or domain's default is set by a statement of its own.
func (p *planner) lateDefault(e *schema.Element) bool {
	switch {
	case e.Column().Default.IsZero() || !p.has[e.ID]:
		return false
	case e.Kind == schema.KindDomain:
		return p.late(e.Column().Default, e.ID)
	}
	return p.Last(e.Parent).Kind == schema.KindView || p.has[e.Parent] && p.late(e.Column().Default, e.Parent)
}

func (p *planner) styleOf(column *schema.Element) columnStyle {
	owned := p.Dependents(column.ID, schema.KindSequence)
	return columnStyle{
		serial:         len(owned) == 1 && p.has[owned[0].ID] && p.isSerial(column, owned[0]),
		withoutDefault: p.lateDefault(column),
	}
}

// isPlainFamily reports whether each partition's copy of an index is the one that PostgreSQL would create by itself.
func (p *planner) isPlainFamily(e *schema.Element) bool {
	if !p.Last(e.Parent).IsPartitioned() {
		return true
	}
	for e.AttachedTo != 0 && p.has[e.AttachedTo] {
		e = p.Get(e.AttachedTo)
	}
	return p.isPlainBelow(e)
}

func (p *planner) isPlainBelow(e *schema.Element) bool {
	if !p.Last(e.Parent).IsPartitioned() {
		return true
	}
	plain, known := p.plainFamily[e.ID]
	if !known {
		copies := p.Copies(e)
		plain = len(copies) == len(p.Partitions(e.Parent)) && !slices.ContainsFunc(copies, func(copied *schema.Element) bool { return !p.isPlainCopy(copied) })
		p.plainFamily[e.ID] = plain
	}
	return plain
}

func (p *planner) isPlainCopy(e *schema.Element) bool {
	origin := p.Last(e.AttachedTo)
	return e.Kind == origin.Kind && p.HasPlainName(e) && slices.Equal(e.Storage().Options, origin.Storage().Options) &&
		p.sameOrderAndDeferral(e, origin) && p.isPlainBelow(e)
}

// sameOrderAndDeferral compares two things in which an index that its parent's has adopted may differ from it.
func (p *planner) sameOrderAndDeferral(e, origin *schema.Element) bool {
	if deferral := e.Deferral(); deferral != nil && *deferral != *origin.Deferral() {
		return false
	}
	return e.Index() == nil || e.Index().Keys.Same(p.CopiedTo(origin, e.Parent).Index().Keys)
}
