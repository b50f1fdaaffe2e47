package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// sorted puts each run of reference and seed rows in the order of its foreign keys.
// All else keeps its place, since it may depend on what has run before it.
func (l *loader) sorted(outcomes []*Outcome) []*Outcome {
	pinBeforeLastval(outcomes)
	var sorted []*Outcome
	for len(outcomes) > 0 {
		n := slices.IndexFunc(outcomes, func(o *Outcome) bool { return !o.isSortable() })
		if n == 0 {
			sorted, outcomes = append(sorted, outcomes[0]), outcomes[1:]
			continue
		} else if n < 0 {
			n = len(outcomes)
		}
		waiting := map[schema.ID][]*Outcome{}
		for _, o := range outcomes[:n] {
			waiting[l.root(o.table)] = append(waiting[l.root(o.table)], o)
		}
		var removals []*Outcome
		var visit func(schema.ID)
		visit = func(table schema.ID) {
			records := waiting[table]
			delete(waiting, table)
			for _, o := range records {
				for _, parent := range l.parents(o.table) {
					visit(parent)
				}
			}
			start := len(sorted)
			for _, o := range records {
				if !o.Removal {
					sorted = append(sorted, o)
					continue
				}
				// Deleting first frees unique values for the new rows, but would cascade to rows that are about to get another parent.
				if i := slices.IndexFunc(sorted[start:], func(load *Outcome) bool { return load.File == o.File }); i >= 0 && (o.Rekey || !l.isReferenced(table)) {
					sorted = slices.Insert(sorted, start+i, o)
				} else {
					removals = append(removals, o)
				}
			}
		}
		for _, o := range outcomes[:n] {
			visit(l.root(o.table))
		}
		slices.Reverse(removals)
		sorted, outcomes = append(sorted, removals...), outcomes[n:]
	}
	return sorted
}

// pinBeforeLastval keeps a capture in its order up to its last lastval(), which reads whichever sequence was used last.
func pinBeforeLastval(outcomes []*Outcome) {
	pinned := map[oplog.OpID]bool{}
	for _, o := range slices.Backward(outcomes) {
		if pinned[o.Anchor] {
			o.onlyRows = false
		} else if !o.onlyRows && strings.Contains(strings.ToLower(o.body), "lastval") {
			pinned[o.Anchor] = true
		}
	}
}

func (o *Outcome) isSortable() bool { return o.Purpose.isState() && (o.onlyRows || o.Removal) }

// guards returns the statements to run before and after a group's records, so that they load as they did at the source.
func (l *loader) guards(outcomes []*Outcome) (before, after []ddl.Text) {
	if l.base.Early {
		return nil, nil
	}
	lastTurn := map[schema.ID]int{}
	for i, o := range outcomes {
		if o.isSortable() && !o.Removal {
			lastTurn[l.root(o.table)] = i
		}
	}
	var deferred []*schema.Element
	seen := map[[2]schema.ID]bool{}
	once := func(a, b schema.ID) bool {
		defer func() { seen[[2]schema.ID{a, b}] = true }()
		return !seen[[2]schema.ID{a, b}]
	}
	putOff := func(key *schema.Element) {
		if !once(key.ID, 0) {
			return
		}
		deferred = append(deferred, key)
		if !key.Deferral().Deferrable {
			before = append(before, l.F("%v ALTER CONSTRAINT %v DEFERRABLE", l.Alter(key.Parent), key))
			after = append(after, l.F("%v ALTER CONSTRAINT %v NOT DEFERRABLE", l.Alter(key.Parent), key))
		}
	}
	suspend := func(trigger *schema.Element, table schema.ID) {
		if once(trigger.ID, table) {
			before = append(before, l.F("%v DISABLE TRIGGER %v", l.Alter(table), trigger))
			after = append(after, l.F("%v ENABLE %vTRIGGER %v", l.Alter(table), l.If(trigger.Trigger().Firing == "always", "ALWAYS "), trigger))
		}
	}
	for i, o := range outcomes {
		for _, e := range slices.Concat(l.inForce(o.table, schema.AnyConstraint|schema.KindTrigger), l.Dependents(o.table, schema.KindForeignKey)) {
			// The SET CONSTRAINTS ALL IMMEDIATE after earlier records holds for the rest of the transaction.
			if deferral := e.Deferral(); deferral != nil && deferral.InitiallyDeferred && once(e.ID, 0) {
				deferred = append(deferred, e)
			}
		}
		for _, key := range l.inForce(o.table, schema.KindForeignKey) {
			turn, loads := lastTurn[l.root(key.ForeignKey().Table)]
			cyclic := turn > i || turn == i && o.Statements > 1 && (o.IncludesTriggerEffects || o.Whole)
			if o.isSortable() && loads && cyclic {
				putOff(key)
			}
		}
		for _, key := range l.Dependents(o.table, schema.KindForeignKey) {
			// The rows that point to an old key get the new one later in the group.
			if o.Rekey && key.ForeignKey().OnUpdate == "" {
				putOff(key)
			}
		}
		for _, trigger := range l.triggers(o.table) {
			if o.IncludesTriggerEffects && (trigger.Parent == o.table || trigger.Trigger().PerRow) {
				suspend(trigger, o.table)
			}
		}
		for _, trigger := range o.firing.younger {
			suspend(trigger, trigger.Parent)
		}
	}
	if deferred != nil {
		before = append(before, "SET CONSTRAINTS "+ddl.List(deferred, l.Qualified)+" DEFERRED")
	}
	if after != nil {
		after = slices.Insert(after, 0, "SET CONSTRAINTS ALL IMMEDIATE")
	}
	return before, after
}
