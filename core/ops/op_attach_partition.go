package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// AttachPartition makes an existing table a partition of another.
type AttachPartition struct {
	On, To schema.ID
	Bound  schema.SQL
	Adopts bool
}

func (*AttachPartition) About() About {
	return About{"AttachPartition", CategoryTable, "Makes a table a partition. It keeps its rows, and gains the parent's indexes that it lacks."}
}

func (*AttachPartition) Rolling() Rolling { return inExpand("").slow() }

func (o *AttachPartition) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Element("to", &o.To, schema.KindTable, "the partitioned table")
	s.SQL("bound", &o.Bound, pgsql.PartitionBound, &o.To, "FOR VALUES … or DEFAULT").required()
	adoptsSlot(s, &o.Adopts)
}

func (o *AttachPartition) complete(*schema.Catalog) { o.Adopts = true }

func (o *AttachPartition) Run(tx *Tx) error {
	if err := cmp.Or(tx.checkBound(o.To, o.Bound), o.check(tx)); err != nil {
		return err
	}
	defer tx.adopting(o.Adopts)()
	mark := tx.mark()
	e := tx.edit(o.On, func(e *schema.Element) { e.Table().PartitionOf, e.Table().Bound = o.To, o.Bound })
	if err := tx.inheritAll(e, o.To, false); err != nil {
		return err
	}
	// In PostgreSQL 18 it keeps its own names for its NOT NULL constraints, where a new partition takes its parent's.
	for _, column := range tx.Columns(o.On) {
		if def := column.Column(); tx.Engine >= 18 && def.NotNull && def.NotNullName == "" {
			tx.edit(column.ID, func(own *schema.Element) { own.Column().NotNullName = schema.ObjectName(e.Name, own.Name, "not_null") })
		}
	}
	// The parent's foreign keys replace the partition's from here on.
	var absorbed []string
	var gained []*schema.Element
	for _, fk := range tx.inheritedForeignKeys(e) {
		if own := tx.matchingForeignKey(fk, o.On); own != nil {
			absorbed = append(absorbed, fk.Name)
			tx.remove(own.ID)
		} else if def := fk.ForeignKey(); !def.NotValid && !def.NotEnforced {
			gained = append(gained, tx.foreignKeyOn(fk, o.On))
		}
	}
	tx.write(func(w *Script) {
		step := w.step(e, w.AttachPartition(e)).imposing("every row of " + e.Name + " is within its bound")
		if other := w.DefaultPartition(o.To); other != nil && other.ID != o.On {
			step.alsoScanning(other.ID, AccessExclusive)
		}
		w.partitionJoins(step, o.To)
		for _, fk := range tx.inheritedForeignKeys(e) {
			if slices.Contains(absorbed, fk.Name) {
				step.alsoLocking(fk.ForeignKey().Table, AccessExclusive)
			}
		}
		w.offerArrival([]*Step{step}, arrival{partition: e, hasRows: true, created: tx.createdSince(mark), foreignKeys: gained})
		detach := &DetachPartition{On: o.On, keeps: func(fk *schema.Element) bool { return slices.Contains(absorbed, fk.Name) }}
		back := []Op{detach}
		for _, index := range tx.createdSince(mark) {
			if index.Parent == o.On {
				back = append(back, Dropping(index))
			}
		}
		tx.inverse(back...)
	})
	return nil
}

func (o *AttachPartition) admit(scope Scope) error {
	for _, column := range scope.Catalog.Columns(o.On) {
		if scope.Engine >= 17 && column.Column().Identity != "" {
			return diag.Refuse(NeverRuns, "%s is an identity column, and PostgreSQL %d attaches no table that has one", scope.Catalog.Describe(column), scope.Engine).
				WithHint("first take the identity away, with DropIdentity")
		}
	}
	return nil
}

func (o *AttachPartition) check(tx *Tx) error {
	table := tx.Get(o.On)
	if len(table.Table().Parents()) > 0 || tx.descends(tx.Get(o.To), o.On) {
		return tx.invalid(table, "has a parent already, or would be its own")
	}
	for _, column := range tx.Columns(o.On) {
		switch origin := tx.Child(o.To, schema.KindColumn, column.Name); {
		case origin == nil:
			return tx.invalid(column, "is not in %s", tx.Path(o.To))
		case origin.Column().NotNull && !column.Column().NotNull:
			return tx.invalid(column, "must be NOT NULL, as it is in %s", tx.Path(o.To))
		}
	}
	return nil
}

// inheritedForeignKeys returns the foreign keys that hold for a partition because its ancestors have them.
func (tx *Tx) inheritedForeignKeys(partition *schema.Element) []*schema.Element {
	parent := tx.Get(partition.Table().PartitionOf)
	if parent == nil {
		return nil
	}
	return append(tx.inheritedForeignKeys(parent), tx.Children(parent.ID, schema.KindForeignKey)...)
}

// foreignKeyOn returns a copy of a partitioned table's foreign key as it is on one of its partitions.
func (tx *Tx) foreignKeyOn(fk *schema.Element, partition schema.ID) *schema.Element {
	copied := tx.CopiedTo(fk, partition)
	copied.ForeignKey().Table, copied.ForeignKey().References = fk.ForeignKey().Table, fk.ForeignKey().References
	return copied
}
