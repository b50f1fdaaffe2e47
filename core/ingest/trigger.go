package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// The timings and events, by the parser's bits.
var (
	timings = map[int32]string{0: "after", 1 << 1: "before", 1 << 6: "instead_of"}
	events  = []string{2: "insert", 3: "delete", 4: "update", 5: "truncate"}
)

func (im *importer) createTrigger(n *syntax.CreateTrigStmt) {
	im.refuseLiteralPassword()
	table := im.relation(namesOf(n.Relation), schema.KindTable|schema.KindView, false).ID
	at := im.after(n.Relation)
	def := schema.Trigger{
		Timing: timings[n.Timing], Columns: im.columns(table, n.Columns), PerRow: n.Row, Constraint: n.Isconstraint,
		When:     im.bindTree(pgsql.TriggerWhen, table, im.insideAfter(at, "when"), n.WhenClause),
		Call:     im.bindTree(pgsql.TriggerCall, table, im.rest(max(im.ts.Find(at, "execute", "function"), im.ts.Find(at, "execute", "procedure"))+2), im.Stmt.Tree),
		Deferral: schema.Deferral{Deferrable: n.Deferrable || n.Initdeferred, InitiallyDeferred: n.Initdeferred},
	}
	for bit, event := range events {
		if n.Events&(1<<bit) != 0 {
			def.Events = append(def.Events, event)
		}
	}
	for _, node := range n.TransitionRels {
		if transition := node.GetTriggerTransition(); transition.IsNew {
			def.NewTable = transition.Name
		} else {
			def.OldTable = transition.Name
		}
	}
	if n.Constrrel != nil {
		def.From = im.mentioned(n.Constrrel, schema.KindTable).ID
	}
	op := &ops.CreateTrigger{Birth: ops.Birth{In: table, Name: n.Trigname}, Def: def}
	old := im.Child(table, schema.KindTrigger, n.Trigname)
	if old != nil && n.Replace {
		im.do(ops.Dropping(old))
	}
	if n.Replace && n.Row {
		im.dropPartitionTriggers(table, n.Trigname)
	}
	im.do(op)
	if n.Isconstraint {
		im.constraintTriggers = nil
	}
	if old != nil && old.Comment != "" {
		im.do(ops.Commenting(im.Get(op.ID), old.Comment))
	}
}

func (im *importer) createPolicy(n *syntax.CreatePolicyStmt) {
	table := im.relation(namesOf(n.Table), schema.KindTable, false).ID
	def := schema.Policy{Command: unless(n.CmdName, "all"), Restrictive: !n.Permissive}
	im.do(&ops.CreatePolicy{Birth: ops.Birth{In: table, Name: n.PolicyName}, Def: im.policyClauses(def, table, n.Table, n.Roles)})
}

func (im *importer) alterPolicy(n *syntax.AlterPolicyStmt) {
	table := im.relation(namesOf(n.Table), schema.KindTable, false).ID
	e := im.child(table, schema.KindPolicy, n.PolicyName, false)
	im.do(&ops.ReplacePolicy{On: e.ID, Def: im.policyClauses(*e.Policy(), table, n.Table, n.Roles)})
}

// policyClauses returns a policy with the roles and expressions that the statement gives.
func (im *importer) policyClauses(def schema.Policy, table schema.ID, written *syntax.RangeVar, roles []*syntax.Node) schema.Policy {
	if len(roles) > 0 {
		def.Roles = im.rolesOf(roles)
		if slices.Contains(def.Roles, schema.Public) {
			def.Roles = nil
		}
	}
	if text := im.insideAfter(im.after(written), "using"); text != "" {
		def.Using = im.bind(pgsql.PolicyExpr, table, text)
	}
	if text := im.insideAfter(im.after(written), "with", "check"); text != "" {
		def.Check = im.bind(pgsql.PolicyExpr, table, text)
	}
	return def
}
