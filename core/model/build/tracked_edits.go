package build

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// refuseEditedTracking stops a build whose cursor, key or updated_at is computed in another way than in the stored rows.
// aligned is set where the cursor has a new type, in which case alignCursor converts its rounding and time zone.
func (c *columnMatch) refuseEditedTracking(aligned bool) *diag.Refusal {
	m := c.step.model
	for _, name := range m.Tracked() {
		if !c.edited(name, aligned && name == m.Cursor) {
			continue
		}
		entry, lost := "unique_key", "rows"
		switch name {
		case m.Cursor:
			entry = "cursor"
		case m.UpdatedAt:
			entry, lost = "updated_at", "versions"
		}
		return diag.Refuse(TrackingEdited, "%s tracks its rows by %s (%s), whose expression has changed, here or upstream, so a build could double or miss %s", m.Name, name, entry, lost).
			At(m.Place(entry)).WithHint("archive the table and start afresh with %s; or, if the stored values of %s are right for the new expression, or once an UPDATE has made them so, build with --resume %s",
			rebuildFlags(m), name, m.Name)
	}
	return nil
}

// edited reports whether stored rows may have a column from another computation: by an edit since
// the last build, or by an earlier one, from when the column was no cursor or key.
func (c *columnMatch) edited(name string, aligned bool) bool {
	return c.valuesOf(name).Edited || c.step.changed() && (c.computedDifferently(name, aligned) || !aligned && c.castDifferently(name))
}

// castDifferently reports whether a cast was added, changed or removed that cuts a string, rounds a number or a time, or shifts its zone.
func (c *columnMatch) castDifferently(name string) bool {
	before, now := c.valuesOf(name), c.now[name]
	if before.Name == "" || before.Type == now.Type || before.Lineage == now.Lineage {
		return false
	}
	if mayCutString(before) || mayCutString(now) {
		return true
	}
	was, wasKnown := resolutionOf(before.Type)
	is, isKnown := resolutionOf(now.Type)
	if !wasKnown || !isKnown || was == is {
		return false
	}
	// A plain source column keeps its values when it is cast to a finer type.
	finer := is.digits >= was.digits && !is.date && !is.singlePrecision && !was.singlePrecision && is.zoned == was.zoned
	return before.Source == "" || !finer
}

// mayCutString reports whether a column has a length limit that is not its source column's own.
func mayCutString(c state.RecordedColumn) bool {
	return c.Source == "" && strings.HasPrefix(c.Type, "character") && strings.HasSuffix(c.Type, ")")
}

// computedDifferently is false where the last build recorded no expression.
func (c *columnMatch) computedDifferently(name string, aligned bool) bool {
	before, now := c.valuesOf(name), c.now[name]
	if before.Name == "" {
		return false
	}
	// The body's version covers the upstream models as they are built, so this misses no edit that has reached them.
	if c.awaitsUpstream(name) && c.step.lineage.Prior.BodyVersion == c.step.record.BodyVersion {
		return false
	}
	if before.Formula == "" {
		return before.Type == now.Type && before.Lineage != now.Lineage && before.Expression != now.Expression
	}
	same := func(formula, arithmetic string) bool {
		return before.Formula == formula || aligned && before.Arithmetic == arithmetic
	}
	if former := c.step.former; former != nil {
		traced := c.traced(former.Columns, slices.Index(c.queryColumns.Names(), name))
		if same(traced.Formula, traced.Arithmetic) {
			return false
		}
	}
	if !same(now.Formula, now.Arithmetic) {
		return true
	}
	// A column of the same name may be another table's, or that of a self-join's other side.
	if before.Origin != "" && now.Origin != "" && before.Origin != now.Origin {
		return c.step.selfOrUpstream(func(m *model.Model) bool {
			return slices.ContainsFunc(m.Parsed().TableNames(c.plan.target.Map), func(table [2]string) bool { return table[1] == before.Origin })
		})
	}
	return before.Lineage != now.Lineage && before.Repeats != "" && before.Repeats == now.Repeats &&
		c.step.lineage.Prior.BodyVersion == c.step.record.BodyVersion && (before.Origin == "") == (now.Origin == "")
}

// valuesOf is the last build's record of the column whose stored values name will have.
func (c *columnMatch) valuesOf(name string) state.RecordedColumn {
	for _, r := range c.refills {
		if r.to == name {
			return c.before[r.sources[0]]
		}
	}
	return c.predecessor(name)
}

// awaitsUpstream reports whether a column differs only by an upstream edit that this build does not select.
// The record then keeps the old computation, so that a later build still detects the edit.
func (c *columnMatch) awaitsUpstream(name string) bool {
	before, now := c.predecessor(name), c.now[name]
	return before.Computation != now.Computation && before.Expression == now.Expression && c.step.selfOrUpstream(c.plan.hasUnbuiltEdit)
}

// selfOrUpstream reports whether the model, or any that it reads directly or indirectly, meets a condition.
func (s *Step) selfOrUpstream(is func(*model.Model) bool) bool {
	return slices.ContainsFunc(withAllUpstream(s.model), is)
}

// withAllUpstream lists a model and those that it reads, however indirectly, the nearest first.
func withAllUpstream(m *model.Model) (all []*model.Model) {
	seen := map[*model.Model]bool{}
	for queue := []*model.Model{m}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next], all, queue = true, append(all, next), append(queue, next.Upstream...)
		}
	}
	return all
}
