package schema

import "strings"

// Table is a table. Its columns, constraints, indexes, triggers and policies are its children.
//
// As in PostgreSQL, a partition or an inheriting table has columns and checks of its own,
// which match its parent's by name.
type Table struct {
	Unlogged bool
	Storage
	// PartitionBy is the key of a partitioned table, such as `RANGE (year)`.
	PartitionBy SQL
	PartitionOf ID
	// Bound is a partition's `FOR VALUES …` or `DEFAULT`.
	Bound    SQL
	Inherits []ID

	RowSecurity, ForceRowSecurity bool
	// ReplicaIdentity is "", "full", "nothing" or "index".
	ReplicaIdentity string
	ReplicaIndex    ID
	ClusterIndex    ID
	ReferenceData   bool
}

func (t *Table) clone() Def { return copyOf(t) }

func (t *Table) walk(w *Walker) {
	w.VisitSQL(&t.PartitionBy)
	w.VisitID(&t.PartitionOf)
	w.VisitSQL(&t.Bound)
	w.VisitIDs(&t.Inherits)
	w.VisitID(&t.ReplicaIndex)
	w.VisitID(&t.ClusterIndex)
}

// IsDefaultBound reports whether a partition's bound is DEFAULT.
func IsDefaultBound(bound SQL) bool {
	return strings.EqualFold(strings.TrimSpace(bound.Text), "default")
}

// Parents lists the tables that this one takes columns from.
func (t *Table) Parents() []ID {
	if t.PartitionOf != 0 {
		return []ID{t.PartitionOf}
	}
	return t.Inherits
}

// Column is a column of a table, view or composite type. A domain has the same definition.
// A view's columns have no Type: the view's Outputs give it.
type Column struct {
	Type Type
	// Collation is SQL, such as `"C"`.
	Collation string
	NotNull   bool
	// NotNullName is the name of the NOT NULL constraint, where PostgreSQL 18 was given one.
	NotNullName string
	Default     SQL
	Generated   SQL
	Virtual     bool
	// Identity is "", "always" or "by_default". Its sequence is an element that the column owns.
	Identity string
	// Settings are the column's statistics, storage and compression, and its attribute options.
	Settings Options
}

func (c *Column) clone() Def { return copyOf(c) }

func (c *Column) walk(w *Walker) {
	w.VisitType(&c.Type)
	w.VisitSQL(&c.Default)
	w.VisitSQL(&c.Generated)
}

// View is a view or a materialized view. Its columns are children, one for each of the query's Outputs.
type View struct {
	Query SQL
	// Storage holds check_option and security_invoker too, as PostgreSQL does.
	Storage
	// NoData leaves a materialized view unfilled when it is created.
	NoData bool
}

func (v *View) clone() Def     { return copyOf(v) }
func (v *View) walk(w *Walker) { w.VisitSQL(&v.Query) }

// Trigger is a trigger. One on a partitioned table also represents its copies on the partitions.
type Trigger struct {
	// Timing is "before", "after" or "instead_of".
	Timing string
	// Events are among "insert", "delete", "update" and "truncate", in that order.
	Events  []string
	Columns []ID
	PerRow  bool
	When    SQL
	// Call is the function with its arguments, such as `audit('orders')`.
	Call               SQL
	OldTable, NewTable string
	Constraint         bool
	From               ID
	Deferral
	// Firing is "" when enabled, or "disabled", "replica" or "always".
	Firing string
}

func (t *Trigger) clone() Def { return copyOf(t) }

func (t *Trigger) walk(w *Walker) {
	w.VisitIDs(&t.Columns)
	w.VisitSQL(&t.When)
	w.VisitSQL(&t.Call)
	w.VisitID(&t.From)
}

// Policy is a row-level security policy.
type Policy struct {
	// Command is "" for all, or "select", "insert", "update" or "delete".
	Command     string
	Restrictive bool
	// Roles is empty for PUBLIC.
	Roles        []string
	Using, Check SQL
}

func (p *Policy) clone() Def { return copyOf(p) }

func (p *Policy) walk(w *Walker) {
	w.VisitSQL(&p.Using)
	w.VisitSQL(&p.Check)
}
