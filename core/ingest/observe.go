package ingest

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Step is one thing for an Observer to do.
type Step struct {
	// SearchPath, if it is given, starts a new session in place of running a statement.
	SearchPath []string
	// SQL has no semicolon. Rows are those of a COPY … FROM stdin.
	SQL, Rows string
	Copies    bool
	// Roles and Schemas are those that the statement takes to exist.
	Roles, Schemas []string
	// Keys are the foreign keys that it adds to tables that no source makes.
	Keys  []*schema.Element
	Place diag.Place
}

// Observer runs a source on a real server.
type Observer interface {
	// Observe runs the steps since its last call, and then a statement. It appends to the author what
	// that statement did to the catalog, as the effect of the raw script.
	Observe(earlier []Step, statement Step, author *history.Author, script oplog.OpID) error
}

// step is the current statement, as an observer is to run it.
func (im *importer) step() Step {
	step := im.presumed
	step.SQL, step.Rows, step.Copies, step.Place = im.Text, im.Rows, im.copiesRows(), im.Place()
	step.Place.File = im.file
	if im.Meta {
		step.SQL = im.Text[1:]
	}
	return step
}

// queueStep keeps the statement for the observer, which runs it only if an unreadable one follows.
// Nothing that reaches beyond the throwaway database is run: no statement on the cluster, and no password.
func (im *importer) queueStep() {
	step := im.step()
	if !im.Meta {
		step.SQL = im.withoutPassword()
	}
	// The server may have a stand-in for the extension.
	if n := im.Stmt.Tree.GetCreateExtensionStmt(); n != nil && !n.IfNotExists {
		step.SQL = "CREATE EXTENSION IF NOT EXISTS " + im.rest(2)
	}
	if im.isSkipped || im.Meta && !step.Copies {
		step.SQL = ""
	}
	im.backlog = append(im.backlog, step)
}

func (im *importer) observe() {
	step := im.step()
	step.SQL = im.storableScript()
	im.noticeDefaultPath()
	im.forgetValuesSetBy(im.ts)
	im.noteSessionChanges(im.ts, false)
	im.do(&ops.RunRawScript{In: im.defaultSchema(), SQL: im.withSearchPath(im.withRole(step.SQL))})
	im.check(im.Observer.Observe(im.backlog, step, im.author, last(im.author.Added()).ID))
	im.backlog, im.constraintTriggers = nil, nil
	im.flushes++
	im.catalogChanged()
	im.findEventTriggers()
	im.remark(observed, im.place().String())
}
