package release

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// standIn is a view or a routine in the release's schema, which new clients find in the place of an element.
type standIn struct {
	// Element is as it will be after contract, and now as it is between the phases, or nil.
	*schema.Element
	now *schema.Element
	// isCopy says that it has the element's own definition. Otherwise it is a view that only selects its columns.
	isCopy bool
}

func (r *Release) standInFor(id schema.ID) *standIn {
	if at := slices.IndexFunc(r.standIns, func(in standIn) bool { return in.ID == id }); at >= 0 {
		return &r.standIns[at]
	}
	return nil
}

// findStandIns lists them in an order that builds.
func (s *splitter) findStandIns() *fault {
	keyed, f := s.findKeyed()
	if f != nil {
		return f
	}
	s.findDiffering(keyed)
	seen := map[schema.ID]bool{}
	var visit func(e *schema.Element)
	visit = func(e *schema.Element) {
		if e == nil || seen[e.ID] || !e.Kind.Is(schema.AnyRelation|schema.AnyRoutine) {
			return
		}
		seen[e.ID] = true
		for _, id := range e.Uses() {
			visit(s.end.Get(s.relationOr(id)))
		}
		in := standIn{Element: e, now: s.mid.Get(e.ID)}
		if e.Routine() != nil {
			in.isCopy = s.needsCopy(e, in.now)
		} else {
			in.isCopy = s.differing[e.ID]
		}
		if !in.isCopy && (e.Routine() != nil || !s.looksDifferent(e, in.now)) {
			return
		}
		s.standIns = append(s.standIns, in)
		if why := s.whyNoStandIn(in); why != "" && f == nil {
			f = s.faultAt(e.ID, why)
		}
	}
	for _, kinds := range []schema.Kind{schema.AnyRelation, schema.AnyRoutine} {
		for _, home := range s.end.Children(0, schema.KindSchema) {
			for _, e := range s.end.Children(home.ID, kinds) {
				visit(e)
			}
		}
	}
	s.copyUnpinnable()
	s.adviseOfViews()
	return f
}

// findDiffering marks the views and routines that give the two versions other results: those that contract redefines or that read
// a column with a twin, the keyed ones, and all that use one of those. A materialized view keeps its old rows, and a trigger its old function.
func (s *splitter) findDiffering(keyed []*schema.Element) {
	s.differing = map[schema.ID]bool{}
	var mark func(e *schema.Element)
	markUsers := func(e *schema.Element) {
		for _, user := range s.end.Dependents(e.ID, schema.KindView|schema.AnyRoutine) {
			mark(user)
		}
		for _, use := range pgsql.RoutinesNaming(s.end, e) {
			mark(use.User)
		}
	}
	mark = func(e *schema.Element) {
		if !s.differing[e.ID] && (e.Kind == schema.KindView || e.Routine() != nil && !ops.ReturnsTrigger(e)) {
			s.differing[e.ID] = true
			markUsers(e)
		}
	}
	for _, routine := range keyed {
		mark(routine)
	}
	for _, cast := range s.casts {
		markUsers(s.end.Get(cast.On))
	}
	for _, home := range s.end.Children(0, schema.KindSchema) {
		for _, e := range s.end.Children(home.ID, schema.KindView|schema.AnyRoutine) {
			if now := s.mid.Get(e.ID); now == nil || s.isRedefined(now, e) {
				mark(e)
			}
		}
	}
}

func (s *splitter) isRedefined(now, e *schema.Element) bool {
	if e.Routine() != nil {
		return !s.onlyFollowsRenames(now, e)
	}
	return !now.View().Query.Same(e.View().Query) || !slices.Equal(schema.IDs(s.mid.Columns(e.ID)), schema.IDs(s.end.Columns(e.ID)))
}

func (s *splitter) looksDifferent(e, now *schema.Element) bool {
	return e.Name != now.Name || e.Parent != now.Parent || len(s.shownAs(now)) > 0 || len(s.ownDefaults(now)) > 0
}

