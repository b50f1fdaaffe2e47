package emit

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// accessChange is a set of ways in which a change alters what clients reach through a relation or routine.
type accessChange uint16

const (
	grants accessChange = 1 << iota
	revokes
	// guards turns on row security or a view's option, or takes SECURITY DEFINER away. unguards is the reverse.
	guards
	unguards
	addsPermissive
	dropsPermissive
	addsRestrictive
	dropsRestrictive
	// grantsWhole and revokesWhole are of a privilege that covers every column, whenever that is added.
	grantsWhole
	revokesWhole
	addsColumn
	dropsColumn
	// changesOwner takes every privilege from one role, and gives it to another.
	changesOwner
)

// completes gives, for a change, the earlier ones that are wrong without it: at a commit in between, clients would reach rows or columns
// that neither end of the window shows them, or miss rows that both do. The reverse of each pair is here too.
var completes = map[accessChange]accessChange{
	// A role may keep a privilege by another way: through PUBLIC, a role that it is a member of, or ownership.
	grants:       revokes | changesOwner,
	changesOwner: revokes,

	guards:          grants,
	revokes:         unguards | dropsRestrictive | addsPermissive,
	addsRestrictive: grants | addsPermissive,
	dropsPermissive: grants | dropsRestrictive,
	addsPermissive:  guards,
	unguards:        dropsPermissive,
	revokesWhole:    addsColumn,
	dropsColumn:     grantsWhole,
}

// linkAccess keeps together the ops that decide, in combination, what clients reach through something that is already in use.
func (m *migration) linkAccess() {
	if m.fromNothing {
		return
	}
	type made struct {
		action int
		what   accessChange
	}
	earlier, isNew := map[schema.ID][]made{}, map[schema.ID]bool{}
	for i := range m.actions {
		changed := map[schema.ID]accessChange{}
		var dropped []schema.ID
		for change := range m.changes(&m.actions[i]) {
			switch e := change.Element(); {
			case e.Kind == schema.KindColumn && change.Before == nil:
				changed[e.Parent] |= addsColumn
			case e.Kind == schema.KindColumn && change.After == nil:
				changed[e.Parent] |= dropsColumn
			case e.Kind == schema.KindColumn && change.Before.Parent != change.After.Parent:
				changed[change.Before.Parent] |= dropsColumn
				changed[change.After.Parent] |= addsColumn | accessChangeOf(change.Before, change.After)
			case e.Kind != schema.KindPolicy && change.Before == nil:
				isNew[e.ID] = true
			case e.Kind != schema.KindPolicy && change.After == nil:
				dropped = append(dropped, e.ID)
			case e.Kind.Is(schema.KindPolicy | schema.KindColumn):
				changed[e.Parent] |= accessChangeOf(change.Before, change.After)
			default:
				changed[e.ID] |= accessChangeOf(change.Before, change.After)
			}
		}
		for id, what := range changed {
			if what == 0 || isNew[id] || slices.Contains(dropped, id) {
				continue
			}
			var awaited accessChange
			for later, first := range completes {
				if what&later != 0 {
					awaited |= first
				}
			}
			for _, before := range earlier[id] {
				if before.what&awaited != 0 {
					m.link(before.action, i)
				}
			}
			earlier[id] = append(earlier[id], made{i, what})
		}
		slices.Sort(m.actions[i].links) // the map's order must not reach the script
	}
}

// accessChangeOf compares two versions of an element. Only a policy may lack one of them.
func accessChangeOf(old, now *schema.Element) (what accessChange) {
	switch {
	case old == nil && now.Policy().Restrictive:
		return addsRestrictive
	case old == nil:
		return addsPermissive
	case now == nil && old.Policy().Restrictive:
		return dropsRestrictive
	case now == nil:
		return dropsPermissive
	}
	if losesGrant(now, old) {
		what |= grants
	}
	if losesGrant(old, now) {
		what |= revokes
	}
	if old.Owner != now.Owner {
		what |= changesOwner
	}
	if losesWholeGrant(now, old) {
		what |= grantsWhole
	}
	if losesWholeGrant(old, now) {
		what |= revokesWhole
	}
	if gainsGuard(old, now) {
		what |= guards
	}
	if gainsGuard(now, old) {
		what |= unguards
	}
	return what
}

func losesWholeGrant(old, now *schema.Element) bool {
	return old.Kind.Is(schema.AnyRelation) && slices.ContainsFunc(old.Grants, func(had schema.Grant) bool {
		return slices.Contains(schema.Privileges(schema.KindColumn, 0), had.Privilege) && !hasGrant(now, had)
	})
}

func gainsGuard(old, now *schema.Element) bool {
	switch {
	case now.Kind == schema.KindTable:
		was, is := old.Table(), now.Table()
		return is.RowSecurity && !was.RowSecurity || is.ForceRowSecurity && !was.ForceRowSecurity
	case now.Kind == schema.KindView:
		return slices.ContainsFunc(now.View().Options, func(o schema.Option) bool {
			return !pgsql.IsOff(o.Value) && !slices.Contains(old.View().Options, o)
		})
	case now.Routine() != nil:
		return slices.Contains(old.Routine().Traits, "SECURITY DEFINER") && !slices.Contains(now.Routine().Traits, "SECURITY DEFINER")
	}
	return false
}
