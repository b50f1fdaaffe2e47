package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// AlterVerbatim adds a statement to those that make a verbatim element.
type AlterVerbatim struct {
	On                  schema.ID
	Statement, Identity schema.SQL
	Name                string
	Needs               []schema.ID
}

func (*AlterVerbatim) About() About {
	return About{"AlterVerbatim", CategoryRaw, "Runs a statement that changes a verbatim element, and keeps it after those that made the element. Its reverse makes the element again."}
}

func (*AlterVerbatim) Rolling() Rolling { return atSwitch("") }

func (o *AlterVerbatim) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindVerbatim, "the element")
	s.SQL("sql", &o.Statement, pgsql.Statement, nil, "the statement, such as ALTER PUBLICATION … ADD TABLE …").required()
	s.Name("name", &o.Name, "its new name, if the statement renames it").optional()
	s.SQL("identity", &o.Identity, pgsql.Identity, nil, "what then follows its class in DROP")
	s.Elements("depends_on", &o.Needs, schema.AnyKind, "what it needs beyond what the statement names").optional()
}

func (o *AlterVerbatim) Run(tx *Tx) error {
	old := tx.Get(o.On)
	if (o.Name == "") != o.Identity.IsZero() {
		return tx.invalid(old, "takes name= and identity= together")
	}
	e := old.Clone()
	def := e.Verbatim()
	e.Name, def.Needs = cmp.Or(o.Name, e.Name), slices.Concat(def.Needs, o.Needs)
	def.Statement = followedBy(o.withFixedName(def.Statement), o.withFixedName(o.Statement))
	if !o.Identity.IsZero() {
		def.Identity = o.Identity
	}
	if err := tx.checkName(e); err != nil {
		return err
	}
	tx.write(func(w *Script) {
		if pgsql.IsPublication(old) && pgsql.ReplacesMembers(o.Statement) {
			w.stopAtUnrecordedMembers(old, pgsql.ReadPublication(e).Members)
		}
		w.step(nil, w.F("%v", o.Statement))
	})
	tx.inverse(&revertVerbatim{old})
	collations := collationNames(tx.Catalog, old)
	tx.put(e)
	tx.followCollations(collations)
	return nil
}

// withFixedName unbinds an element's own name in its statements, since they run before the rename and must keep the
// old name.
func (o *AlterVerbatim) withFixedName(sql schema.SQL) schema.SQL {
	if o.Name != "" {
		sql.Refs = slices.DeleteFunc(slices.Clone(sql.Refs), func(ref schema.Ref) bool { return ref.Target == o.On })
	}
	return sql
}

func followedBy(first, second schema.SQL) schema.SQL {
	both := schema.SQL{Text: first.Text + ";\n", Refs: slices.Clone(first.Refs)}
	for _, ref := range second.Refs {
		ref.At += len(both.Text)
		both.Refs = append(both.Refs, ref)
	}
	both.Text += second.Text
	return both
}

// revertVerbatim reverses AlterVerbatim by dropping the element and making it as it was.
type revertVerbatim struct{ old *schema.Element }

func (*revertVerbatim) About() About {
	return About{"Restore", CategoryRaw, "Makes a verbatim element again, as it was."}
}
func (*revertVerbatim) Slots(*Slots) {}

func (o *revertVerbatim) Run(tx *Tx) error {
	now := tx.Get(o.old.ID)
	if now.IsCollation() && now.Name != o.old.Name {
		// A collation that columns have cannot be dropped.
		tx.write(func(w *Script) { w.step(nil, w.F("ALTER COLLATION %v RENAME TO %v", w.Qualified(now), o.old.Name)) })
		collations := collationNames(tx.Catalog, now)
		tx.put(o.old)
		tx.followCollations(collations)
		return nil
	}
	return tx.rebuildingFor(o.old.ID, []*schema.Element{now}, func() error {
		tx.put(o.old)
		return nil
	})
}
