package ingest

import (
	"slices"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// selectInto handles SELECT … INTO, the older form of CREATE TABLE AS.
func (im *importer) selectInto(into *syntax.IntoClause) {
	newName := im.newName(namesOf(into.Rel))
	start := im.ts.Index(into.Rel.Location)
	for !im.ts.Get(start).Is("into") {
		start--
	}
	im.tableAs(newName, into, im.Stmt.Tree, im.ts.Cut(0, start)+" "+im.rest(im.after(into.Rel)))
}

// tableAs makes a table with a query's columns, where their types are known, and records the INSERT that fills it.
func (im *importer) tableAs(newName ops.Birth, into *syntax.IntoClause, tree *syntax.Node, query string) {
	if tree.GetSelectStmt() == nil || im.readsTemporary(tree) {
		im.needsObserve("the columns of " + newName.Name + " are known only to a server")
	}
	im.noteEffects(im.refuseHiddenDDL(im.ts))
	bound := im.bind(pgsql.Query, 0, query)
	outputs, names := bound.Outputs, syntax.Strings(into.ColNames)
	if at := slices.IndexFunc(outputs, func(o schema.Output) bool { return im.OutputType(o).IsZero() || im.mayDeriveCollation(bound, o) }); at >= 0 {
		im.needsObserve("the type or collation of " + newName.Name + "." + outputs[at].Name + " is known only to a server")
	}
	storage := im.heapStorage(into.AccessMethod, into.Options, into.TableSpaceName)
	table := im.create(&ops.CreateTable{Birth: newName, Unlogged: into.Rel.Relpersistence == "u", Storage: storage})
	for i, output := range outputs {
		if i >= len(names) {
			names = append(names, output.Name)
		}
		op := &ops.AddColumn{Birth: ops.Birth{In: table.ID, Name: names[i]}, Def: schema.Column{Type: im.OutputType(output)}}
		if source := im.Get(output.Source); source != nil {
			op.Def.Collation = source.Column().Collation
		}
		im.do(op)
	}
	im.forgetToastOptions(table.ID)
	if !into.SkipData {
		im.filled[table.ID] = true
		im.setAside(string(ddl.Writer{Catalog: im.Catalog}.F("INSERT INTO %v (%v)\n%v", table, names, ddl.Text(query))))
	}
}

var mayReadNames = text.Pattern(`(?i)\b(current_(user|role|schema|catalog|database)|session_user|information_schema|(from|join)\s+pg_\w+)\b|::\s*name\b`)

// mayDeriveCollation reports whether a query's column may take a collation from an expression, which is not followed here.
func (im *importer) mayDeriveCollation(query schema.SQL, output schema.Output) bool {
	t := im.OutputType(output)
	if t.Element == 0 && !slices.Contains([]string{"text", "character varying", "character", "name", "citext"}, t.Parts().Base) {
		return false
	}
	// Text that is made from the type name, as in the system catalogs, has the collation "C".
	if output.Source == 0 && t.Parts().Base != "name" && mayReadNames().MatchString(query.Text) {
		return true
	}
	return containsBefore(query.Text, "collate") || output.Source == 0 && slices.ContainsFunc(query.Refs, func(ref schema.Ref) bool {
		e := im.Get(ref.Target)
		return e != nil && e.Column() != nil && (e.Column().Collation != "" || e.Column().Type.Parts().Base == "name")
	})
}
