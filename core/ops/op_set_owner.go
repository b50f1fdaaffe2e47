package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// SetOwner gives an element an owner.
type SetOwner struct {
	On   schema.ID
	Role string
}

func (*SetOwner) About() About {
	return About{"SetOwner", CategoryAccess, "Gives an element an owner. A table's sequences go with it."}
}

func (*SetOwner) Rolling() Rolling { return atSwitch("") }

func (o *SetOwner) Slots(s *Slots) {
	s.Element("on", &o.On, ownable, "what is owned")
	s.Name("role", &o.Role, "its owner; left out, whoever runs the script").optional()
}

func (o *SetOwner) Run(tx *Tx) error {
	old := tx.Get(o.On)
	if old.Kind == schema.KindSequence && old.Sequence().OwnedBy != 0 && old.Owner != o.Role {
		if table := tx.Get(tx.Get(old.Sequence().OwnedBy).Parent); table.Owner != o.Role {
			return tx.invalid(old, "has the owner of %s", tx.Describe(table))
		}
	}
	var back []Op
	for _, owned := range append(tx.ownedSequences(o.On), old) {
		now := tx.edit(owned.ID, func(e *schema.Element) {
			// The new owner's explicit grants merge into its privileges as owner.
			e.Owner, e.Grants = o.Role, slices.DeleteFunc(slices.Clone(e.Grants), func(g schema.Grant) bool { return g.Role == o.Role })
		})
		back = append(back, Granting(owned.ID, now.Grants, owned.Grants)...)
	}
	tx.write(func(w *Script) {
		// PostgreSQL would hand the old owner's grants on columns to the new one.
		var revokes, grants []ddl.Text
		for _, column := range w.Columns(o.On) {
			held := slices.DeleteFunc(slices.Clone(column.Grants), func(g schema.Grant) bool { return g.Role != old.Owner || g.Role == o.Role })
			revokes, grants = append(revokes, w.Grants(column, held, nil)...), append(grants, w.Grants(column, nil, held)...)
		}
		w.step(nil, revokes...)
		w.step(old, w.Owner(tx.Get(o.On)))
		w.step(nil, grants...)
	})
	tx.inverse(append([]Op{&SetOwner{o.On, old.Owner}}, back...)...)
	return nil
}
