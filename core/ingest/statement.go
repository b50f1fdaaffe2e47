package ingest

import (
	"reflect"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
)

// run takes one statement of a source.
func (im *importer) run(s *statement) {
	im.statement, im.focus, im.presumed, im.isPassedOver = s, 0, Step{}, false
	mark, handed := len(im.author.Added()), im.handed
	err := catch(func() { divertible(im.dispatch) })
	switch {
	case diag.Is(err, NeedsObserve) && im.Observer != nil && handed == im.handed:
		im.statement, im.focus = s, 0
		im.author.Rewind(mark)
		im.observe()
	case diag.Is(err, ops.RuleExists) && im.fromDump && s.ts.Until(0, "drop") < s.ts.Len() && handed == im.handed:
		// pg_dump --clean first drops all that it is about to create.
		im.author.Rewind(mark)
		im.remark(noEffect, "the drops of pg_dump --clean")
	case err != nil:
		im.fail(err)
	case im.Observer != nil:
		im.queueStep()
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
		im.isPassedOver = true
		im.remark(noEffect, "the checks and clean-ups of a script that retrofit wrote")
		return
	}
	im.refuseEventTriggers()
	node := unwrap(im.Stmt.Tree)
	if !im.definition(node) && !im.change(node) && !im.other(node) && !im.verbatim(node) {
		im.unsupported(im.verb())
	}
}

// isHousekeeping reports whether the mark stands between the statement's first words, where no string or body can be.
func (im *importer) isHousekeeping() bool {
	head, _, isMarked := strings.Cut(im.Text, ddl.HousekeepingMark)
	return isMarked && slices.Contains([]string{"DO ", "CREATE INDEX CONCURRENTLY ", "CREATE UNIQUE INDEX CONCURRENTLY "}, head)
}

// unwrap returns the one struct that a Node holds.
func unwrap(node *pgsql.Node) any {
	return reflect.ValueOf(node.Node).Elem().Field(0).Interface()
}

// definition takes the statements that make an element.
func (im *importer) definition(node any) bool {
	switch n := node.(type) {
	case *pgsql.CreateSchemaStmt:
		im.createSchema(n)
	case *pgsql.CreateExtensionStmt:
		im.createExtension(n)
	case *pgsql.CreateStmt:
		im.createTable(n)
	case *pgsql.CreateTableAsStmt:
		im.createAs(n)
	case *pgsql.IndexStmt:
		im.createIndex(n)
	case *pgsql.CreateSeqStmt:
		im.createSequence(n)
	case *pgsql.ViewStmt:
		im.createView(n)
	case *pgsql.CreateEnumStmt:
		im.createEnum(n)
	case *pgsql.CreateDomainStmt:
		im.createDomain(n)
	case *pgsql.CompositeTypeStmt:
		im.createComposite(n)
	case *pgsql.CreateRangeStmt:
		im.createRange(n)
	case *pgsql.CreateFunctionStmt:
		im.createRoutine(n)
	case *pgsql.CreateTrigStmt:
		im.createTrigger(n)
	case *pgsql.CreatePolicyStmt:
		im.createPolicy(n)
	default:
		return false
	}
	return true
}

// change takes the statements that alter or drop one.
func (im *importer) change(node any) bool {
	switch n := node.(type) {
	case *pgsql.AlterTableStmt:
		im.alterTable(n)
	case *pgsql.AlterSeqStmt:
		im.alterSequence(n)
	case *pgsql.AlterEnumStmt:
		im.alterEnum(n)
	case *pgsql.AlterDomainStmt:
		im.alterDomain(n)
	case *pgsql.AlterFunctionStmt:
		im.alterRoutine(n)
	case *pgsql.AlterPolicyStmt:
		im.alterPolicy(n)
	case *pgsql.AlterExtensionStmt:
		im.updateExtension(n)
	case *pgsql.RenameStmt:
		im.rename(n)
	case *pgsql.AlterObjectSchemaStmt:
		im.setSchema(n)
	case *pgsql.AlterOwnerStmt:
		im.alterOwner(n)
	case *pgsql.CommentStmt:
		im.comment(n)
	case *pgsql.SecLabelStmt:
		im.securityLabel(n)
	case *pgsql.AlterObjectDependsStmt:
		im.dependsOnExtension(n)
	case *pgsql.GrantStmt:
		im.grant(n)
	case *pgsql.AlterDefaultPrivilegesStmt:
		im.grantDefault(n)
	case *pgsql.DropStmt:
		im.dropAll(n)
	case *pgsql.ClusterStmt:
		im.cluster(n)
	default:
		return false
	}
	return true
}

// other takes the statements that are about rows, the session or the cluster.
func (im *importer) other(node any) bool {
	switch n := node.(type) {
	case *pgsql.SelectStmt:
		im.query(n)
	case *pgsql.InsertStmt, *pgsql.UpdateStmt, *pgsql.DeleteStmt, *pgsql.MergeStmt, *pgsql.CopyStmt, *pgsql.TruncateStmt,
		*pgsql.CallStmt, *pgsql.RefreshMatViewStmt, *pgsql.ConstraintsSetStmt, *pgsql.PrepareStmt, *pgsql.ExecuteStmt,
		*pgsql.DeallocateStmt, *pgsql.DeclareCursorStmt, *pgsql.FetchStmt, *pgsql.ClosePortalStmt:
		im.rows()
	case *pgsql.DoStmt:
		im.block(n)
	case *pgsql.VariableSetStmt:
		im.set(n)
	case *pgsql.TransactionStmt:
		im.transaction(n)
	case *pgsql.DiscardStmt:
		im.discard()
	case *pgsql.ExplainStmt:
		im.explain(n)
	case *pgsql.LockStmt:
		im.lock()
	case *pgsql.VacuumStmt, *pgsql.ReindexStmt, *pgsql.CheckPointStmt, *pgsql.NotifyStmt, *pgsql.ListenStmt,
		*pgsql.UnlistenStmt, *pgsql.VariableShowStmt, *pgsql.LoadStmt, *pgsql.AlterCollationStmt:
		im.remark(noEffect, im.verb())
	case *pgsql.AlterDatabaseSetStmt:
		im.setSessionDefault(sessionDefault{database: n.Dbname}, n.Setstmt)
	case *pgsql.AlterRoleSetStmt:
		im.setRoleDefault(n)
	case *pgsql.CreateRoleStmt, *pgsql.AlterRoleStmt, *pgsql.DropRoleStmt, *pgsql.GrantRoleStmt,
		*pgsql.CreatedbStmt, *pgsql.AlterDatabaseStmt, *pgsql.AlterDatabaseRefreshCollStmt, *pgsql.DropdbStmt,
		*pgsql.CreateTableSpaceStmt, *pgsql.AlterTableSpaceOptionsStmt, *pgsql.DropTableSpaceStmt, *pgsql.AlterSystemStmt,
		*pgsql.CreateSubscriptionStmt, *pgsql.AlterSubscriptionStmt, *pgsql.DropSubscriptionStmt:
		im.leaveToCluster()
	case *pgsql.DropOwnedStmt, *pgsql.ReassignOwnedStmt, *pgsql.AlterTableMoveAllStmt, *pgsql.ImportForeignSchemaStmt,
		*pgsql.AlterExtensionContentsStmt:
		im.unreadable("what " + im.verb() + " does depends on the server")
	default:
		return false
	}
	return true
}
