package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// Composer puts bound SQL together from pieces, without parsing. The result has no Canon.
type Composer struct {
	text strings.Builder
	refs []schema.Ref
}

// Write adds SQL that names no element.
func (c *Composer) Write(text string) *Composer {
	c.text.WriteString(text)
	return c
}

// Relation adds a relation's name, with its schema.
func (c *Composer) Relation(id schema.ID) *Composer { return c.refer(nameRef, id) }

// Column adds a column's unqualified name.
func (c *Composer) Column(id schema.ID) *Composer { return c.refer(columnRef, id) }

// As follows a column in a select list, and keeps its output's name whatever the column is called.
func (c *Composer) As(id schema.ID, name string) *Composer {
	c.refs = append(c.refs, schema.Ref{Form: outputRef, At: c.text.Len(), Target: id, Text: name})
	return c
}

func (c *Composer) refer(form schema.RefForm, id schema.ID) *Composer {
	c.refs = append(c.refs, schema.Ref{Form: form, At: c.text.Len(), Len: 1, Target: id})
	return c.Write("_")
}

// Embed adds bound SQL as it is. Only one piece may have FROM items of its own.
func (c *Composer) Embed(sql schema.SQL) *Composer {
	for _, ref := range sql.Refs {
		ref.At += c.text.Len()
		c.refs = append(c.refs, ref)
	}
	return c.Write(sql.Text)
}

// EmbedRow adds an expression on one table's row, for a query in which that table has an alias.
func (c *Composer) EmbedRow(sql schema.SQL, alias string) *Composer {
	first := len(c.refs)
	c.Embed(sql)
	kept := c.refs[:first]
	for _, ref := range c.refs[first:] {
		switch ref.Form {
		case sourceRef, keepRef:
			continue
		case bareRef, columnRef:
			ref.Form, ref.Text = columnRef, ""
		case qualifierRef, rowRef, loneRowRef:
			ref.Form, ref.Target, ref.Text = textRef, 0, alias
		}
		kept = append(kept, ref)
	}
	c.refs = kept
	return c
}

// SQL returns what has been put together.
func (c *Composer) SQL() schema.SQL { return schema.SQL{Text: c.text.String(), Refs: c.refs} }

// DefaultBound returns the bound of a default partition, without parsing.
func DefaultBound() schema.SQL {
	return schema.SQL{Text: "DEFAULT", Canon: new(form).canon(newTerm("bound ").with("0 0"), false)}
}

// RenderWith is Render for composed SQL, in which replace may give other text for the name of a relation or a column.
// It is asked about every element that the SQL refers to, and answers "" to keep the name.
func RenderWith(c *schema.Catalog, s schema.SQL, replace func(schema.ID) string) string {
	s.Refs = slices.Clone(s.Refs)
	for i := range s.Refs {
		ref := &s.Refs[i]
		if ref.Target == 0 || ref.Form == usesRef && c.Last(ref.Target) != nil && c.Last(ref.Target).Kind.Is(schema.KindColumn|schema.AnyRelation) {
			continue
		}
		switch text := replace(ref.Target); {
		case text == "":
		case ref.Form == outputRef:
			ref.Form, ref.Text = textRef, " AS "+Ident(ref.Text)
		case ref.Form == nameRef, ref.Form == columnRef:
			ref.Form, ref.Text = textRef, text
		}
	}
	return Render(c, s)
}
