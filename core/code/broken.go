package code

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// BrokenRoutine is a routine or a trigger that names something which the head lacks.
type BrokenRoutine struct {
	Element *schema.Element
	// Causes is empty where the history never had the name.
	Causes []Cause
	// Since is the index of the entry from which it has been broken.
	Since int
	// Repair is set where renames are all that broke it.
	Repair  *Repair
	Refusal *diag.Refusal
}

// BrokenRoutines lists the routines and triggers that name something which the head lacks.
// Unless all are asked for, it looks only for names that the history once had.
func BrokenRoutines(h *history.History, all bool) (found []BrokenRoutine) {
	routines := pgsql.StringRoutines(h.Catalog)
	if len(routines)+len(h.Catalog.TriggersWithArguments()) == 0 {
		return nil
	}
	f := NewFinder(h)
	for _, routine := range routines {
		if !all && !f.words.anyIn(routine.Name+" "+routine.Routine().Body) || pgsql.RoutineSites(f.Catalog, routine)[0].NeverRuns() {
			continue
		}
		if broken := f.checkRoutine(routine); broken != nil && (all || broken.Causes != nil) {
			found = append(found, *broken)
		}
	}
	for _, home := range f.Catalog.Children(0, schema.KindSchema) {
		for _, table := range f.Catalog.Children(home.ID, schema.KindTable) {
			for _, trigger := range f.Catalog.Children(table.ID, schema.KindTrigger) {
				if broken := f.checkTrigger(trigger); broken != nil {
					found = append(found, *broken)
				}
			}
		}
	}
	return found
}

func (f *Finder) checkRoutine(routine *schema.Element) (broken *BrokenRoutine) {
	var atHead []pgsql.Word
	sites := 0
	f.explain(func(c *schema.Catalog) (words []pgsql.Word) {
		all := pgsql.RoutineSites(c, c.Get(routine.ID))
		for _, site := range all {
			words = append(words, pgsql.BindCode(c, site, routine.Routine().Body).Unresolved...)
		}
		if c == f.Catalog {
			atHead, sites = words, len(all)
		}
		return words
	}, func(d *Delta, causes []Cause) {
		repair := &Repair{copies: map[string]bool{}}
		d.repairRoutine(repair, d.Then.Get(routine.ID))
		broken = f.brokenBy(routine, causes, repair)
		broken.Refusal = broken.Refusal.At(bodyPlace(f.Catalog, routine, causes[0].At))
	})
	if broken == nil {
		broken = f.checkPositions(routine)
	}
	for _, word := range atHead {
		// A function that serves several tables may read a column that only one has.
		if broken == nil && word.Certain && count(atHead, word) >= sites && !f.isTemporary(word.Text) {
			refusal := diag.Refuse(BreaksRoutine, "%s names %s, which does not exist or is ambiguous", f.Catalog.Describe(routine), pgsql.Ident(word.Text)).
				At(bodyPlace(f.Catalog, routine, word.At)).WithHint("change it with retrofit edit %s", Reference(f.Catalog, routine))
			return &BrokenRoutine{Element: routine, Refusal: refusal}
		}
	}
	return broken
}

// isTemporary reports whether some routine may make a table of a name, for others to read.
func (f *Finder) isTemporary(name string) bool {
	return slices.ContainsFunc(pgsql.StringRoutines(f.Catalog), func(e *schema.Element) bool {
		body := e.Routine().Body
		return pgsql.HasWord(body, name) && pgsql.HasWord(body, "create")
	})
}

func (f *Finder) checkTrigger(trigger *schema.Element) (broken *BrokenRoutine) {
	arguments := pgsql.TriggerArguments(f.Catalog, trigger)
	f.explain(func(c *schema.Catalog) (words []pgsql.Word) {
		for _, argument := range arguments {
			if argument.IsColumn && c.Child(trigger.Parent, schema.KindColumn, argument.Value) == nil {
				words = append(words, pgsql.Word{Text: argument.Value})
			}
		}
		return words
	}, func(d *Delta, causes []Cause) {
		repair := &Repair{}
		d.repairTrigger(repair, trigger)
		broken = f.brokenBy(trigger, causes, repair)
	})
	return broken
}

func (f *Finder) brokenBy(e *schema.Element, causes []Cause, repair *Repair) *BrokenRoutine {
	// The cause to report is the one that arose last.
	since := func(cause Cause) int { return max(cause.Entry, f.firstToWrite(e, cause.name)) }
	slices.SortStableFunc(causes, func(a, b Cause) int { return since(b) - since(a) })
	broken := &BrokenRoutine{Element: e, Causes: causes, Since: since(causes[0])}
	broken.Refusal = diag.Refuse(BreaksRoutine, "%s names %s (op %s)", f.Catalog.Describe(e), causes[0].Break, f.Entries[causes[0].Entry].ID).
		WithHint("change it with retrofit edit %s", Reference(f.Catalog, e))
	if repair.Refusals == nil && repair.Ops != nil {
		broken.Repair, broken.Refusal = repair, broken.Refusal.WithHint("retrofit routine rewrite gives it the new names")
	}
	return broken
}

// firstToWrite returns the index of the entry since which a routine's body or a trigger's call has held a name.
func (f *Finder) firstToWrite(e *schema.Element, name string) int {
	if name == pgsql.Misfit {
		return f.lastToWrite(e)
	}
	return f.since(e, func(version *schema.Element) bool {
		if version.Kind == schema.KindTrigger {
			return pgsql.HasWord(version.Trigger().Call.Text, name)
		}
		return pgsql.HasWord(version.Routine().Body, name)
	})
}

// since returns the index of the entry since which something has held of an element.
func (f *Finder) since(e *schema.Element, holds func(version *schema.Element) bool) int {
	for i := range slices.Backward(f.Entries) {
		for _, change := range f.Entries[i].Changes {
			if change.Element().ID == e.ID && (change.Before == nil || !holds(change.Before)) {
				return i
			}
		}
	}
	return 0
}

// Reference names an element as an argument of a shell command.
func Reference(c *schema.Catalog, e *schema.Element) string {
	scope := ops.Scope{Catalog: c}
	if homes := c.Children(0, schema.KindSchema); len(homes) == 1 {
		scope.Schema = homes[0].ID
	}
	return text.Command(scope.Format(e.ID))
}
