package position

import (
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// ReusedName returns an element that holds rows, and that some entries leave with the name that another had before them.
// A catalog does not show which of the two a database has. It is nil if there is none.
func ReusedName(h *history.History, window emit.Window) *schema.Element {
	type name struct {
		parent schema.ID
		kind   schema.Kind
		text   string
	}
	var journal []schema.Change
	for _, i := range window {
		journal = append(journal, h.Entries[i].Changes...)
	}
	changes, had := schema.NetChanges(journal), map[name]schema.ID{}
	for _, change := range changes {
		if e := change.Before; e != nil && holdsRows(e) {
			had[name{e.Parent, e.Kind, e.Name}] = e.ID
		}
	}
	for _, change := range changes {
		if e := change.After; e != nil {
			if other := had[name{e.Parent, e.Kind, e.Name}]; other != 0 && other != e.ID {
				return e
			}
		}
	}
	return nil
}
