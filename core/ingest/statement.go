package ingest

import (
	"reflect"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
)

// run handles one statement of a source.
func (im *importer) run(s *statement) {
	im.statement, im.focus, im.presumed, im.isSkipped = s, 0, Step{}, false
	mark, flushes := len(im.author.Added()), im.flushes
	err := catch(func() { divertible(im.dispatch) })
	switch {
	case diag.Is(err, NeedsObserve) && im.Observer != nil && flushes == im.flushes:
		im.statement, im.focus = s, 0
		im.author.Rewind(mark)
		im.observe()
	case diag.Is(err, ops.RuleExists) && im.fromDump && s.ts.Until(0, "drop") < s.ts.Len() && flushes == im.flushes:
		// pg_dump --clean first drops all that it is about to create.
		im.author.Rewind(mark)
		im.remark(noEffect, "the drops of pg_dump --clean")
	case err != nil:
		im.fail(err)
	case im.Observer != nil:
		im.queueStep()
	}
	if im.commitsEachStatement() {
		im.runCommitActions()
	}
}

func (im *importer) dispatch() {
	if im.Meta {
		im.psqlCommand()
		return
	}
	for _, newer := range im.Newer {
		if needed := newer.Form.Engine(); needed > im.author.Engine {
			im.focus = newer.At
			im.fail(diag.Refuse(ops.RuleEngine, "this needs PostgreSQL %d, and the schema's engine version is %d", needed, im.author.Engine).
				WithHint("if the server is newer, say so with retrofit schema engine %d", needed))
		}
	}
	if im.isHousekeeping() {
		im.isSkipped = true
		im.remark(noEffect, "the checks and clean-ups of a script that retrofit wrote")
		return
	}
	if im.isOnWorkingObject() || im.isOnTwin() {
		im.isSkipped = true
		im.remark(noEffect, "the working objects of a script that retrofit wrote")
		return
	}
	if path := im.userPath(); path != nil && im.Stmt.Tree.GetTransactionStmt() == nil {
		written := im.path
		im.path = path
		defer func() {
			if slices.Equal(im.path, path) { // otherwise the statement has set it
				im.path = written
			}
		}()
	}
	im.refuseEventTriggers()
	node := unwrap(im.Stmt.Tree)
	if !im.definition(node) && !im.change(node) && !im.other(node) && !im.verbatim(node) {
		im.unsupported(im.verb())
	}
}

// isHousekeeping reports whether retrofit wrote the statement. Its mark counts only among the first words, and so never in a string.
func (im *importer) isHousekeeping() bool {
	head, _, isMarked := strings.Cut(im.Text, ddl.HousekeepingMark)
	return isMarked && slices.Contains([]string{"DO ", "CREATE INDEX CONCURRENTLY ", "CREATE UNIQUE INDEX CONCURRENTLY "}, head)
}

// unwrap returns the one struct that a Node holds.
func unwrap(node *syntax.Node) any {
	return reflect.ValueOf(node.Node).Elem().Field(0).Interface()
}

// definition handles the statements that make an element.
func (im *importer) definition(node any) bool {
	switch n := node.(type) {
	case *syntax.CreateSchemaStmt:
		im.createSchema(n)
	case *syntax.CreateExtensionStmt:
		im.createExtension(n)
	case *syntax.CreateStmt:
		im.createTable(n)
	case *syntax.CreateTableAsStmt:
		im.createAs(n)
	case *syntax.IndexStmt:
		im.createIndex(n)
	case *syntax.CreateSeqStmt:
		im.createSequence(n)
	case *syntax.ViewStmt:
		im.createView(n)
	case *syntax.CreateEnumStmt:
		im.createEnum(n)
	case *syntax.CreateDomainStmt:
		im.createDomain(n)
	case *syntax.CompositeTypeStmt:
		im.createComposite(n)
	case *syntax.CreateRangeStmt:
		im.createRange(n)
	case *syntax.CreateFunctionStmt:
		im.createRoutine(n)
	case *syntax.CreateTrigStmt:
		im.createTrigger(n)
	case *syntax.CreatePolicyStmt:
		im.createPolicy(n)
	default:
		return false
	}
	return true
}

