package release

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// restrictions are what contract has yet to take away, by relation or routine, each with the last op that does.
type restrictions struct {
	// policed are the tables whose row security changes, and trimmed those that lose a column.
	policed, trimmed map[schema.ID]*member
	// narrowed are the tables that lose a partition or a child, and what gets another definition or owner to act with.
	narrowed map[schema.ID]*member
}

func (s *splitter) findRestrictions() restrictions {
	r := restrictions{map[schema.ID]*member{}, map[schema.ID]*member{}, map[schema.ID]*member{}}
	for _, m := range s.members {
		if m.stage.InExpand() {
			continue
		}
		if _, e := s.redefinedWithOwnersRights(m); e != nil {
			r.narrowed[e.ID] = m
		}
		for _, change := range m.Changes {
			e := change.Element()
			switch {
			case changesRowSecurity(change):
				r.policed[s.relationOr(e.ID)] = m
			case change.Before == nil:
			case change.After == nil && e.Kind == schema.KindColumn:
				r.trimmed[e.Parent] = m
			case e.Kind == schema.KindTable:
				for _, parent := range change.Before.Table().Parents() {
					if change.After != nil && !slices.Contains(change.After.Table().Parents(), parent) {
						r.narrowed[parent] = m
					}
				}
			case change.After != nil && changesWhatItShows(change.Before, change.After):
				r.narrowed[e.ID] = m
			}
		}
	}
	return r
}

func changesRowSecurity(change schema.Change) bool {
	isPolicy := change.Element().Kind == schema.KindPolicy
	if change.Before == nil || change.After == nil {
		return isPolicy
	}
	return slices.ContainsFunc(schema.ChangedProperties(change.Before, change.After), func(property string) bool {
		return property == "RowSecurity" || property == "ForceRowSecurity" || isPolicy && change.After.IsOfDefinition(property)
	})
}

func changesWhatItShows(was, e *schema.Element) bool {
	return slices.ContainsFunc(schema.ChangedProperties(was, e), func(property string) bool {
		return e.Kind == schema.KindView && e.IsOfDefinition(property) || property == "Owner" && hasOwnersRights(e)
	})
}

// hasOwnersRights reports whether a view or a routine reads with its owner's privileges.
func hasOwnersRights(e *schema.Element) bool {
	if e.Kind == schema.KindView {
		invoker, isSet := e.View().Options.Get("security_invoker")
		return !isSet || pgsql.IsOff(invoker)
	}
	return e.Routine() != nil && slices.Contains(e.Routine().Traits, "SECURITY DEFINER")
}

// keepAccessRulesTogether holds a grant or a policy back while contract still has to restrict what it opens. Between the
// phases, a role could otherwise reach values that neither end of the window shows it.
func (s *splitter) keepAccessRulesTogether() (moved bool) {
	r := s.findRestrictions()
	for _, m := range s.members {
		grant, isGrant := m.op.(*ops.Grant)
		if isGrant && !grant.Revoke && s.opensRestricted(grant, r) || history.Is[*ops.CreatePolicy](m.Entry) && r.policed[s.relationOr(m.uses[0])] != nil {
			moved = m.raise(ops.Switching) || moved
		}
	}
	return moved
}

func (s *splitter) opensRestricted(grant *ops.Grant, r restrictions) bool {
	on := s.end.Last(s.relationOr(grant.On))
	if r.policed[on.ID] != nil || r.narrowed[on.ID] != nil || r.trimmed[grant.On] != nil && slices.ContainsFunc(grant.Privileges, reachesColumns) {
		return true
	}
	if !hasOwnersRights(on) {
		return false
	}
	isLive := func(e *schema.Element) bool { return e.Kind != schema.KindMaterializedView }
	return slices.ContainsFunc(ops.ReachedFrom(s.end, []schema.ID{on.ID}, isLive), func(e *schema.Element) bool {
		e = s.end.Last(s.relationOr(e.ID))
		// A table's policies pass its owner by, unless they are forced.
		return r.narrowed[e.ID] != nil || r.policed[e.ID] != nil && (e.Table().ForceRowSecurity || e.Owner != on.Owner)
	})
}

func reachesColumns(privilege string) bool {
	return privilege == "all" || slices.Contains(schema.Privileges(schema.KindColumn, 0), privilege)
}

// checkNewAccess refuses a new column that a role would read through a grant on its table, which contract revokes or narrows to other columns.
// It does the same for the new definition of a view or a SECURITY DEFINER routine, which would serve a role that contract shuts out,
// or have its old owner's privileges, and for a new column in rows that contract hides.
func (s *splitter) checkNewAccess() *fault {
	policed := s.findRestrictions().policed
	for _, m := range s.members {
		if was, e := s.redefinedWithOwnersRights(m); was != nil && e != nil {
			if lost, _ := schema.DiffGrants(was.Grants, e.Grants); len(lost) > 0 {
				return &fault{m.ID, "until contract revokes its grant, " + lost[0].Role + " could use the " + e.Kind.String() + "'s new definition"}
			}
			if hasOwnersRights(e) && s.mid.Get(e.ID).Owner != e.Owner {
				return s.faultAt(e.ID, "until contract, the new definition of "+s.end.Describe(e)+" would have its old owner's privileges")
			}
		}
		add, isAdd := m.op.(*ops.AddColumn)
		if !isAdd || s.start.Get(add.In) == nil || s.end.Get(add.ID) == nil {
			continue
		}
		for _, grant := range s.mid.Get(add.In).Grants {
			has := func(e *schema.Element) bool {
				return slices.ContainsFunc(e.Grants, func(g schema.Grant) bool { return g.Role == grant.Role && g.Privilege == grant.Privilege })
			}
			if !reachesColumns(grant.Privilege) {
				continue
			}
			if !has(s.end.Get(add.In)) && !has(s.end.Get(add.ID)) {
				return &fault{m.ID, "until contract revokes its grant on the table, " + grant.Role + " could " + grant.Privilege + " this column"}
			}
			if hiding := policed[add.In]; hiding != nil && s.end.Get(add.In).Table().RowSecurity {
				later := s.Ops[max(slices.Index(s.members, m), slices.Index(s.members, hiding))]
				return &fault{later, "until contract changes the table's row security, " + grant.Role + " could " + grant.Privilege + " " + s.end.Path(add.ID) + " in rows that it then hides"}
			}
		}
	}
	return nil
}

// redefinedWithOwnersRights returns the view or SECURITY DEFINER routine that an op redefines, at the window's start and at its end.
func (s *splitter) redefinedWithOwnersRights(m *member) (was, e *schema.Element) {
	switch op := m.op.(type) {
	case *ops.ReplaceView:
		return s.start.Get(op.On), s.end.Get(op.On)
	case *ops.ReplaceFunction:
		was, e = s.start.Get(op.On), s.end.Get(op.On)
		if was != nil && e != nil && hasOwnersRights(e) && !ops.ReturnsTrigger(e) && !s.onlyFollowsRenames(was, e) {
			return was, e
		}
	}
	return nil, nil
}
