package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Rename gives an element a new name. Its rows, and all that refers to it, follow.
// It is the family RenameTable, RenameColumn and so on.
type Rename struct {
	of   *subject
	On   schema.ID
	Name string
}

// Renaming returns the op that renames an element, or nil for an extension or a verbatim element.
func Renaming(e *schema.Element, name string) *Rename {
	op := memberFor[*Rename](e.Kind)
	if op != nil {
		op.On, op.Name = e.ID, name
	}
	return op
}

func rename(of *subject) func() Op { return func() Op { return &Rename{of: of} } }

func (o *Rename) subject() *subject { return o.of }

func (o *Rename) About() About {
	return About{"Rename" + o.of.title, o.of.category, "Gives the " + o.of.kinds.String() + " a new name. All that refers to it follows."}
}

func (o *Rename) Rolling() Rolling {
	switch o.of {
	case tables, columns, views, materializedViews:
		return inBoth("A view gives new clients the new name until contract.")
	case routines:
		return inBoth("New clients call a copy under the new name until contract.")
	case sequences:
		return atSwitch("Only for a sequence that a column owns, since nothing can stand in for its name.")
	case schemas, types, enumValues:
		return noRollingForm("no view can give the " + o.of.kinds.String() + " both names")
	}
	return atSwitch("")
}

func (o *Rename) rollingIn(r *Release) Rolling {
	switch e := r.Get(o.On); {
	case r.IsNew(e.ID):
		return inExpand("")
	case e.Kind == schema.KindSequence && e.Sequence().OwnedBy == 0:
		return noRollingForm("no view can give the sequence both names")
	case e.Kind == schema.KindColumn && r.Get(e.Parent).Kind == schema.KindComposite:
		return noRollingForm("no view can give the attribute both names")
	}
	return o.Rolling()
}

func (o *Rename) Slots(s *Slots) {
	s.Element("on", &o.On, o.of.kinds, "what to rename")
	s.Name("name", &o.Name, "its new name")
}

func (o *Rename) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Name == o.Name {
		return violation(RuleUniqueName, e.ID, "%s has that name already", tx.Describe(e))
	}
	// A partition's index has a name of its own; its columns and checks go by their parent's.
	family := []*schema.Element{e}
	if e.Kind.Is(schema.KindColumn | schema.KindCheck) {
		if err := cmp.Or(tx.notInherited(e), tx.notNamedByTypedTable(e)); err != nil {
			return err
		}
		family = tx.WithCopies(e)
	}
	tx.write(func(w *Script) {
		o.writeStep(w, e)
		tx.inverse(Renaming(e, e.Name))
	})
	var collations map[string]schema.ID
	if e.Kind == schema.KindSchema {
		collations = collationNames(tx.Catalog, tx.Children(e.ID, schema.KindVerbatim)...)
	}
	for _, member := range family {
		renamed := member.Clone()
		renamed.Name = o.Name
		if err := tx.checkName(renamed); err != nil {
			return err
		}
		tx.put(renamed)
	}
	switch {
	case e.Kind == schema.KindSchema:
		tx.keepPlatformGrants(tx.Children(e.ID, PlatformGrantKinds), e, o.Name)
		tx.keepSchemaComment(e)
		tx.followCollations(collations)
	case e.Kind == schema.KindRange:
		tx.keepMultirange(e)
	case e.Kind == schema.KindDomain:
		tx.keepNotNullName(e, e.Name, "", o.Name, "")
	case tx.Engine < 18:
	case e.Kind == schema.KindTable:
		for _, column := range tx.Columns(e.ID) {
			tx.keepNotNullName(column, e.Name, column.Name, o.Name, column.Name)
		}
	case e.Kind == schema.KindColumn:
		tx.keepNotNullName(e, tx.Get(e.Parent).Name, e.Name, tx.Get(e.Parent).Name, o.Name)
	}
	return nil
}

