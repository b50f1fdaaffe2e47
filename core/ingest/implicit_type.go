package ingest

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// divertOnImplicit keeps as written a comment, label or grant on what PostgreSQL makes along with an element:
// a row type, a multirange type, or a range's constructors.
func (im *importer) divertOnImplicit(kinds schema.Kind, names []string) {
	if !im.setsMember() || !kinds.Is(schema.AnyType|schema.AnyRoutine) {
		return
	}
	if e := im.find(names, schema.AnyRelation|schema.KindRange); e != nil && (e.Kind == schema.KindRange || kinds.Is(schema.AnyType)) {
		im.keepOnImplicit(e)
	}
	if e, _ := im.rangeOfMultirange(names); e != nil {
		im.keepOnImplicit(e)
	}
}

// rangeOfMultirange returns the range whose multirange type a name refers to, or nil, and the schema of that type.
func (im *importer) rangeOfMultirange(names []string) (*schema.Element, string) {
	for _, home := range im.Children(0, schema.KindSchema) {
		for _, e := range im.Children(home.ID, schema.KindRange) {
			if in, name := pgsql.MultirangeName(im.Catalog, e); name == last(names) && slices.Contains(im.searched(names), in) {
				return e, in
			}
		}
	}
	return nil, ""
}

// keepOnImplicit also takes a statement on an array type.
func (im *importer) keepOnImplicit(maker *schema.Element) {
	panic(diversion(func() { im.keepSetting(maker.ID) }))
}
