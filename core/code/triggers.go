package code

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// copyFunction gives some triggers a function of their own, with the owner, privileges and comment of the one that they shared.
func (d *Delta) copyFunction(r *Repair, shared *schema.Element, def schema.Routine, sites []pgsql.CodeSite) {
	table := d.Now.Get(sites[0].On)
	name := schema.CutName(shared.Name+"_"+table.Name, schema.MaxNameBytes)
	for n := 1; r.copies[name] || d.Now.Find(shared.Parent, schema.AnyRoutine, name) != nil; n++ {
		name = schema.ObjectName(shared.Name, table.Name, strconv.Itoa(n))
	}
	r.copies[name] = true
	own := &schema.Element{ID: shared.ID.Derive(table.ID.String()), Kind: shared.Kind, Parent: shared.Parent, Name: name, Def: &def}
	for d.Now.Last(own.ID) != nil {
		own.ID = own.ID.Derive("")
	}
	create := &ops.CreateFunction{Def: def}
	create.In, create.ID, create.Name = own.Parent, own.ID, own.Name
	r.Ops = append(r.Ops, create)
	if shared.Owner != "" {
		r.Ops = append(r.Ops, &ops.SetOwner{On: own.ID, Role: shared.Owner})
	}
	r.Ops = append(r.Ops, ops.Granting(own.ID, d.Now.GrantsOnCreate(own), shared.Grants)...)
	if shared.Comment != "" {
		r.Ops = append(r.Ops, ops.Commenting(own, shared.Comment))
	}
	for _, site := range sites {
		for _, trigger := range site.Triggers {
			if now := d.Now.Get(trigger.ID); now != nil {
				calling := now.Remap(func(id schema.ID) schema.ID {
					if id == shared.ID {
						return own.ID
					}
					return id
				})
				r.Ops = append(r.Ops, &ops.ReplaceTrigger{On: now.ID, Call: calling.Trigger().Call})
			}
		}
	}
	note := diag.Warn(RoutineCopied, "%s also serves tables whose columns keep their names, so %s now calls a copy, %s", d.Now.Describe(shared), table.Name, name)
	if slices.Contains(def.Traits, "SECURITY DEFINER") && shared.Owner == "" {
		note = note.WithHint("the copy runs as the role that applies the migration; if the original has another owner, add a SetOwner")
	}
	r.Advisories = append(r.Advisories, note)
}

// triggerCall returns a trigger's call with its column arguments renamed, or nothing if none is.
func (d *Delta) triggerCall(trigger *schema.Element) (schema.SQL, error) {
	text, changed := pgsql.FollowTriggerCall(d.Then, d.Now, trigger)
	if !changed {
		return schema.SQL{}, nil
	}
	binder := pgsql.Binder{Catalog: d.Now, Trusting: true}
	return binder.Bind(pgsql.Site{Clause: pgsql.TriggerCall, On: trigger.Parent}, text)
}

func (d *Delta) repairTrigger(r *Repair, trigger *schema.Element) {
	now := d.Now.Get(trigger.ID)
	if now == nil || now.Trigger().Call.Text != trigger.Trigger().Call.Text {
		return
	}
	for _, argument := range pgsql.TriggerArguments(d.Then, trigger) {
		column := d.Then.Child(trigger.Parent, schema.KindColumn, argument.Value)
		if !argument.IsColumn || column == nil || d.Now.Child(now.Parent, schema.KindColumn, column.Name) != nil {
			continue
		}
		if is := d.Now.Get(column.ID); is == nil || is.Parent != now.Parent {
			r.Refusals = append(r.Refusals, diag.Refuse(ops.RuleNoDependents, "%s depends on %s", d.Then.Describe(trigger), d.describe(column.ID, 0)).
				WithHint("first change its arguments with retrofit edit %s, or drop it", Reference(d.Then, trigger)))
			return
		}
	}
	if call, err := d.triggerCall(now); err != nil {
		r.Refusals = append(r.Refusals, diag.From(err))
	} else if !call.IsZero() {
		r.Ops = append(r.Ops, &ops.ReplaceTrigger{On: trigger.ID, Call: call})
	}
}
