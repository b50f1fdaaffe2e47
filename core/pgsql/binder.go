package pgsql

import "example.com/retrofit/core/schema"

// Binder resolves names against a catalog.
type Binder struct {
	Catalog *schema.Catalog
	// SearchPath names the schemas in which a name without one is looked for.
	SearchPath []string
}

// homes returns the catalog's schemas in which a dotted name is looked for.
func (b Binder) homes(names []string) []schema.ID {
	path := b.SearchPath
	if len(names) > 1 {
		path = names[len(names)-2 : len(names)-1]
	}
	var homes []schema.ID
	for _, name := range path {
		if home := b.Catalog.FindSchema(name); home != nil {
			homes = append(homes, home.ID)
		}
	}
	return homes
}

// find returns the element of some kinds that a dotted name stands for, or nil.
func (b Binder) find(names []string, kinds schema.Kind) *schema.Element {
	for _, home := range b.homes(names) {
		if e := b.Catalog.Find(home, kinds, last(names)); e != nil {
			return e
		}
	}
	return nil
}

func last[T any](list []T) T { return list[len(list)-1] }
