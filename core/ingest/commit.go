package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// A migration runs many of the source's transactions and files as one. So what a commit or the end of
// a session does in the source is written out as data records.

// setAsideForSession adds a data statement that the source does not have in so many words.
func (im *importer) setAsideForSession(sql string) {
	if !im.tracksSession() {
		return
	}
	statement := data.Statement{Text: sql + ";", SearchPath: im.path, AtAnchor: true}
	statement.Place.File, statement.Place.Line = im.file, im.Line
	// Deferred triggers run under the settings that hold at the commit.
	if strings.HasPrefix(sql, "SET CONSTRAINTS") {
		statement.Settings = im.rowSettings()
	}
	im.pending = append(im.pending, statement)
}

// setLocalOutsideTransaction takes a SET LOCAL that has no effect under psql, and holds for the file under a runner.
func (im *importer) setLocalOutsideTransaction(name string) {
	if im.isNested {
		im.blockSetsLocal = true
	} else if data.IsCustom(name) && im.tracksSession() {
		im.fail(diag.Refuse(Unsupported, "whether the local value of %s holds depends on whether the file runs in one transaction", name).
			At(diag.Place{File: im.file, Line: im.Line, Text: im.ts.Get(0).Text + " …"}).WithHint(transactionHint))
	}
}

const transactionHint = "put BEGIN and COMMIT around the statements that use it, or name the runner with --runner"

// runCommitActions does what PostgreSQL does at a commit, in its order.
func (im *importer) runCommitActions() {
	im.fireDeferredTriggers()
	im.runOnCommit()
	if len(im.localSettings) > 0 {
		im.resetSettings(im.localSettings...)
		im.custom = im.lasting.custom
	}
	if im.blockSetsLocal {
		im.settings, im.blockSetsLocal = im.lasting, false
	}
}

func (im *importer) initiallyDeferred() (constraints []schema.ID) {
	for e := range im.Catalog.Tree(0) {
		if deferral := e.Deferral(); deferral != nil && deferral.InitiallyDeferred {
			constraints = append(constraints, e.ID)
		}
	}
	return constraints
}

// fireDeferredTriggers also ends the effect of the source's own SET CONSTRAINTS.
func (im *importer) fireDeferredTriggers() {
	deferred, fired := im.queuedTriggers, ""
	if im.setsConstraints {
		deferred, fired = im.initiallyDeferred(), "ALL"
	}
	var names []string
	for _, id := range deferred {
		if e := im.Get(id); e != nil {
			names = append(names, pgsql.Ident(im.SchemaOf(id).Name)+"."+pgsql.Ident(e.Name))
		}
	}
	im.queuedTriggers, im.setsConstraints = nil, false
	if fired == "" {
		fired = strings.Join(names, ", ")
	}
	if fired != "" {
		im.setAsideForSession("SET CONSTRAINTS " + fired + " IMMEDIATE")
	}
	if len(names) > 0 {
		im.setAsideForSession("SET CONSTRAINTS " + strings.Join(names, ", ") + " DEFERRED")
	}
}

// commitForRunner ends the transaction that a runner has opened around a file or a changeset.
func (im *importer) commitForRunner() {
	im.runCommitActions()
	if len(im.savepoints) > 0 && last(im.savepoints).byRunner {
		im.commit(last(im.savepoints))
		im.savepoints = nil
	}
	if len(im.savepoints) == 0 {
		im.settings = im.lasting
	}
}

// commitUpTo follows the commits that the runner makes inside a file, before a line.
func (im *importer) commitUpTo(line int) {
	for ; len(im.commitLines) > 0 && im.commitLines[0] <= line; im.commitLines = im.commitLines[1:] {
		im.commitForRunner()
	}
}

// clearSession removes what the records have left in the session.
func (im *importer) clearSession() {
	im.resetSettings(slices.Concat(im.localSettings, im.sessionSettings)...)
	im.discardTemporary()
	for _, name := range im.prepared {
		im.setAsideForSession("DEALLOCATE " + pgsql.Ident(name))
	}
	im.prepared = nil
}
