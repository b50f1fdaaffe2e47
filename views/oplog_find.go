package views

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// find opens the schema as it was after a number of entries. Picking an element narrows the list to the ops that made it.
func (o *oplogPane) find(entries int) {
	heading := "Find"
	if h := o.state.Draft.History(); entries < len(h.Entries) {
		heading = fmt.Sprintf("The schema after op %d", h.Entries[entries-1].Position+1)
	}
	o.pickElement(heading, entries, schema.AnyKind, 0, o.trace)
}

// pickElement lists the elements of some kinds as they stood after so many entries, with one of them first.
func (o *oplogPane) pickElement(heading string, entries int, kinds schema.Kind, first schema.ID, pick func(e *schema.Element, path string)) {
	d := o.state.Draft
	picker := Pick(o.host, heading, Options{Preview: func(int) *widget.Page { return &widget.Page{} }})
	Background(o.host, Job{Key: "find", Label: "Listing the schema", Holds: keymap.Input}, func(context.Context) (Options, error) {
		scope, err := d.ScopeAt(entries)
		if err != nil {
			return Options{}, err
		}
		c := scope.Catalog
		// Tables come first, and their parts last.
		elements := c.Children(scope.Schema, schema.AnyRelation)
		elements = append(elements, c.Children(scope.Schema, schema.AnyKind&^schema.AnyRelation)...)
		for e := range c.Tree(scope.Schema) {
			if e.Parent != scope.Schema {
				elements = append(elements, e)
			}
		}
		elements = slices.DeleteFunc(elements, func(e *schema.Element) bool { return !e.Kind.Is(kinds) || e.ID == first })
		if e := c.Get(first); e != nil && e.Kind.Is(kinds) {
			elements = slices.Insert(elements, 0, e)
		}
		paths := make([]string, len(elements))
		for i, e := range elements {
			paths[i] = c.PathOf(e)
		}
		return Options{
			Texts: widget.Lower(paths),
			Row: func(i int) widget.Row {
				return widget.Row{Text: paint.Plain.Of(paths[i]), Note: paint.Faint.Of(elements[i].Kind.String())}
			},
			Preview: func(i int) *widget.Page {
				var page widget.Page
				page.Clipped(paint.SQL(emit.Element(c, elements[i])))
				return &page
			},
			Pick: func(i int) { pick(elements[i], paths[i]) },
		}, nil
	}, func(options Options, _ error) { picker.set(options) })
}

func (o *oplogPane) trace(e *schema.Element, name string) {
	items := []int{}
	for _, entry := range o.state.Draft.History().Lineage(e.ID) {
		if item, found := slices.BinarySearch(o.state.Outline.Entries, entry); found {
			items = append(items, item)
		}
	}
	o.narrow(name, items)
	o.list.Select(0)
	o.Leave()
}
