package pgsql

import (
	"strings"

	"example.com/retrofit/core/schema"
)

const (
	nameRef     schema.RefForm = "name"
	regclassRef schema.RefForm = "regclass"
	columnRef   schema.RefForm = "col"
)

// Render returns bound SQL under the names that its elements have in c.
func Render(c *schema.Catalog, s schema.SQL) string {
	var out strings.Builder
	done := 0
	for _, ref := range s.Refs {
		out.WriteString(s.Text[done:ref.At])
		done = ref.At + ref.Len
		if ref.Form == nameRef {
			out.WriteString(Name(c, ref.Target))
		} else if ref.Form == regclassRef {
			out.WriteString(Literal(Name(c, ref.Target)))
		} else {
			out.WriteString(Ident(c.Last(ref.Target).Name))
		}
	}
	return out.String() + s.Text[done:]
}
