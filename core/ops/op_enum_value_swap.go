package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// swapEnum gives an enum a list of values that ALTER TYPE cannot produce: new types take the names of the enum and of
// the domains and composite types that are built on it, and each column is cast through text.
func (tx *Tx) swapEnum(id schema.ID, values []schema.ID, rule string) error {
	types := tx.builtOn(id, nil)
	stored, obstacles := tx.usersOfTypes(types)
	return tx.rebuilding(obstacles, func() error {
		tx.edit(id, func(e *schema.Element) { e.Enum().Values = values })
		tx.write(func(w *Script) {
			var drops []ddl.Text
			var named []schema.Change
			remaking := w.beginSwap(types, stored)
			for _, id := range types {
				e, old := tx.Get(id), tx.Get(id).Clone()
				old.Name = "retrofit_old_" + id.String()
				w.step(nil, w.F("%v RENAME TO %v", w.Alter(id), old.Name))
				// The old domain still has the name of its NOT NULL constraint, so PostgreSQL would number the new one's.
				if e.Kind == schema.KindDomain && e.Column().NotNull && e.Column().NotNullName == "" {
					e = e.Clone()
					e.Column().NotNullName = schema.ObjectName(e.Name, "", "not_null")
					named = append(named, w.Put(e))
				}
				drops = append(drops, w.Drop(old))
			}
			w.build(tx.typesWithParts(types))
			w.Undo(named)
			for _, column := range stored {
				t := column.Column().Type
				step := w.step(column, w.F("%v TYPE %v USING %v::text%v::%v", w.AlterColumn(column, false), t, column, w.If(t.IsArray(), "[]"), t))
				step.Rewrites, step.Imposes = true, rule
			}
			w.step(nil, drops...)
			w.finishRemaking(remaking)
		})
		return nil
	})
}

// beginSwap is beginRemaking for some types, and the columns that store them.
func (w *Script) beginSwap(types []schema.ID, stored []*schema.Element) *Remaking {
	w.stopAtChangedColumns(asRecorded(stored...))
	swapped := remakes{frees: schema.IDs(stored)}
	var checks []exposure
	for _, id := range types {
		swapped.add(w.Get(id), id)
		for _, check := range w.Children(id, schema.KindCheck) {
			checks = append(checks, exposure{element: check})
		}
	}
	w.stopAtEditedExpressions(checks, nil)
	w.stopAtValidated(checks, nil)
	return w.beginRemaking(swapped)
}

// typesWithParts returns some types with what is made along with them.
func (tx *Tx) typesWithParts(types []schema.ID) (elements []*schema.Element) {
	for _, id := range types {
		parts := slices.DeleteFunc(tx.Children(id, schema.KindColumn|schema.KindCheck), tx.callsRoutine)
		elements = append(append(elements, tx.Get(id)), parts...)
	}
	return elements
}

// builtOn appends the domains and composite types that are built on a type, each before what it is built on, and then the type.
func (tx *Tx) builtOn(id schema.ID, found []schema.ID) []schema.ID {
	for _, user := range tx.Dependents(id, columnOrDomain) {
		isOfType := user.Column().Type.Element == id
		if user.Kind == schema.KindColumn {
			user = tx.Get(user.Parent)
		}
		if isOfType && user.Kind.Is(schema.AnyType) && !slices.Contains(found, user.ID) {
			found = tx.builtOn(user.ID, found)
		}
	}
	return append(found, id)
}

// usersOfTypes returns the tables' columns that store some types, and what must be dropped while they are cast.
func (tx *Tx) usersOfTypes(types []schema.ID) (stored, obstacles []*schema.Element) {
	var users []*schema.Element
	for _, id := range types {
		users = slices.Concat(users, tx.Dependents(id, schema.AnyKind), tx.Children(id, schema.KindCheck))
		for _, member := range tx.Children(id, schema.KindEnumValue|schema.KindColumn) {
			users = append(users, tx.Dependents(member.ID, schema.AnyKind&^schema.KindEnum)...)
		}
	}
	for _, user := range users {
		// A domain's check is created with the domain where possible: PostgreSQL cannot add one once the domain is used
		// in an array or a row type.
		if user.Kind == schema.KindCheck && slices.Contains(types, user.Parent) && !tx.callsRoutine(user) {
			continue
		}
		column := user.Column()
		isStore := column != nil && slices.Contains(types, column.Type.Element) && column.Generated.IsZero()
		if isStore && tx.Get(user.Parent).Kind == schema.KindTable && !slices.Contains(stored, user) {
			obstacles = slices.Concat(obstacles, tx.retypeObstacles(user), tx.Dependents(user.ID, schema.KindForeignKey))
			if len(tx.Origins(user)) == 0 {
				stored = append(stored, user)
			}
		}
		if !isStore || !column.Default.IsZero() {
			obstacles = append(obstacles, user)
		}
	}
	return stored, obstacles
}

func (tx *Tx) callsRoutine(e *schema.Element) bool {
	return slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return tx.Last(id).Kind.Is(schema.AnyRoutine) })
}
