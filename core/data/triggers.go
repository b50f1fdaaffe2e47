package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A record fires the triggers that it would have fired at its anchor, wherever it runs.

// triggerVersion is a trigger as an entry left it. It is nil after a drop.
type triggerVersion struct {
	at      int
	id      schema.ID
	trigger *schema.Element
}

func (t *timeline) findTriggerVersions() (found []triggerVersion) {
	for i := range t.Entries {
		for _, change := range t.Entries[i].Changes {
			if e := change.Element(); e.Kind == schema.KindTrigger {
				found = append(found, triggerVersion{i, e.ID, change.After})
			}
		}
	}
	return found
}

// firing sorts the triggers that concern a record by when they fire: at its anchor, at the point where it runs, or at both.
type firing struct{ lost, younger, kept []*schema.Element }

func (t *timeline) firing(o *Outcome, now *schema.Catalog) (f firing) {
	if len(t.triggerVersions()) == 0 {
		return f
	}
	use := o.access(now).Use(now)
	var then []*schema.Element
	for _, v := range t.triggerVersions() {
		if v.at >= o.at && o.at >= 0 {
			break
		}
		then = slices.DeleteFunc(then, func(e *schema.Element) bool { return e.ID == v.id })
		if use.SetsOff(v.trigger) {
			then = append(then, v.trigger)
		}
	}
	f.lost = slices.Clone(then)
	for _, trigger := range use.Triggers(now) {
		// One that was dropped and made again for the same function counts as the same.
		same := func(old *schema.Element) bool {
			return old.ID == trigger.ID || now.Get(old.ID) == nil && old.Parent == trigger.Parent && old.Trigger().Call.Same(trigger.Trigger().Call)
		}
		if slices.ContainsFunc(then, same) {
			f.kept, f.lost = append(f.kept, trigger), slices.DeleteFunc(f.lost, same)
		} else {
			f.younger = append(f.younger, trigger)
		}
	}
	return f
}

// access spares literal rows a scan, since they write only to their own table.
func (o *Outcome) access(c *schema.Catalog) history.RowAccess {
	if !o.onlyRows || o.Removal {
		var scan accessScan
		scan.record(o.Record, nil)
		return scan.access
	}
	var access history.RowAccess
	for _, column := range c.Columns(o.table) {
		access.Inserts = append(access.Inserts, column.ID)
	}
	if strings.Contains(o.Body, "DO UPDATE") || strings.Contains(o.Body, "do update") {
		access.Updates = access.Inserts
	}
	return access
}

// lostTrigger returns a trigger that a record's new rows fired at its anchor, and would fire no longer.
func (o *Outcome) lostTrigger(now *schema.Catalog) *schema.Element {
	f := family{ddl.Writer{Catalog: now}}
	for _, trigger := range o.firing.lost {
		if !o.IncludesTriggerEffects && firesOnInsert(trigger) && f.root(trigger.Parent) == f.root(o.table) {
			return trigger
		}
	}
	return nil
}

func firesOnInsert(trigger *schema.Element) bool {
	return slices.Contains(trigger.Trigger().Events, "insert")
}

// sameTriggers counts the first records of which none needs a trigger that must be off for another.
func sameTriggers(outcomes []*Outcome) int {
	on := map[schema.ID]bool{}
	for n, o := range outcomes {
		for _, trigger := range slices.Concat(o.firing.kept, o.firing.younger) {
			fires := slices.Contains(o.firing.kept, trigger)
			if was, known := on[trigger.ID]; known && was != fires {
				return n
			}
			on[trigger.ID] = fires
		}
	}
	return len(outcomes)
}
