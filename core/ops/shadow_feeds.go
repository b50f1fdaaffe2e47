package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// feed is the rows that one table gives to one shadow.
type feed struct {
	unionBranch
	into schema.ID
	// sets are the values that are computed, and exprs all the SQL of the op's author that the feed runs.
	sets  []Assignment
	exprs []schema.SQL
	// columns are those of the shadow that the feed gives a value. The others are generated, or take their default.
	columns []schema.ID
	// held maps each column of the source by which replay finds a row to the shadow's column that has its value.
	held mapping
	// extra are those columns of the source whose values the shadow holds only for that.
	extra []schema.ID
}

// source is a table whose changes are logged.
type source struct {
	table schema.ID
	// number counts from 1, and is a part of the names of its working objects.
	number int
	key    []schema.ID
	// logged are the columns whose old and new values go into the log.
	logged []schema.ID
	// lookedUp are the columns that the rows of other tables read or match on.
	lookedUp []schema.ID
}

func union(ids []schema.ID, more ...schema.ID) []schema.ID {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// findFeeds turns the description of the move into feeds, and adds the tables that would change in place to those remade.
func (s *shadowPlan) findFeeds(moves []*Move) error {
	var rows RowChanges
	for _, one := range s.transfers {
		one.describe(s.movePlan, &rows)
		if deal, ok := one.(route); ok && deal.rest() < 0 {
			lost := new(pgsql.Composer).Embed(deal.choice(nil)).Write(" IS NULL").SQL()
			s.guards = append(s.guards, guard{badRows{table: deal.from, where: lost}, "some rows meet none of the predicates (a NULL meets none), and would be lost"})
		}
	}
	for _, l := range rows.Loads {
		for _, a := range l.rows {
			if l.Routes {
				s.feeds = append(s.feeds, &feed{unionBranch: a, into: l.Table})
			} else if len(a.lookups[0].gives) > 0 {
				own := s.ownFeed(l.Table)
				own.lookups = append(own.lookups, a.lookups...)
			}
		}
	}
	s.feedEmptyOutlets()
	for _, m := range moves {
		if m.rewritten != 0 {
			own := s.ownFeed(m.rewritten)
			own.sets, own.exprs = append(own.sets, m.sets...), append(own.exprs, m.exprs...)
		}
	}
	for _, change := range s.net {
		if table := s.readsRowsOf(change); table != 0 {
			s.ownFeed(table)
		}
	}
	for _, f := range s.feeds {
		s.shadows = union(s.shadows, f.into)
		for _, c := range f.where {
			f.exprs = append(f.exprs, c.predicate)
		}
		for _, id := range withChildTables(s.after, f.into) {
			if s.before.Get(id) != nil {
				s.remade = union(s.remade, id)
			}
		}
	}
	return s.checkFamilies()
}

// feedEmptyOutlets gives a feed of no rows to each table that no row can reach. It still takes its source's owner and counters.
func (s *shadowPlan) feedEmptyOutlets() {
	never := []condition{{schema.SQL{Text: "false"}, true}}
	for _, one := range s.transfers {
		deal, _ := one.(route)
		for i, o := range deal.outlets {
			if o.where.IsZero() && i != deal.rest() {
				s.feeds = append(s.feeds, &feed{unionBranch: unionBranch{table: deal.from, columns: o.columns, where: never}, into: o.into})
			}
		}
	}
}

// readsRowsOf returns the table whose rows PostgreSQL would read for a change, if that stays in place, or else 0.
func (s *shadowPlan) readsRowsOf(change schema.Change) schema.ID {
	old, now := change.Before, change.After
	if now == nil || now.Inherited || now.AttachedTo != 0 || s.before.Get(now.Parent) == nil || s.before.Get(now.Parent).Kind != schema.KindTable {
		return 0
	}
	if now.Kind.Is(schema.AnyIndexed|schema.KindCheck) && (old == nil || old.Parent != now.Parent || old.Kind != now.Kind) ||
		now.Kind == schema.KindColumn && (old == nil || old.Parent != now.Parent || now.Column().NotNull && !old.Column().NotNull) {
		return now.Parent
	}
	return 0
}

// ownFeed returns the feed by which a table keeps its rows.
func (s *shadowPlan) ownFeed(table schema.ID) *feed {
	for _, f := range s.feeds {
		if f.into == table || s.after.Get(table).Table().PartitionOf != 0 && slices.Contains(withChildTables(s.after, f.into), table) {
			return f
		}
	}
	f := &feed{unionBranch: unionBranch{table: table}, into: table}
	s.feeds = append(s.feeds, f)
	s.transfers = slices.Insert(s.transfers, 0, transfer(load{table, sourceQuery{{table: table}}}))
	return f
}

// source returns a table's entry, and makes one if there is none.
func (s *shadowPlan) source(table schema.ID) *source {
	for _, src := range s.sources {
		if src.table == table {
			return src
		}
	}
	key := rowKey(s.before, table)
	s.sources = append(s.sources, &source{table: table, number: len(s.sources) + 1, key: key, logged: slices.Clone(key)})
	return s.sources[len(s.sources)-1]
}

func (s *shadowPlan) log(table schema.ID, columns []schema.ID) *source {
	src := s.source(table)
	src.logged = union(src.logged, columns...)
	return src
}

// findSources works out what each feed writes, and what must be logged for replay to find the rows that a change touches.
func (s *shadowPlan) findSources() {
	w := s.on(s.before)
	for _, f := range s.feeds {
		alike := len(slices.DeleteFunc(slices.Clone(s.feeds), func(other *feed) bool { return other.into != f.into }))
		for _, column := range s.after.Columns(f.into) {
			from := sourceQuery{f.unionBranch}.sourceColumn(column.ID)
			switch {
			case !column.Column().Generated.IsZero():
			case s.before.Get(from) != nil:
				f.columns = append(f.columns, column.ID)
				s.flowAmong(w, from, column.ID, alike)
			case f.set(column.ID) != nil:
				f.columns = append(f.columns, column.ID)
			default:
				s.numbered[column.ID] = true
			}
		}
		finders := slices.Clone(s.source(f.table).key)
		for _, l := range f.lookups {
			there := s.log(l.table, l.there)
			there.lookedUp, finders = union(there.lookedUp, l.there...), union(finders, l.here...)
			for _, column := range f.columns {
				if l.gives.has(column) {
					there.lookedUp = union(there.lookedUp, l.gives[column])
				}
			}
		}
		f.held = mapping{}
		for _, id := range finders {
			// Rows of several tables may have equal keys.
			if at := slices.IndexFunc(f.columns, func(column schema.ID) bool { return s.keepsValue(f, id, column) }); at >= 0 && alike == 1 {
				f.held[id] = f.columns[at]
			} else {
				f.held[id], f.extra = f.into.Derive("held "+id.String()), append(f.extra, id)
			}
		}
	}
	for _, g := range s.guards {
		s.log(g.table, g.by)
		if g.other != 0 {
			s.log(g.other, g.on.there)
		}
	}
}

func (f *feed) set(column schema.ID) *Assignment {
	if at := slices.IndexFunc(f.sets, func(set Assignment) bool { return set.Column == column }); at >= 0 {
		return &f.sets[at]
	}
	return nil
}

// keepsValue reports whether a shadow's column has the values of a source's, in a type that compares with the old one.
func (s *shadowPlan) keepsValue(f *feed, from, to schema.ID) bool {
	if f.lookupOf(to) >= 0 || f.unionBranch.columns.to(to) != from {
		return false
	}
	old, now := s.before.Get(from).Column(), s.after.Get(to).Column()
	set := f.set(to)
	if set == nil {
		return old.Type.Same(now.Type) && old.Collation == now.Collation
	}
	return set.Exact && isInteger(old.Type) && isInteger(now.Type)
}

func isInteger(t schema.Type) bool {
	_, is := schema.IntegerLimit(t.Parts().Base)
	return is && !t.IsArray()
}

// finders lists the sets of the shadow's columns that replay searches by.
func (s *shadowPlan) finders(f *feed) [][]schema.ID {
	sets := [][]schema.ID{f.held.all(s.source(f.table).key)}
	for _, l := range f.lookups {
		sets = append(sets, f.held.all(l.here))
	}
	return sets
}

// insert is the statement that gives the shadow those of a feed's rows that meet a condition.
func (s *shadowPlan) insert(f *feed, only ddl.Text) ddl.Text {
	old, working := s.on(s.before), s.on(s.working)
	values := make([]ddl.Text, 0, len(f.columns)+len(f.extra))
	for _, column := range f.columns {
		var out pgsql.Composer
		def := s.after.Get(column).Column()
		if set := f.set(column); set != nil {
			values = append(values, set.Value)
			continue
		}
		f.writeValue(&out, column)
		value := old.F("%v", out.SQL())
		// The NULL of a row with no match already has the domain as its type, so nothing would check it.
		if f.lookupOf(column) >= 0 && old.isConstrainedDomain(def.Type) {
			value = old.F("coalesce(%v::%v, NULL::%[2]v)", value, def.Type)
		}
		values = append(values, value)
	}
	for _, id := range f.extra {
		values = append(values, s.own(f, id))
	}
	var from pgsql.Composer
	f.writeFrom(&from)
	joiner := ddl.Text(" WHERE ")
	if len(f.where) > 0 {
		joiner = " AND "
	}
	return working.F("INSERT INTO %v (%v) OVERRIDING SYSTEM VALUE\n            SELECT %v", f.into, slices.Concat(f.columns, f.held.all(f.extra)), commas(values)) +
		old.F("%v", from.SQL()) + "\n           " + joiner + only
}

// own lists columns of a feed's source, as its query names them.
func (s *shadowPlan) own(f *feed, columns ...schema.ID) ddl.Text {
	return ddl.List(columns, func(id schema.ID) ddl.Text { return s.on(s.before).F("%v", f.writeOwn(new(pgsql.Composer), id).SQL()) })
}
