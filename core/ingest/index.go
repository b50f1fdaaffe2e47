package ingest

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) createIndex(n *syntax.IndexStmt) {
	if n.Idxname != "" && im.isTemporary(namesOf(n.Relation)) {
		im.temporary[n.Idxname] = true
	}
	table := im.relation(namesOf(n.Relation), schema.KindTable|schema.KindMaterializedView, false)
	if n.IfNotExists && im.taken(ops.Birth{In: table.Parent, Name: n.Idxname}) {
		return
	}
	at := im.after(n.Relation)
	def := schema.Index{
		Keys: im.bindTree(pgsql.IndexKeys, table.ID, im.ts.Inside(at), im.Stmt.Tree), Unique: n.Unique, NullsNotDistinct: n.NullsNotDistinct,
		Storage: im.storage(unless(n.AccessMethod, "btree"), n.Options, n.TableSpace),
	}
	for _, included := range n.IndexIncludingParams {
		def.Include = append(def.Include, im.column(table.ID, included.GetIndexElem().Name).ID)
	}
	if n.WhereClause != nil {
		def.Where = im.bindTree(pgsql.RowExpr, table.ID, im.rest(im.ts.Find(at, "where")+1), n.WhereClause)
	}
	only := !n.Relation.Inh && table.IsPartitioned()
	im.do(&ops.CreateIndex{
		Birth: ops.Birth{In: table.ID, Name: n.Idxname}, Def: def, Only: only, Concurrently: n.Concurrent, Adopts: ops.ReachesPartitions(table, only),
	})
}

func (im *importer) cluster(n *syntax.ClusterStmt) {
	if n.Indexname == "" {
		im.remark(noEffect, im.verb())
		return
	}
	im.clusterOn(im.relation(namesOf(n.Relation), schema.KindTable|schema.KindMaterializedView, false), n.Indexname)
}

func (im *importer) clusterOn(table *schema.Element, index string) {
	op := &ops.SetClusterIndex{On: table.ID}
	if index != "" {
		op.Index = im.child(table.ID, schema.AnyIndexed, index, false).ID
	}
	im.do(op)
}
