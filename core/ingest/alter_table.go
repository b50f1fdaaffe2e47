package ingest

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// The passes in which PostgreSQL runs the commands of one ALTER TABLE, whatever their order in it.
const (
	passPlanCasts = iota
	passDrop
	passAfterCasts
	passAddColumn
	passSetExpression
	passAddConstraint
	passNotNull
	passUsingIndex
	passIndex
	passOtherConstraint
	passRest
	passCount
)

var passes = map[syntax.AlterTableType]int{
	syntax.AT_DropColumn: passDrop, syntax.AT_DropConstraint: passDrop, syntax.AT_DropNotNull: passDrop,
	syntax.AT_DropExpression: passDrop, syntax.AT_DropIdentity: passDrop, syntax.AT_AlterColumnType: passPlanCasts,
	syntax.AT_AddColumn: passAddColumn, syntax.AT_SetExpression: passSetExpression, syntax.AT_AddConstraint: passAddConstraint,
	syntax.AT_SetNotNull: passNotNull, syntax.AT_ColumnDefault: passOtherConstraint, syntax.AT_AddIdentity: passOtherConstraint,
}

// alteration is the state of one ALTER TABLE while it is imported.
type alteration struct {
	*importer
	table schema.ID
	only  bool
	queue [passCount][]func()
	// casts are bound against the table as the statement finds it, and made together.
	casts []ops.CastColumn
	// lacksToast is decided before any command runs, since PostgreSQL adds a TOAST table only after the last.
	lacksToast bool
}

// command is one of its commands, with the bounds of its tokens.
type command struct {
	*syntax.AlterTableCmd
	from, to int
}

func (im *importer) alterTable(n *syntax.AlterTableStmt) {
	names := namesOf(n.Relation)
	if im.find(names, schema.ClassNames|schema.KindVerbatim) == nil && !n.MissingOk && len(names) > 1 && isSystem(names[0]) {
		panic(diversion(im.keepUnmanaged))
	}
	kinds := schema.ClassNames
	if len(n.Cmds) == 1 && n.Cmds[0].GetAlterTableCmd().Subtype == syntax.AT_ChangeOwner {
		kinds |= schema.KindVerbatim
	}
	table := im.relation(names, kinds, n.MissingOk)
	if table == nil {
		return
	}
	a := &alteration{importer: im, table: table.ID, only: !n.Relation.Inh}
	items := im.ts.Items(0, im.ts.Len())
	items[0][0] = im.after(n.Relation)
	for i, node := range n.Cmds {
		c := command{node.GetAlterTableCmd(), items[i][0], items[i][1]}
		pass, known := passes[c.Subtype]
		if !known {
			pass = passRest
		} else if c.Subtype == syntax.AT_ColumnDefault && c.Def == nil {
			pass = passDrop
		}
		if c.Subtype == syntax.AT_SetRelOptions && im.losesToastOptions(table.ID, optionsOf(c.Def.GetList().Items)) {
			a.lacksToast = true
		}
		a.queue[pass] = append(a.queue[pass], func() { a.run(c) })
	}
	for pass := range a.queue {
		for _, work := range a.queue[pass] {
			work()
		}
		if pass == passDrop {
			a.castAll()
		}
	}
	if len(a.queue[passPlanCasts]) > 0 {
		im.forgetToastOptions(table.ID)
	}
}

func (a *alteration) run(c command) {
	a.focus = a.ts.Get(c.from).At
	if !a.columnCommand(c) && !a.constraintCommand(c) && !a.storageCommand(c) && !a.tableCommand(c) {
		a.otherCommand(c)
	}
}

// alone writes one command as a statement of its own.
func (a *alteration) alone(c command) string {
	return "ALTER TABLE " + pgsql.Name(a.Catalog, a.table) + " " + a.ts.Cut(c.from, c.to)
}

// otherCommand refuses a command that has no op.
func (a *alteration) otherCommand(c command) {
	switch c.Subtype {
	case syntax.AT_AddOf, syntax.AT_DropOf:
		a.needsObserve("a typed table is kept as text, and a plain one is not")
	case syntax.AT_GenericOptions, syntax.AT_AlterColumnGenericOptions:
		a.invalid("%s is not a foreign table", a.Describe(a.Get(a.table)))
	}
	a.unsupported(a.ts.Cut(c.from, c.to) + " on " + a.Describe(a.Get(a.table)))
}

var replicaIdentities = map[string]string{"d": "default", "f": "full", "n": "nothing", "i": "index"}

