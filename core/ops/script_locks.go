package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// A statement often locks and reads more tables than the one that it names. The tests of package emit compare these with pg_locks.

// locksOther notes what making an element does to tables besides its own.
func (w *Script) locksOther(e *schema.Element, step *Step) {
	switch fk, table := e.ForeignKey(), e.Table(); {
	case fk != nil:
		step.alsoLocking(fk.Table, ShareRowExclusive)
	case table != nil && table.PartitionOf != 0:
		step.Table, step.Lock = table.PartitionOf, AccessExclusive
		w.partitionJoins(step, table.PartitionOf)
	case e.Kind == schema.KindMaterializedView && !strings.HasSuffix(string(step.SQL), "WITH NO DATA"):
		w.readsTablesUnder(step, e, map[schema.ID]bool{})
	}
}

func (w *Script) readsTablesUnder(step *Step, view *schema.Element, seen map[schema.ID]bool) {
	for _, ref := range view.View().Query.Refs {
		e := w.Get(ref.Target)
		if e == nil || seen[e.ID] {
			continue
		}
		seen[e.ID] = true
		if e.Kind == schema.KindView {
			w.readsTablesUnder(step, e, seen)
		} else if e.Kind.Is(schema.AnyRelation) {
			step.alsoScanning(e.ID, AccessShare)
		}
	}
}

// keysAround returns the foreign keys from and to a partitioned table or its ancestors. Each partition has triggers for them.
func (w *Script) keysAround(parent schema.ID) (outbound, inbound []*schema.Element) {
	for ; parent != 0; parent = w.Last(parent).Table().PartitionOf {
		outbound = append(outbound, w.Children(parent, schema.KindForeignKey)...)
		for _, fk := range w.Dependents(parent, schema.KindForeignKey) {
			if fk.ForeignKey().Table == parent {
				inbound = append(inbound, fk)
			}
		}
	}
	return outbound, inbound
}

func (w *Script) partitionJoins(step *Step, parent schema.ID) {
	outbound, inbound := w.keysAround(parent)
	for _, fk := range outbound {
		step.alsoLocking(fk.ForeignKey().Table, ShareRowExclusive)
	}
	for _, fk := range inbound {
		step.alsoLocking(fk.Parent, ShareRowExclusive)
	}
}

// detach is the step that detaches a partition from its parent. PostgreSQL first looks for rows that point into it.
func (w *Script) detach(partition *schema.Element) *Step {
	parent := w.Get(partition.Table().PartitionOf)
	step := w.step(parent, w.F("ALTER TABLE %v DETACH PARTITION %v", parent, partition))
	outbound, inbound := w.keysAround(parent.ID)
	step.alsoLocking(partition.ID, AccessExclusive)
	if len(inbound) > 0 {
		step.alsoScanning(partition.ID, AccessExclusive)
		step.Imposes = "no row refers to one of " + partition.Name
	}
	for _, fk := range outbound {
		step.alsoLocking(fk.ForeignKey().Table, ShareRowExclusive)
	}
	for _, fk := range inbound {
		step.alsoScanning(fk.Parent, AccessExclusive)
	}
	return step
}

// retypesKeys notes that a cast recreates each foreign key on its column, and checks it again if it rewrites the table.
func (w *Script) retypesKeys(step *Step, column *schema.Element) {
	note := step.alsoLocking
	if step.Rewrites {
		note = step.alsoScanning
	}
	for _, member := range w.WithCopies(column) {
		for _, fk := range w.Dependents(member.ID, schema.KindForeignKey) {
			note(fk.Parent, AccessExclusive)
			note(fk.ForeignKey().Table, AccessExclusive)
		}
	}
}

// rebuildsIndex reports whether a cast that keeps the rows as they are still builds an index again.
func (w *Script) rebuildsIndex(column *schema.Element, to schema.Type, collation string) bool {
	a, b := Underlying(w.Catalog, column.Column().Type), Underlying(w.Catalog, to)
	sortsAnew := !a.SameBase(b) && !(isText(a.Parts()) && isText(b.Parts()))
	return slices.ContainsFunc(w.Dependents(column.ID, schema.AnyIndexed), func(e *schema.Element) bool {
		index := e.Index()
		return sortsAnew || column.Column().Collation != collation || w.Last(e.Parent).IsPartitioned() ||
			index != nil && (!index.Where.IsZero() || strings.Contains(index.Keys.Text, "("))
	})
}

// provesDomain notes that a step which checks a domain's values stops writes to each table that has some.
func (w *Script) provesDomain(step *Step, domain schema.ID) {
	for _, user := range w.Dependents(domain, schema.KindColumn|schema.KindDomain) {
		switch {
		case user.Column().Type.Element != domain:
		case user.Kind == schema.KindDomain:
			w.provesDomain(step, user.ID)
		case !user.Inherited && w.Get(user.Parent).Kind.Is(schema.KindTable|schema.KindMaterializedView):
			step.alsoScanning(user.Parent, Share)
		}
	}
}

// domainOf returns the domain that an element is or belongs to, or 0.
func (w *Script) domainOf(id schema.ID) schema.ID {
	e := w.Last(id)
	if e != nil && e.Kind == schema.KindCheck {
		e = w.Last(e.Parent)
	}
	if e == nil || e.Kind != schema.KindDomain {
		return 0
	}
	return e.ID
}

// tableOfVerbatim returns the relation that a verbatim rule or constraint is on, or nil.
func (w *Script) tableOfVerbatim(e *schema.Element) *schema.Element {
	if def := e.Verbatim(); def.Class == "RULE" || def.Class == "CONSTRAINT" {
		for _, ref := range def.Identity.Refs {
			if on := w.Last(ref.Target); on != nil && on.Kind.Is(schema.AnyRelation) {
				return on
			}
		}
	}
	return nil
}

// optionLock is the lock that a statement of SetOptions takes.
func optionLock(e *schema.Element, statement string) Lock {
	if e.Kind == schema.KindView || slices.ContainsFunc([]string{" SET STORAGE ", " SET COMPRESSION ", "user_catalog_table"},
		func(words string) bool { return strings.Contains(statement, words) }) {
		return AccessExclusive
	}
	return ShareUpdateExclusive
}
