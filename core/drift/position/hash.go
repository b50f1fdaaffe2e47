package position

import (
	"hash/maphash"
	"slices"
	"strings"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// hashes only shortlist the points of a log. They decide nothing: drift's comparison confirms each one.
type hashes struct{ outline, detail uint64 }

// outline is what every way of writing one element agrees on. It must hold nothing that drift ignores, or the point
// before an element's creation could seem nearer than the database's true one.
type outline struct {
	kind                 schema.Kind
	schema, parent, name string
	comment, body        string
	builtInType          schema.TypeParts
	notNull              bool
}

type hasher struct {
	options drift.Options
	seed    maphash.Seed
}

// hashAll hashes what a catalog has in the schemas that are compared, and in none.
func (t *hasher) hashAll(c *schema.Catalog) (all []hashes) {
	for _, home := range c.Children(0, schema.KindSchema) {
		if slices.Contains(t.options.Schemas, home.Name) {
			all = append(all, t.hash(c, home))
			for e := range c.Tree(home.ID) {
				all = append(all, t.hash(c, e))
			}
			continue
		}
		for _, e := range c.Children(home.ID, schema.KindVerbatim|schema.KindExtension) {
			if e.IsGlobal() {
				all = append(all, t.hash(c, e))
			}
		}
	}
	return slices.DeleteFunc(all, func(h hashes) bool { return h == hashes{} })
}

// hash returns zero for an element that is left out.
func (t *hasher) hash(c *schema.Catalog, e *schema.Element) hashes {
	options := t.options
	if e.IsGlobal() {
		options.Schemas = nil
	}
	if options.LeftOut(c, e) {
		return hashes{}
	}
	h := hashes{outline: maphash.Comparable(t.seed, outlineOf(c, e))}
	h.detail = maphash.Comparable(t.seed, detailOf(e, h.outline))
	return h
}

func outlineOf(c *schema.Catalog, e *schema.Element) outline {
	o := outline{kind: e.Kind, schema: c.SchemaOf(e.ID).Name, name: e.Name}
	switch {
	case e.IsGlobal():
		o.schema = ""
	case e.Kind == schema.KindForeignKey, e.IsOutwardKey(): // the database binds the key that a log keeps as text
		o.kind = schema.KindForeignKey
	case e.Parent != 0:
		o.parent = c.Last(e.Parent).Name
	}
	if !e.Kind.Is(schema.KindExtension | schema.KindSchema) {
		o.comment = withLineFeeds(e.Comment)
	}
	if routine := e.Routine(); routine != nil {
		o.body = withLineFeeds(routine.Body)
	}
	if column := e.Column(); column != nil {
		// The database also binds the types of schemas that have no log.
		o.notNull = column.NotNull
		if column.Type.Element == 0 {
			if parts := column.Type.Parts(); typing.IsBuiltin(parts.Base) {
				o.builtInType = parts
			}
		}
	}
	return o
}

func withLineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// detail tells apart the points that share an outline, so that few of them need a full comparison.
type detail struct {
	outline, sql             uint64
	grants, options, parents int
	attached                 bool
	deferral                 schema.Deferral
	validity                 schema.Validity
	rowSecurity, unlogged    bool
	replicaIdentity, firing  string
}

func detailOf(e *schema.Element, outline uint64) detail {
	d := detail{outline: outline, grants: len(e.Grants), attached: e.AttachedTo != 0}
	e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { d.sql = d.sql*31 + sql.Canon.Digest&^schema.UnsureBit + 1 }})
	if deferral := e.Deferral(); deferral != nil {
		d.deferral = *deferral
	}
	if validity := e.Validity(); validity != nil {
		d.validity = *validity
	}
	if storage := e.Storage(); storage != nil {
		d.options = len(storage.Options)
	}
	switch def := e.Def.(type) {
	case *schema.Table:
		d.parents, d.rowSecurity, d.unlogged, d.replicaIdentity = len(def.Parents()), def.RowSecurity, def.Unlogged, def.ReplicaIdentity
	case *schema.Column:
		d.options = len(def.Settings)
	case *schema.Sequence:
		d.attached = def.OwnedBy != 0
	case *schema.Trigger:
		d.firing = def.Firing
	}
	return d
}
