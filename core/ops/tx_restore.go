package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Restore is the inverse of a drop: it puts elements back as they were, less their rows. It reuses the ids of dropped
// elements, so it is in no log and not in the catalog of operators.
type Restore struct {
	// Elements are the versions to put back, parents first.
	Elements []*schema.Element
	// concurrently is for an index that was dropped that way.
	concurrently bool
}

// restorable makes the inverse of what was done since a mark a Restore.
func (tx *Tx) restorable(mark int, concurrently bool) {
	if tx.script == nil {
		return
	}
	var elements []*schema.Element
	for _, change := range slices.Backward(tx.changes[mark:]) {
		elements = append(elements, change.Before)
	}
	tx.inverse(&Restore{elements, concurrently})
}

func (*Restore) About() About { return About{"Restore", CategoryRaw, "Makes dropped elements again."} }
func (*Restore) Slots(*Slots) {}

func (o *Restore) Run(tx *Tx) error {
	mark := tx.mark()
	for _, e := range o.Elements {
		if tx.Get(e.ID) == nil {
			if err := tx.checkName(e); err != nil {
				return err
			}
		}
		tx.put(e)
	}
	if at := slices.IndexFunc(o.Elements, func(e *schema.Element) bool { return e.Kind.Is(schema.KindColumn | schema.KindExclusion) }); at >= 0 {
		defer tx.rewrites(o.Elements[at].Parent)()
	}
	tx.write(func(w *Script) {
		created := tx.createdSince(mark)
		w.build(created)
		if o.concurrently {
			w.steps[0].Concurrently = true
		}
		for _, e := range created {
			w.undoDefaultGrants(e)
			if e.Owner != "" {
				w.refreshAsOwner(e)
			}
		}
		for _, change := range schema.NetChanges(tx.changes[mark:]) {
			if pgsql.IsPublication(change.Before) {
				w.alterPublication(pgsql.ReadPublication(change.Before), pgsql.ReadPublication(change.After))
			}
		}
	})
	return nil
}

// undoDefaultGrants takes away what the default privileges of a named role add, since that role may be the one that runs the script.
func (w *Script) undoDefaultGrants(e *schema.Element) {
	if !e.Kind.Is(ownable &^ schema.KindSchema) {
		return
	}
	var creators []string
	for _, home := range w.Children(0, schema.KindSchema) {
		for _, d := range home.Schema().DefaultGrants {
			if d.Creator != "" && !slices.Contains(creators, d.Creator) {
				creators = append(creators, d.Creator)
			}
		}
	}
	for _, creator := range creators {
		created := w.GrantsOnCreateBy(creator, e)
		if !slices.Equal(created, w.GrantsOnCreate(e)) {
			created = slices.DeleteFunc(slices.Clone(created), func(g schema.Grant) bool { return g.Role == creator || g.Role == e.Owner })
			w.step(nil, w.Grants(e, created, e.Grants)...)
		}
	}
}
