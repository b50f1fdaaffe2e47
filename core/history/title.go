package history

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Subject returns the element that the entry at an index is about, as the op found it, or for a new one left it.
// It is nil for an op that names none.
func (h *History) Subject(i int) *schema.Element { return h.subject(&h.Entries[i], h.Entries[i].Op()) }

func (h *History) subject(entry *Entry, op ops.Op) *schema.Element {
	if op == nil {
		return nil
	}
	var id schema.ID
	if birth, ok := op.(interface{ Born() schema.ID }); ok && entry.Fault == nil {
		id = birth.Born()
	} else {
		id = ops.NewTx(h.Catalog, 0).Subject(op)
	}
	for _, change := range entry.Changes {
		if change.Element().ID != id {
			continue
		}
		if change.Before != nil {
			return change.Before
		}
		return change.After
	}
	return h.Catalog.Last(id)
}

// Title names the entry at an index in a few words, such as "RenameColumn people.email → address".
// It needs no cursor: a table is called by its latest name when the op is about one of its parts.
func (h *History) Title(i int) string { return h.title(i, h.Catalog) }

// Title is the history's Title with the names that the entry found, and leaves the cursor before it.
func (c *Cursor) Title(i int) string { return c.history.title(i, c.Seek(i)) }

func (h *History) title(i int, names *schema.Catalog) string {
	title := h.Line(i).Kind
	op := h.Entries[i].Op()
	subject := h.subject(&h.Entries[i], op)
	birth, creates := op.(interface{ BirthName() string })
	switch {
	case creates && h.Entries[i].Fault != nil && subject != nil && subject.Kind != schema.KindSchema:
		title += " " + subject.Name + "." + birth.BirthName()
	case creates && h.Entries[i].Fault != nil:
		title += " " + birth.BirthName()
	case subject != nil:
		if then := names.Get(subject.ID); then != nil && names != h.Catalog {
			subject = then
		}
		title += " " + names.PathOf(subject)
	}
	if rename, ok := op.(*ops.Rename); ok {
		title += " → " + rename.Name
	}
	return title
}
