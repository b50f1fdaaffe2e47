package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// ExtractTable moves columns out to new tables, which have a row for each of the source's.
type ExtractTable struct {
	// ID is the first new table's.
	On, ID schema.ID
	Into   []Extracted
	Rest   string
	KeepsAccess
}

// Extracted is one new table, and the columns that go to it.
type Extracted struct {
	Name    string
	Columns []schema.ID
}

func (*ExtractTable) About() About {
	return About{"ExtractTable", CategoryTable, "Moves columns, with their values, to new tables that carry the source's primary key. " +
		"The source stays with the other columns; if there are none, the first new table takes its place."}
}

func (*ExtractTable) Rolling() Rolling { return movesRows }

func (o *ExtractTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the source")
	s.Mint("id", &o.ID)
	into := s.add("into", (*extractedValue)(&o.Into), "a new table and its columns, such as addresses=street,city; given once for each").required()
	into.Kinds, into.within = schema.KindColumn, &o.On
	s.Name("rest", &o.Rest, "a new name for the source, which keeps the other columns").optional()
	o.slots(s)
}

func (o *ExtractTable) Run(tx *Tx) error {
	key := tx.PrimaryKey(o.On)
	if key == nil || key.Key().Deferrable || key.Key().WithoutOverlaps {
		return tx.invalid(tx.Get(o.On), "needs a plain primary key, for the new tables to carry and reference")
	}
	groups, consumed, err := o.groups(tx, key.Key().Columns)
	if err != nil {
		return err
	}
	// The rename comes first, so that a new table may take the old name.
	if o.Rest != "" && o.Rest != tx.Get(o.On).Name {
		if err := tx.do(Renaming(tx.Get(o.On), o.Rest)); err != nil {
			return err
		}
	}
	return tx.moveRows(o.KeepsAccess, func(r *moveEdit) error { return o.extract(r, key, groups, consumed) })
}

// groups returns each new table's columns, less those of the key, which all of them get.
func (o *ExtractTable) groups(tx *Tx, key []schema.ID) (groups [][]schema.ID, consumed bool, err error) {
	var taken []schema.ID
	keyGiven := false
	for _, child := range o.Into {
		columns := slices.DeleteFunc(slices.Clone(child.Columns), func(id schema.ID) bool { return slices.Contains(key, id) })
		for _, id := range columns {
			if slices.Contains(taken, id) {
				return nil, false, tx.invalid(tx.Get(id), "is given twice in into=; CopyColumn makes a second one")
			}
			taken = append(taken, id)
		}
		groups, keyGiven = append(groups, columns), keyGiven || len(columns) < len(child.Columns)
	}
	// A source that has only its key left is still kept if rest= names it, or if it would merely be replaced.
	emptied := len(taken)+len(key) == len(tx.Columns(o.On))
	return groups, emptied && o.Rest == "" && (keyGiven || len(groups) > 1), nil
}

func (o *ExtractTable) extract(r *moveEdit, key *schema.Element, groups [][]schema.ID, consumed bool) error {
	// A partitioned source may stay as it is; its partitions lose the columns with it.
	if source := r.Get(o.On); consumed || !source.IsPartitioned() || source.Table().PartitionOf != 0 {
		if err := r.refuseInheritance(o.On); err != nil {
			return err
		}
	}
	// A source that is not kept becomes the first new table, under a new id, once the other tables' columns have
	// moved.
	first := 0
	if consumed {
		first = 1
	}
	rows := unionBranch{table: o.On}
	var columnMoves []columnMove
	var moved []schema.ID
	for n := first; n < len(groups); n++ {
		p, err := o.addChild(r, n, key, groups[n])
		if err != nil {
			return err
		}
		columnMoves, moved = append(columnMoves, p), append(moved, p.columns...)
		rows.lookups = append(rows.lookups, lookup{table: p.to, link: p.link, gives: zip(p.columns, p.columns)})
		r.up.transfers = append(r.up.transfers, load{p.to, sourceQuery{{table: o.On, columns: zip(p.there, p.here)}}})
		r.down.transfers = append(r.down.transfers, fill{o.On, p.to, p.link, p.columns})
	}
	if len(moved) > 0 {
		if err := r.redirectReaders(o.On, moved, sourceQuery{rows}); err != nil {
			return err
		}
	}
	for _, p := range columnMoves {
		if err := r.carry(p); err != nil {
			return err
		}
		for _, policy := range r.Children(o.On, schema.KindPolicy) {
			copied := p.guardedAs(r.Catalog, policy)
			copied.ID = r.derive(p.to, policy.ID.String())
			if err := r.add(copied); err != nil {
				return err
			}
		}
	}
	r.up.reads = []schema.ID{o.On}
	if !consumed {
		return nil
	}
	r.up.transfers = slices.Insert(r.up.transfers, 0, transfer(load{o.ID, sourceQuery{{table: o.On}}}))
	rows.table = o.ID
	r.down.transfers = []transfer{load{o.On, sourceQuery{rows}}}
	return o.succeed(r, key, groups[0])
}

