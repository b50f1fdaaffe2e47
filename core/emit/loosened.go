package emit

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// versions is an element, with those that replace it, as the window finds it and after each action that changes it.
type versions struct {
	// first is nil for an element that the window creates.
	first   *schema.Element
	later   []*schema.Element
	actions []int
}

// noteLoosened adds the weakens hazard where the window leaves a protection in place but looser.
// Only the net change counts, since an element that is made again gets its restrictions back in later steps.
func (r *replacements) noteLoosened() {
	var all []*versions
	byID, renamed := map[schema.ID]*versions{}, map[string]string{}
	for i := range r.actions {
		for change := range r.changes(&r.actions[i]) {
			e := change.Element()
			if r.created[e.ID] && e.Kind != schema.KindPolicy {
				continue
			}
			v := byID[r.identity(e.ID)]
			if v == nil {
				v = &versions{first: change.Before}
				all, byID[r.identity(e.ID)] = append(all, v), v
			}
			v.later, v.actions = append(v.later, change.After), append(v.actions, i)
			if e.Kind == schema.KindSchema && v.first != nil && change.After != nil {
				renamed[v.first.Name] = change.After.Name
			}
		}
	}
	for _, v := range all {
		switch end := v.later[len(v.later)-1]; {
		case end == nil || end.Inherited || end.AttachedTo != 0:
		case v.first == nil:
			r.noteNewPolicy(v, byID[r.identity(end.Parent)])
		default:
			r.noteFirstLoosening(v, func(now *schema.Element, _ *action) string {
				if now.Validity() != nil && now.Validity().NotEnforced { // warn says that it is no longer in force
					return ""
				}
				if now.Kind == schema.KindSchema {
					return ops.LoosenedDefaults(v.first.Schema().DefaultGrants, now.Schema().DefaultGrants)
				}
				return cmp.Or(ops.LoosenedFlags(v.first, now), ops.LoosenedDefiner(v.first, now, renamed), ops.LoosenedOptions(v.first, now))
			})
			r.noteFirstLoosening(v, func(now *schema.Element, _ *action) string { return ops.LoosenedGrants(v.first.Grants, now.Grants) })
			r.noteFirstLoosening(v, func(now *schema.Element, a *action) string { return r.lostDomain(v.first, now, a) })
		}
	}
	r.noteGuardsCode(all)
}

// noteFirstLoosening marks the action from which an element stays looser.
func (r *replacements) noteFirstLoosening(v *versions, loosened func(now *schema.Element, a *action) string) {
	var since *action
	var what string
	for n, now := range slices.Backward(v.later) {
		if now == nil {
			break
		}
		a := &r.actions[v.actions[n]]
		how := loosened(now, a)
		if how == "" {
			break
		}
		since, what = a, r.history.Catalog.Describe(now)+how
	}
	if since != nil {
		since.weakens = append(since.weakens, what)
	}
}

func (r *replacements) lostDomain(old, now *schema.Element, a *action) string {
	if old.Column() == nil || now.Column() == nil || old.Column().Type.Element == 0 || r.identity(old.Column().Type.Element) == r.identity(now.Column().Type.Element) {
		return ""
	}
	after := r.after(a)
	kept := schema.IDs(ops.DomainsOf(after, now))
	for _, domain := range ops.DomainsOf(after, old) {
		if ops.DomainGuards(after, domain, now) && !slices.Contains(kept, domain.ID) {
			return " is no longer subject to " + after.Describe(domain)
		}
	}
	return ""
}

// noteNewPolicy is for a permissive policy on a table that had row security. table is nil if the window leaves that as it is.
func (r *replacements) noteNewPolicy(v, table *versions) {
	e, a := v.later[len(v.later)-1], &r.actions[v.actions[0]]
	if e.Kind != schema.KindPolicy || e.Policy().Restrictive || r.created[e.Parent] {
		return
	}
	// warn has compared it with one that it replaces.
	if slices.ContainsFunc(r.all, func(loss *replacement) bool { return loss.now != nil && loss.now.ID == e.ID }) {
		return
	}
	was := r.after(a).Get(e.Parent)
	if table != nil {
		was = table.first
	}
	if was != nil && was.Table() != nil && was.Table().RowSecurity {
		a.weakens = append(a.weakens, "the new permissive "+r.history.Catalog.Describe(e)+" opens more rows")
	}
}
