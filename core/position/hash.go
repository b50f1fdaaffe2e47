package position

import (
	"hash/maphash"

	"example.com/retrofit/core/schema"
)

type hashes struct{ outline, detail uint64 }

// outline is what two spellings of one element are sure to agree on.
type outline struct {
	kind                 schema.Kind
	schema, holder, name string
	comment, body        string
	builtInType          schema.TypeParts
	notNull              bool
}

// hash returns zero for an element that is left out.
func (t *tally) hash(c *schema.Catalog, e *schema.Element) hashes {
	if t.options.LeftOut(c, e) {
		return hashes{}
	}
	o := outline{kind: e.Kind, schema: c.SchemaOf(e.ID).Name, name: e.Name}
	if holder := c.Last(e.Parent); holder != nil {
		o.holder = holder.Name
	}
	if !e.Kind.Is(schema.KindExtension | schema.KindSchema) {
		o.comment = e.Comment
	}
	if routine := e.Routine(); routine != nil {
		o.body = routine.Body
	}
	if column := e.Column(); column != nil {
		if o.notNull = column.NotNull; column.Type.Element == 0 {
			o.builtInType = column.Type.Parts()
		}
	}
	h := hashes{outline: maphash.Comparable(t.seed, o)}
	detail := [2]uint64{h.outline, uint64(len(e.Grants))}
	e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { detail[1] = detail[1]*31 + sql.Canon.Digest&^schema.UnsureBit + 1 }})
	h.detail = maphash.Comparable(t.seed, detail)
	return h
}
