package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// ReplaceTrigger gives a trigger another function or other arguments.
type ReplaceTrigger struct {
	On   schema.ID
	Call schema.SQL
}

func (*ReplaceTrigger) About() About {
	return About{"ReplaceTrigger", CategoryTrigger, "Gives a trigger another function or other arguments. It keeps its other settings."}
}

func (*ReplaceTrigger) Rolling() Rolling { return atSwitch("") }

func (o *ReplaceTrigger) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTrigger, "the trigger")
	s.SQL("call", &o.Call, pgsql.TriggerCall, nil, "its function and arguments, such as audit('orders')").required()
}

func (o *ReplaceTrigger) Run(tx *Tx) error {
	old := tx.Get(o.On)
	tx.inverse(&ReplaceTrigger{o.On, old.Trigger().Call})
	change := func(e *schema.Element) { e.Trigger().Call = o.Call }
	// CREATE OR REPLACE TRIGGER would enable it, and refuses a constraint trigger.
	return tx.rebuildingIn(rebuildSet{redefined: edited(old, change)}, []*schema.Element{old}, func() error {
		tx.edit(o.On, change)
		return nil
	})
}
