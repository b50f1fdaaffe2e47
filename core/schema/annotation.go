package schema

import (
	"cmp"
	"slices"
	"strings"
)

// Annotation is a rare property of an element that no CREATE can state, so that a statement of its own sets it.
type Annotation struct {
	Kind AnnotationKind
	// Key and Partition tell apart the annotations of one kind.
	Key string
	// Partition is not a dependency: the annotation simply stops applying when that table is dropped.
	Partition ID
	// Value is never empty in an element. Elsewhere, an empty one stands for the annotation's absence.
	Value string
}

// AnnotationKind is what an annotation says.
type AnnotationKind string

// The kinds of annotation.
const (
	// SecurityLabel has the provider for its key, which is empty if the source named none.
	SecurityLabel AnnotationKind = "security label"
	// IndexStatistics has the number of the index's column for its key.
	IndexStatistics AnnotationKind = "statistics"
	// ExclusionIndexComment is the comment on the index behind an exclusion constraint.
	ExclusionIndexComment AnnotationKind = "index comment"
	// Clustered marks the index that a materialized view is clustered on.
	Clustered AnnotationKind = "clustered"
	// PartitionFiring is a trigger's state on a partition, where it is not as on that partition's parent.
	PartitionFiring AnnotationKind = "firing"
	// NotNullComment is the comment on the NOT NULL constraint of a column or domain.
	NotNullComment AnnotationKind = "not null comment"
	// NotNullNoInherit marks a column's NOT NULL constraint that its table's children do not get.
	NotNullNoInherit AnnotationKind = "not null no inherit"
	// UnvalidatedNotNull has the name of a NOT VALID constraint for its key. The column counts as nullable meanwhile.
	UnvalidatedNotNull AnnotationKind = "not null not valid"
	// ExtensionDependency has for its key the extension that DEPENDS ON EXTENSION names.
	ExtensionDependency AnnotationKind = "depends on extension"
	// Withheld lists the privileges that were revoked from the role that is its key, which a platform may grant by default.
	Withheld AnnotationKind = "withheld"
)

// IsSet is the value of an annotation that says no more than that it is there.
const IsSet = "true"

// Enabled is the value of a PartitionFiring where Trigger.Firing would be empty.
const Enabled = "enabled"

// SameProperty reports whether two annotations differ in no more than their values.
func (a Annotation) SameProperty(b Annotation) bool {
	return a.Kind == b.Kind && a.Key == b.Key && a.Partition == b.Partition
}

// Annotated returns the value that an element has for an annotation's property, or "".
func (e *Element) Annotated(property Annotation) string {
	if at := slices.IndexFunc(e.Annotations, property.SameProperty); at >= 0 {
		return e.Annotations[at].Value
	}
	return ""
}

// Annotate sets an annotation on an element that is in no catalog yet, or removes it if its value is empty.
func (e *Element) Annotate(a Annotation) {
	e.RemoveAnnotations(a.SameProperty)
	if a.Value == "" {
		return
	}
	e.Annotations = append(e.Annotations, a)
	slices.SortFunc(e.Annotations, func(x, y Annotation) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Key, y.Key), cmp.Compare(x.Partition, y.Partition))
	})
}

// RemoveAnnotations removes some annotations from an element that is in no catalog yet.
func (e *Element) RemoveAnnotations(goes func(Annotation) bool) {
	e.Annotations = slices.DeleteFunc(slices.Clone(e.Annotations), goes)
	if len(e.Annotations) == 0 {
		e.Annotations = nil
	}
}

// HasAnnotation reports whether an element has an annotation of a kind.
func (e *Element) HasAnnotation(kind AnnotationKind) bool {
	return slices.ContainsFunc(e.Annotations, func(a Annotation) bool { return a.Kind == kind })
}

// AnnotationsInForce returns an element's annotations that still apply. A partition's comes before those of its own partitions.
func (c *Catalog) AnnotationsInForce(e *Element) []Annotation {
	if e.HasAnnotation(UnvalidatedNotNull) && e.Column().NotNull { // SET NOT NULL has validated it
		return slices.DeleteFunc(slices.Clone(e.Annotations), func(a Annotation) bool { return a.Kind == UnvalidatedNotNull })
	}
	if !e.HasAnnotation(PartitionFiring) {
		return e.Annotations
	}
	inForce := slices.DeleteFunc(slices.Clone(e.Annotations), func(a Annotation) bool {
		return a.Partition != 0 && c.PartitionDepth(a.Partition, e.Parent) < 0
	})
	slices.SortStableFunc(inForce, func(a, b Annotation) int {
		return cmp.Or(c.PartitionDepth(a.Partition, e.Parent)-c.PartitionDepth(b.Partition, e.Parent), cmp.Compare(c.Path(a.Partition), c.Path(b.Partition)))
	})
	return inForce
}

// PartitionDepth counts the levels from a partitioned table down to one of its partitions: 0 for itself, and -1 for any other table.
func (c *Catalog) PartitionDepth(partition, root ID) int {
	for depth := 0; ; depth++ {
		e := c.Get(partition)
		switch {
		case e == nil || e.Kind != KindTable:
			return -1
		case e.ID == root:
			return depth
		}
		partition = e.Table().PartitionOf
	}
}

// InheritedTriggers returns the row triggers that a partition has from the tables above it.
func (c *Catalog) InheritedTriggers(partition ID) []*Element {
	var triggers []*Element
	for e := c.Get(partition); e != nil && e.Kind == KindTable && e.Table().PartitionOf != 0; e = c.Get(e.Table().PartitionOf) {
		triggers = append(triggers, c.Children(e.Table().PartitionOf, KindTrigger)...)
	}
	return slices.DeleteFunc(triggers, func(e *Element) bool { return !e.Trigger().PerRow })
}

// FiringOn returns a trigger's state, as a value of PartitionFiring, on its own table or one of that table's partitions.
func (c *Catalog) FiringOn(trigger *Element, table ID) string {
	for ; table != 0 && table != trigger.Parent; table = c.Get(table).Table().PartitionOf {
		if own := trigger.Annotated(Annotation{Kind: PartitionFiring, Partition: table}); own != "" {
			return own
		}
	}
	return cmp.Or(trigger.Trigger().Firing, Enabled)
}

// IndexComment returns the comment on the index behind a key or an exclusion constraint.
func (e *Element) IndexComment() string {
	if key := e.Key(); key != nil {
		return key.IndexComment
	}
	return e.Annotated(Annotation{Kind: ExclusionIndexComment})
}

// NotNullName returns the name of the NOT NULL constraint of a column or domain: its own, or the one that PostgreSQL generates.
func (c *Catalog) NotNullName(e *Element) string {
	switch {
	case e.Column().NotNullName != "":
		return e.Column().NotNullName
	case e.Kind == KindDomain:
		return ObjectName(e.Name, "", "not_null")
	}
	return ObjectName(c.Last(e.Parent).Name, e.Name, "not_null")
}

// Withholds reports whether a privilege was revoked on an element, as far as its Withheld annotations tell.
func (e *Element) Withholds(g Grant) bool {
	return slices.Contains(strings.Fields(e.Annotated(Annotation{Kind: Withheld, Key: g.Role})), g.Privilege)
}
