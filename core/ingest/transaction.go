package ingest

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

type savepoint struct {
	name                  string
	ops, pending, flushes int
	settings, lasting     settings
	temporary             map[string]bool
	place                 diag.Place
	// firstOp is ops, less the op that anchors changes to rows from before the savepoint.
	firstOp int
	// byRunner marks the start of a transaction that the runner opens.
	byRunner bool
	unlogged
	sessionState
}

func (im *importer) transaction(n *syntax.TransactionStmt) {
	named := slices.IndexFunc(im.savepoints, func(s savepoint) bool { return s.name == n.SavepointName })
	switch n.Kind {
	case syntax.TRANS_STMT_BEGIN, syntax.TRANS_STMT_START:
		if named < 0 {
			im.save("")
		}
	case syntax.TRANS_STMT_SAVEPOINT:
		im.save(n.SavepointName)
	case syntax.TRANS_STMT_COMMIT, syntax.TRANS_STMT_ROLLBACK:
		rollsBack := n.Kind == syntax.TRANS_STMT_ROLLBACK && named >= 0
		if rollsBack {
			im.rollBack(im.savepoints[named])
		}
		im.runCommitActions()
		if !rollsBack && named >= 0 {
			im.commit(im.savepoints[named])
		}
		im.settings, im.savepoints, im.locks = im.lasting, nil, nil
		if n.Chain {
			im.save("")
		}
	case syntax.TRANS_STMT_RELEASE, syntax.TRANS_STMT_ROLLBACK_TO:
		if named < 0 {
			im.invalid("there is no savepoint %s", n.SavepointName)
		}
		if n.Kind == syntax.TRANS_STMT_ROLLBACK_TO {
			im.rollBack(im.savepoints[named])
			named--
		}
		im.savepoints = im.savepoints[named+1:]
	default:
		im.unsupported("a prepared transaction")
	}
}

// save puts the newest savepoint first.
func (im *importer) save(name string) {
	point := savepoint{
		name: name, place: diag.Place{File: im.file, Line: im.Line},
		ops: len(im.author.Added()), firstOp: len(im.author.Added()), pending: len(im.pending), flushes: im.flushes,
		settings: im.settings, lasting: im.lasting, temporary: maps.Clone(im.temporary), unlogged: im.unlogged, sessionState: im.sessionState,
	}
	im.savepoints = append([]savepoint{point}, im.savepoints...)
}

// lock holds a LOCK back for the changes to rows that it guards. DDL takes its own locks.
func (im *importer) lock() {
	if len(im.savepoints) == 0 || im.fromDump {
		im.remark(noEffect, im.verb())
		return
	}
	im.locks = append(slices.Clip(im.locks), im.statement)
}

// setLocksAside leaves out one whose table has been renamed or dropped since, which took the strongest lock.
func (im *importer) setLocksAside() {
	locks := im.locks
	im.locks = nil
	for _, lock := range locks {
		isGone := func(table *syntax.Node) bool { return im.find(namesIn(table), schema.AnyRelation) == nil }
		if !slices.ContainsFunc(lock.Stmt.Tree.GetLockStmt().Relations, isGone) {
			im.setAside(lock.Text)
		}
	}
}

// commit records that the ops since a BEGIN belong together. Its last changes to rows get their op only when they are flushed.
func (im *importer) commit(begun savepoint) {
	if im.fromDump || im.discardsOps {
		return
	}
	endsInRows := len(im.pending) > 0 && (im.flushes != begun.flushes || len(im.pending) > begun.pending)
	switch {
	case endsInRows && im.committed == nil:
		im.committed = &begun
	case len(im.author.Added()) > begun.firstOp+1:
		im.author.InOneTransaction(begun.firstOp)
	}
}

// placeInTransaction gives the op that anchors some statements, just flushed, to the transaction that they were in.
func (im *importer) placeInTransaction(statements int) {
	committed := im.committed
	im.committed = nil
	if committed != nil {
		im.author.InOneTransaction(committed.firstOp)
	}
	if len(im.savepoints) == 0 {
		return
	}
	switch open := &im.savepoints[len(im.savepoints)-1]; {
	case open.flushes != im.flushes-1:
	case open.pending == statements:
		open.firstOp = len(im.author.Added())
	case committed != nil:
		open.firstOp = committed.firstOp // the two share the op
	}
}

func (im *importer) rollBack(to savepoint) {
	im.catalogChanged()
	if to.flushes != im.flushes {
		im.unsupported("a ROLLBACK of DDL that follows changes to rows")
	}
	undone := im.undoneBy(to)
	im.author.Rewind(to.ops)
	moves := im.counterMoves(undone)
	im.constraintTriggers = nil
	im.unlogged, im.sessionState = to.unlogged, to.sessionState
	im.pending, im.settings, im.lasting, im.temporary = append(im.pending[:to.pending], moves...), to.settings, to.lasting, maps.Clone(to.temporary)
}

// endSession commits and clears the session. It warns of a transaction that is left open, which psql would roll back and a runner commit.
func (im *importer) endSession() {
	im.commitForRunner()
	im.clearSession()
	if len(im.savepoints) > 0 && last(im.savepoints).name == "" {
		begun := last(im.savepoints).place
		im.remarkAt(begun, neverEnded, begun.String())
	}
}