// shownAs maps the columns of a relation to the names that new clients see, where those differ. "" hides a column.
func (r *Release) shownAs(now *schema.Element) map[string]string {
	names := map[string]string{}
	for _, column := range r.mid.Columns(now.ID) {
		switch final := r.end.Get(column.ID); {
		case final == nil:
			names[column.Name] = ""
		case r.isCast(column.ID):
			names[column.Name], names[ops.TwinName(column)] = "", final.Name
		case final.Name != column.Name:
			names[column.Name] = final.Name
		}
	}
	return names
}

// ownDefaults lists the columns, as they will be, for which the view must not fall back on the table's default.
func (r *Release) ownDefaults(now *schema.Element) (columns []*schema.Element) {
	for _, column := range r.mid.Columns(now.ID) {
		final := r.end.Get(column.ID)
		if final != nil && (r.isCast(column.ID) || !final.Column().Default.IsZero() && !final.Column().Default.Same(column.Column().Default)) {
			columns = append(columns, final)
		}
	}
	return columns
}

func (s *splitter) whyNoStandIn(in standIn) string {
	isLacking := func(id schema.ID) bool { return s.mid.Get(id) == nil && s.standInFor(s.relationOr(id)) == nil }
	uses := in.Uses()
	if !in.isCopy {
		uses = nil
		for _, column := range s.ownDefaults(in.now) {
			uses = append(uses, column.Uses()...)
		}
	}
	hasColumnGrant := func(column *schema.Element) bool { return len(column.Grants) > 0 }
	// A view's copy reads the tables, so it cannot share rows with a routine's copy, which has the views' types.
	isOnViews := func(id schema.ID) bool {
		e := s.end.Get(id)
		return s.differing[id] && e.Routine() != nil && s.mid.Get(id) != nil && s.passesViewedRows(e)
	}
	switch {
	case in.Kind == schema.KindView && slices.ContainsFunc(uses, isOnViews):
		return s.end.Describe(in.Element) + " calls a routine that differs between the versions, and that takes or returns a changed table's rows"
	case in.Routine() != nil && s.losesCalls(in.Element):
		return "until contract, a new client's call of " + s.end.Describe(in.Element) + " could fit the old parameters' types better, and run the old body; give it a new name"
	case slices.ContainsFunc(uses, isLacking):
		return s.end.Describe(in.Element) + " needs something that only contract makes"
	case in.isCopy && in.Kind == schema.KindView && len(s.end.Children(in.ID, schema.KindTrigger))+len(s.end.Dependents(in.ID, schema.KindVerbatim)) > 0:
		return "new clients' copy of " + s.end.Describe(in.Element) + " would lack its triggers and rules"
	case in.Kind == schema.KindTable && in.now.Table().PartitionBy.IsZero() && len(s.mid.ChildTables(in.ID)) > 0:
		return "other tables inherit from " + in.now.Name + ", and through a view ONLY " + in.Name + " would reach their rows too"
	case in.Kind != schema.KindTable || !in.now.Table().RowSecurity:
	case s.engine < 15:
		return in.now.Name + " has row security, which a view can keep only from PostgreSQL 15 on"
	case slices.ContainsFunc(s.mid.Columns(in.ID), hasColumnGrant):
		return in.now.Name + " has row security and grants on columns, and a view that keeps the first shuts out the holders of the second"
	}
	return ""
}

func (s *splitter) adviseOfViews() {
	var names []string
	for _, in := range s.standIns {
		if in.Kind == schema.KindTable {
			names = append(names, pgsql.Name(s.end, in.ID))
		}
	}
	if names != nil {
		s.Advisories = append(s.Advisories, diag.Warn(ThroughViews,
			"until contract, new clients reach %s through a view, where COPY, TRUNCATE and ON CONFLICT ON CONSTRAINT fail", text.Some(names)).
			WithHint("new clients must name those tables with no schema, or they never meet the view"))
	}
}
