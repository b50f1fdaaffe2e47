package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// relationReadBy returns a table or view whose rows an expression reads, in a subquery or through any depth of calls, or nil.
// Replay computes a row again only when that row changes. An IMMUTABLE function is trusted, as PostgreSQL trusts it.
func relationReadBy(c *schema.Catalog, sql schema.SQL) *schema.Element {
	for _, e := range readBeyondRow(c, 0, sql, func(e *schema.Element) bool { return e.Routine() != nil && !isImmutable(e) }) {
		if e.Kind != schema.KindColumn {
			return e
		}
	}
	return nil
}

// defaultsTaken returns the defaults that a feed's rows get in the new columns.
func (s *shadowPlan) defaultsTaken(f *feed) (defaults []schema.SQL) {
	for _, column := range s.after.Columns(f.into) {
		if s.numbered[column.ID] {
			defaults = append(defaults, effectiveDefault(s.after, column.Column()))
		}
	}
	return defaults
}

// expressionsRun returns a feed's expressions, and the definitions of the casts that they may run.
func (s *shadowPlan) expressionsRun(f *feed) []schema.SQL {
	exprs := slices.Clone(f.exprs)
	for _, cast := range s.castsRun(f) {
		exprs = append(exprs, cast.Verbatim().Statement)
	}
	return exprs
}

// castsRun returns the casts that a feed's expressions may run. SQL does not name a cast, so one counts if the feed handles
// each of its types that is not built in.
func (s *shadowPlan) castsRun(f *feed) []*schema.Element {
	casts := verbatimOfClass(s.before, "CAST")
	if len(casts) == 0 || len(f.exprs) == 0 {
		return nil
	}
	var handled []schema.ID
	for _, sql := range f.exprs {
		handled = union(handled, refTargets(sql)...)
	}
	for _, set := range f.sets {
		handled = union(handled, set.Column)
		if column := s.after.Get(set.Column); column != nil {
			handled = union(handled, column.Column().Type.Element)
		}
	}
	for _, e := range ReachedFrom(s.before, handled, func(e *schema.Element) bool { return e.Routine() != nil }) {
		handled = union(union(handled, e.ID), e.Uses()...)
	}
	isOtherType := func(id schema.ID) bool {
		e := s.before.Get(id)
		return e != nil && e.Kind.Is(schema.AnyType|schema.AnyRelation) && !slices.Contains(handled, id)
	}
	return slices.DeleteFunc(casts, func(cast *schema.Element) bool {
		return slices.ContainsFunc(refTargets(cast.Verbatim().Identity), isOtherType)
	})
}

// hasVolatilePredicate reports whether a feed may take a row at one time and leave it at another.
func (s *shadowPlan) hasVolatilePredicate(f *feed) bool {
	w := s.on(s.before)
	return slices.ContainsFunc(f.where, func(c condition) bool { return w.mayBeVolatile(c.predicate) }) ||
		len(f.where) > 0 && slices.ContainsFunc(s.castsRun(f), w.runsVolatile)
}

// computesWith returns what the copy's new values are computed from, through any depth of calls.
func (s *shadowPlan) computesWith() []*schema.Element {
	var used []schema.ID
	for _, f := range s.feeds {
		for _, sql := range slices.Concat(s.expressionsRun(f), s.defaultsTaken(f)) {
			used = union(used, refTargets(sql)...)
		}
		for _, set := range f.sets {
			used = union(used, set.Column)
		}
		for _, column := range s.after.Columns(f.into) {
			if s.numbered[column.ID] || !column.Column().Generated.IsZero() {
				used = union(used, column.Uses()...)
			}
		}
	}
	return ReachedFrom(s.before, used, func(e *schema.Element) bool { return e.Routine() != nil })
}

// routineBodies is the part of the copy's fingerprint that covers the routines which compute its values, with a leading comma.
// Without it, a function that was corrected between two runs would convert only the rows that were left.
func (s *shadowPlan) routineBodies() ddl.Text {
	w := s.on(s.before)
	var names []ddl.Text
	for _, e := range s.computesWith() {
		if e.Routine() != nil {
			names = append(names, w.F("(%v, %v)", ddl.Literal(w.SchemaOf(e.ID).Name), ddl.Literal(e.Name)))
		}
	}
	return w.If(len(names) > 0, `,
        ARRAY(SELECT (prosrc, prosqlbody, proconfig, proisstrict) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE (nspname, proname) IN (%v) ORDER BY p.oid)`, commas(names))
}

// typeLabels is the same for the names of enum values and of attributes, which a cast may write out as text. A rename changes
// no row, so the log does not show it.
func (s *shadowPlan) typeLabels() ddl.Text {
	w, ids := s.on(s.before), schema.IDs(s.computesWith())
	var names []ddl.Text
	for i := 0; i < len(ids); i++ {
		e := w.Get(ids[i])
		if e == nil {
			continue
		}
		if e.Kind.Is(schema.KindEnum | schema.KindComposite) {
			names = append(names, w.F("(%v, %v)", ddl.Literal(w.SchemaOf(e.ID).Name), ddl.Literal(e.Name)))
		}
		switch {
		case e.Kind.Is(schema.KindColumn | schema.KindDomain):
			ids = union(ids, e.Column().Type.Element)
		case e.Kind.Is(schema.KindComposite | schema.KindTable):
			ids = union(ids, schema.IDs(w.Children(e.ID, schema.KindColumn))...)
		case e.Kind == schema.KindRange:
			ids = union(ids, e.Uses()...)
		}
	}
	return w.If(len(names) > 0, `,
        ARRAY(SELECT (e.oid, enumlabel, attnum, attname) FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
            LEFT JOIN pg_enum e ON enumtypid = t.oid LEFT JOIN pg_attribute ON attrelid = typrelid WHERE (nspname, typname) IN (%v) ORDER BY t.oid, e.oid, attnum)`, commas(names))
}

// refTargets leaves out the tables that only qualify a column.
func refTargets(sql schema.SQL) (ids []schema.ID) {
	for _, ref := range sql.Refs {
		if !strings.HasPrefix(sql.Text[ref.At+ref.Len:], ".") {
			ids = union(ids, ref.Target)
		}
	}
	return ids
}

func hasSubquery(sql schema.SQL) bool {
	ts := syntax.Tokenize(sql.Text)
	for i := range ts.Len() {
		if ts.Get(i).IsAny("select", "table") {
			return true
		}
	}
	return false
}

func usedInBody(c *schema.Catalog, routine *schema.Element) []schema.ID {
	def := routine.Routine()
	ids := refTargets(def.SQLBody)
	if def.Body != "" {
		for _, use := range pgsql.BindCode(c, pgsql.RoutineSites(c, routine)[0], def.Body).Uses() {
			ids = union(ids, use.ID)
		}
	}
	return ids
}
