package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Drop removes an element, with what PostgreSQL removes along with it, and refuses where anything else depends on it.
// It is the family DropTable, DropColumn and so on.
type Drop struct {
	of *subject
	On schema.ID
	// Concurrently is for an index.
	Concurrently bool
}

// Dropping returns the op that drops an element.
func Dropping(e *schema.Element) Op {
	if e.Kind == schema.KindEnumValue {
		return &DropEnumValue{On: e.ID}
	}
	op := memberFor[*Drop](e.Kind)
	op.On = e.ID
	return op
}

func drop(of *subject) func() Op { return func() Op { return &Drop{of: of} } }

func (o *Drop) subject() *subject { return o.of }

func (o *Drop) About() About {
	return About{"Drop" + o.of.title, o.of.category, "Removes the " + o.of.kinds.String() + " and its own parts. It is refused while anything else depends on it."}
}

func (o *Drop) Rolling() Rolling {
	switch o.of {
	case primaryKeys, uniques, foreignKeys, checks, exclusions:
		return inExpand("One that contract replaces stays until then.")
	case indexes:
		return inContract("A unique index goes in expand, as a constraint does.")
	case columns:
		return inBoth("Expand hides it from new clients and lets them leave it out. Contract drops it.")
	}
	return atSwitch("")
}

func (o *Drop) rollingIn(r *Release) Rolling {
	switch e := r.Get(o.On); {
	case r.IsNew(e.ID), e.Kind == schema.KindIndex && e.Index().Unique:
		return inExpand("")
	case e.Kind == schema.KindColumn && r.Get(e.Parent).Kind == schema.KindComposite:
		return noRollingForm("no view can hide the attribute from new clients")
	}
	return o.Rolling()
}

func (o *Drop) Slots(s *Slots) {
	s.Element("on", &o.On, o.of.kinds, "what to drop")
	if o.of == indexes {
		concurrentlySlot(s, &o.Concurrently)
	}
}

func (o *Drop) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := o.check(tx, e); err != nil {
		return err
	}
	dropClosure := closureOf(tx.Catalog, e)
	if blockers := dropClosure.blockers(); len(blockers) > 0 {
		first := blockers[0]
		return violation(RuleNoDependents, first.dependent.ID, "%s depends on %s", tx.Describe(first.dependent), tx.Describe(first.on))
	}
	tx.write(func(w *Script) { o.writeStep(w, e) })
	mark := tx.mark()
	tx.leavePublications(dropClosure)
	tx.removeAll(dropClosure)
	tx.restorable(mark, o.Concurrently)
	return nil
}

func (o *Drop) check(tx *Tx, e *schema.Element) error {
	switch {
	case e.Kind == schema.KindColumn:
		return cmp.Or(tx.notOfView(e), tx.notInherited(e), tx.notNamedByTypedTable(e))
	case e.Kind == schema.KindSequence && e.Sequence().Identity:
		return tx.invalid(e, "is part of an identity column: use DropIdentity")
	}
	return tx.notInherited(e)
}

func (o *Drop) writeStep(w *Script, e *schema.Element) {
	if e.Kind == schema.KindSchema && e.Name == "public" && !e.Schema().Anew {
		return // CreateSchema did not create it
	}
	var inherited []*schema.Element
	if e.Kind == schema.KindTable {
		if outbound, inbound := w.keysAround(e.Table().PartitionOf); len(inbound) > 0 {
			// PostgreSQL checks here that no foreign key references the partition's rows, and refuses the drop without
			// this step.
			w.detach(e)
			inherited = outbound
		}
	}
	step := w.inTypedTables(e, w.dropStep(e, w.Drop(e)))
	for _, fk := range inherited {
		step.alsoLocking(fk.ForeignKey().Table, AccessExclusive)
	}
	switch {
	case e.Kind == schema.KindIndex && !w.Last(e.Parent).IsPartitioned():
		step.Concurrently = o.Concurrently
		step.Online = &OnlineForm{Swap: w.collect(func(w *Script) {
			w.step(e, w.F("DROP INDEX CONCURRENTLY %v", e)).locking(ShareUpdateExclusive).Alone = true
		})}
	case e.Kind == schema.KindTable:
		step.Loses = "every row of " + e.Name
	case e.Kind == schema.KindColumn && e.Column().Generated.IsZero():
		step.Loses = "every value of " + w.PathOf(e)
	case pgsql.IsPublication(e):
		step.Breaks = "the subscribers of " + e.Name + ", whose slots cannot get past the next change"
	case e.Kind == schema.KindSequence:
		step.Loses = "the counter of " + e.Name
	}
	if e.Kind.Is(schema.AnyRelation | schema.KindColumn | schema.KindSequence | schema.AnyRoutine | schema.AnyType) {
		step.Breaks = "clients that use " + w.Describe(e)
		w.breaksBodies(step, e, true)
	}
}

// dropStep is step for statements that drop an element, which may lock other tables.
func (w *Script) dropStep(e *schema.Element, statements ...ddl.Text) *Step {
	step := w.step(e, statements...)
	for _, part := range closureOf(w.Catalog, e).list {
		if fk := part.ForeignKey(); fk != nil {
			step.alsoLocking(fk.Table, AccessExclusive)
		} else if relation := w.relationOf(part); e.Kind == schema.KindExtension && relation != nil {
			step.alsoLocking(relation.ID, AccessExclusive)
		}
	}
	if table := e.Table(); table != nil && table.PartitionOf != 0 {
		step.alsoLocking(table.PartitionOf, AccessExclusive)
	}
	if e.IsTypedTable() {
		step.Loses = "every row of " + e.Name
	}
	return step
}

// removeAll takes the elements of a drop closure out of the catalog, children first.
func (tx *Tx) removeAll(dropClosure *dropClosure) {
	for _, e := range dropClosure.list {
		tx.release(e, dropClosure)
	}
	for _, e := range slices.Backward(dropClosure.list) {
		tx.remove(e.ID)
	}
}

// release clears a surviving table's references to an index that is being dropped.
func (tx *Tx) release(index *schema.Element, dropClosure *dropClosure) {
	if !index.Kind.Is(schema.AnyIndexed) || dropClosure.has[index.Parent] {
		return
	}
	table := tx.Get(index.Parent).Table()
	if table == nil || table.ReplicaIndex != index.ID && table.ClusterIndex != index.ID {
		return
	}
	tx.edit(index.Parent, func(e *schema.Element) {
		if table.ReplicaIndex == index.ID {
			e.Table().ReplicaIdentity, e.Table().ReplicaIndex = "", 0
		}
		if table.ClusterIndex == index.ID {
			e.Table().ClusterIndex = 0
		}
	})
}
