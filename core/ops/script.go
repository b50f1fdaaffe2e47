package ops

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Script gathers the steps, the inverse and the remarks of one op.
type Script struct {
	ddl.Writer
	// engine is the major version of PostgreSQL, or 0 where no step depends on it.
	engine     int
	steps      []*Step
	inverse    []Op // last first
	noInverse  error
	advisories []diag.Advisory
	rows       RowChanges
	// refills holds the materialized views that are dropped and recreated, each with the condition, if any, under which it had rows.
	refills map[schema.ID]ddl.Text
	// skipsOnline is as in Tx.
	skipsOnline bool
	// lockWait is Tx.LockWait.
	lockWait string
}

func newScript(c *schema.Catalog) *Script {
	return &Script{Writer: ddl.Writer{Catalog: c, AnyOrder: true}}
}

func (w *Script) finish() []Step {
	steps := make([]Step, len(w.steps))
	for i, step := range w.steps {
		if domain := w.domainOf(step.On); step.Scans && domain != 0 {
			w.provesDomain(step, domain)
		}
		steps[i] = *step
	}
	return closed(steps)
}

func closed(steps []Step) []Step {
	for i := range steps {
		steps[i].SQL = ddl.Closed(steps[i].SQL)
	}
	return steps
}

// step adds statements that change an element, and returns the first.
// Where the element is or belongs to a relation, they take its strongest lock unless told otherwise.
func (w *Script) step(on *schema.Element, statements ...ddl.Text) *Step {
	first := &Step{}
	for i, sql := range statements {
		if sql == "" {
			continue
		}
		step := &Step{SQL: sql}
		if on != nil {
			step.On = on.ID
		}
		if relation := w.relationOf(on); relation != nil {
			step.Table, step.Lock = relation.ID, AccessExclusive
		}
		w.steps = append(w.steps, step)
		if i == 0 {
			first = step
		}
	}
	return first
}

// stepsUnder is step for statements that all take a weaker lock.
func (w *Script) stepsUnder(lock Lock, on *schema.Element, statements ...ddl.Text) {
	for _, sql := range statements {
		if step := w.step(on, sql); step.Table != 0 {
			step.Lock = lock
		}
	}
}

func (w *Script) relationOf(e *schema.Element) *schema.Element {
	if e != nil && e.IsTypedTable() {
		return e
	}
	if e != nil && e.Kind == schema.KindVerbatim {
		return w.tableOfVerbatim(e)
	}
	if e != nil && !e.Kind.Is(schema.AnyRelation) {
		e = w.Last(e.Parent)
	}
	if e == nil || !e.Kind.Is(schema.AnyRelation) {
		return nil
	}
	return e
}

// Building returns the steps that make some elements of a catalog, which must include their children.
func Building(c *schema.Catalog, elements []*schema.Element) []Step {
	w := newScript(c)
	w.build(elements)
	return w.finish()
}

// build writes the statements that make some elements, which must include their children.
func (w *Script) build(elements []*schema.Element) { w.create(w.Plan(ddl.Request{Elements: elements})) }

func (w *Script) create(units []ddl.Unit) {
	made := map[schema.ID]bool{}
	for _, unit := range units {
		made[unit.Element.ID] = true
		if relation := w.relationOf(unit.Element); relation == nil || made[relation.ID] {
			first := len(w.steps)
			step := w.step(nil, unit.Create...)
			w.inTypedTables(unit.Element, step)
			w.refill(unit.Element)
			w.locksOther(unit.Element, step)
			w.checksDefault(unit.Element, step)
			if first == 0 && step.Imposes != "" && unit.Element.Kind == schema.KindTable {
				w.offerArrival(w.steps, arrival{partition: unit.Element})
			}
		} else if len(unit.Create) > 0 {
			step := w.step(unit.Element, unit.Create[0])
			w.addition(unit.Element, step)
			// It is the first step of its op, as where a dropped index comes back.
			if e := unit.Element; len(w.steps) == 1 && e.Kind.Is(schema.AnyConstraint|schema.KindIndex) && e.AttachedTo == 0 && step.SQL == w.Add(e, false) {
				w.offerOnline(step, e, nil)
			}
			w.step(nil, unit.Create[1:]...)
		}
	}
}

// addition states what it costs to add an element to a relation that exists.
func (w *Script) addition(e *schema.Element, step *Step) {
	validity := e.Validity()
	switch {
	case e.Kind == schema.KindColumn && !strings.Contains(string(step.SQL), " ADD "):
	case e.Kind == schema.KindColumn:
		column := e.Column()
		step.Rewrites = w.additionRewrites(column)
		if column.NotNull && column.Default.IsZero() && !step.Rewrites {
			step.imposing(w.PathOf(e) + " is NOT NULL and has no default, so the table must be empty")
		}
	case e.Kind == schema.KindIndex && !e.Index().Unique:
		step.Scans = true
	case e.Kind.Is(schema.AnyIndexed), validity != nil && !validity.NotValid && !validity.NotEnforced:
		step.imposing(w.Describe(e))
	}
	switch e.Kind {
	case schema.KindIndex:
		step.Lock = Share
	case schema.KindForeignKey, schema.KindTrigger:
		step.Lock = ShareRowExclusive
	case schema.KindVerbatim:
		if e.Verbatim().Class == "CONSTRAINT" { // a foreign key to a table that no log holds
			step.Lock, step.Scans = ShareRowExclusive, !strings.HasSuffix(string(step.SQL), "NOT VALID")
		}
	default: // it keeps ACCESS EXCLUSIVE
	}
	w.locksOther(e, step)
}

// checksDefault notes that a new partition makes PostgreSQL read the default one, for rows that would belong in it.
func (w *Script) checksDefault(e *schema.Element, step *Step) {
	if table := e.Table(); table != nil && table.PartitionOf != 0 && !schema.IsDefaultBound(table.Bound) && w.DefaultPartition(table.PartitionOf) != nil {
		step.imposing("no row of the default partition is within the bound of " + e.Name)
	}
}