// admit refuses to rename a column that some child table also inherits from a table which the rename does not reach.
func (o *Rename) admit(scope Scope) error {
	c := scope.Catalog
	e := c.Get(o.On)
	if !e.Kind.Is(schema.KindColumn | schema.KindCheck) {
		return nil
	}
	family := c.WithCopies(e)
	for _, copied := range family[1:] {
		for _, origin := range c.Origins(copied) {
			if !slices.Contains(family, origin) {
				return diag.Refuse(NeverRuns, "%s also comes from %s", c.Describe(copied), c.Describe(origin)).
					WithHint("first make %s inherit from only one of the two", c.Path(copied.Parent))
			}
		}
	}
	return nil
}

// keepSchemaComment follows the rename of a schema, which was old before it. Only public has a comment that goes without saying.
func (tx *Tx) keepSchemaComment(old *schema.Element) {
	tx.edit(old.ID, func(now *schema.Element) {
		switch {
		case old.Name == schema.Public && old.Comment == "" && !old.Schema().Uncommented:
			now.Comment = schema.StandardComment
		case now.Name == schema.Public:
			now.Schema().Uncommented = old.Comment == ""
			if old.Comment == schema.StandardComment {
				now.Comment = ""
			}
		}
	})
}

// keepMultirange follows the rename or move of a range, which was old before it.
func (tx *Tx) keepMultirange(old *schema.Element) {
	tx.edit(old.ID, func(now *schema.Element) { pgsql.KeepMultirange(tx.Catalog, old, now) })
}

// keepNotNullName records the generated name that a NOT NULL constraint keeps when what it was named after is renamed.
func (tx *Tx) keepNotNullName(e *schema.Element, oldParent, oldColumn, newParent, column string) {
	if e.Column().NotNull && !e.Inherited {
		name := cmp.Or(e.Column().NotNullName, schema.ObjectName(oldParent, oldColumn, "not_null"))
		if name == schema.ObjectName(newParent, column, "not_null") {
			name = ""
		}
		tx.edit(e.ID, func(e *schema.Element) { e.Column().NotNullName = name })
	}
}

func (o *Rename) writeStep(w *Script, e *schema.Element) {
	var sql ddl.Text
	switch {
	case e.Kind == schema.KindColumn:
		sql = w.F("%v RENAME %v TO %v", w.Alter(e.Parent), w.Member(e), o.Name)
	case e.Kind == schema.KindEnumValue:
		sql = w.F("%v RENAME VALUE %v TO %v", w.Alter(e.Parent), e, ddl.Literal(o.Name))
	case e.Kind.Is(schema.AnyConstraint):
		sql = w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(e.Parent), e, o.Name)
	default:
		sql = w.F("%v RENAME TO %v", w.Alter(e.ID), o.Name)
	}
	step := w.inTypedTables(e, w.step(e, sql))
	if e.Kind == schema.KindIndex {
		step.Lock = NoLock
	}
	o.renameForPartitions(w, e)
	if !e.Kind.Is(schema.AnyConstraint | schema.KindIndex | schema.KindTrigger | schema.KindPolicy) {
		step.Breaks = "clients that use the old name of " + w.Describe(e)
	}
	if e.Kind != schema.KindPolicy {
		w.breaksBodies(step, e, false)
	}
}

// renameForPartitions renames two things that PostgreSQL leaves under the old name and that later steps depend on. One is the
// partitions' copies of a foreign key. The other is a partitioned index's column, after which the indexes of new partitions are
// named. Either may have another name already.
func (o *Rename) renameForPartitions(w *Script, e *schema.Element) {
	if !e.Kind.Is(schema.KindColumn|schema.KindForeignKey) || !w.Get(e.Parent).IsPartitioned() {
		return
	}
	if e.Kind == schema.KindForeignKey {
		for _, partition := range withChildTables(w.Catalog, e.Parent)[1:] {
			w.step(nil, IfPresent(w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(partition), e, o.Name)))
		}
		return
	}
	for _, column := range w.WithCopies(e) {
		for _, index := range w.Dependents(column.ID, schema.AnyIndexed) {
			if w.Get(index.Parent).IsPartitioned() {
				w.step(nil, IfPresent(w.F("ALTER TABLE %v RENAME COLUMN %v TO %v", w.Qualified(index), e, o.Name)))
			}
		}
	}
}
