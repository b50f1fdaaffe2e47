package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
)

// AddKey is AddPrimaryKey or AddUnique.
type AddKey struct {
	Primary bool
	Birth
	Def          schema.Key
	UsingIndex   schema.ID
	Only, Adopts bool
}

func (o *AddKey) About() About {
	if o.Primary {
		return About{"AddPrimaryKey", CategoryConstraint, "Gives a table its primary key, and makes the key's columns NOT NULL."}
	}
	return About{"AddUnique", CategoryConstraint, "Adds a unique constraint."}
}

func (*AddKey) Rolling() Rolling {
	return inContract("One that old clients cannot break comes in expand.").slow()
}

func (o *AddKey) rollingIn(r *Release) Rolling {
	columns := o.Def.Columns
	if o.UsingIndex != 0 {
		columns = r.Get(o.UsingIndex).UniqueColumns()
	}
	isNullable := func(id schema.ID) bool { return o.Primary && !r.Get(id).Column().NotNull }
	if r.keyHolds(o.In, columns, o.Def.NullsNotDistinct) && !slices.ContainsFunc(columns, isNullable) {
		return inExpand("").slow()
	}
	return o.Rolling()
}

func (o *AddKey) Slots(s *Slots) {
	o.inside(s, schema.KindTable).optional()
	s.Columns("columns", &o.Def.Columns, &o.In, "its columns").optional()
	s.Columns("include", &o.Def.Include, &o.In, "further columns that its index carries").optional()
	s.Member("using_index", &o.UsingIndex, schema.KindIndex, &o.In, "a unique index that becomes the key, in place of columns=")
	if !o.Primary {
		s.Flag("nulls_not_distinct", &o.Def.NullsNotDistinct, "two NULLs count as equal (PostgreSQL 15)")
	}
	s.Flag("without_overlaps", &o.Def.WithoutOverlaps, "its last column is a period (PostgreSQL 18)")
	s.Deferral(&o.Def.Deferral)
	s.Storage(&o.Def.Storage, false)
	onlySlot(s, &o.Only)
	adoptsSlot(s, &o.Adopts)
}

func (o *AddKey) complete(c *schema.Catalog) { o.Adopts = ReachesPartitions(c.Get(o.In), o.Only) }

func (o *AddKey) Run(tx *Tx) error {
	e := o.element(schema.KindUnique, &o.Def)
	if o.Primary {
		e.Kind = schema.KindPrimaryKey
	}
	index := tx.Get(o.UsingIndex)
	if index != nil {
		key, def := e.Key(), index.Index()
		key.Columns, key.Include, key.Storage = index.UniqueColumns(), def.Include, def.Storage
		key.NullsNotDistinct, key.IndexComment = def.NullsNotDistinct, index.Comment
		if o.Name == "" {
			o.Name = index.Name
		}
	}
	if err := o.check(tx, e); err != nil {
		return err
	}
	var nullable []*schema.Element
	for _, id := range e.Key().Columns {
		if column := tx.Get(id); o.Primary && !column.Column().NotNull {
			nullable = append(nullable, column)
			tx.requireValues(column)
		}
	}
	defer tx.adopting(o.Adopts)()
	var err error
	if index != nil {
		err = o.adopt(tx, e, index)
	} else {
		err = tx.addToTable(e, &o.Name, o.Only)
	}
	if err == nil && len(nullable) > 0 {
		tx.write(func(w *Script) { w.requiring(nullable, w.steps[len(w.steps)-1]) })
	}
	return err
}

// requiring records that the step that adds a primary key also makes some columns NOT NULL.
func (w *Script) requiring(columns []*schema.Element, step *Step) {
	rest := step.Staged
	if !step.Scans {
		rest = &OnlineForm{Swap: []Step{*step}}
		step.imposing(w.PathOf(columns[0]) + " is NOT NULL")
	}
	step.Online, step.Staged = nil, nil
	if rest != nil && !slices.ContainsFunc(columns, func(e *schema.Element) bool { return !w.provesNotNull(e) }) {
		step.Online = w.notNullOnline(columns, *rest)
		step.Staged = step.Online
	}
}

