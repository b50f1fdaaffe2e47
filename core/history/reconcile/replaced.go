package reconcile

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/schema"
)

// replacement is an element from before the fork, and the new one that a block put under its name.
type replacement struct {
	old, made *schema.Element
	maker     Op
}

// leftOnReplaced lists the ops that change an element, or a part of it, which the other side has replaced by a new one.
// Ops name elements by id, so in neither order does such a change reach the new one.
func (j *judge) leftOnReplaced(order *Order, added int) (found []string) {
	alone := map[int]*edits{}
	for _, block := range order.blocks {
		alone[block] = j.editsAlone(block)
	}
	for _, block := range order.blocks {
		for _, r := range j.replacements(order, block, alone[block]) {
			if slices.ContainsFunc(order.Clashes, func(clash Clash) bool { return clash.id == r.old.ID }) {
				continue
			}
			for _, other := range order.blocks {
				if (other == added) == (block == added) {
					continue
				}
				for _, op := range r.missed(alone[other], alone[block]) {
					line := fmt.Sprintf("%s: %s does not reach the one that %s puts in its place: record it again for that one", order.DryRun.Catalog.DescribeWithSchema(r.made), op, r.maker)
					if !slices.Contains(found, line) {
						found = append(found, line)
					}
				}
			}
		}
	}
	return found
}

// replacements lists the elements whose name a block gives to a new one. The old one is dropped, or set aside and its values copied.
func (j *judge) replacements(order *Order, block int, own *edits) (found []replacement) {
	type place struct {
		kind   schema.Kind
		parent schema.ID
		name   string
	}
	made := map[place]*edit{}
	for _, id := range own.ids {
		if e := own.byID[id]; e.before == nil && e.after != nil {
			made[place{e.after.Kind, e.after.Parent, e.after.Name}] = e
		}
	}
	for _, id := range own.ids {
		old, left := own.byID[id].before, own.byID[id].after
		if old == nil {
			continue
		}
		if e := made[place{old.Kind, old.Parent, old.Name}]; e != nil && (left == nil || j.copiesValues(order, block, old.ID, e.after.ID)) {
			found = append(found, replacement{old, e.after, e.steps[0].op})
		}
	}
	return found
}

// copiesValues reports whether a block fills one table or column from another.
func (j *judge) copiesValues(order *Order, block int, from, to schema.ID) bool {
	within := func(whole schema.ID) func(schema.ID) bool {
		return func(id schema.ID) bool {
			e := order.DryRun.Catalog.Last(id)
			return id == whole || e != nil && e.Parent == whole
		}
	}
	return slices.ContainsFunc(j.rowSteps(order), func(step rowStep) bool {
		return step.block == block && slices.ContainsFunc(slices.Concat(step.Reads, step.CopiesWhole), within(from)) &&
			slices.ContainsFunc(slices.Concat(step.Updates, step.Inserts), within(to))
	})
}

// missed lists the other side's ops whose changes the new element lacks. own are the edits that made it.
func (r replacement) missed(other, own *edits) (found []Op) {
	for _, id := range other.ids {
		change := other.byID[id]
		if change.before == nil && change.after == nil {
			continue
		}
		if r.concerns(change.steps[0].Element()) && !r.has(change, own) {
			found = append(found, change.steps[len(change.steps)-1].op)
		}
	}
	return found
}

// concerns reports whether an element is the old one, a part or partition of it, or a constraint or index that uses it.
func (r replacement) concerns(e *schema.Element) bool {
	return e.ID == r.old.ID || e.Parent == r.old.ID || e.Kind == schema.KindTable && e.Table().PartitionOf == r.old.ID ||
		e.Kind.Is(constraintOrIndex) && slices.Contains(e.Uses(), r.old.ID)
}

// has reports whether the new element has a change all the same, because both sides made it.
func (r replacement) has(change *edit, own *edits) bool {
	if change.after == nil {
		return r.counterpart(change.before, own) == nil
	}
	twin := r.counterpart(change.after, own)
	if change.before == nil {
		return twin != nil
	}
	if twin == nil {
		// A part that the new element lacks under either name is dropped, and not replaced.
		return r.counterpart(change.before, own) == nil
	}
	changed := schema.ChangedProperties(change.before, change.after)
	return !slices.ContainsFunc(schema.ChangedProperties(change.after, twin), func(p string) bool { return slices.Contains(changed, p) })
}

// counterpart returns what stands for an element among those that were made with the new one, or nil.
func (r replacement) counterpart(e *schema.Element, own *edits) *schema.Element {
	if e.ID == r.old.ID {
		return r.made
	}
	for _, id := range own.ids {
		made := own.byID[id].after
		if own.byID[id].before == nil && made != nil && made.Kind == e.Kind && made.Name == e.Name && (made.Parent == e.Parent || made.Parent == r.made.ID) {
			return made
		}
	}
	return nil
}
