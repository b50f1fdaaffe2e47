package ingest

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

var checkOptions = map[syntax.ViewCheckOption]string{syntax.LOCAL_CHECK_OPTION: "local", syntax.CASCADED_CHECK_OPTION: "cascaded"}

func (im *importer) createView(n *syntax.ViewStmt) {
	im.refuseLiteralPassword()
	names := namesOf(n.View)
	if im.readsTemporary(n.Query) {
		names = []string{tempSchema, n.View.Relname}
	}
	newName := im.newName(names)
	def := ops.ViewDef{Columns: syntax.Strings(n.Aliases)}
	def.Def.Options = optionsOf(n.Options)
	end := im.ts.Len()
	if check, ok := checkOptions[n.WithCheckOption]; ok {
		def.Def.Options = def.Def.Options.With(schema.Option{Name: "check_option", Value: check})
		for end--; !im.ts.Get(end).Is("with"); {
			end--
		}
	}
	query := im.ts.Cut(im.ts.Until(im.after(n.View), "as")+1, end)
	if im.ts.Get(im.ts.Index(n.View.Location) - 2).Is("recursive") {
		query = string(ddl.Writer{}.F("WITH RECURSIVE %[1]v (%[2]v) AS (%[3]v) SELECT %[2]v FROM %[1]v", newName.Name, def.Columns, ddl.Text(query)))
	}
	def.Def.Query = im.bindTree(pgsql.Query, 0, query, n.Query)
	if old := im.Find(newName.In, schema.KindView, newName.Name); old != nil && n.Replace {
		im.replaceView(old, def)
	} else {
		im.create(&ops.CreateView{Birth: newName, ViewDef: def})
	}
}

func (im *importer) replaceView(old *schema.Element, def ops.ViewDef) {
	for i, column := range im.Columns(old.ID) {
		var name string
		if i < len(def.Columns) {
			name = def.Columns[i]
		} else if i < len(def.Def.Query.Outputs) {
			name = def.Def.Query.Outputs[i].Name
		}
		if name != column.Name || i >= len(def.Def.Query.Outputs) {
			im.invalid("CREATE OR REPLACE VIEW cannot drop, move or rename %s", im.Describe(column))
		}
		// Nor can it change a type, so the old view gives the types that cannot be derived from the new query.
		if output := &def.Def.Query.Outputs[i]; output.Source == 0 && output.Type.IsZero() || im.Get(output.Source) != nil && im.Get(output.Source).Parent == old.ID {
			output.Source, output.Type = 0, im.TypeOf(column)
		}
	}
	err := catch(func() { im.do(&ops.ReplaceView{On: old.ID, ViewDef: def}) })
	if diag.Is(err, ops.RuleValid) && im.readsItself(old.ID, def.Def.Query) {
		im.unsupported("a view that reads itself, and so fails whenever it is queried,")
	}
	im.check(err)
}

// readsItself reports whether a query reads a view, directly or through others.
func (im *importer) readsItself(view schema.ID, query schema.SQL) bool {
	seen := map[schema.ID]bool{}
	var reads func(query schema.SQL) bool
	reads = func(query schema.SQL) bool {
		return slices.ContainsFunc(query.Refs, func(ref schema.Ref) bool {
			e, isNew := im.Get(ref.Target), !seen[ref.Target]
			seen[ref.Target] = true
			return ref.Target == view || isNew && e != nil && e.View() != nil && reads(e.View().Query)
		})
	}
	return reads(query)
}

func (im *importer) readsTemporary(query *syntax.Node) bool {
	reads := false
	if len(im.temporary) > 0 {
		syntax.Walk(query, func(t syntax.Tree) bool {
			r, ok := t.(*syntax.RangeVar)
			reads = reads || ok && im.isTemporary(namesOf(r))
			return !reads
		})
	}
	return reads
}

// createAs handles CREATE MATERIALIZED VIEW and CREATE TABLE AS.
func (im *importer) createAs(n *syntax.CreateTableAsStmt) {
	newName := im.newName(namesOf(n.Into.Rel))
	if n.IfNotExists && im.taken(newName) {
		return
	}
	end := im.ts.Len()
	if im.ts.Match(end-2, "with", "data") {
		end -= 2
	} else if n.Into.SkipData {
		end -= 3
	}
	query := im.ts.Cut(im.ts.Until(im.after(n.Into.Rel), "as")+1, end)
	if n.Objtype != syntax.OBJECT_MATVIEW {
		im.tableAs(newName, n.Into, n.Query, query)
		return
	}
	def := schema.View{Query: im.bindTree(pgsql.Query, 0, query, n.Query), NoData: n.Into.SkipData, Storage: im.heapStorage(n.Into.AccessMethod, n.Into.Options, n.Into.TableSpaceName)}
	view := im.create(&ops.CreateView{Birth: newName, ViewDef: ops.ViewDef{Materialized: true, Def: def, Columns: syntax.Strings(n.Into.ColNames)}})
	im.forgetToastOptions(view.ID)
}
