package ops

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// ChangePrimaryKey gives a table another primary key, and carries the foreign keys that point to it over.
type ChangePrimaryKey struct {
	On, ID  schema.ID
	Name    string
	Columns []schema.ID
}

func (*ChangePrimaryKey) About() About {
	return About{"ChangePrimaryKey", CategoryConstraint, "Gives a table another primary key. The columns of inbound foreign keys keep their names, and take the new key's type and values."}
}

func (*ChangePrimaryKey) Rolling() Rolling {
	return noRollingForm("it gives the foreign keys other values, and each version would write its own")
}

func (o *ChangePrimaryKey) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "the new key's name (default: the old one's)").optional()
	s.Columns("columns", &o.Columns, &o.On, "the new key's columns")
}

// admit refuses a key that a publication lacks, since PostgreSQL would then refuse every UPDATE and DELETE.
func (o *ChangePrimaryKey) admit(scope Scope) error {
	c := scope.Catalog
	if c.Get(o.On).Table().ReplicaIdentity != "" {
		return nil
	}
	for _, e := range publicationsOf(c, o.On) {
		members := pgsql.ReadPublication(e).Members
		at := memberAt(members, o.On)
		if at < 0 {
			continue
		}
		m := members[at]
		isLeftOut := func(id schema.ID) bool { return !m.Columns.IsZero() && !m.Columns.Mentions(id) }
		isFilteredOn := func(column *schema.Element) bool {
			return m.Where.Mentions(column.ID) && !slices.Contains(o.Columns, column.ID)
		}
		if slices.ContainsFunc(o.Columns, isLeftOut) || slices.ContainsFunc(c.Columns(o.On), isFilteredOn) {
			return diag.Refuse(RuleFollows, "the columns or the row filter of publication %s do not fit the new key, so updates of %s would fail", e.Name, c.Path(o.On)).
				WithHint("first change the publication, or give the table another identity with SetReplicaIdentity")
		}
	}
	return nil
}

