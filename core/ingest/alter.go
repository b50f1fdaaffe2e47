package ingest

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// altered returns the object of an ALTER that names either a relation or something else; nil only if it may be missing.
func (im *importer) altered(kind syntax.ObjectType, relation *syntax.RangeVar, object *syntax.Node, missingOK bool) *schema.Element {
	if relation == nil {
		return im.existing(kind, object)
	}
	return im.relation(namesOf(relation), schema.ClassNames|schema.KindVerbatim, missingOK)
}

func (im *importer) rename(n *syntax.RenameStmt) {
	var e *schema.Element
	switch n.RenameType {
	case syntax.OBJECT_SCHEMA:
		e = im.schemaNamed(n.Subname, false)
		im.declared[n.Subname] = false
	case syntax.OBJECT_ROLE, syntax.OBJECT_DATABASE, syntax.OBJECT_TABLESPACE:
		im.leaveToCluster()
	case syntax.OBJECT_DOMCONSTRAINT:
		domain := im.typeNamed(namesIn(n.Object), schema.KindDomain, false)
		im.divertOnNotNull(domain, n.Subname)
		e = im.child(domain.ID, schema.KindCheck, n.Subname, false)
	case syntax.OBJECT_COLUMN, syntax.OBJECT_ATTRIBUTE, syntax.OBJECT_TRIGGER, syntax.OBJECT_POLICY, syntax.OBJECT_TABCONSTRAINT, syntax.OBJECT_RULE:
		kind := n.RenameType
		if kind == syntax.OBJECT_ATTRIBUTE {
			kind = syntax.OBJECT_COLUMN
		}
		if parent := im.relation(namesOf(n.Relation), likeSources, n.MissingOk); parent != nil {
			e = im.part(kind, parent, n.Subname)
			if e == nil {
				im.child(parent.ID, objectKinds[kind], n.Subname, false)
			}
		}
	default:
		if n.Relation != nil && im.isTemporary(namesOf(n.Relation)) {
			im.temporary[n.Newname] = true
			im.setOnCommit(n.Newname, im.onCommit[n.Relation.Relname])
			im.setOnCommit(n.Relation.Relname, "")
			defer delete(im.temporary, n.Relation.Relname)
		}
		e = im.altered(n.RenameType, n.Relation, n.Object, n.MissingOk)
	}
	switch {
	case e == nil:
	case e.Kind == schema.KindVerbatim:
		im.renameVerbatim(e, n.Newname)
	case e.Kind == schema.KindSchema:
		im.renameSchema(e, n.Newname)
	case e.Routine() != nil:
		im.keepingCalls(e.Parent, n.Newname, func() { im.do(ops.Renaming(e, n.Newname)) })
	default:
		if e.Kind == schema.KindColumn {
			im.keepIndexColumnNames(e)
		}
		im.do(ops.Renaming(e, n.Newname))
	}
}

func (im *importer) setSchema(n *syntax.AlterObjectSchemaStmt) {
	e := im.altered(n.ObjectType, n.Relation, n.Object, n.MissingOk)
	switch {
	case e == nil:
	case e.Kind == schema.KindVerbatim || isSystem(n.Newschema):
		im.needsObserve("moving " + im.Describe(e) + " changes a definition that is kept as text")
	case im.leavesOut(n.Newschema):
		im.fail(diag.Refuse(Unsupported, "%s moves to schema %s, which is left out", im.Describe(e), n.Newschema).WithHint(allSchemasHint))
	default:
		if to := im.x(n.Newschema, e.Name); to != e.Parent {
			move := func() { im.do(&ops.SetSchema{On: e.ID, To: to}) }
			if e.Routine() != nil {
				im.keepingCalls(to, e.Name, move)
			} else {
				move()
			}
		}
	}
}

func (im *importer) alterOwner(n *syntax.AlterOwnerStmt) {
	im.setOwner(im.altered(n.ObjectType, n.Relation, n.Object, false), n.Newowner)
}

func (im *importer) setOwner(e *schema.Element, to *syntax.RoleSpec) {
	// An index has its table's owner.
	if role := im.roleOf(to); role != e.Owner && !e.Kind.Is(schema.AnyIndexed) {
		im.do(&ops.SetOwner{On: e.ID, Role: role})
	}
}

func (im *importer) comment(n *syntax.CommentStmt) {
	switch e := im.existing(n.Objtype, n.Object); {
	case n.Objtype == syntax.OBJECT_INDEX && e.Kind != schema.KindIndex:
		im.commentOnIndex(e, n.Comment)
	case e.Comment != n.Comment, e.Kind == schema.KindSchema && e.Name == schema.Public:
		im.do(ops.Commenting(e, n.Comment))
	}
}

func (im *importer) commentOnIndex(key *schema.Element, comment string) {
	op := ops.Commenting(key, comment)
	op.OfIndex = true
	im.do(op)
}
