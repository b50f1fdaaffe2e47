package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CreateIndex makes an index.
type CreateIndex struct {
	Birth
	Def                schema.Index
	Only, Concurrently bool
	Adopts             bool
}

func (*CreateIndex) About() About {
	return About{"CreateIndex", CategoryIndex, "Makes an index on a table or a materialized view."}
}

func (*CreateIndex) Rolling() Rolling {
	return inExpand("A unique index that old clients could break waits for contract.").slow()
}

func (o *CreateIndex) rollingIn(r *Release) Rolling {
	if o.Def.Unique && !r.keyHolds(o.In, o.Def.Keys.PlainColumns(), o.Def.NullsNotDistinct) {
		return inContract("").slow()
	}
	return o.Rolling()
}

func (o *CreateIndex) Slots(s *Slots) {
	o.inside(s, schema.KindTable|schema.KindMaterializedView).optional()
	s.SQL("columns", &o.Def.Keys, pgsql.IndexKeys, &o.In, "its keys, such as lower(email), created DESC").required()
	s.Flag("unique", &o.Def.Unique, "no two rows may have the same keys")
	s.Flag("nulls_not_distinct", &o.Def.NullsNotDistinct, "two NULLs count as the same (PostgreSQL 15)")
	indexSlots(s, &o.Def, &o.In)
	onlySlot(s, &o.Only)
	concurrentlySlot(s, &o.Concurrently)
	adoptsSlot(s, &o.Adopts)
}

func (o *CreateIndex) complete(c *schema.Catalog) { o.Adopts = ReachesPartitions(c.Get(o.In), o.Only) }

func concurrentlySlot(s *Slots, concurrently *bool) {
	s.Flag("concurrently", concurrently, "on a table in use, scripts block no writes for it even without --online")
}

func indexSlots(s *Slots, def *schema.Index, table *schema.ID) {
	s.Columns("include", &def.Include, table, "further columns that it carries").optional()
	s.SQL("where", &def.Where, pgsql.RowExpr, table, "the only rows that it covers")
	s.Storage(&def.Storage, true)
}

func (o *CreateIndex) Run(tx *Tx) error {
	if err := tx.needsEngine(o.Def.NullsNotDistinct, 15, "NULLS NOT DISTINCT"); err != nil {
		return err
	}
	if o.Def.Unique {
		if err := tx.coversPartitionKey(tx.Get(o.In), keyColumns(&o.Def)); err != nil {
			return err
		}
	}
	defer tx.adopting(o.Adopts)()
	if err := tx.addToTable(indexElement(&o.Birth, schema.KindIndex, &o.Def), &o.Name, o.Only); err != nil || !o.Concurrently {
		return err
	}
	tx.write(func(w *Script) {
		w.steps[len(w.steps)-1].Concurrently = true
		for _, op := range w.inverse {
			if drop, ok := op.(*Drop); ok {
				drop.Concurrently = true
			}
		}
	})
	return nil
}

// keyColumns returns the column of each key, and 0 for an expression.
func keyColumns(index *schema.Index) []schema.ID {
	var columns []schema.ID
	for _, key := range index.Keys.Outputs {
		columns = append(columns, key.Source)
	}
	return columns
}

func indexElement(birth *Birth, kind schema.Kind, def *schema.Index) *schema.Element {
	e := birth.element(kind, def)
	if def.Method == "btree" {
		e.Index().Method = ""
	}
	return e
}

// AddExclusion adds an exclusion constraint.
type AddExclusion struct {
	Birth
	Def          schema.Index
	Only, Adopts bool
}

func (*AddExclusion) About() About {
	return About{"AddExclusion", CategoryConstraint, "Adds an exclusion constraint."}
}

func (*AddExclusion) Rolling() Rolling { return inContract("").slow() }

func (o *AddExclusion) Slots(s *Slots) {
	o.inside(s, schema.KindTable).optional()
	s.SQL("columns", &o.Def.Keys, pgsql.ExclusionKeys, &o.In, "its keys, such as room WITH =, during WITH &&").required()
	indexSlots(s, &o.Def, &o.In)
	s.Deferral(&o.Def.Deferral)
	onlySlot(s, &o.Only)
	adoptsSlot(s, &o.Adopts)
}

func (o *AddExclusion) complete(c *schema.Catalog) { o.Adopts = ReachesPartitions(c.Get(o.In), o.Only) }

func (o *AddExclusion) Run(tx *Tx) error {
	table := tx.Get(o.In)
	if err := cmp.Or(tx.needsEngine(table.IsPartitioned(), 17, "an exclusion constraint on a partitioned table"), tx.coversPartitionKey(table, keyColumns(&o.Def))); err != nil {
		return err
	}
	defer tx.rewrites(o.In)()
	defer tx.adopting(o.Adopts)()
	return tx.addToTable(indexElement(&o.Birth, schema.KindExclusion, &o.Def), &o.Name, o.Only)
}
