package syntax

import "slices"

// Form is a piece of syntax that is newer than the parser.
type Form uint8

// The forms, with how each shows in the tree.
const (
	NotEnforced     Form = iota // see Stmt.Has
	Enforced                    // see Stmt.Has
	WithoutOverlaps             // see Stmt.Has
	Period                      // see Stmt.Has
	Virtual                     // a CONSTR_GENERATED; see Stmt.Has
	TableNotNull                // a CONSTR_NOTNULL with its column in Keys
	NoInherit                   // a column's CONSTR_NOTNULL with IsNoInherit; in ALTER CONSTRAINT, see Stmt.Has
	Inherit                     // see Stmt.Has
	OnlyParent                  // nothing: VACUUM or ANALYZE ONLY
	LargeObjects                // default privileges on types; see Stmt.Uses
	ReturningWith               // nothing: the binder reads the names that RETURNING WITH (…) gives
	SetExpression               // an AT_SetExpression, with the expression in Def
	SetDefault                  // SET STATISTICS -1, or SET ACCESS METHOD heap
	MergeClause                 // a plain WHEN clause
	MergeReturning              // a last WHEN clause whose command is SELECT
	AtLocal                     // a cast
	SequenceLogging             // nothing: LOGGED or UNLOGGED among an identity's options; see Stmt.Uses
	DomainNotNull               // a check that ALTER DOMAIN adds; see Stmt.Uses
	BareOption                  // another option, of ALTER OPERATOR, COPY or CLUSTER, which are kept as written
	SQLJSON                     // a call whose arguments are the expressions in it
)

// AT_SetExpression is ALTER COLUMN … SET EXPRESSION AS (…).
const AT_SetExpression AlterTableType = 1000

// Engine is the first major version that has the form.
func (f Form) Engine() int {
	switch {
	case f < SetExpression:
		return 18
	case f == SequenceLogging:
		return 15
	}
	return 17
}

// Newer is one use of a form.
type Newer struct {
	Form Form
	At   int
	// on is the constraint that the form belongs to, if any.
	on *Constraint
}

// Has reports whether a constraint of the statement, that of an ALTER CONSTRAINT too, was written with a form.
func (s *Stmt) Has(c *Constraint, form Form) bool {
	return slices.ContainsFunc(s.Newer, func(n Newer) bool { return n.Form == form && n.on == c })
}

// Uses reports whether the statement was written with a form anywhere.
func (s *Stmt) Uses(form Form) bool {
	return slices.ContainsFunc(s.Newer, func(n Newer) bool { return n.Form == form })
}
