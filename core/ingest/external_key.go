package ingest

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// isUnmanaged reports whether a relation that is in no oplog is in a schema that is not imported.
func (im *importer) isUnmanaged(names []string) bool {
	if im.provided(names) {
		return true
	}
	if len(names) > 1 {
		return im.FindSchema(names[0]) == nil || im.leavesOut(names[0])
	}
	return slices.ContainsFunc(im.path, func(home string) bool { return im.outside[home][names[0]] })
}

// afterReference are the words that end REFERENCES … and its actions.
var afterReference = []string{",", "not", "deferrable", "initially", "constraint", "check", "unique", "primary", "references", "collate", "generated", "default", "null"}

// addExternalKey keeps a foreign key into a table that is in no oplog as a verbatim element.
func (im *importer) addExternalKey(newName ops.Birth, c constraint, def *schema.ForeignKey) {
	if newName.Name == "" {
		newName.Name = im.GeneratedName(&schema.Element{Kind: schema.KindForeignKey, Parent: newName.In, Def: def})
	}
	start := im.after(c.Pktable)
	end := im.ts.Until(start, afterReference...)
	for im.ts.Get(end - 1).Is("set") {
		end = im.ts.Until(end+1, afterReference...)
	}
	target := namesOf(c.Pktable)
	for _, home := range im.path {
		if len(target) == 1 && im.outside[home][target[0]] {
			target = []string{home, target[0]}
		}
	}
	if len(target) == 1 {
		target = []string{cmp.Or(im.provider(target), im.Home), target[0]}
	}
	w := ddl.Writer{Catalog: im.Catalog}
	statement := w.F("ALTER TABLE %v ADD CONSTRAINT %v FOREIGN KEY (%v) REFERENCES %v.%v ", newName.In, newName.Name, def.Columns, target[0], target[1]) +
		ddl.Text(im.ts.Cut(start, end)) + w.Deferral(def.Deferral) + w.If(def.NotValid, " NOT VALID")
	identity := w.F("%v ON %v", newName.Name, newName.In)
	im.createVerbatim(ops.Birth{In: im.Get(newName.In).Parent, Name: newName.Name}, "CONSTRAINT", string(identity), string(statement), append(def.Columns, im.needsFor(target[0], target[1])...)...)
	if im.outside[target[0]] == nil && !im.manages(target[0]) {
		im.presumed.Keys = append(im.presumed.Keys, last(im.author.Added()).Changes[0].After)
	}
}

// constraintNamed returns a table's or domain's constraint; nil only if it may be missing.
func (im *importer) constraintNamed(parent schema.ID, name string, missingOK bool) *schema.Element {
	for _, e := range im.Dependents(parent, schema.KindVerbatim) {
		if e.Name == name && e.IsOutwardKey() {
			return e
		}
	}
	return im.child(parent, schema.AnyConstraint, name, missingOK)
}

// externalKeys returns the foreign keys that are kept as text, as the constraints of their tables that they are.
func (im *importer) externalKeys() (keys []*schema.Element) {
	for _, home := range im.Children(0, schema.KindSchema) {
		for _, e := range im.Children(home.ID, schema.KindVerbatim) {
			if !e.IsOutwardKey() {
				continue
			}
			for _, ref := range e.Verbatim().Identity.Refs {
				if table := im.Get(ref.Target); table != nil && table.Kind == schema.KindTable {
					keys = append(keys, &schema.Element{ID: e.ID, Kind: schema.KindForeignKey, Parent: table.ID, Name: e.Name, Def: &schema.ForeignKey{}})
				}
			}
		}
	}
	return keys
}
