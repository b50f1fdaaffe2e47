package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) query(n *syntax.SelectStmt) {
	first := n
	for first.Larg != nil {
		first = first.Larg
	}
	if first.IntoClause != nil {
		im.selectInto(first.IntoClause)
	} else if im.ts.Match(1, "*", "from", "pg_catalog", ".") && strings.HasPrefix(im.ts.Get(5).Name(), "pg_restore_") {
		im.remark(noEffect, "the planner's statistics")
	} else if im.onlyLocks() {
		im.remark(noEffect, "advisory locks")
	} else if !im.setConfig(n) {
		// A dump sets the counters of every schema.
		if at := im.ts.NameEnd(1); (im.Only || im.fromDump) && im.ts.Get(at-1).Is("setval") && im.ts.Get(at+1).Kind == syntax.StringToken {
			im.search(syntax.Tokenize(syntax.StringValue(im.ts.Get(at+1))).Names(0), schema.KindSequence, anyOne)
		}
		im.rows()
	}
}

func (im *importer) explain(n *syntax.ExplainStmt) {
	if option(n.Options, "analyze") != nil {
		im.needsObserve("EXPLAIN ANALYZE runs its statement")
	}
	im.remark(noEffect, "EXPLAIN")
}

// rows sets the statement aside, unless it also changes the schema.
func (im *importer) rows() {
	r, truncated := rowsTarget(im.Stmt.Tree), im.Stmt.Tree.GetTruncateStmt().GetRelations()
	if r != nil && !im.isTemporary(namesOf(r)) && r.Schemaname != tempSchema {
		im.search(namesOf(r), schema.AnyRelation, anyOne)
	} else if len(truncated) == 1 && im.find(namesIn(truncated[0]), schema.AnyRelation) == nil {
		im.leaveRunnersTable(namesIn(truncated[0]))
	}
	im.keepRows()
}

func (im *importer) keepRows() {
	im.noteEffects(im.refuseHiddenDDL(im.ts))
	if rowsTarget(im.Stmt.Tree) == nil {
		im.refuseLiteralPassword()
		im.forgetValuesSetBy(im.ts)
	}
	im.setAside(im.Text)
}

// rowsTarget returns the table whose rows a statement changes, if it names just one.
func rowsTarget(n *syntax.Node) *syntax.RangeVar {
	return cmp.Or(n.GetInsertStmt().GetRelation(), n.GetUpdateStmt().GetRelation(), n.GetDeleteStmt().GetRelation(),
		n.GetMergeStmt().GetRelation(), n.GetCopyStmt().GetRelation(), n.GetRefreshMatViewStmt().GetRelation())
}

func (im *importer) setAside(text string) {
	if im.SetAside == nil {
		return
	}
	im.setLocksAside()
	text += ";"
	if im.copiesRows() {
		text += "\n" + im.Rows + `\.`
	}
	place := im.Place()
	place.File = im.file
	im.pending = append(im.pending, data.Statement{Text: text, Place: place, SearchPath: im.path, Settings: im.rowSettings(), Shadowed: im.shadowed(), FromDump: im.fromDump})
}

func (im *importer) rowSettings() data.Settings {
	im.refuseStoredPassword(im.custom)
	settings := slices.Concat(im.values, im.custom)
	if im.replicationRole != "" {
		settings = settings.With(data.ReplicationRole, im.replicationRole)
	}
	// The role comes last, since it may lack the right to set the others.
	return append(settings, im.roleSettings()...)
}

func (im *importer) copiesRows() bool {
	copied := im.Stmt.Tree.GetCopyStmt()
	return im.Rows != "" || copied != nil && copied.IsFrom && copied.Filename == ""
}

// flush hands over the data that has gathered since the last op.
func (im *importer) flush(ddlFollows bool) {
	if len(im.pending) == 0 || im.trying {
		if !ddlFollows {
			im.putInForce(nil)
		}
		return
	}
	run := im.pending
	for i := range run {
		run[i].DDLFollows = ddlFollows
	}
	im.pending = nil
	im.flushes++
	im.putInForce(nil)
	if len(im.Children(0, schema.KindSchema)) == 0 {
		im.defaultSchema()
	}
	im.check(im.SetAside(run))
	im.placeInTransaction(len(run))
}
