package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) securityLabel(n *syntax.SecLabelStmt) {
	im.do(&ops.SetSecurityLabel{On: im.existing(n.Objtype, n.Object).ID, Provider: n.Provider, Label: n.Label})
}

func (im *importer) dependsOnExtension(n *syntax.AlterObjectDependsStmt) {
	var e *schema.Element
	if n.ObjectType == syntax.OBJECT_TRIGGER {
		e = im.child(im.relation(namesOf(n.Relation), schema.AnyRelation, false).ID, schema.KindTrigger, last(namesIn(n.Object)), false)
	} else {
		e = im.altered(n.ObjectType, n.Relation, n.Object, false)
	}
	im.do(&ops.SetExtensionDependency{On: e.ID, Extension: n.Extname.Sval, Depends: !n.Remove})
}

// setIndexStatistics handles ALTER INDEX … ALTER COLUMN … SET STATISTICS, which reaches the partitions' copies too.
func (a *alteration) setIndexStatistics(c command) {
	index := a.Get(a.table)
	if index.Index() == nil {
		a.invalid("%s has no expression, so it takes no statistics target", a.Describe(index))
	}
	column := int64(c.Num)
	if c.Name != "" {
		column = 1 + int64(slices.IndexFunc(index.Index().Keys.Outputs, func(key schema.Output) bool { return key.Name == c.Name }))
	}
	family := a.WithCopies(index)
	if a.only {
		family = family[:1]
	}
	for _, e := range family {
		op := &ops.SetIndexStatistics{On: e.ID, Column: ops.Given(column)}
		if target := a.integer(c.Def); target != -1 {
			op.Target = ops.Given(target)
		}
		a.do(op)
	}
}

// forgetIndexAnnotations records what PostgreSQL loses when a change of type makes it build a column's indexes again.
func (a *alteration) forgetIndexAnnotations(column *schema.Element) {
	for _, member := range a.WithCopies(column) {
		for _, index := range a.Dependents(member.ID, schema.KindIndex|schema.KindExclusion) {
			for _, annotation := range index.Annotations {
				if annotation.Kind == schema.IndexStatistics || annotation.Kind == schema.ExtensionDependency {
					annotation.Value = ""
					a.do(ops.Annotating(a.Catalog, index, annotation))
				}
			}
		}
	}
}
