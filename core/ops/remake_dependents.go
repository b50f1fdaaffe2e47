package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// rebuilding makes a change that PostgreSQL allows only while some elements are absent. The script drops them,
// and all that depends on them, before the change, and makes them again after it from what the catalog then holds.
// For a column that is not generated, or a domain, it is the default that is taken away and put back.
func (tx *Tx) rebuilding(obstacles []*schema.Element, change func() error) error {
	return tx.rebuildingFor(0, obstacles, change)
}

// rebuildingBothWays is rebuilding for a change that is made of other ops, whose inverses need the elements absent too.
func (tx *Tx) rebuildingBothWays(obstacles []*schema.Element, change func() error) error {
	if tx.script == nil || len(obstacles) == 0 {
		return change()
	}
	first := len(tx.script.inverse)
	err := tx.rebuilding(obstacles, change)
	back := &withoutObstacles{schema.IDs(obstacles), slices.Clone(tx.script.inverse[first:])}
	slices.Reverse(back.ops)
	tx.script.inverse = append(tx.script.inverse[:first], back)
	return err
}

// withoutObstacles is the inverse that rebuildingBothWays records.
type withoutObstacles struct {
	obstacles []schema.ID
	ops       []Op
}

func (*withoutObstacles) About() About {
	return About{"Restore", CategoryRaw, "Takes a change back while some elements are absent."}
}
func (*withoutObstacles) Slots(*Slots) {}

func (o *withoutObstacles) Run(tx *Tx) error {
	var obstacles []*schema.Element
	for _, id := range o.obstacles {
		obstacles = append(obstacles, tx.Get(id))
	}
	return tx.rebuilding(obstacles, func() error { return tx.do(o.ops...) })
}

// rebuildingFor is rebuilding for an op whose own subject is among the obstacles, and comes back without its rows.
func (tx *Tx) rebuildingFor(subject schema.ID, obstacles []*schema.Element, change func() error) error {
	return tx.rebuildingIn(rebuildSet{subject: subject}, obstacles, change)
}

// rebuildingIn is rebuilding with a set that says what the op itself changes.
func (tx *Tx) rebuildingIn(set rebuildSet, obstacles []*schema.Element, change func() error) error {
	if len(obstacles) == 0 {
		return change()
	}
	set.tx, set.has = tx, map[schema.ID]bool{}
	for _, e := range obstacles {
		if err := set.add(e, 0); err != nil {
			return err
		}
	}
	if tx.onRebuild != nil {
		tx.onRebuild(slices.Concat(set.whole, set.defaults))
	}
	var remaking *Remaking
	tx.write(func(w *Script) {
		remaking = w.beginRebuild(&set, remakes{})
		for _, unit := range slices.Backward(w.Plan(set.request())) {
			if unit.Element.ID != set.subject {
				w.noteFilled(unit.Element)
			}
			w.dropStep(unit.Element, unit.Drop...).Rebuilds = true
		}
	})
	if err := change(); err != nil {
		return err
	}
	// A generated column that is added again comes last in its table.
	for _, id := range set.whole {
		if e := tx.Get(id); e != nil && e.Kind == schema.KindColumn && tx.Get(e.Parent).Kind == schema.KindTable {
			tx.edit(id, func(e *schema.Element) { e.Rank = 0 })
		}
	}
	tx.write(func(w *Script) {
		w.create(w.Plan(set.request()))
		w.finishRemaking(remaking)
	})
	return nil
}

// Rebuilt lists what an op would drop and make again, and leaves the catalog as it is.
func Rebuilt(c *schema.Catalog, engine int, op Op) (ids []schema.ID) {
	tx := NewTx(c, engine)
	tx.onRebuild = func(more []schema.ID) { ids = append(ids, more...) }
	changes, _ := tx.Replay(op) // an op that fails has no changes, and says why when it is really run
	c.Undo(changes)
	return ids
}

type rebuildSet struct {
	tx              *Tx
	subject         schema.ID
	has             map[schema.ID]bool
	whole, defaults []schema.ID
	// publications only lose some members for a moment.
	publications []schema.ID
	// redefined is the member that the op gives another definition, with that definition.
	redefined *schema.Element
}

// add includes an element that blocks the change because it uses cause, or for the caller's own reason if cause is 0.
func (s *rebuildSet) add(e *schema.Element, cause schema.ID) error {
	if s.has[e.ID] {
		return nil
	}
	parent := s.tx.Get(e.Parent)
	switch column := e.Column(); {
	case pgsql.IsPublication(e):
		s.has[e.ID], s.publications = true, append(s.publications, e.ID)
		return nil
	case e.Kind == schema.KindTable && (e.Table().ReplicaIndex == cause || e.Table().ClusterIndex == cause) && cause != 0:
		return nil
	case column != nil && s.has[parent.ID]:
	case column != nil && column.Generated.IsZero() && (cause == 0 || column.Type.Element != cause):
		s.has[e.ID], s.defaults = true, append(s.defaults, e.ID)
		return nil
	case column != nil && column.Generated.IsZero(), e.Kind.Is(schema.KindTable | schema.AnyType | schema.KindSequence), e.IsTypedTable() && e.ID != s.subject:
		on := "what changes"
		if cause != 0 {
			on = s.tx.Path(cause)
		}
		return violation(RuleNoDependents, e.ID, "%s depends on %s, and cannot be dropped and made again around the change", s.tx.Describe(e), on)
	}
	s.has[e.ID], s.whole = true, append(s.whole, e.ID)
	related := slices.Concat(s.tx.Children(e.ID, schema.AnyKind), s.tx.Copies(e), s.tx.Origins(e))
	for _, other := range related {
		if err := s.add(other, 0); err != nil {
			return err
		}
	}
	for _, dependent := range s.tx.Dependents(e.ID, schema.AnyKind) {
		if err := s.add(dependent, e.ID); err != nil {
			return err
		}
	}
	return nil
}

// request names the set as it is now, with any children that the change gave its members.
func (s *rebuildSet) request() ddl.Request {
	var request ddl.Request
	for _, id := range s.whole {
		e := s.tx.Get(id)
		if e == nil {
			continue
		}
		request.Elements = append(request.Elements, e)
		for child := range s.tx.Tree(id) {
			if !s.has[child.ID] {
				request.Elements = append(request.Elements, child)
			}
		}
	}
	for _, id := range s.defaults {
		if e := s.tx.Get(id); e != nil && !e.Column().Default.IsZero() && !slices.Contains(s.whole, e.Parent) {
			request.Defaults = append(request.Defaults, e)
		}
	}
	return request
}
