package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
)

// AddForeignKey adds a foreign key.
type AddForeignKey struct {
	Birth
	Def    schema.ForeignKey
	Adopts bool
}

var referentialActions = []string{"no_action", "restrict", "cascade", "set_null", "set_default"}

func (*AddForeignKey) About() About {
	return About{"AddForeignKey", CategoryConstraint, "Adds a foreign key."}
}

func (*AddForeignKey) Rolling() Rolling {
	return inContract("One on new columns that old clients leave NULL comes in expand.")
}

func (o *AddForeignKey) rollingIn(r *Release) Rolling {
	if !slices.ContainsFunc(o.Def.Columns, func(id schema.ID) bool { return !r.staysNull(id) }) {
		return inExpand("")
	}
	return o.Rolling()
}

func (o *AddForeignKey) Slots(s *Slots) {
	o.inside(s, schema.KindTable).optional()
	s.Columns("columns", &o.Def.Columns, &o.In, "its columns")
	s.Element("references", &o.Def.Table, schema.KindTable, "the table that it points to")
	s.Columns("ref_columns", &o.Def.References, &o.Def.Table, "the columns there (default: the primary key)").optional()
	s.Choice("on_delete", &o.Def.OnDelete, referentialActions, "what a delete there does here")
	s.Choice("on_update", &o.Def.OnUpdate, referentialActions, "what an update there does here")
	s.Columns("set_columns", &o.Def.SetColumns, &o.In, "the only columns that on_delete sets (PostgreSQL 15)").optional()
	s.Flag("match_full", &o.Def.MatchFull, "its columns are all NULL, or none is")
	s.Flag("period", &o.Def.Period, "its last column is a period (PostgreSQL 18)")
	s.Deferral(&o.Def.Deferral)
	s.Validity(&o.Def.Validity)
	adoptsSlot(s, &o.Adopts)
}

func (o *AddForeignKey) complete(c *schema.Catalog) { o.Adopts = ReachesPartitions(c.Get(o.In), false) }

func (o *AddForeignKey) Run(tx *Tx) error {
	key, err := o.referencedKey(tx)
	if err != nil {
		return err
	}
	if len(o.Def.Columns) != len(o.Def.References) {
		return tx.invalid(tx.Get(o.In), "cannot point %d columns at %d", len(o.Def.Columns), len(o.Def.References))
	}
	if err := cmp.Or(
		tx.checkLogging(o.In, o.Def.Table),
		tx.needsEngine(len(o.Def.SetColumns) > 0, 15, "a column list after ON DELETE SET"),
		tx.needsEngine(o.Def.Period || o.Def.NotEnforced, 18, "a PERIOD or NOT ENFORCED foreign key"),
		tx.needsEngine(o.Def.NotValid && tx.Get(o.In).IsPartitioned(), 18, "a NOT VALID foreign key on a partitioned table"),
	); err != nil {
		return err
	}
	if temporal := key.Key() != nil && key.Key().WithoutOverlaps; temporal != o.Def.Period {
		return tx.invalid(key, "is WITHOUT OVERLAPS exactly when a foreign key to it has period=true")
	}
	e := o.element(schema.KindForeignKey, &o.Def)
	fk := e.ForeignKey()
	fk.Key = key.ID
	for _, action := range []*string{&fk.OnDelete, &fk.OnUpdate} {
		if *action == "no_action" {
			*action = ""
		}
	}
	if o.Name == "" {
		o.Name = tx.ForeignKeyName(e, tx.Engine)
	}
	e.Name = o.Name
	adopted := false
	if o.Adopts {
		defer tx.adopting(true)()
		adopted = tx.adoptForeignKeys(e, o.In)
	}
	tx.write(func(w *Script) {
		for _, sql := range w.FreeName(e) {
			w.step(e, sql)
		}
	})
	if err := tx.addToTable(e, &o.Name, false); err != nil || !adopted {
		return err
	}
	// PostgreSQL drops the adopted keys' triggers from the table that they point to.
	tx.write(func(w *Script) {
		step := w.steps[len(w.steps)-1]
		step.alsoLocking(fk.Table, AccessExclusive)
		if online := step.Online; online != nil {
			online.Swap[len(online.Swap)-1].alsoLocking(fk.Table, AccessExclusive)
		}
	})
	return nil
}

// referencedKey finds the key that PostgreSQL would tie the foreign key to: the oldest that fits.
func (o *AddForeignKey) referencedKey(tx *Tx) (*schema.Element, error) {
	if primary := tx.PrimaryKey(o.Def.Table); primary != nil && len(o.Def.References) == 0 {
		o.Def.References = primary.Key().Columns
	}
	for _, candidate := range tx.Children(o.Def.Table, schema.AnyKey|schema.KindIndex) {
		unique := candidate.UniqueColumns()
		lacks := func(id schema.ID) bool { return !slices.Contains(o.Def.References, id) }
		deferrable := candidate.Key() != nil && candidate.Key().Deferrable
		if len(unique) > 0 && len(unique) == len(o.Def.References) && !slices.ContainsFunc(unique, lacks) && !deferrable {
			return candidate, nil
		}
	}
	return nil, violation(RuleReferenced, o.Def.Table, "%s has no primary key, unique constraint or unique index on the referenced columns", tx.Describe(tx.Get(o.Def.Table)))
}

// checkLogging refuses a foreign key whose rows would survive a crash while those that they point to would not.
func (tx *Tx) checkLogging(from, to schema.ID) error {
	if table := tx.Get(from); !table.Table().Unlogged && tx.Get(to).Table().Unlogged {
		return tx.invalid(table, "is logged, so it cannot have a foreign key to unlogged %s", tx.Describe(tx.Get(to)))
	}
	return nil
}
