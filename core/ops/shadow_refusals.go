package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// checkFamilies refuses the tables that PostgreSQL ties to others which are not copied with them.
func (s *shadowPlan) checkFamilies() error {
	for _, f := range s.feeds {
		tables := []schema.ID{f.table}
		for _, l := range f.lookups {
			tables = append(tables, l.table)
		}
		for _, id := range tables {
			if table := s.before.Get(id); len(table.Table().Inherits) > 0 || !table.IsPartitioned() && len(s.before.ChildTables(id)) > 0 {
				return refuseOnline("", "%s has a parent or child tables by INHERITS, across which no key is unique", s.before.Path(id))
			}
		}
		if parent := s.after.Get(f.into).Table().PartitionOf; parent != 0 {
			return refuseOnline("detach it first, and attach it afterwards", "%s is a partition, and PostgreSQL would read its copy under a lock to attach it to %s",
				s.after.Path(f.into), s.after.Path(parent))
		}
	}
	return nil
}

func (s *shadowPlan) refuseObstacle(err error) error {
	return refuseOnline("", "a copy must take the table's place, and %s", diag.From(err).Message)
}

// check refuses what a shadow table cannot do rightly.
func (s *shadowPlan) check() error {
	for _, src := range s.sources {
		if src.key == nil {
			return refuseKeyless(s.before, src.table)
		}
	}
	for _, f := range s.feeds {
		if s.hasVolatilePredicate(f) {
			return refuseOnline("declare its functions STABLE if they are", "a predicate on %s may be volatile, so a row could go to two tables or to none", s.before.Path(f.table))
		}
		for _, sql := range s.expressionsRun(f) {
			if read := relationReadBy(s.before, sql); read != nil {
				return refuseOnline("if those rows will not change meanwhile, read them in a function that is declared IMMUTABLE",
					"an expression on %s reads rows of %s, and a row that has been copied would not follow changes to them", s.before.Path(f.table), s.before.Path(read.ID))
			}
		}
		for _, sql := range s.defaultsTaken(f) {
			if used := relationReadBy(s.before, sql); used != nil {
				return refuseOnline("add the column with default=NULL, then set the default with SetDefault, and the old rows' values with FillColumn",
					"the default of a new column of %s reads or writes rows of %s, and a copy would run it again for each row that changes meanwhile",
					s.before.Path(f.table), s.before.Path(used.ID))
			}
		}
		for _, id := range withChildTables(s.after, f.into) {
			if publications := publicationsOf(s.after, id); len(publications) > 0 && len(f.lookups) > 0 && f.into == f.table {
				return refuseOnline("", "the subscribers of %s would miss the values that %s takes, since a copy is not published", publications[0].Name, s.after.Path(id))
			}
		}
		for _, l := range f.lookups {
			if err := s.needIndex(l.table, l.there); err != nil {
				return err
			}
		}
	}
	for _, g := range s.guards {
		if err := s.checkGuard(g); err != nil {
			return err
		}
	}
	for _, e := range s.builtEarly() {
		for _, id := range e.Uses() {
			if used := s.before.Get(id); used != nil && used.Kind.Is(schema.AnyRoutine|schema.AnyView) && s.obstacles.has[id] {
				return refuseOnline("", "%s uses %s, which depends on the old table and so cannot outlast it", s.after.Describe(e), s.before.Describe(used))
			}
		}
		if e.Kind == schema.KindColumn && s.uncounted[e.ID] && s.after.OwnedSequence(e.ID) != nil && !isIndexed(s.after, e.Parent, []schema.ID{e.ID}) {
			return refuseOnline("give it an index", "the swap must find the highest value of %s for its sequence, and no index starts with it", s.after.Path(e.ID))
		}
	}
	return nil
}

func (s *shadowPlan) checkGuard(g guard) error {
	if g.by != nil {
		return s.needIndex(g.table, g.by)
	}
	if g.other != 0 && !s.replaysAlong(g) {
		if err := s.needIndex(g.table, g.on.here); err != nil {
			return err
		}
	}
	if g.other != 0 {
		return s.needIndex(g.other, g.on.there)
	}
	return nil
}

