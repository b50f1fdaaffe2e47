package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// ViewDef is what CreateView and ReplaceView both give.
type ViewDef struct {
	Materialized bool
	Def          schema.View
	// Columns names the first columns, in place of the names that the query gives them.
	Columns []string
}

func (v *ViewDef) of() *subject {
	if v.Materialized {
		return materializedViews
	}
	return views
}

func (v *ViewDef) slots(s *Slots) {
	s.SQL("query", &v.Def.Query, pgsql.Query, nil, "its SELECT").required()
	s.Names("columns", &v.Columns, "names for its columns, in place of the query's")
	if !v.Materialized {
		s.Options("options", &v.Def.Options, "its options, such as security_invoker=true or check_option=local")
		return
	}
	s.Storage(&v.Def.Storage, true)
	s.Flag("no_data", &v.Def.NoData, "it stays unfilled until it is refreshed")
}

func (v *ViewDef) names(tx *Tx, view *schema.Element) ([]string, error) {
	outputs := v.Def.Query.Outputs
	if len(v.Columns) > len(outputs) {
		return nil, tx.invalid(view, "has names for %d columns, and its query gives %d", len(v.Columns), len(outputs))
	}
	names := slices.Clone(v.Columns)
	for _, output := range outputs[len(names):] {
		names = append(names, output.Name)
	}
	return names, tx.checkOptions(v.Def.Options)
}

func (tx *Tx) addViewColumn(view schema.ID, name string) error {
	return tx.create(tx.newViewColumn(view, name))
}

func (tx *Tx) newViewColumn(view schema.ID, name string) *schema.Element {
	return &schema.Element{ID: tx.derive(view, "column "+name), Kind: schema.KindColumn, Parent: view, Name: name, Def: &schema.Column{}}
}

// restoringViewColumn returns the ops that give the view's next column of the same name what this one has.
func (tx *Tx) restoringViewColumn(old *schema.Element) []Op {
	e := tx.newViewColumn(old.Parent, old.Name)
	parts := Granting(e.ID, nil, old.Grants)
	if expr := old.Column().Default; !expr.IsZero() {
		parts = append(parts, &SetDefault{On: e.ID, Expr: expr})
	}
	if old.Comment != "" {
		parts = append(parts, Commenting(e, old.Comment))
	}
	return parts
}

// CreateView is CreateView or CreateMaterializedView.
type CreateView struct {
	Birth
	ViewDef
}

func (o *CreateView) About() About {
	return About{"Create" + o.of().title, CategoryView, "Makes a " + o.of().kinds.String() + ". It follows renames under it, and keeps its own column names."}
}

func (*CreateView) Rolling() Rolling { return inExpand("") }

func (o *CreateView) Slots(s *Slots) {
	o.inSchema(s)
	o.slots(s)
}

func (o *CreateView) Run(tx *Tx) error {
	mark := tx.mark()
	e := o.element(o.of().kinds, &o.Def)
	names, err := o.names(tx, e)
	if err := cmp.Or(err, tx.create(e)); err != nil {
		return err
	}
	for _, name := range names {
		if err := tx.addViewColumn(e.ID, name); err != nil {
			return err
		}
	}
	tx.writeCreated(mark, e)
	return nil
}

// ReplaceView is ReplaceView or ReplaceMaterializedView.
type ReplaceView struct {
	On schema.ID
	ViewDef
	// reverses marks the inverse of a replacement, whose no_data says only how the view was first made.
	reverses bool
}

// ReplacingView returns the op that gives a view the definition that it has in a catalog.
func ReplacingView(c *schema.Catalog, e *schema.Element) *ReplaceView {
	op := &ReplaceView{On: e.ID, ViewDef: ViewDef{Materialized: e.Kind == schema.KindMaterializedView, Def: *e.View()}}
	names := c.Names(schema.IDs(c.Columns(e.ID)))
	if !slices.EqualFunc(names, op.Def.Query.Outputs, func(name string, o schema.Output) bool { return name == o.Name }) {
		op.Columns = names
	}
	return op
}