// change handles the statements that alter or drop one.
func (im *importer) change(node any) bool {
	switch n := node.(type) {
	case *syntax.AlterTableStmt:
		im.alterTable(n)
	case *syntax.AlterSeqStmt:
		im.alterSequence(n)
	case *syntax.AlterEnumStmt:
		im.alterEnum(n)
	case *syntax.AlterDomainStmt:
		im.alterDomain(n)
	case *syntax.AlterFunctionStmt:
		im.alterRoutine(n)
	case *syntax.AlterPolicyStmt:
		im.alterPolicy(n)
	case *syntax.AlterExtensionStmt:
		im.updateExtension(n)
	case *syntax.RenameStmt:
		im.rename(n)
	case *syntax.AlterObjectSchemaStmt:
		im.setSchema(n)
	case *syntax.AlterOwnerStmt:
		im.alterOwner(n)
	case *syntax.CommentStmt:
		im.comment(n)
	case *syntax.SecLabelStmt:
		im.securityLabel(n)
	case *syntax.AlterObjectDependsStmt:
		im.dependsOnExtension(n)
	case *syntax.GrantStmt:
		im.grant(n)
	case *syntax.AlterDefaultPrivilegesStmt:
		im.grantDefault(n)
	case *syntax.DropStmt:
		im.dropAll(n)
	case *syntax.ClusterStmt:
		im.cluster(n)
	default:
		return false
	}
	return true
}

// other handles the statements that are about rows, the session or the cluster.
func (im *importer) other(node any) bool {
	switch n := node.(type) {
	case *syntax.SelectStmt:
		im.query(n)
	case *syntax.InsertStmt, *syntax.UpdateStmt, *syntax.DeleteStmt, *syntax.MergeStmt, *syntax.CopyStmt, *syntax.TruncateStmt,
		*syntax.CallStmt, *syntax.RefreshMatViewStmt, *syntax.ConstraintsSetStmt, *syntax.PrepareStmt, *syntax.ExecuteStmt,
		*syntax.DeallocateStmt, *syntax.DeclareCursorStmt, *syntax.FetchStmt, *syntax.ClosePortalStmt:
		im.rows()
	case *syntax.DoStmt:
		im.block(n)
	case *syntax.VariableSetStmt:
		im.set(n)
	case *syntax.TransactionStmt:
		im.transaction(n)
	case *syntax.DiscardStmt:
		im.discard()
	case *syntax.ExplainStmt:
		im.explain(n)
	case *syntax.LockStmt:
		im.lock()
	case *syntax.VacuumStmt, *syntax.ReindexStmt, *syntax.CheckPointStmt, *syntax.NotifyStmt, *syntax.ListenStmt,
		*syntax.UnlistenStmt, *syntax.VariableShowStmt, *syntax.LoadStmt, *syntax.AlterCollationStmt:
		im.remark(noEffect, im.verb())
	case *syntax.AlterDatabaseSetStmt:
		im.setSessionDefault(sessionDefault{database: n.Dbname}, n.Setstmt)
	case *syntax.AlterRoleSetStmt:
		im.setRoleDefault(n)
	case *syntax.CreateRoleStmt, *syntax.AlterRoleStmt, *syntax.DropRoleStmt, *syntax.GrantRoleStmt,
		*syntax.CreatedbStmt, *syntax.AlterDatabaseStmt, *syntax.AlterDatabaseRefreshCollStmt, *syntax.DropdbStmt,
		*syntax.CreateTableSpaceStmt, *syntax.AlterTableSpaceOptionsStmt, *syntax.DropTableSpaceStmt, *syntax.AlterSystemStmt,
		*syntax.CreateSubscriptionStmt, *syntax.AlterSubscriptionStmt, *syntax.DropSubscriptionStmt:
		im.leaveToCluster()
	case *syntax.DropOwnedStmt, *syntax.ReassignOwnedStmt, *syntax.AlterTableMoveAllStmt, *syntax.ImportForeignSchemaStmt,
		*syntax.AlterExtensionContentsStmt:
		im.needsObserve("what " + im.verb() + " does depends on the server")
	default:
		return false
	}
	return true
}
