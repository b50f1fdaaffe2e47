package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// warn adds the weakens hazard to an action that removes a protection, unless an identical one replaces it.
func (r *replacements) warn(loss *replacement) {
	e, a := loss.old, &r.actions[loss.from]
	if !protects(loss) || r.created[e.ID] || loss.to == loss.from || loss.to >= 0 && (loss.what.aspect != byName || ops.Alike(e, loss.now) && r.identity(loss.now.Parent) == e.Parent) {
		return
	}
	// A protection that is dropped with its table, or with all its columns, has nothing left to protect.
	after := r.after(a)
	if isGonePartition(after, e.Parent) && !e.Inherited && e.AttachedTo == 0 {
		a.leftBehind = append(a.leftBehind, r.history.Catalog.Describe(e)+" goes with its partition")
	}
	if parent := after.Get(e.Parent); parent == nil || e.Inherited || e.AttachedTo != 0 || loss.dropped && !outlivesColumns(after, e) || ops.IsAdopted(after, e) {
		return
	}
	what := after.Describe(e)
	switch {
	case loss.what.aspect == notNull:
		what = "NOT NULL on " + after.PathOf(e) + " goes"
	case loss.what.aspect == rowSecurity:
		what = "row security on " + e.Name + " goes"
	case loss.what.aspect == forcedRowSecurity:
		what = "row security on " + e.Name + " no longer holds for its owner"
	case loss.what.aspect == replicaIdentity:
		what = "the replica identity of " + e.Name + " goes, which a published table with no primary key needs for UPDATE and DELETE"
	case loss.what.aspect == inForce:
		what += " is no longer in force"
	case loss.to >= 0:
		what += " is replaced by another definition"
	default:
		what += " goes"
	}
	a.weakens = append(a.weakens, what)
}

func isGonePartition(c *schema.Catalog, id schema.ID) bool {
	e := c.Last(id)
	return e != nil && c.Get(id) == nil && e.Kind == schema.KindTable && e.Table().PartitionOf != 0
}

func protects(loss *replacement) bool {
	e := loss.old
	switch loss.what.aspect {
	case byName:
		return loss.dropped && (e.Kind.Is(roleKinds&^schema.KindIndex) || isUnique(e) || e.IsOutwardKey())
	case notNull, rowSecurity, forcedRowSecurity, inForce, replicaIdentity:
		return !loss.dropped
	}
	return false
}

func outlivesColumns(c *schema.Catalog, e *schema.Element) bool {
	columns := slices.DeleteFunc(e.Uses(), func(id schema.ID) bool {
		used := c.Last(id)
		return used == nil || used.Kind != schema.KindColumn || used.Parent != e.Parent
	})
	return len(columns) == 0 || slices.ContainsFunc(columns, func(id schema.ID) bool { return c.Get(id) != nil })
}

// noteLooserPolicy is for a policy that changes in place. Whether the new one admits more rows cannot be told.
func (r *replacements) noteLooserPolicy(i int, change schema.Change) {
	if old, now := change.Before, change.After; old.Kind == schema.KindPolicy && now != nil && !ops.Alike(old, now) && len(r.entries(&r.actions[i])[0].Changes) == 1 {
		r.actions[i].weakens = append(r.actions[i].weakens, r.history.Catalog.Describe(old)+" is replaced by another definition")
	}
}