func (o *ReplaceView) About() About {
	return About{"Replace" + o.of().title, CategoryView, "Gives a " + o.of().kinds.String() + " a new query. Columns keep their identity by name, and dependents are made again where they must be."}
}

func (o *ReplaceView) Rolling() Rolling {
	if o.Materialized {
		return atSwitch("It has no rolling form if its columns change.").slow()
	}
	return inBoth("New clients read a copy with the new query until contract.")
}

func (o *ReplaceView) Slots(s *Slots) {
	s.Element("on", &o.On, o.of().kinds, "the view")
	o.slots(s)
}

func (o *ReplaceView) Run(tx *Tx) error {
	e, old := tx.Get(o.On), tx.Columns(o.On)
	names, err := o.names(tx, e)
	if err != nil {
		return err
	}
	if pgsql.SelectsFrom(o.Def.Query, o.On) {
		return tx.invalid(e, "cannot read itself")
	}
	tx.write(func(*Script) {
		back := ReplacingView(tx.Catalog, e)
		back.reverses = true
		undo := []Op{back}
		for _, column := range old {
			if !slices.Contains(names, column.Name) {
				undo = append(undo, tx.restoringViewColumn(column)...)
			}
		}
		tx.inverse(undo...)
	})
	var obstacles []*schema.Element
	if !o.fitsInPlace(tx, old, names) {
		obstacles = append(obstacles, e)
	} else {
		tx.write(func(w *Script) { w.stopAtUnrecordedOptions(e) })
	}
	var emptied schema.ID
	if o.Def.NoData && !o.reverses {
		emptied = o.On
	}
	change := func(e *schema.Element) { *e.View() = o.Def }
	return tx.rebuildingIn(rebuildSet{subject: emptied, redefined: edited(e, change)}, obstacles, func() error {
		e = tx.edit(o.On, change)
		if err := o.setColumns(tx, old, names); err != nil {
			return err
		}
		if obstacles == nil {
			tx.write(func(w *Script) { w.step(e, "CREATE OR REPLACE "+w.View(e)) })
		}
		return nil
	})
}

// fitsInPlace reports whether CREATE OR REPLACE is sure to work: the old columns come first, with their types.
func (o *ReplaceView) fitsInPlace(tx *Tx, old []*schema.Element, names []string) bool {
	if o.Materialized || len(names) < len(old) {
		return false
	}
	outputs := tx.Get(o.On).View().Query.Outputs
	for i, column := range old {
		was, now := outputs[i], o.Def.Query.Outputs[i]
		known := tx.OutputType(was)
		sameType := was.Source != 0 && was.Source == now.Source || !known.IsZero() && known.Same(tx.OutputType(now))
		if column.Name != names[i] || !sameType {
			return false
		}
	}
	return true
}

func (o *ReplaceView) setColumns(tx *Tx, old []*schema.Element, names []string) error {
	for _, column := range old {
		if slices.Contains(names, column.Name) {
			continue
		}
		if users := tx.Dependents(column.ID, schema.AnyKind); len(users) > 0 {
			return violation(RuleNoDependents, users[0].ID, "%s depends on %s, which the new query lacks", tx.Describe(users[0]), tx.Describe(column))
		}
		tx.remove(column.ID)
	}
	inOrder := true
	for i, name := range names {
		inOrder = inOrder && i < len(old) && old[i].Name == name
		if inOrder {
			continue
		}
		if kept := tx.Child(o.On, schema.KindColumn, name); kept != nil && !slices.Contains(names[:i], name) {
			tx.edit(kept.ID, func(e *schema.Element) { e.Rank = 0 })
		} else if err := tx.addViewColumn(o.On, name); err != nil {
			return err
		}
	}
	return nil
}
