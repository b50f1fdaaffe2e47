package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// noteGuardsCode adds the weakens hazard where the window redefines a routine or a view that a protection relies on.
// Whether the new definition admits more rows cannot be told.
func (r *replacements) noteGuardsCode(all []*versions) {
	var then, now *schema.Catalog
	var guards map[schema.ID]*schema.Element
	for _, v := range all {
		end := v.later[len(v.later)-1]
		if v.first == nil || end == nil || !end.Kind.Is(schema.AnyRoutine|schema.AnyView) || ops.Alike(v.first, end) {
			continue
		}
		if guards == nil {
			then = r.before(&r.actions[0]).Clone()
			now = r.after(&r.actions[len(r.actions)-1]).Clone()
			guards = ops.GuardsByCode(now, func(guard *schema.Element) bool { return !r.created[guard.ID] })
		}
		if guard := guards[end.ID]; guard != nil && !ops.ComputesAlike(then, now, v.first, end) {
			at := slices.IndexFunc(v.later, func(e *schema.Element) bool { return e != nil && ops.Alike(e, end) })
			a := &r.actions[v.actions[at]]
			a.weakens = append(a.weakens, now.Describe(end)+" gets another definition, and "+now.Describe(guard)+" relies on it")
		}
	}
}
