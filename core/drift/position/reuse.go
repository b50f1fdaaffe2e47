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
	had, last := map[name]schema.ID{}, map[schema.ID]*schema.Element{}
	var changed []schema.ID
	for _, i := range window {
		for _, change := range h.Entries[i].Changes {
			id := change.Element().ID
			if _, seen := last[id]; !seen {
				changed = append(changed, id)
				if e := change.Before; e != nil && holdsRows(e) {
					had[name{e.Parent, e.Kind, e.Name}] = id
				}
			}
			last[id] = change.After
		}
	}
	for _, id := range changed {
		if e := last[id]; e != nil {
			if other := had[name{e.Parent, e.Kind, e.Name}]; other != 0 && other != id {
				return e
			}
		}
	}
	return nil
}