// addChild makes a new table with the source's key, and the reference to the source.
func (o *ExtractTable) addChild(r *moveEdit, n int, key *schema.Element, columns []schema.ID) (columnMove, error) {
	child := newTableLike(r.Get(o.On), nthID(o.ID, n), o.Into[n].Name)
	p := columnMove{from: o.On, to: child.ID, columns: columns, link: link{here: key.Key().Columns}}
	child.Comment, child.Table().ReplicaIndex, child.Table().ClusterIndex = "", 0, 0
	if child.Table().ReplicaIdentity == "index" {
		child.Table().ReplicaIdentity = ""
	}
	parts := []*schema.Element{child}
	for _, id := range p.here {
		column := r.Get(id)
		def := &schema.Column{Type: column.Column().Type, Collation: column.Column().Collation, NotNull: true}
		copied := &schema.Element{ID: r.derive(child.ID, id.String()), Kind: schema.KindColumn, Parent: child.ID, Name: column.Name, Grants: column.Grants, Def: def}
		parts, p.there = append(parts, copied), append(p.there, copied.ID)
	}
	parts = append(parts,
		&schema.Element{ID: r.derive(child.ID, "key"), Kind: schema.KindPrimaryKey, Parent: child.ID, Def: &schema.Key{Columns: p.there}},
		// Deleting a row of the source, or changing its key, goes on working.
		&schema.Element{ID: r.derive(child.ID, "reference"), Kind: schema.KindForeignKey, Parent: child.ID, Def: &schema.ForeignKey{
			Columns: p.there, Table: o.On, References: p.here, Key: key.ID, OnDelete: "cascade", OnUpdate: "cascade",
		}})
	for _, e := range parts {
		if err := r.add(e); err != nil {
			return p, err
		}
	}
	return p, nil
}

// succeed puts the first new table in the place of a source that is not kept.
func (o *ExtractTable) succeed(r *moveEdit, key *schema.Element, columns []schema.ID) error {
	source, ids := r.Get(o.On), mapping{o.On: o.ID}
	if err := r.add(newTableLike(source, o.ID, o.Into[0].Name)); err != nil {
		return err
	}
	if r.HasPlainName(key) {
		r.edit(key.ID, func(e *schema.Element) { e.Name = "" })
		r.unnamed = append(r.unnamed, key.ID)
	}
	const followers = schema.AnyView | schema.KindForeignKey | schema.KindPolicy | schema.KindTrigger | schema.AnyRoutine
	for _, e := range slices.Concat(r.Children(o.On, schema.AnyKind&^schema.KindColumn), r.Dependents(o.On, followers)) {
		if !usesRowType(e, o.On) {
			r.remap(e, ids)
		}
	}
	for _, id := range slices.Concat(key.Key().Columns, columns) {
		r.remap(r.Get(id), ids)
		r.edit(id, func(e *schema.Element) { e.Rank = 0 })
	}
	r.remove(o.On)
	if source.Name != o.Into[0].Name {
		r.warnOfBodies(source)
	}
	return nil
}

// usesRowType reports whether a routine or view uses a table's row type.
func usesRowType(e *schema.Element, table schema.ID) (uses bool) {
	e.Walk(&schema.Walker{Type: func(t *schema.Type) { uses = uses || t.Element == table }})
	return uses
}
