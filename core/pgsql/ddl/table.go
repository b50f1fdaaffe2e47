package ddl

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
)

// table returns the statements that make a table, with the columns and constraints that it can hold from the start.
func (p *planner) table(e *schema.Element) []Text {
	table := e.Table()
	alone := table.PartitionOf != 0 && p.builtAlone(e)
	var parts, after []Text
	for _, column := range p.Columns(e.ID) {
		if column.Inherited && !alone {
			after = append(after, p.overrides(column)...)
		} else {
			definition := p.column(column, p.styleOf(column))
			// A column that is declared again takes its parent's default unless it has its own, and two parents' may conflict.
			if origins := p.Origins(column); !alone && column.Column().Default.IsZero() && slices.ContainsFunc(origins, hasDefault) {
				definition += p.If(len(origins) > 1, " DEFAULT NULL")
				after = append(after, p.SetDefault(column, true))
			}
			parts = append(parts, definition)
		}
	}
	for _, constraint := range p.Children(e.ID, schema.AnyConstraint) {
		if p.inline(constraint) || alone && constraint.Kind == schema.KindCheck && constraint.Inherited {
			parts = append(parts, p.Constraint(constraint))
		}
	}
	create := p.F("CREATE %vTABLE %v", p.If(table.Unlogged, "UNLOGGED "), e)
	if table.PartitionOf != 0 && !alone {
		create += p.F(" PARTITION OF %v%v %v", table.PartitionOf, p.If(len(parts) > 0, " %v", parenthesized(parts)), table.Bound)
	} else {
		create += " " + parenthesized(parts) + p.If(len(table.Inherits) > 0, " INHERITS (%v)", table.Inherits)
	}
	create += p.If(e.IsPartitioned(), " PARTITION BY %v", table.PartitionBy) + p.storage(table.Storage)

	statements := append([]Text{create}, after...)
	if alone {
		for _, index := range p.Children(e.ID, schema.AnyIndexed) {
			if p.namedBeforeAttach(index) {
				statements = append(statements, p.Add(index, false))
			}
		}
		statements = append(statements, p.AttachPartition(e))
	}
	if table.ReplicaIdentity != "" && table.ReplicaIndex == 0 {
		statements = append(statements, p.ReplicaIdentity(e))
	}
	return append(statements, p.RowSecurity(e, &schema.Table{})...)
}

func hasDefault(e *schema.Element) bool { return !e.Column().Default.IsZero() }

// builtAlone reports whether PARTITION OF cannot make this partition, so that it is created and then attached.
func (p *planner) builtAlone(partition *schema.Element) bool {
	sameName := func(a, b *schema.Element) bool { return a.Name == b.Name }
	return !slices.EqualFunc(p.Columns(partition.ID), p.Columns(partition.Table().PartitionOf), sameName) ||
		slices.ContainsFunc(p.Columns(partition.ID), p.differsFromParents) ||
		slices.ContainsFunc(p.Children(partition.ID, schema.AnyIndexed), p.namedBeforeAttach)
}

// differsFromParents reports whether a partition's column has an identity, an expression, or a name for its NOT NULL, of its own.
func (p *planner) differsFromParents(e *schema.Element) bool {
	if p.HasOwnExpression(e) {
		return true
	}
	if own := e.Column(); own.NotNullName == "" {
		return own.Identity != ""
	}
	for origins := p.Origins(e); len(origins) > 0; origins = p.Origins(origins[0]) {
		origin := origins[0]
		if e.Column().NotNullName == cmp.Or(origin.Column().NotNullName, schema.ObjectName(p.Last(origin.Parent).Name, origin.Name, "not_null")) {
			return false
		}
	}
	return true
}

// namedBeforeAttach reports whether a new partition's copy of an existing index needs a name of its own choosing.
func (p *planner) namedBeforeAttach(index *schema.Element) bool {
	return index.AttachedTo != 0 && !p.has[index.AttachedTo] && !p.isPlainCopy(index)
}

// overrides returns the statements for the properties in which an inherited column differs from its parent's.
func (p *planner) overrides(e *schema.Element) []Text {
	origins := p.Origins(e)
	if len(origins) == 0 {
		return nil
	}
	var statements []Text
	own, origin := e.Column(), origins[0].Column()
	if !p.lateDefault(e) && (!own.Default.Same(origin.Default) || p.lateDefault(origins[0])) {
		statements = append(statements, p.SetDefault(e, true))
	}
	for _, setting := range origin.Settings.Inherited() {
		if _, kept := own.Settings.Get(setting.Name); !kept {
			statements = append(statements, p.SetOptions(e, nil, []string{setting.Name})...)
		}
	}
	if p.HasOwnExpression(e) {
		statements = append(statements, p.F("%v SET EXPRESSION AS (%v)", p.AlterColumn(e, false), own.Generated))
	}
	if own.NotNull && (!origin.NotNull || origins[0].HasAnnotation(schema.NotNullNoInherit)) {
		statements = append(statements, p.AlterColumn(e, false)+" SET NOT NULL")
	}
	return statements
}

// overridesBelow is overrides for the copies that adding a generated column makes.
func (p *planner) overridesBelow(e *schema.Element) (statements []Text) {
	if e.Column().Generated.IsZero() {
		return nil
	}
	for _, member := range p.members(e, nil)[1:] {
		if member.Kind == schema.KindColumn {
			statements = append(statements, p.overrides(member)...)
		}
	}
	return statements
}

// AttachPartition is the statement that attaches a table to the parent it has in the catalog.
func (w Writer) AttachPartition(e *schema.Element) Text {
	return w.F("ALTER TABLE %v ATTACH PARTITION %v %v", e.Table().PartitionOf, e, e.Table().Bound)
}

// ReplicaIdentity is the statement that gives a table the replica identity it has in the catalog.
func (w Writer) ReplicaIdentity(e *schema.Element) Text {
	identity := Text("DEFAULT")
	if table := e.Table(); table.ReplicaIndex != 0 {
		identity = w.F("USING INDEX %v", w.Last(table.ReplicaIndex).Name)
	} else if table.ReplicaIdentity != "" {
		identity = Words(table.ReplicaIdentity)
	}
	return w.F("ALTER TABLE %v REPLICA IDENTITY %v", e, identity)
}

// Cluster is the statement that marks the index that a table is clustered on, or none.
func (w Writer) Cluster(e *schema.Element) Text {
	if index := e.Table().ClusterIndex; index != 0 {
		return w.F("ALTER TABLE %v CLUSTER ON %v", e, w.Last(index).Name)
	}
	return w.F("ALTER TABLE %v SET WITHOUT CLUSTER", e)
}

// RowSecurity returns the statements that take a table's row security from an old state to the catalog's.
func (w Writer) RowSecurity(e *schema.Element, old *schema.Table) []Text {
	var statements []Text
	if now := e.Table().RowSecurity; now != old.RowSecurity {
		statements = append(statements, w.F("ALTER TABLE %v %v ROW LEVEL SECURITY", e, w.If(now, "ENABLE")+w.If(!now, "DISABLE")))
	}
	if now := e.Table().ForceRowSecurity; now != old.ForceRowSecurity {
		statements = append(statements, w.F("ALTER TABLE %v %vFORCE ROW LEVEL SECURITY", e, w.If(!now, "NO ")))
	}
	return statements
}
