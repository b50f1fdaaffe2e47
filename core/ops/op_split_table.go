package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// SplitTable distributes a table's rows among new tables, and drops it.
type SplitTable struct {
	// ID is the first new table's.
	On, ID schema.ID
	Into   []PartitionSpec
}

// PartitionSpec is a new table, and which rows it takes: a predicate, or a partition's bound. With none, it takes the rest.
type PartitionSpec struct {
	Name  string
	Where schema.SQL
}

func (*SplitTable) About() About {
	return About{"SplitTable", CategoryTable, "Distributes a table's rows among new tables, and drops it. A row goes to the first whose predicate holds; one with no predicate takes the rest."}
}

func (*SplitTable) Rolling() Rolling { return movesRows }

func (o *SplitTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the source")
	s.Mint("id", &o.ID)
	into := s.add("into", &partitionSpecsValue{specs: &o.Into}, "a new table and its predicate, such as recent='year >= 2020'; given once for each").required()
	into.clause, into.within = pgsql.RowExpr, &o.On
}

func (o *SplitTable) Run(tx *Tx) error {
	return tx.moveRows(KeepsAccess{}, func(r *moveEdit) error {
		source := r.Get(o.On)
		if err := cmp.Or(r.refuseInheritance(o.On), o.check(r, source)); err != nil {
			return err
		}
		parts := r.Children(o.On, schema.AnyKind&^schema.KindColumn)
		deal := route{from: o.On}
		var rows sourceQuery
		for n, spec := range o.Into {
			id := nthID(o.ID, n)
			// The new tables share a serial column's sequence, so that their new rows never clash.
			ids, err := r.cloneTable(source, id, spec.Name, parts, true)
			if err != nil {
				return err
			}
			rows, deal.outlets = append(rows, unionBranch{table: id, columns: ids}), append(deal.outlets, outlet{id, ids.reversed(), spec.Where})
		}
		r.up = rowMove{reads: []schema.ID{o.On}, transfers: []transfer{deal}}
		if deal.rest() < 0 {
			r.up.imposes = "every row of " + source.Name + " meets one of the predicates"
		}
		r.down = rowMove{transfers: []transfer{load{o.On, rows}}, imposes: "the keys of " + source.Name + " hold across all its rows"}
		if err := r.redirectReaders(o.On, nil, rows); err != nil {
			return err
		}
		r.keepSerials(o.On, rows[0].columns, true)
		r.warnOfBodies(source)
		r.discard(o.On)
		return nil
	})
}

func (o *SplitTable) check(r *moveEdit, source *schema.Element) error {
	rests := 0
	for _, spec := range o.Into {
		if spec.Where.IsZero() {
			rests++
		}
	}
	if len(o.Into) < 2 || rests > 1 {
		return r.invalid(source, "needs into= at least twice, and at most once without a predicate")
	}
	if inbound := r.Dependents(o.On, schema.KindForeignKey); len(inbound) > 0 {
		return r.cannotFollow(inbound[0], "it can point to only one table")
	}
	return nil
}
