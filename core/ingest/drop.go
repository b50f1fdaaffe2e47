package ingest

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) dropAll(n *syntax.DropStmt) {
	var targets []*schema.Element
	im.eachObject(n.Objects, im.firstObject(1), []string{"cascade", "restrict"}, func(object *syntax.Node) {
		names := namesIn(object)
		if objectKinds[n.RemoveType].Is(schema.ClassNames) && im.isTemporary(names) {
			defer delete(im.temporary, last(names))
			im.setOnCommit(last(names), "")
			if len(n.Objects) > 1 && n.RemoveType == syntax.OBJECT_TABLE {
				im.setAside("DROP TABLE " + pgsql.Ident(last(names)))
				return
			}
		}
		if n.RemoveType == syntax.OBJECT_PUBLICATION && im.providesPublication(names[0]) {
			im.unpublishAll(names[0])
			im.leaveProvided("", names[0])
		}
		var e *schema.Element
		// IF EXISTS also skips a routine, operator or cast that names a type which does not exist.
		err := catch(func() { e = im.object(n.RemoveType, object) })
		if !n.MissingOk || !diag.Is(err, ops.RuleExists) {
			im.check(err)
		}
		switch {
		case e == nil && !n.MissingOk:
			im.unmanaged(objectKinds[n.RemoveType], names)
		case e == nil:
		case n.RemoveType == syntax.OBJECT_INDEX && e.Kind != schema.KindIndex:
			im.invalid("the index belongs to %s, which is dropped with ALTER TABLE", im.Describe(e))
		case e.Kind == schema.KindExtension && n.Behavior == syntax.DROP_CASCADE:
			im.needsObserve("what depends on the members of an extension is known only to a server")
		default:
			im.refuseUsedCollation(e)
			targets = append(targets, e)
		}
	})
	im.drop(targets, n.Behavior)
}

// drop drops elements, which may depend on one another, and under CASCADE all that depends on them.
func (im *importer) drop(targets []*schema.Element, behavior syntax.DropBehavior) {
	goes := func(id schema.ID) bool {
		return behavior == syntax.DROP_CASCADE || len(targets) > 1 && slices.ContainsFunc(targets, func(target *schema.Element) bool {
			return im.Get(target.ID) != nil && slices.Contains(schema.IDs(ops.DropClosure(im.Catalog, im.Get(target.ID))), id)
		})
	}
	for _, e := range targets {
		im.dropWith(e.ID, goes, nil)
	}
}

// dropWith drops an element after those of its dependents that goes allows. waiting are the drops that wait for this one.
func (im *importer) dropWith(id schema.ID, goes func(schema.ID) bool, waiting []schema.ID) {
	if slices.Contains(waiting, id) {
		im.needsObserve(im.Describe(im.Get(id)) + " is in a dependency cycle")
	}
	for im.Get(id) != nil {
		switch op := ops.Obstacle(im.Catalog, im.Get(id)).(type) {
		case *ops.Drop:
			if goes(op.On) {
				im.dropWith(op.On, goes, append(waiting, id))
				continue
			}
		case *ops.DropDefault:
			if goes(op.On) {
				im.do(op)
				continue
			}
		}
		e := im.Get(id)
		if e.Kind == schema.KindSchema {
			im.declared[e.Name] = false
			if im.CountChildren(id) == 0 && (e.Name == schema.Public || e.Name == im.Home) {
				// Its log goes on, and the source is likely to create it again, with no grants and no comment.
				im.do(append(ops.Granting(id, e.Grants, nil), ops.Commenting(e, ""))...)
				return
			}
		}
		if e.Kind == schema.KindTable && im.mayBeDown {
			im.ambiguousDrop = im.Place()
			im.ambiguousDrop.File = im.file
		}
		op := ops.Dropping(e)
		if drop, isDrop := op.(*ops.Drop); isDrop && e.Kind == schema.KindIndex {
			drop.Concurrently = im.Stmt.Tree.GetDropStmt().GetConcurrent()
		}
		im.do(op)
	}
}