// needIndex refuses a search that would read a whole table in the swap.
func (s *shadowPlan) needIndex(table schema.ID, columns []schema.ID) error {
	if isIndexed(s.before, table, columns) {
		return nil
	}
	names := make([]string, len(columns))
	for i, id := range columns {
		names[i] = s.before.Get(id).Name
	}
	list := strings.Join(names, ",")
	return refuseOnline("ahead of this op: retrofit op add CreateIndex in="+s.before.Path(table)+" columns="+list,
		"each changed row is matched by %s of %s, which has no index on that", list, s.before.Path(table))
}

// isIndexed reports whether an index finds a table's rows by some columns without reading many others.
func isIndexed(c *schema.Catalog, table schema.ID, columns []schema.ID) bool {
	isAmongThem := func(ids []schema.ID) bool {
		return !slices.ContainsFunc(ids, func(id schema.ID) bool { return !slices.Contains(columns, id) })
	}
	return slices.ContainsFunc(c.Children(table, schema.AnyKey|schema.KindIndex), func(e *schema.Element) bool {
		if unique := e.UniqueColumns(); len(unique) > 0 && isAmongThem(unique) {
			return true
		}
		if key := e.Key(); key != nil {
			return len(key.Columns) >= len(columns) && isAmongThem(key.Columns[:len(columns)])
		}
		keys := keyColumns(e.Index())
		return e.Index().Method == "" && e.Index().Where.IsZero() && len(keys) >= len(columns) && isAmongThem(keys[:len(columns)])
	})
}

// checkSwap refuses a swap that would read a table while it holds its locks.
func (s *shadowPlan) checkSwap(steps []Step) error {
	for _, id := range s.obstacles.whole {
		if e := s.after.Get(id); e != nil && e.Kind == schema.KindMaterializedView {
			return refuseOnline("drop it ahead of this op, and create it again in a later migration",
				"%s depends on the table, and PostgreSQL would have to fill it again while the swap holds its locks", s.after.Describe(e))
		}
	}
	for _, step := range steps {
		if step.Scans && s.after.Get(step.On) != nil {
			return refuseOnline("drop it ahead of this op, and add it again afterwards",
				"%s depends on the table, and PostgreSQL would have to read its rows again while the swap holds its locks", s.after.Describe(s.after.Get(step.On)))
		}
	}
	return nil
}

// stopAtOtherTies stops at what the oplog lacks, and what a table would lose with its OID.
func (s *shadowPlan) stopAtOtherTies(w *Script) {
	var family []schema.ID
	for _, src := range s.sources {
		family = append(family, withChildTables(s.before, src.table)...)
	}
	known := slices.Clone(family)
	for _, src := range s.sources {
		if parent := s.before.Get(src.table).Table().PartitionOf; parent != 0 {
			known = append(known, parent)
		}
	}
	w.step(nil, stopIfLacking(w.F(`SELECT string_agg(format('%%s as a partition or child of %%s', inhrelid::regclass, inhparent::regclass), ', ') INTO lacking FROM pg_inherits
    WHERE inhparent IN (%[1]v) AND inhrelid NOT IN (%[1]v) OR inhrelid IN (%[1]v) AND inhparent NOT IN (%[2]v)`, ddl.List(family, w.regclass), ddl.List(known, w.regclass)),
		"and this change would lose it")).Purpose = "stop at a partition, child or parent that the oplog lacks"
	if dropped := schema.IDs(s.dropped.of(schema.KindTable)); len(dropped) > 0 {
		w.abortIf(w.F("EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid IN (%v))", ddl.List(dropped, w.regclass)),
			"a subscription writes to "+w.Path(dropped[0])+", and would not write to its copy; run this op without --online")
	}
	s.stopAtOtherStorage(w)
}

// earlyChecks are the swap's own checks, made ahead of a long copy. A resumed script has its triggers on the tables, and skips them.
func (s *shadowPlan) earlyChecks() []Step {
	w := s.on(s.before)
	checks := w.collect(func(w *Script) {
		s.stopAtExtraColumns(w)
		s.stopAtOtherTies(w)
		exposures := w.withMembers(s.checkedRemakes(w), &s.obstacles).exposures
		w.stopAtUnrecorded(exposures)
		w.stopAtEdits(&s.obstacles, exposures)
	})
	w.step(nil, ddl.Housekeeping("", w.F("\n    IF coalesce(to_regclass(%v), to_regclass(%v)) IS NOT NULL THEN RETURN; END IF;%v\n    RETURN",
		s.literal("state"), s.literal("swapped"), inBlock(1, checks)))).Purpose = "stop now if the swap would lose something that the oplog lacks"
	return w.finish()
}
