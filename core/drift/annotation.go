package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// annotationChanges returns the log's annotations that the source lacks, and the source's that the log lacks or has with another value.
func (m *comparison) annotationChanges(h, s *schema.Element) (gone, wanted []schema.Annotation) {
	if len(h.Annotations)+len(s.Annotations) == 0 {
		return nil, nil
	}
	ours, theirs := m.log.AnnotationsInForce(h), m.source.AnnotationsInForce(s)
	// What was withheld shows in the grants.
	isWithheld := func(a schema.Annotation) bool { return a.Kind == schema.Withheld }
	ours, theirs = slices.DeleteFunc(slices.Clone(ours), isWithheld), slices.DeleteFunc(slices.Clone(theirs), isWithheld)
	sameProperty := func(a, b schema.Annotation) bool {
		// A label that names no provider is for the only one that the server has.
		anyKey := a.Kind == schema.SecurityLabel && !m.ByID && (a.Key == "" || b.Key == "")
		return a.Kind == b.Kind && (a.Key == b.Key || anyKey) && m.sameID(a.Partition, b.Partition)
	}
	for _, a := range ours {
		if !slices.ContainsFunc(theirs, func(b schema.Annotation) bool { return sameProperty(a, b) }) {
			gone = append(gone, a)
		}
	}
	for _, b := range theirs {
		at := slices.IndexFunc(ours, func(a schema.Annotation) bool { return sameProperty(a, b) })
		if at >= 0 {
			b.Key = ours[at].Key
		}
		if at < 0 || !sameLines(ours[at].Value, b.Value) {
			wanted = append(wanted, b)
		}
	}
	return gone, wanted
}

func (m *comparison) sameAnnotations(h, s *schema.Element) bool {
	gone, wanted := m.annotationChanges(h, s)
	return len(gone)+len(wanted) == 0
}

func (c *converger) alterAnnotations(h, s *schema.Element, in aspect) {
	if !in.has(inAnnotations) {
		return
	}
	_, wanted := c.annotationChanges(h, s)
	c.dropAnnotations(h, s)
	for _, a := range wanted {
		if c.provide(s, a.Partition) && c.sameID(h.ID, s.ID) {
			a.Partition = c.source.partner[a.Partition]
			c.apply(ops.Annotating(c.log.Catalog, c.log.Get(h.ID), a))
		}
	}
}

func (c *converger) dropAnnotations(h, s *schema.Element) {
	gone, _ := c.annotationChanges(h, s)
	for _, a := range gone {
		a.Value = ""
		c.apply(ops.Annotating(c.log.Catalog, c.log.Get(h.ID), a))
	}
}

func showAnnotations(w ddl.Writer, e *schema.Element) any {
	return ddl.List(w.AnnotationsInForce(e), func(a schema.Annotation) ddl.Text {
		return ddl.Text(strings.Join([]string{string(a.Kind), a.Key, nameOf(w, a.Partition), strings.TrimSuffix(a.Value, schema.IsSet)}, " "))
	})
}
