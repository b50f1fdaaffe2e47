package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Stage is when an op runs in a rolling deploy. The first two make up expand, and the next three contract.
type Stage uint8

// The stages, in order.
const (
	// Expanding is for what old clients do not notice.
	Expanding Stage = iota
	// Filling is for backfills. They come late, since each leaves a trigger on its table.
	Filling
	// Tightening imposes rules, while the release's views still stand.
	Tightening
	// Switching is the one transaction that changes names.
	Switching
	// Finishing is for slow work that needs the switch.
	Finishing
	// NoStage is for an op that cannot serve both versions.
	NoStage
)

// InExpand reports whether the stage is a part of expand.
func (s Stage) InExpand() bool { return s <= Filling }

// Rolling says how an operator takes part in a rolling deploy.
type Rolling struct {
	Stage Stage
	// Both says that it has work in each phase, or that the phase depends on the op.
	Both bool
	// Slow says that it reads or writes every row, and so must stay out of the switch.
	Slow bool
	// Note gives the exceptions or, with NoStage, the reason.
	Note string
}

func inExpand(note string) Rolling     { return Rolling{Stage: Expanding, Note: note} }
func inContract(note string) Rolling   { return Rolling{Stage: Tightening, Note: note} }
func atSwitch(note string) Rolling     { return Rolling{Stage: Switching, Note: note} }
func inBoth(note string) Rolling       { return Rolling{Stage: Switching, Both: true, Note: note} }
func noRollingForm(why string) Rolling { return Rolling{Stage: NoStage, Note: why} }

func (r Rolling) slow() Rolling { r.Slow = true; return r }

var movesRows = noRollingForm("it moves rows, and each version would write to other tables")

// Phase is expand, contract, both or none.
func (r Rolling) Phase() string {
	switch {
	case r.Stage == NoStage:
		return "none"
	case r.Both:
		return "both"
	case r.Stage.InExpand():
		return "expand"
	}
	return "contract"
}

// RollingOp is an operator of the catalog. Each states its part in a rolling deploy.
type RollingOp interface {
	Op
	Rolling() Rolling
}

// Release is a window that is being split into stages, as one of its ops finds it.
type Release struct {
	// Catalog is the schema just before the op, in the order of the logs.
	*schema.Catalog
	Start, End *schema.Catalog
	// Filled holds the columns that the window's FillColumn ops set.
	Filled map[schema.ID]bool
}

// RollingOf returns the part that one op takes in a release.
func (r *Release) RollingOf(op Op) Rolling {
	if refined, ok := op.(interface{ rollingIn(r *Release) Rolling }); ok {
		return refined.rollingIn(r)
	}
	return op.(RollingOp).Rolling()
}

// IsNew reports whether old clients know nothing of an element.
func (r *Release) IsNew(id schema.ID) bool { return r.Start.Get(id) == nil }

// staysNull reports whether a column is NULL in every row that an old client writes.
func (r *Release) staysNull(id schema.ID) bool {
	column := r.Get(id).Column()
	return r.IsNew(id) && !r.Filled[id] && column.Default.IsZero() && column.Generated.IsZero() && column.Identity == ""
}

// keyHolds reports whether old clients cannot break a new unique rule on some columns of a table.
func (r *Release) keyHolds(table schema.ID, columns []schema.ID, nullsEqual bool) bool {
	differs := func(id schema.ID) bool {
		column := r.Get(id).Column()
		return r.staysNull(id) || r.IsNew(id) && !r.Filled[id] && (column.Identity != "" || makesUniqueValues(column.Default))
	}
	implies := func(key *schema.Element) bool {
		own := key.UniqueColumns()
		return len(own) > 0 && !slices.ContainsFunc(own, func(id schema.ID) bool { return !slices.Contains(columns, id) })
	}
	return !nullsEqual && (slices.ContainsFunc(columns, differs) || slices.ContainsFunc(r.Start.Children(table, schema.AnyIndexed), implies))
}

func makesUniqueValues(expr schema.SQL) bool {
	return pgsql.HasWord(expr.Text, "nextval") || strings.Contains(expr.Text, "uuid") && strings.Contains(expr.Text, "()")
}

// ReturnsTrigger reports whether a routine is one that only a trigger can call.
func ReturnsTrigger(routine *schema.Element) bool {
	return strings.HasSuffix(routine.Routine().Returns.Parts().Base, "trigger")
}
