package emit

import (
	"maps"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// noteGuardsCode adds the weakens hazard where the window redefines a routine or a view that a protection relies on,
// or gives a name in such a routine another meaning. Whether that admits more rows cannot be told.
func (r *replacements) noteGuardsCode(all []*versions) {
	redefined := slices.DeleteFunc(slices.Clone(all), func(v *versions) bool {
		end := v.later[len(v.later)-1]
		return v.first == nil || end == nil || !end.Kind.Is(schema.AnyRoutine|schema.AnyView) || ops.Alike(v.first, end)
	})
	makers := r.makersOfNames()
	if len(redefined)+len(makers) == 0 {
		return
	}
	then := r.before(&r.actions[0]).Clone()
	if len(redefined) == 0 && len(pgsql.StringRoutines(then)) == 0 {
		return
	}
	now := r.after(&r.actions[len(r.actions)-1]).Clone()
	guards := ops.GuardsByCode(now, func(guard *schema.Element) bool { return !r.created[guard.ID] })
	for _, v := range redefined {
		end := v.later[len(v.later)-1]
		if guard := guards[end.ID]; guard != nil && !ops.ComputesAlike(then, now, v.first, end) {
			at := slices.IndexFunc(v.later, func(e *schema.Element) bool { return e != nil && ops.Alike(e, end) })
			a := &r.actions[v.actions[at]]
			a.weakens = append(a.weakens, now.Describe(end)+" gets another definition, and "+now.Describe(guard)+" relies on it")
		}
	}
	for _, id := range slices.Sorted(maps.Keys(guards)) {
		routine := now.Get(id)
		if len(makers) == 0 || routine.Routine() == nil {
			continue
		}
		for _, taker := range ops.TakenOver(then, now, routine) {
			if a := makers[taker]; a != nil {
				a.weakens = append(a.weakens,
					now.Describe(now.Get(taker))+" takes over a name in "+now.Describe(routine)+", and "+now.Describe(guards[id])+" relies on it")
			}
		}
	}
}

// makersOfNames maps each routine, relation and column that the window creates to the action that does.
func (r *replacements) makersOfNames() map[schema.ID]*action {
	makers := map[schema.ID]*action{}
	for i := range r.actions {
		for change := range r.changes(&r.actions[i]) {
			e := change.After
			if change.Before == nil && (e.Kind.Is(schema.AnyRoutine|schema.AnyRelation) || e.Kind == schema.KindColumn && !r.created[e.Parent]) {
				makers[e.ID] = &r.actions[i]
			}
		}
	}
	return makers
}
