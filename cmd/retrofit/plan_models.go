package main

import (
	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
)

// printModelPlan is the models' half of plan. A model that cannot be built needs attention.
func (c *cli) printModelPlan(plan *core.ModelPlan) {
	if len(plan.Steps) == 0 {
		return
	}
	c.out.line("models in schema %s:", plan.Schema)
	c.out.set("timezone", plan.TimeZone)
	var rows [][]string
	detail := func(what, text string) { rows = append(rows, []string{"", "", "", what, text}) }
	for _, step := range plan.Steps {
		c.out.record("model", step)
		rows = append(rows, []string{"", step.Model, string(step.Kind), string(step.Action), step.Reason})
		if m := step.Move; m != nil {
			detail(string(m.Verdict), m.Origin.String()+" -> "+m.Destination.String()+" ("+m.Discovery+"): "+m.Reason)
			if m.How != "" && step.Blocked == nil {
				detail("", m.How)
			}
		}
		for _, change := range step.Columns {
			detail("column "+string(change.Change), change.String())
		}
		for _, view := range step.Views {
			detail("view "+string(view.Effect), view.String())
		}
		for _, object := range step.LeftBehind {
			detail("left behind", object)
		}
	}
	c.out.table(rows)
	c.out.advise(plan.Advisories...)
	for _, step := range plan.Steps {
		if r := step.Problem(); r != nil {
			c.out.advise(diag.Advisory{Level: diag.LevelWarning, Code: r.Code, Message: r.Message, Place: r.Place, Hint: r.Hint})
			c.out.needsAttention()
		}
	}
}
