package ingest

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

var firings = map[syntax.AlterTableType]string{
	syntax.AT_EnableTrig: "", syntax.AT_EnableTrigAll: "", syntax.AT_EnableTrigUser: "",
	syntax.AT_DisableTrig: "disabled", syntax.AT_DisableTrigAll: "disabled", syntax.AT_DisableTrigUser: "disabled",
	syntax.AT_EnableAlwaysTrig: "always", syntax.AT_EnableReplicaTrig: "replica",
}

// setFiring handles ENABLE TRIGGER and DISABLE TRIGGER, on a table's own triggers and on those that it has as a partition.
func (a *alteration) setFiring(c command, firing string) {
	triggers := append(a.Children(a.table, schema.KindTrigger), a.InheritedTriggers(a.table)...)
	if c.Subtype == syntax.AT_DisableTrigAll || c.Subtype == syntax.AT_EnableTrigAll {
		// Only the statement itself reaches the triggers behind foreign keys, which rows loaded meanwhile may need.
		a.setAside(a.alone(c))
	} else if c.Name != "" {
		triggers = slices.DeleteFunc(triggers, func(e *schema.Element) bool { return e.Name != c.Name })
		if len(triggers) == 0 {
			a.child(a.table, schema.KindTrigger, c.Name, false)
		}
	}
	for _, trigger := range triggers {
		a.setFiringOf(trigger, firing)
	}
}

func (a *alteration) setFiringOf(trigger *schema.Element, firing string) {
	state := cmp.Or(firing, schema.Enabled)
	switch {
	case a.FiringOn(trigger, a.table) == state && (a.only || !trigger.HasAnnotation(schema.PartitionFiring)):
		return
	case trigger.Parent == a.table:
		a.do(ops.Firing(trigger.ID, firing))
	default:
		a.do(&ops.SetPartitionTrigger{On: trigger.ID, Partition: a.table, State: state})
	}
	if a.only && trigger.Trigger().PerRow {
		a.restoreFiring(trigger, a.table)
	}
}

// restoreFiring gives the partitions below a table the states that an earlier version of a trigger had on them.
func (a *alteration) restoreFiring(earlier *schema.Element, table schema.ID) {
	for _, partition := range a.Partitions(table) {
		if state := a.FiringOn(earlier, partition.ID); state != a.FiringOn(a.Get(earlier.ID), partition.ID) {
			a.do(&ops.SetPartitionTrigger{On: earlier.ID, Partition: partition.ID, State: state})
		}
		a.restoreFiring(earlier, partition.ID)
	}
}
