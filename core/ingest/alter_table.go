package ingest

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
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

var passes = map[pgsql.AlterTableType]int{
	pgsql.AT_DropColumn: passDrop, pgsql.AT_DropConstraint: passDrop, pgsql.AT_DropNotNull: passDrop,
	pgsql.AT_DropExpression: passDrop, pgsql.AT_DropIdentity: passDrop, pgsql.AT_AlterColumnType: passPlanCasts,
	pgsql.AT_AddColumn: passAddColumn, pgsql.AT_SetExpression: passSetExpression, pgsql.AT_AddConstraint: passAddConstraint,
	pgsql.AT_SetNotNull: passNotNull, pgsql.AT_ColumnDefault: passOtherConstraint, pgsql.AT_AddIdentity: passOtherConstraint,
}

// alteration is one ALTER TABLE at work.
type alteration struct {
	*importer
	table schema.ID
	only  bool
	queue [passCount][]func()
	// casts are bound against the table as the statement finds it, and made together.
	casts []ops.CastColumn
}

// command is one of its commands, with the bounds of its tokens.
type command struct {
	*pgsql.AlterTableCmd
	from, to int
}

func (im *importer) alterTable(n *pgsql.AlterTableStmt) {
	names := namesOf(n.Relation)
	if im.find(names, schema.ClassNames|schema.KindVerbatim) == nil && !n.MissingOk && len(names) > 1 && isSystem(names[0]) {
		panic(diversion(im.keepUnmanaged))
	}
	kinds := schema.ClassNames
	if len(n.Cmds) == 1 && n.Cmds[0].GetAlterTableCmd().Subtype == pgsql.AT_ChangeOwner {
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
		} else if c.Subtype == pgsql.AT_ColumnDefault && c.Def == nil {
			pass = passDrop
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
}

func (a *alteration) run(c command) {
	a.focus = a.ts.Get(c.from).At
	if !a.columnCommand(c) && !a.constraintCommand(c) && !a.storageCommand(c) && !a.tableCommand(c) {
		a.otherCommand(c)
	}
}

// alone spells one command as a statement of its own.
func (a *alteration) alone(c command) string {
	return "ALTER TABLE " + pgsql.Name(a.Catalog, a.table) + " " + a.ts.Cut(c.from, c.to)
}

// otherCommand takes what has no op.
func (a *alteration) otherCommand(c command) {
	switch c.Subtype {
	case pgsql.AT_AddOf, pgsql.AT_DropOf:
		a.unreadable("a typed table is kept as text, and a plain one is not")
	case pgsql.AT_GenericOptions, pgsql.AT_AlterColumnGenericOptions:
		a.invalid("%s is not a foreign table", a.Describe(a.Get(a.table)))
	}
	a.unsupported(a.ts.Cut(c.from, c.to) + " on " + a.Describe(a.Get(a.table)))
}

var replicaIdentities = map[string]string{"d": "default", "f": "full", "n": "nothing", "i": "index"}

func (a *alteration) storageCommand(c command) bool {
	switch c.Subtype {
	case pgsql.AT_SetRelOptions, pgsql.AT_ResetRelOptions:
		a.setOptions(a.table, c, c.Subtype == pgsql.AT_ResetRelOptions)
	case pgsql.AT_SetTableSpace:
		a.do(&ops.SetStorage{On: a.table, Tablespace: c.Name})
	case pgsql.AT_SetAccessMethod:
		a.do(&ops.SetStorage{On: a.table, Method: c.Name})
	case pgsql.AT_SetLogged, pgsql.AT_SetUnLogged:
		if a.Get(a.table).IsPartitioned() {
			a.remark(noEffect, "SET LOGGED or UNLOGGED on a partitioned table")
			break
		}
		a.do(&ops.SetUnlogged{On: a.table, Unlogged: c.Subtype == pgsql.AT_SetUnLogged})
	case pgsql.AT_ClusterOn, pgsql.AT_DropCluster:
		a.clusterOn(a.Get(a.table), c.Name)
	case pgsql.AT_ReplicaIdentity:
		n := c.Def.GetReplicaIdentityStmt()
		op := &ops.SetReplicaIdentity{On: a.table, Identity: replicaIdentities[n.IdentityType]}
		if n.Name != "" {
			op.Index = a.child(a.table, schema.AnyIndexed, n.Name, false).ID
		}
		a.do(op)
	case pgsql.AT_DropOids:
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
	}
	a.do(op)
}

func (a *alteration) tableCommand(c command) bool {
	if firing, ok := firings[c.Subtype]; ok {
		a.setFiring(c, firing)
		return true
	}
	switch table := a.Get(a.table); c.Subtype {
	case pgsql.AT_ChangeOwner:
		a.setOwner(table, c.Newowner)
	case pgsql.AT_EnableRowSecurity, pgsql.AT_DisableRowSecurity:
		a.do(&ops.SetRowLevelSecurity{On: a.table, Enabled: c.Subtype == pgsql.AT_EnableRowSecurity, Forced: a.plainTable().ForceRowSecurity})
	case pgsql.AT_ForceRowSecurity, pgsql.AT_NoForceRowSecurity:
		a.do(&ops.SetRowLevelSecurity{On: a.table, Enabled: a.plainTable().RowSecurity, Forced: c.Subtype == pgsql.AT_ForceRowSecurity})
	case pgsql.AT_EnableRule, pgsql.AT_EnableAlwaysRule, pgsql.AT_EnableReplicaRule, pgsql.AT_DisableRule:
		a.amendWith(a.rule(table, c.Name, false), a.alone(c))
	case pgsql.AT_AddInherit:
		a.do(&ops.Inherit{On: a.table, From: a.mentioned(c.Def.GetRangeVar(), schema.KindTable).ID})
	case pgsql.AT_DropInherit:
		a.do(&ops.Disinherit{On: a.table, From: a.mentioned(c.Def.GetRangeVar(), schema.KindTable).ID})
	case pgsql.AT_AttachPartition:
		a.attach(table, c.Def.GetPartitionCmd())
	case pgsql.AT_DetachPartition:
		partition := a.relation(namesOf(c.Def.GetPartitionCmd().Name), schema.KindTable, false)
		if partition.Table().PartitionOf != a.table {
			a.invalid("%s is not a partition of %s", partition.Name, table.Name)
		}
		if c.Def.GetPartitionCmd().Concurrent {
			a.remark(notRecorded, "the check on its old bounds that DETACH … CONCURRENTLY may leave on "+partition.Name)
		}
		a.do(&ops.DetachPartition{On: partition.ID})
	case pgsql.AT_DetachPartitionFinalize:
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

func (a *alteration) attach(parent *schema.Element, n *pgsql.PartitionCmd) {
	if parent.Kind == schema.KindTable {
		partition := a.relation(namesOf(n.Name), schema.KindTable, false)
		a.do(&ops.AttachPartition{On: partition.ID, To: parent.ID, Bound: a.bound(parent.ID, a.after(n.Name))})
	} else if index := a.relation(namesOf(n.Name), schema.AnyIndexed, false); index.AttachedTo != parent.ID {
		a.do(&ops.AttachIndex{On: index.ID, To: parent.ID})
	}
}
