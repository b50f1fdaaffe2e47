package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A runner's own tables are not imported. If a hand-written file creates one, scripts create it too, unless it exists.

// bookkeeping is what an import knows of runners' tables.
type bookkeeping struct {
	// parts are their names, and those of their indexes and sequences. The value says that the source makes the table itself.
	parts map[string]bool
	// byColumns are the tables of a dump that are recognized as a runner's by their columns.
	byColumns []string
}

// findByColumns looks through a dump before it is read, since a table's sequence may come before the table.
func (im *importer) findByColumns(src source.Source) {
	if im.Compared || !src.Live && !src.IsDump() {
		return
	}
	for _, name := range runner.TableNames() {
		at := strings.Index(src.Text, "."+name+" (")
		if at < 0 || runner.OwnsTable(name, nil) {
			continue
		}
		line := strings.LastIndexByte(src.Text[:at], '\n') + 1
		for stmt := range syntax.Statements(src.Text[line:]) {
			ts := syntax.Tokenize(stmt.Text)
			open := ts.Find(0, "(")
			var columns []string
			for _, item := range ts.Items(open+1, ts.Next(open)-1) {
				if !ts.Get(item[0]).Is("constraint") {
					columns = append(columns, ts.Get(item[0]).Name())
				}
			}
			if ts.Match(0, "create", "table") && runner.OwnsTable(name, columns) {
				im.byColumns = append(im.byColumns, name)
			}
			break
		}
	}
}

func (im *importer) isRunnersTable(name string) bool {
	return name == ledger.Table || runner.MayOwnTable(name) && (runner.OwnsTable(name, nil) || im.runner.Creates(name) || slices.Contains(im.byColumns, name))
}

// isRunnersSchema is false for a schema that a hand-written source creates.
func (im *importer) isRunnersSchema(home string) bool {
	return runner.OwnsSchema(home) && !im.manages(home)
}

// runnersTableOf returns the runner's table that a relation is, or is a sequence or index of, or "".
func (im *importer) runnersTableOf(name string) string {
	if _, known := im.parts[name]; known || im.isRunnersTable(name) {
		return name
	}
	for _, suffix := range []string{"_id_seq", "_index_seq", "_pkey"} {
		if table, found := strings.CutSuffix(name, suffix); found && im.isRunnersTable(table) {
			return table
		}
	}
	return ""
}

// leaveRunnersTable abandons a statement on a relation that is in no oplog, if that is a runner's.
func (im *importer) leaveRunnersTable(names []string) {
	name, home := last(names), im.searched(names)
	if len(names) > 1 && im.isRunnersSchema(home[0]) {
		panic(diversion(func() { im.skipRunnersTable("schema " + home[0]) }))
	}
	table := im.runnersTableOf(name)
	if table == "" {
		return
	}
	panic(diversion(func() {
		if im.parts == nil {
			im.parts = map[string]bool{}
		}
		tree := im.Stmt.Tree
		if tree.GetCreateStmt() != nil || tree.GetCreateSeqStmt() != nil {
			im.parts[table] = !im.fromDump && table != ledger.Table && !im.runner.Creates(table)
		}
		if index := tree.GetIndexStmt(); index != nil {
			im.parts[index.Idxname] = im.parts[table]
		}
		if im.parts[table] && rowsTarget(tree) == nil && tree.GetSelectStmt() == nil {
			im.keepUnlessDone()
		} else {
			im.skipRunnersTable(table)
		}
	}))
}

func (im *importer) skipRunnersTable(table string) {
	im.isSkipped = !im.isNested
	if !im.Compared {
		im.remark(ofRunner, table)
	}
}

// keepUnlessDone keeps a statement on a runner's table, in a form that does nothing where the runner has made the table already.
func (im *importer) keepUnlessDone() {
	sql := im.Text
	if im.objectText != "" {
		sql = im.objectText
	}
	if im.Stmt.Tree.GetIndexStmt().GetConcurrent() {
		sql = im.ts.Cut(0, im.ts.Until(0, "concurrently")) + " " + im.rest(im.ts.Until(0, "concurrently")+1)
	}
	const done = "duplicate_table OR duplicate_object OR duplicate_column OR invalid_table_definition"
	home := im.FindSchema(im.Home)
	for i, t := range slices.Backward(im.ts.List) {
		if named := im.FindSchema(t.Name()); named != nil && im.ts.Get(i+1).Is(".") {
			home = named
		}
	}
	if home == nil {
		home = im.Get(im.defaultSchema())
	}
	im.addSetting(home.ID, im.withSearchPath("DO "+syntax.Dollar(" BEGIN "+sql+"; EXCEPTION WHEN "+done+" THEN NULL; END ")), nil)
	im.remark(runnersKept, im.verb())
}

// newRelation is destination for a table or a sequence, which may be a runner's.
func (im *importer) newRelation(names []string) ops.Birth {
	if !im.Compared && names[0] != tempSchema && im.provider(names) == "" && im.find(names, schema.ClassNames) == nil {
		im.leaveRunnersTable(names)
	}
	return im.newName(names)
}

// isOnWorkingObject reports whether a statement of a dump or a live catalog is about an object that a half-done script
// has made for itself. The ledger is passed over as a runner's table is, with its rows.
func (im *importer) isOnWorkingObject() bool {
	if !im.fromDump || im.Compared || !strings.Contains(im.Text, schema.WorkingPrefix) {
		return false
	}
	end := im.ts.Len()
	if im.Stmt.Tree.GetCreateStmt() != nil {
		end = im.ts.Until(0, "(") // a working column or check does not make the table one
	}
	return slices.ContainsFunc(im.ts.List[:end], func(t syntax.Token) bool {
		return t.IsName() && strings.HasPrefix(t.Name(), schema.WorkingPrefix) && !strings.HasPrefix(t.Name(), ledger.Table)
	})
}

// isOnTwin reports whether a statement of a release's expand is about a cast's second column, or an index or check of that.
func (im *importer) isOnTwin() bool {
	return !im.fromDump && strings.Contains(im.Text, ops.TwinPrefix) && slices.ContainsFunc(im.ts.List, func(t syntax.Token) bool {
		return t.IsName() && strings.HasPrefix(t.Name(), ops.TwinPrefix)
	})
}