func (a *alteration) storageCommand(c command) bool {
	switch c.Subtype {
	case syntax.AT_SetRelOptions, syntax.AT_ResetRelOptions:
		a.setOptions(a.table, c, c.Subtype == syntax.AT_ResetRelOptions)
	case syntax.AT_SetTableSpace:
		a.do(&ops.SetStorage{On: a.table, Tablespace: c.Name})
	case syntax.AT_SetAccessMethod:
		a.do(&ops.SetStorage{On: a.table, Method: c.Name})
	case syntax.AT_SetLogged, syntax.AT_SetUnLogged:
		if a.Get(a.table).IsPartitioned() {
			a.remark(noEffect, "SET LOGGED or UNLOGGED on a partitioned table")
			break
		}
		a.do(&ops.SetUnlogged{On: a.table, Unlogged: c.Subtype == syntax.AT_SetUnLogged})
	case syntax.AT_ClusterOn, syntax.AT_DropCluster:
		a.clusterOn(a.Get(a.table), c.Name)
	case syntax.AT_ReplicaIdentity:
		n := c.Def.GetReplicaIdentityStmt()
		op := &ops.SetReplicaIdentity{On: a.table, Identity: replicaIdentities[n.IdentityType]}
		if n.Name != "" {
			op.Index = a.child(a.table, schema.AnyIndexed, n.Name, false).ID
		}
		a.do(op)
	case syntax.AT_DropOids:
	default:
		return false
	}
	return true
}

func (a *alteration) setOptions(on schema.ID, c command, reset bool) {
	op := &ops.SetOptions{On: on, Set: optionsOf(c.Def.GetList().Items)}
	if reset {
		for _, o := range op.Set {
			op.Reset = append(op.Reset, o.Name)
		}
		op.Set = nil
	} else if a.lacksToast && on == a.table {
		a.remark(noEffect, "toast options on "+a.Path(on)+", which has no TOAST table")
		op.Set = op.Set.WithoutToast()
		if len(op.Set) == 0 {
			return
		}
	}
	a.do(op)
}

func (a *alteration) tableCommand(c command) bool {
	if firing, ok := firings[c.Subtype]; ok {
		a.setFiring(c, firing)
		return true
	}
	table := a.Get(a.table)
	switch c.Subtype {
	case syntax.AT_ChangeOwner:
		a.setOwner(table, c.Newowner)
	case syntax.AT_EnableRowSecurity, syntax.AT_DisableRowSecurity:
		a.do(&ops.SetRowLevelSecurity{On: a.table, Enabled: c.Subtype == syntax.AT_EnableRowSecurity, Forced: a.plainTable().ForceRowSecurity})
	case syntax.AT_ForceRowSecurity, syntax.AT_NoForceRowSecurity:
		a.do(&ops.SetRowLevelSecurity{On: a.table, Enabled: a.plainTable().RowSecurity, Forced: c.Subtype == syntax.AT_ForceRowSecurity})
	case syntax.AT_EnableRule, syntax.AT_EnableAlwaysRule, syntax.AT_EnableReplicaRule, syntax.AT_DisableRule:
		a.amendWith(a.rule(table, c.Name, false), a.alone(c))
	case syntax.AT_AddInherit:
		a.do(&ops.Inherit{On: a.table, From: a.mentioned(c.Def.GetRangeVar(), schema.KindTable).ID})
	case syntax.AT_DropInherit:
		a.do(&ops.Disinherit{On: a.table, From: a.mentioned(c.Def.GetRangeVar(), schema.KindTable).ID})
	case syntax.AT_AttachPartition:
		a.attach(table, c.Def.GetPartitionCmd())
	case syntax.AT_DetachPartition:
		partition := a.relation(namesOf(c.Def.GetPartitionCmd().Name), schema.KindTable, false)
		if partition.Table().PartitionOf != a.table {
			a.invalid("%s is not a partition of %s", partition.Name, table.Name)
		}
		if c.Def.GetPartitionCmd().Concurrent {
			a.remark(notRecorded, "the check on its old bounds that DETACH … CONCURRENTLY may leave on "+partition.Name)
		}
		a.do(&ops.DetachPartition{On: partition.ID})
	case syntax.AT_DetachPartitionFinalize:
	default:
		return false
	}
	return true
}

func (a *alteration) plainTable() *schema.Table {
	e := a.Get(a.table)
	if e.Kind != schema.KindTable {
		a.invalid("%s is not a table", a.Describe(e))
	}
	return e.Table()
}

func (a *alteration) attach(parent *schema.Element, n *syntax.PartitionCmd) {
	if parent.Kind == schema.KindTable {
		partition := a.relation(namesOf(n.Name), schema.KindTable, false)
		a.do(&ops.AttachPartition{On: partition.ID, To: parent.ID, Bound: a.bound(parent.ID, a.after(n.Name)), Adopts: true})
		a.refuseEnforcedCopies(partition.ID)
		return
	}
	index := a.relation(namesOf(n.Name), schema.AnyIndexed, false)
	if index.AttachedTo != parent.ID {
		a.do(&ops.AttachIndex{On: index.ID, To: parent.ID})
	}
}
