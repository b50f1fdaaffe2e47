package code

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Renamed is Restate for the names that some entries change between two catalogs.
func Renamed(op ops.Op, then, now, head *schema.Catalog, entries []history.Entry) (ops.Op, error) {
	return Between(then, now, entries).Restate(op, head)
}

// Restate returns an op that states a body or a trigger's call with the names of the later catalog, or nil if it needs no change.
// Both catalogs are from just after the op. head has the triggers that will call the routine.
func (d *Delta) Restate(op ops.Op, head *schema.Catalog) (ops.Op, error) {
	op = ops.Copy(op)
	var id schema.ID
	var def *schema.Routine
	var call *schema.SQL
	switch op := op.(type) {
	case *ops.CreateFunction:
		id, def = op.ID, &op.Def
	case *ops.ReplaceFunction:
		id, def = op.On, &op.Def
	case *ops.CreateTrigger:
		id, call = op.ID, &op.Def.Call
	case *ops.ReplaceTrigger:
		id, call = op.On, &op.Call
	}
	e := d.Then.Get(id)
	if e == nil || d.IsEmpty() {
		return nil, nil
	}
	if call != nil {
		renamed, err := d.triggerCall(e)
		if renamed.IsZero() {
			return nil, err
		}
		*call = renamed
		return op, nil
	}
	sites := pgsql.RoutineSites(d.Then, e)
	if sites[0].NeverRuns() && head.Get(id) != nil {
		later := slices.DeleteFunc(pgsql.RoutineSites(head, head.Get(id)), func(site pgsql.CodeSite) bool { return d.Then.Get(site.On) == nil })
		for i := range later {
			later[i].Routine, later[i].Path = e, sites[0].Path
		}
		if len(later) > 0 {
			sites = later
		}
	}
	versions, broken := d.versions(sites, def.Body)
	switch {
	case broken != nil && broken.Change == "is dropped":
		return nil, nil // validate reports it, and the edit may be one of several
	case broken != nil:
		return nil, d.refusal(e, *broken)
	case len(versions) > 1:
		return nil, diag.Refuse(BreaksRoutine, "%s serves several tables, which would then disagree on a name in its body", d.Then.Describe(e)).
			WithHint("leave this op as it is, and add another rename, which gives the table a copy of the function")
	}
	traits := pgsql.FollowTraits(def.Traits, d.Then, d.Now)
	if versions[0].text == def.Body && slices.Equal(traits, def.Traits) {
		return nil, nil
	}
	def.Body, def.Traits = versions[0].text, traits
	return op, nil
}
