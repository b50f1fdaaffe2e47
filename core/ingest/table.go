package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) createTable(n *syntax.CreateStmt) {
	newName := im.newRelation(namesOf(n.Relation))
	if n.IfNotExists && im.taken(newName) {
		return
	}
	if n.OfTypename != nil {
		of := im.find(syntax.Strings(n.OfTypename.Names), schema.KindComposite)
		if of == nil {
			im.missing(schema.KindComposite, syntax.Strings(n.OfTypename.Names))
		}
		im.createNamed("TABLE", namesOf(n.Relation), im.ts.Index(n.Relation.Location), "", n.IfNotExists, of.ID)
		return
	}
	table := im.startTable(n, newName)
	var constraints []constraint
	var waiting []*syntax.ColumnDef
	var likes []*syntax.TableLikeClause
	for i, element := range n.TableElts {
		switch def := element.GetColumnDef(); {
		case element.GetConstraint() != nil:
			constraints = append(constraints, constraint{Constraint: element.GetConstraint()})
		case def == nil:
			likes = append(likes, element.GetTableLikeClause())
			im.copyColumns(table, last(likes))
		case readsLaterColumn(def, n.TableElts[i+1:]):
			waiting, constraints = append(waiting, def), append(constraints, constraintsOf(def)...)
		default:
			im.defineColumn(table, def, 0)
			constraints = append(constraints, constraintsOf(def)...)
		}
	}
	for _, def := range slices.Backward(waiting) {
		next := slices.IndexFunc(n.TableElts, func(element *syntax.Node) bool { return element.GetColumnDef() == def }) + 1
		for n.TableElts[next].GetColumnDef() == nil {
			next++
		}
		im.defineColumn(table, def, im.column(table, n.TableElts[next].GetColumnDef().Colname).ID)
	}
	if n.Partspec != nil {
		at := im.ts.Index(n.Partspec.Location) + 2
		im.focus = int(n.Partspec.Location)
		im.do(&ops.PartitionTable{On: table, By: im.bind(pgsql.PartitionKey, table, im.ts.Cut(at, im.ts.Next(at+1))), Empty: true})
	}
	if len(n.Options) > 0 {
		im.forgetToastOptions(table)
	}
	im.addConstraints(table, constraints, syntax.CONSTR_NOTNULL, syntax.CONSTR_CHECK)
	im.addConstraints(table, withoutRepeats(constraints), syntax.CONSTR_PRIMARY, syntax.CONSTR_UNIQUE, syntax.CONSTR_EXCLUSION)
	for _, like := range likes {
		im.copyConstraints(table, like)
	}
	im.addConstraints(table, constraints, syntax.CONSTR_FOREIGN)
}

// startTable makes the table with what it has from its parents.
func (im *importer) startTable(n *syntax.CreateStmt, newName ops.Birth) schema.ID {
	unlogged, storage := n.Relation.Relpersistence == "u", im.heapStorage(n.AccessMethod, n.Options, n.Tablespacename)
	if n.Partbound != nil {
		parent := im.mentioned(n.InhRelations[0].GetRangeVar(), schema.KindTable)
		bound := im.bound(parent.ID, im.after(n.InhRelations[0].GetRangeVar()))
		return im.create(&ops.CreatePartition{Birth: newName, Of: parent.ID, Bound: bound, Unlogged: unlogged, Storage: storage}).ID
	}
	var parents []schema.ID
	for _, parent := range n.InhRelations {
		parents = append(parents, im.mentioned(parent.GetRangeVar(), schema.KindTable).ID)
	}
	table := im.create(&ops.CreateTable{Birth: newName, Unlogged: unlogged, Storage: storage}).ID
	for _, parent := range parents {
		im.do(&ops.Inherit{On: table, From: parent, Local: im.redeclared(n, parent)})
	}
	im.refuseEnforcedCopies(table)
	return table
}

// redeclared names the columns and checks of a parent that a new table declares too.
func (im *importer) redeclared(n *syntax.CreateStmt, parent schema.ID) []string {
	var names []string
	note := func(kind schema.Kind, name string) {
		if im.Child(parent, kind, name) != nil {
			names = append(names, name)
		}
	}
	for _, element := range n.TableElts {
		note(schema.KindColumn, element.GetColumnDef().GetColname())
		note(schema.KindCheck, element.GetConstraint().GetConname())
		for _, node := range element.GetColumnDef().GetConstraints() {
			note(schema.KindCheck, node.GetConstraint().Conname)
		}
		if like := element.GetTableLikeClause(); like != nil {
			for _, column := range im.Columns(im.mentioned(like.Relation, likeSources).ID) {
				note(schema.KindColumn, column.Name)
			}
		}
	}
	return names
}

// bound reads the FOR VALUES … or DEFAULT that follows a token.
func (im *importer) bound(parent schema.ID, from int) schema.SQL {
	start := im.ts.Until(from, "for", "default")
	end := start + 1
	if im.ts.Get(start).Is("for") {
		end = im.ts.Next(start + 3)
		if im.ts.Get(end).Is("to") {
			end = im.ts.Next(end + 1)
		}
	}
	return im.bindTree(pgsql.PartitionBound, parent, im.ts.Cut(start, end), im.Stmt.Tree)
}

// readsLaterColumn reports whether a generated column reads one that is declared after it.
func readsLaterColumn(def *syntax.ColumnDef, later []*syntax.Node) bool {
	reads := false
	for _, node := range def.Constraints {
		if c := node.GetConstraint(); c.Contype == syntax.CONSTR_GENERATED {
			syntax.Walk(c, func(t syntax.Tree) bool {
				if ref, ok := t.(*syntax.ColumnRef); ok {
					name := last(syntax.Strings(ref.Fields))
					reads = reads || slices.ContainsFunc(later, func(n *syntax.Node) bool { return n.GetColumnDef() != nil && n.GetColumnDef().Colname == name })
				}
				return !reads
			})
		}
	}
	return reads
}
