package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CreateTrigger makes a trigger.
type CreateTrigger struct {
	Birth
	Def schema.Trigger
}

var (
	triggerTimings = []string{"before", "after", "instead_of"}
	triggerEvents  = []string{"insert", "delete", "update", "truncate"}
	triggerModes   = []string{"replica", "always"}
)

func (*CreateTrigger) About() About {
	return About{"CreateTrigger", CategoryTrigger, "Makes a trigger."}
}

func (*CreateTrigger) Rolling() Rolling {
	return inExpand("It waits for contract if another trigger on the same table and event changes then.")
}

func (o *CreateTrigger) Slots(s *Slots) {
	o.inside(s, schema.KindTable|schema.KindView)
	s.Choice("timing", &o.Def.Timing, triggerTimings, "when it fires").required()
	s.ChoiceList("events", &o.Def.Events, triggerEvents, "what fires it").required()
	s.Columns("columns", &o.Def.Columns, &o.In, "the only columns whose update fires it").optional()
	s.Flag("per_row", &o.Def.PerRow, "it fires for each row, not for each statement")
	s.SQL("when", &o.Def.When, pgsql.TriggerWhen, &o.In, "a condition on OLD and NEW")
	s.SQL("call", &o.Def.Call, pgsql.TriggerCall, &o.In, "its function and arguments, such as audit('orders')").required()
	s.Name("old_table", &o.Def.OldTable, "a name for the rows before the statement").optional()
	s.Name("new_table", &o.Def.NewTable, "a name for the rows after it").optional()
	s.Flag("constraint", &o.Def.Constraint, "it is a constraint trigger")
	s.Element("from", &o.Def.From, schema.KindTable, "the table that a constraint trigger references").optional()
	s.Deferral(&o.Def.Deferral)
}

func (o *CreateTrigger) Run(tx *Tx) error {
	e := o.element(schema.KindTrigger, &o.Def)
	onView := tx.Get(o.In).Kind == schema.KindView
	switch insteadOf := o.Def.Timing == "instead_of"; {
	case insteadOf != (onView && o.Def.PerRow):
		return tx.invalid(e, "must be instead_of exactly when it is a row trigger on a view")
	case o.Def.PerRow && slices.Contains(o.Def.Events, "truncate"):
		return tx.invalid(e, "cannot fire for each row on truncate")
	}
	e.Trigger().Events = slices.DeleteFunc(slices.Clone(triggerEvents), func(event string) bool { return !slices.Contains(o.Def.Events, event) })
	return tx.createAlone(e)
}

// SetTriggerFiring is EnableTrigger or DisableTrigger.
type SetTriggerFiring struct {
	Disable bool
	On      schema.ID
	Mode    string
}

// Firing returns the op that gives a trigger a value of schema.Trigger's Firing.
func Firing(trigger schema.ID, firing string) *SetTriggerFiring {
	if firing == "disabled" {
		return &SetTriggerFiring{Disable: true, On: trigger}
	}
	return &SetTriggerFiring{On: trigger, Mode: firing}
}

func (o *SetTriggerFiring) About() About {
	if o.Disable {
		return About{"DisableTrigger", CategoryTrigger, "Stops a trigger from firing."}
	}
	return About{"EnableTrigger", CategoryTrigger, "Lets a trigger fire."}
}

func (o *SetTriggerFiring) Rolling() Rolling {
	if o.Disable {
		return atSwitch("")
	}
	return inExpand("")
}

func (o *SetTriggerFiring) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTrigger, "the trigger")
	if !o.Disable {
		s.Choice("mode", &o.Mode, triggerModes, "fire only in replica sessions, or in those too")
	}
}

func (o *SetTriggerFiring) Run(tx *Tx) error {
	old := tx.Get(o.On)
	tx.inverse(append([]Op{Firing(o.On, old.Trigger().Firing)}, tx.resetPartitionFiring(o.On, old.Parent)...)...)
	e := tx.edit(o.On, func(e *schema.Element) {
		e.Trigger().Firing = o.Mode
		if o.Disable {
			e.Trigger().Firing = "disabled"
		}
	})
	tx.write(func(w *Script) { w.stepsUnder(ShareRowExclusive, e, w.Firing(e)) })
	return nil
}