func (o *ChangePrimaryKey) Run(tx *Tx) error {
	table, old := tx.Get(o.On), tx.PrimaryKey(o.On)
	switch {
	case old == nil:
		return tx.invalid(table, "has no primary key: use AddPrimaryKey")
	case slices.Equal(old.Key().Columns, o.Columns):
		return tx.invalid(old, "has those columns already")
	}
	if o.Name == "" {
		o.Name = old.Name
	}
	return tx.moveRows(KeepsAccess{}, func(r *moveEdit) error {
		r.up.reads, r.down.reads = []schema.ID{o.On}, []schema.ID{o.On}
		inbound := r.Dependents(old.ID, schema.KindForeignKey)
		for _, fk := range inbound {
			r.remove(fk.ID)
		}
		var carried []*schema.Element
		for _, fk := range inbound {
			now, err := o.carryOver(r, old, fk)
			if err != nil {
				return err
			}
			carried = append(carried, now)
		}
		if err := o.replace(r, old); err != nil {
			return err
		}
		for _, fk := range carried {
			if err := r.add(fk); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *ChangePrimaryKey) replace(r *moveEdit, old *schema.Element) error {
	marks, def := *r.Get(o.On).Table(), old.Key()
	key := &AddKey{Primary: true, Birth: Birth{o.On, o.ID, o.Name}, Def: schema.Key{Columns: o.Columns, Deferral: def.Deferral, Storage: def.Storage}}
	if err := r.do(Dropping(old), key); err != nil {
		return err
	}
	r.edit(o.ID, func(e *schema.Element) { e.Comment, e.Key().IndexComment = old.Comment, def.IndexComment })
	ids := mapping{old.ID: o.ID}
	r.edit(o.On, func(e *schema.Element) {
		e.Table().ReplicaIdentity, e.Table().ReplicaIndex, e.Table().ClusterIndex = marks.ReplicaIdentity, ids.to(marks.ReplicaIndex), ids.to(marks.ClusterIndex)
	})
	r.up.imposes, r.down.imposes = "the new key of "+r.Path(o.On)+" is unique and never NULL", "the old key of "+r.Path(o.On)+" is unique"
	return nil
}

// carryOver converts a foreign key's columns, and returns the foreign key that takes its place.
func (o *ChangePrimaryKey) carryOver(r *moveEdit, old, e *schema.Element) (*schema.Element, error) {
	fk := e.ForeignKey()
	if len(o.Columns) != len(fk.Columns) {
		return nil, r.cannotFollow(e, "it has %d columns, and the new key has %d", len(fk.Columns), len(o.Columns))
	}
	// A column of both keys pairs with itself, and the others pair up in order.
	only := func(these, others []schema.ID) []schema.ID {
		return slices.DeleteFunc(slices.Clone(these), func(id schema.ID) bool { return slices.Contains(others, id) })
	}
	successors := zip(only(old.Key().Columns, o.Columns), only(o.Columns, old.Key().Columns))
	now := e.Clone()
	now.ID, now.ForeignKey().Key, now.ForeignKey().References = r.derive(o.ID, "cpk.fk "+e.ID.String()), o.ID, successors.all(fk.References)

	forth := recode{table: e.Parent, parent: o.On, link: link{fk.Columns, fk.References}}
	back := recode{table: e.Parent, parent: o.On, link: link{fk.Columns, now.ForeignKey().References}}
	gives := mapping{}
	var changed []schema.ID
	for i, id := range fk.Columns {
		if was := fk.References[i]; successors.has(was) {
			if err := o.canConvert(r, r.Get(id)); err != nil {
				return nil, err
			}
			forth.values = append(forth.values, recoded{id, successors[was], r.Get(successors[was]).Column()})
			back.values = append(back.values, recoded{id, was, r.Get(id).Column()})
			gives[id], changed = was, append(changed, id)
			r.warnOfBodies(r.Get(id))
		}
	}
	if len(changed) == 0 {
		return now, nil
	}
	if !r.Get(o.On).IsPartitioned() && len(r.ChildTables(o.On)) > 0 {
		return nil, r.cannotFollow(e, "%s has child tables, whose rows may repeat its keys", r.Path(o.On))
	}
	rows := sourceQuery{{table: e.Parent, lookups: []lookup{{table: o.On, link: back.link, gives: gives}}}}
	if err := r.redirectReaders(e.Parent, changed, rows); err != nil {
		return nil, err
	}
	forth.join(r, &r.up)
	back.join(r, &r.down)
	for _, value := range forth.values {
		for _, member := range r.WithCopies(r.Get(value.column)) {
			r.edit(member.ID, func(e *schema.Element) { e.Column().Type, e.Column().Collation = value.as.Type, value.as.Collation })
		}
	}
	return now, nil
}

// canConvert refuses a column whose present values something else relies on.
func (o *ChangePrimaryKey) canConvert(r *moveEdit, column *schema.Element) error {
	def := column.Column()
	if def.Identity != "" || !def.Default.IsZero() || !def.Generated.IsZero() || len(r.Origins(column)) > 0 ||
		slices.Contains(o.Columns, column.ID) || slices.Contains(r.up.retyped, column.ID) {
		return r.cannotFollow(column, "it has a default, is computed or inherited, or is part of another key to %s", r.Path(o.On))
	}
	for _, e := range r.Dependents(column.ID, schema.AnyKind&^(schema.AnyView|schema.AnyKey|schema.AnyRoutine)) {
		plainIndex := e.Kind == schema.KindIndex && e.Index().Keys.PlainColumns() != nil && !e.Index().Where.Mentions(column.ID)
		if !plainIndex && (e.Kind != schema.KindTrigger || e.Trigger().When.Mentions(column.ID)) && (e.Kind != schema.KindPolicy || e.Parent == column.Parent) {
			return r.cannotFollow(e, "it relies on the values of %s, which change", r.Path(column.ID))
		}
	}
	return nil
}

// recode gives a foreign key's columns the values of other columns of the rows that they point to.
type recode struct {
	table, parent schema.ID
	link
	values []recoded
}

type recoded struct {
	column, source schema.ID
	as             *schema.Column
}

func (c recode) join(r *moveEdit, m *rowMove) {
	var changed []schema.ID
	for _, value := range c.values {
		changed = append(changed, value.column)
	}
	m.reads, m.retyped, m.transfers = append(m.reads, c.table), append(m.retyped, changed...), append(m.transfers, c)
	m.breaks = append(m.breaks, "clients that hold values of "+r.Path(changed[0]))
	m.guards = append(m.guards, guard{unmatched(c.table, c.parent, c.link, nonNulls(changed, "> 0")),
		"a row of " + r.Path(c.table) + " points to no row of " + r.Path(c.parent) + ", so it has no value to take"})
}

func (c recode) rechecks(t *movePlan) []*schema.Element {
	var types []schema.Type
	for _, value := range c.values {
		types = append(types, value.as.Type)
	}
	return t.unproven(c.table, types)
}

// ALTER COLUMN TYPE cannot look a value up, so a temporary column holds it. The column keeps its place and its indexes.
func (c recode) write(t *movePlan, w *Script) {
	passing := func(value recoded) string { return "retrofit_new_" + value.column.String() }
	alter := func(clause func(recoded) ddl.Text) *Step {
		return w.step(t.Get(c.table), w.F("%v %v", w.Alter(c.table), ddl.List(c.values, clause)))
	}
	alter(func(v recoded) ddl.Text {
		return w.F("ADD COLUMN %v %v", passing(v), typeWithoutDomain(w.Catalog, v.as.Type))
	})
	t.update(w, c.table, c.parent, c.link, ddl.List(c.values, func(v recoded) ddl.Text { return w.F("%v = t2.%v", passing(v), v.source) }))
	alter(func(v recoded) ddl.Text {
		return w.F("ALTER COLUMN %v TYPE %v USING %v", v.column, w.ColumnType(v.as), passing(v))
	}).Rewrites = true
	alter(func(v recoded) ddl.Text { return w.F("DROP COLUMN %v", passing(v)) })
}
