package main

import (
	"example.com/retrofit/core/emit"
)

// printScript prints a script as SQL, or as its step records with the whole text on the last.
func (c *cli) printScript(script *emit.Script) {
	c.out.advise(script.Advisories...)
	if !c.out.json {
		c.out.sql(script.Text())
		return
	}
	for _, record := range script.Records {
		c.out.record("dml", record)
	}
	for _, step := range script.Steps {
		c.out.record("step", step)
	}
	c.out.set("envelope", script.Envelope)
	c.out.set("settings", append([]emit.Setting{}, script.Settings...))
	c.out.set("steps", len(script.Steps))
	c.out.set("sql", script.Text())
}
