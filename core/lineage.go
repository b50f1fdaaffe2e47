package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Lineage lists every op that created or changed an element. A name that no element has now is looked up among earlier
// names.
func (d *Draft) Lineage(name string) ([]Op, error) {
	h, err := d.Linear()
	if err != nil {
		return nil, err
	}
	scope, err := d.Scope()
	if err != nil {
		return nil, err
	}
	element, err := scope.Resolve(name, schema.AnyKind)
	if diag.Is(err, ops.RuleExists) {
		if past := lastNamed(h, scope.Schema, name); past != nil {
			element, err = past, nil
		}
	}
	if err != nil {
		return nil, err
	}
	var lineage []Op
	for _, i := range h.Lineage(element.ID) {
		lineage = append(lineage, d.Op(i))
	}
	return lineage, nil
}

// lastNamed returns the element that most recently lost a name, by a rename, a move or a drop.
func lastNamed(h *history.History, home schema.ID, name string) *schema.Element {
	for i := range slices.Backward(h.Entries) {
		for _, change := range h.Entries[i].Changes {
			e := change.Before
			if e == nil || change.After != nil && change.After.Name == e.Name && change.After.Parent == e.Parent {
				continue
			}
			in, path := h.Catalog.SchemaOf(e.Parent), h.Catalog.PathOf(e)
			if in != nil && (in.ID == home && path == name || in.Name+"."+path == name) || e.ID.String() == name {
				return e
			}
		}
	}
	return nil
}
