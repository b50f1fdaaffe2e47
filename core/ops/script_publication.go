package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A publication is altered, never dropped and recreated: a replication slot that meets a change made while it was absent is stuck for
// good.

// publicationsOf returns the publications that name an element.
func publicationsOf(c *schema.Catalog, id schema.ID) []*schema.Element {
	return slices.DeleteFunc(c.Dependents(id, schema.KindVerbatim), func(e *schema.Element) bool { return !pgsql.IsPublication(e) })
}

// editPublication gives a publication other members. Its statements become one CREATE.
func (tx *Tx) editPublication(id schema.ID, members []pgsql.PublicationMember) {
	tx.edit(id, func(e *schema.Element) {
		p := pgsql.ReadPublication(e)
		p.Members = members
		e.Verbatim().Statement = p.Statement()
	})
}

// leavePublications takes the tables that are being dropped out of their publications, as PostgreSQL does.
func (tx *Tx) leavePublications(dropped *dropClosure) {
	for _, table := range dropped.list {
		if table.Kind != schema.KindTable {
			continue
		}
		for _, e := range publicationsOf(tx.Catalog, table.ID) {
			tx.editPublication(e.ID, slices.DeleteFunc(pgsql.ReadPublication(e).Members, func(m pgsql.PublicationMember) bool { return dropped.has[m.ID] }))
		}
	}
}

// unpublish takes the members that are in the way of a change out of a publication, and returns what is left of it.
func (w *Script) unpublish(e *schema.Element, inTheWay func(pgsql.PublicationMember) bool) pgsql.Publication {
	whole := pgsql.ReadPublication(e)
	left := whole
	left.Members = slices.DeleteFunc(slices.Clone(whole.Members), inTheWay)
	w.alterPublication(whole, left)
	return left
}

func (w *Script) alterPublication(from, to pgsql.Publication) {
	if from.Name != to.Name {
		w.step(nil, w.F("ALTER PUBLICATION %v RENAME TO %v", from.Name, to.Name))
	}
	alter := w.F("ALTER PUBLICATION %v", to.Name)
	dropped, added := w.membersLacking(from, to), w.membersLacking(to, from)
	for i := range dropped {
		dropped[i].Columns, dropped[i].Where = schema.SQL{}, schema.SQL{}
	}
	if len(dropped) > 0 {
		w.step(nil, w.F("%v DROP %v", alter, pgsql.MemberList(dropped)))
	}
	// A partitioned table takes a row filter only once it is published through its root.
	if options := to.OptionChanges(from); options != "" {
		w.step(nil, w.F("%v SET (%v)", alter, ddl.Text(options)))
	}
	if len(added) > 0 {
		w.step(nil, w.F("%v ADD %v", alter, pgsql.MemberList(added)))
	}
}

// membersLacking returns the members of one publication that another does not have with the same columns and rows.
func (w *Script) membersLacking(of, in pgsql.Publication) []pgsql.PublicationMember {
	others := map[schema.ID][]pgsql.PublicationMember{}
	for _, m := range in.Members {
		others[m.ID] = append(others[m.ID], m)
	}
	return slices.DeleteFunc(slices.Clone(of.Members), func(m pgsql.PublicationMember) bool {
		return slices.ContainsFunc(others[m.ID], func(other pgsql.PublicationMember) bool {
			return m.IsSameObject(other) && sameSelection(w.Catalog, m, other)
		})
	})
}

// sameSelection reports whether two members have one column list and one row filter, by the columns' names.
func sameSelection(c *schema.Catalog, a, b pgsql.PublicationMember) bool {
	same := func(a, b schema.SQL) bool {
		return slices.Equal(strings.Fields(pgsql.Render(c, a)), strings.Fields(pgsql.Render(c, b)))
	}
	return same(a.Columns, b.Columns) && same(a.Where, b.Where)
}

// PublicationChange turns the drop of a publication, and a later op that creates one of the same name, into steps that
// alter it.
type PublicationChange struct {
	Old, New *schema.Element
	left     pgsql.Publication
}

// InPlaceOfDrop takes out the members that go, and those that name what the ops in between change. The catalog is that before the drop.
func (p *PublicationChange) InPlaceOfDrop(c *schema.Catalog, changed map[schema.ID]bool) []Step {
	w, next := newScript(c), pgsql.ReadPublication(p.New)
	p.left = w.unpublish(p.Old, func(m pgsql.PublicationMember) bool {
		return !slices.ContainsFunc(next.Members, m.IsSameObject) || slices.ContainsFunc(m.Uses(), func(id schema.ID) bool { return changed[id] })
	})
	return w.finish()
}

// InPlaceOfCreate gives the publication its new definition. The catalog is that after the op that makes it.
func (p *PublicationChange) InPlaceOfCreate(c *schema.Catalog) []Step {
	w, next := newScript(c), pgsql.ReadPublication(p.New)
	if next.AllTables != p.left.AllTables {
		// PostgreSQL cannot alter this. No row changes between the two statements, so replication slots are safe.
		w.step(nil, w.Drop(p.Old))
		w.build([]*schema.Element{p.New})
		return w.finish()
	}
	w.alterPublication(p.left, next)
	if p.Old.Comment != p.New.Comment {
		w.step(nil, w.Comment(p.New))
	}
	if p.New.Owner != "" {
		w.step(nil, w.Owner(p.New))
	}
	return w.finish()
}
