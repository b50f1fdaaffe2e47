package ddl

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// Annotation is the statement that gives an element an annotation, or takes it away if its value is empty.
func (w Writer) Annotation(e *schema.Element, a schema.Annotation) Text {
	switch a.Kind {
	case schema.SecurityLabel:
		return w.F("SECURITY LABEL %vON %v IS %v", w.If(a.Key != "", "FOR %v ", a.Key), w.Target(e), literalOrNull(a.Value))
	case schema.IndexStatistics:
		alter := Text("ALTER INDEX ")
		if w.Last(e.Parent).IsPartitioned() { // ALTER INDEX would reach the partitions' indexes too
			alter = "ALTER TABLE ONLY "
		}
		return alter + w.F("%v ALTER COLUMN %v SET STATISTICS %v", w.Qualified(e), optionValue(a.Key), optionValue(cmp.Or(a.Value, "-1")))
	case schema.ExclusionIndexComment:
		return comment("INDEX "+w.Qualified(e), a.Value)
	case schema.Clustered:
		if a.Value == "" {
			return w.Alter(e.Parent) + " SET WITHOUT CLUSTER"
		}
		return w.F("%v CLUSTER ON %v", w.Alter(e.Parent), e.Name)
	case schema.PartitionFiring:
		return w.F("ALTER TABLE %v %v TRIGGER %v", a.Partition, firingWords[strings.TrimPrefix(a.Value, schema.Enabled)], e)
	case schema.Withheld:
		var grants []schema.Grant
		for privilege := range strings.FieldsSeq(a.Value) {
			grants = append(grants, schema.Grant{Role: a.Key, Privilege: privilege})
		}
		return w.Grants(e, grants, nil)[0]
	case schema.NotNullNoInherit:
		return w.F("%v ALTER CONSTRAINT %v %vINHERIT", w.Alter(e.Parent), w.NotNullName(e), w.If(a.Value != "", "NO "))
	case schema.UnvalidatedNotNull:
		if a.Value == "" {
			return w.F("%v DROP CONSTRAINT %v", w.Alter(e.Parent), a.Key)
		}
		return w.F("%v ADD CONSTRAINT %v NOT NULL %v NOT VALID", w.Alter(e.Parent), a.Key, e)
	case schema.NotNullComment:
		if e.Kind == schema.KindDomain {
			return comment(w.F("CONSTRAINT %v ON DOMAIN %v", w.NotNullName(e), e), a.Value)
		}
		return comment(w.F("CONSTRAINT %v ON %v", w.NotNullName(e), e.Parent), a.Value)
	}
	return w.F("%v %vDEPENDS ON EXTENSION %v", w.Alter(e.ID), w.If(a.Value == "", "NO "), a.Key)
}

func literalOrNull(text string) Text {
	if text == "" {
		return "NULL"
	}
	return Literal(text)
}

// annotations returns the statements for a new element's annotations, and for a new partition those that existing triggers have on it.
func (p *planner) annotations(e *schema.Element) []Text {
	var statements []Text
	for _, a := range p.AnnotationsInForce(e) {
		if a.Kind != schema.Withheld || !p.NoPrivileges {
			statements = append(statements, p.Annotation(e, a))
		}
	}
	if e.Kind != schema.KindTable {
		return statements
	}
	for _, trigger := range p.InheritedTriggers(e.ID) {
		at := slices.IndexFunc(trigger.Annotations, func(a schema.Annotation) bool { return a.Partition == e.ID })
		if at >= 0 && !p.has[trigger.ID] {
			statements = append(statements, p.Annotation(trigger, trigger.Annotations[at]))
		}
	}
	return statements
}

// HasOwnExpression reports whether an inherited column is generated otherwise than its parent's.
func (w Writer) HasOwnExpression(e *schema.Element) bool {
	if e.Column().Generated.IsZero() {
		return false
	}
	origins := w.Origins(e)
	return len(origins) > 0 && !w.CopiedTo(origins[0], e.Parent).Column().Generated.Same(e.Column().Generated)
}
