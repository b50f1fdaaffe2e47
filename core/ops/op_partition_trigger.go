package ops

import "example.com/retrofit/core/schema"

// SetPartitionTrigger enables or disables a partitioned table's trigger on one partition.
type SetPartitionTrigger struct {
	On, Partition schema.ID
	State         string
}

var triggerStates = []string{schema.Enabled, "disabled", "replica", "always"}

func (*SetPartitionTrigger) About() About {
	return About{"SetPartitionTrigger", CategoryTrigger, "Enables or disables a partitioned table's row trigger on one partition, and on the partitions of that."}
}

func (*SetPartitionTrigger) Rolling() Rolling { return atSwitch("") }

func (o *SetPartitionTrigger) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTrigger, "the trigger")
	s.Element("partition", &o.Partition, schema.KindTable, "the partition")
	s.Choice("state", &o.State, triggerStates, "when it fires there").required()
}

func (o *SetPartitionTrigger) Run(tx *Tx) error {
	trigger, partition := tx.Get(o.On), tx.Get(o.Partition)
	if !trigger.Trigger().PerRow || tx.PartitionDepth(o.Partition, trigger.Parent) < 1 {
		return tx.invalid(trigger, "is not a row trigger of a table that %s is a partition of", partition.Name)
	}
	back := []Op{&SetPartitionTrigger{On: o.On, Partition: o.Partition, State: tx.FiringOn(trigger, o.Partition)}}
	tx.inverse(append(back, tx.resetPartitionFiring(o.On, o.Partition)...)...)
	state := schema.Annotation{Kind: schema.PartitionFiring, Partition: o.Partition, Value: o.State}
	if o.State != tx.FiringOn(trigger, partition.Table().PartitionOf) {
		tx.edit(o.On, func(e *schema.Element) { e.Annotate(state) })
	}
	tx.write(func(w *Script) { w.stepsUnder(ShareRowExclusive, partition, w.Annotation(trigger, state)) })
	return nil
}

// resetPartitionFiring forgets a trigger's own states on a table and its partitions, and returns the ops that set them again.
func (tx *Tx) resetPartitionFiring(trigger, table schema.ID) []Op {
	return tx.dropAnnotations(trigger, func(a schema.Annotation) bool { return tx.PartitionDepth(a.Partition, table) >= 0 })
}