func (o *AddKey) check(tx *Tx, e *schema.Element) error {
	table, key := tx.Get(o.In), e.Key()
	if other := tx.PrimaryKey(o.In); o.Primary && other != nil {
		return violation(RuleOnePrimary, other.ID, "%s has %s already", tx.Describe(table), tx.Describe(other))
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(key.Columns))); len(distinct) == 0 || len(distinct) < len(key.Columns) {
		return tx.invalid(table, "needs columns=, each once, or a unique index on plain columns, for a key")
	}
	return cmp.Or(tx.coversPartitionKey(table, key.Columns),
		tx.needsEngine(key.NullsNotDistinct, 15, "NULLS NOT DISTINCT"), tx.needsEngine(key.WithoutOverlaps, 18, "WITHOUT OVERLAPS"))
}

// coversPartitionKey refuses uniqueness that PostgreSQL could not enforce one partition at a time.
func (tx *Tx) coversPartitionKey(table *schema.Element, unique []schema.ID) error {
	if table.Kind != schema.KindTable {
		return nil
	}
	for _, key := range table.Table().PartitionBy.Outputs {
		if key.Source == 0 || !slices.Contains(unique, key.Source) {
			return tx.invalid(table, "is partitioned, so what is unique in it must include every column of its partition key")
		}
	}
	return nil
}

// adopt turns an index into a key; what referred to the index then refers to the key.
func (o *AddKey) adopt(tx *Tx, e, index *schema.Element) error {
	e.Name = o.Name
	users := tx.Dependents(index.ID, schema.AnyKind)
	tx.write(func(w *Script) { w.step(e, w.keyOnIndex(e, index.Name)) })
	tx.inverse(&keyToIndex{e.ID, index})
	tx.remove(index.ID)
	if err := tx.create(e); err != nil {
		return err
	}
	tx.redirect(users, index.ID, e.ID)
	return nil
}

// redirect makes some elements refer to one element in place of another.
func (tx *Tx) redirect(users []*schema.Element, from, to schema.ID) {
	for _, user := range users {
		tx.put(tx.Get(user.ID).Remap(func(id schema.ID) schema.ID {
			if id == from {
				return to
			}
			return id
		}))
	}
}

// keyToIndex reverses using_index. PostgreSQL cannot separate a key from its index, so the index is built again.
type keyToIndex struct {
	key   schema.ID
	index *schema.Element
}

func (*keyToIndex) About() About {
	return About{"Restore", CategoryRaw, "Turns a key back into an index."}
}
func (*keyToIndex) Slots(*Slots) {}

func (o *keyToIndex) Run(tx *Tx) error {
	users := tx.Dependents(o.key, schema.AnyKind)
	defer tx.addsAgain(tx.Get(o.key), o.index.ID)()
	return tx.rebuilding([]*schema.Element{tx.Get(o.key)}, func() error {
		tx.remove(o.key)
		tx.redirect(users, o.key, o.index.ID)
		return tx.do(&Restore{Elements: []*schema.Element{o.index}})
	})
}

// addToTable creates a constraint or index, under a generated name if it has none, and copies it to child tables.
func (tx *Tx) addToTable(e *schema.Element, name *string, only bool) error {
	if *name == "" {
		*name = tx.GeneratedName(e)
	}
	e.Name = *name
	if deferral := e.Deferral(); deferral != nil && deferral.InitiallyDeferred {
		deferral.Deferrable = true
	}
	mark := tx.mark()
	if err := tx.create(e); err != nil {
		return err
	}
	if only {
		tx.writeCreated(mark, e)
		return nil
	}
	var adopted []*schema.Element
	if e.Kind != schema.KindForeignKey {
		var err error
		adopted, err = tx.copyToChildren(e)
		if err != nil {
			return err
		}
	}
	tx.write(func(w *Script) {
		// PostgreSQL makes the copies itself, under the names that copyToChildren gave them.
		step := w.step(e, w.Add(e, false))
		w.addition(e, step)
		w.offerOnline(step, e, adopted)
		if len(adopted) > 0 {
			tx.inverse(&Restore{Elements: adopted})
		}
		tx.inverse(Dropping(e))
	})
	return nil
}
