package ops

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// transfer is one set-based statement that moves values. It is rendered while the catalog has the old names.
type transfer interface {
	write(t *movePlan, w *Script)
	describe(t *movePlan, rows *RowChanges)
}

// updater is a transfer that updates a table's existing rows.
type updater interface {
	// rechecks returns the constraints that old rows may violate, and that PostgreSQL would check when it updates
	// them.
	rechecks(t *movePlan) []*schema.Element
}

// target is a new table that rows are inserted into.
type target struct {
	name ddl.Text
	// columns leaves out the generated ones.
	columns []pgsql.Wanted
	insert  ddl.Text
}

func (t *movePlan) noteTargets(w *Script) {
	t.targets = map[schema.ID]target{}
	for _, table := range t.created.of(schema.KindTable) {
		if table.Table().PartitionOf != 0 {
			continue
		}
		to, overrides := target{name: w.Name(table)}, false
		var names []string
		for _, column := range t.Columns(table.ID) {
			if column.Column().Generated.IsZero() {
				to.columns, names = append(to.columns, pgsql.Wanted{ID: column.ID, Name: column.Name}), append(names, column.Name)
				overrides = overrides || column.Column().Identity == "always"
			}
		}
		to.insert = w.F("INSERT INTO %v%v%v", to.name, w.If(len(names) > 0, " (%v)", names), w.If(overrides, " OVERRIDING SYSTEM VALUE"))
		t.targets[table.ID] = to
	}
}

// flow notes that a new column's values come from an old one's, so its sequence must continue from the old one's.
func (t *movePlan) flow(w *Script, from, to schema.ID) {
	if sequence := t.OwnedSequence(from); sequence != nil {
		t.counters[to] = append(t.counters[to], w.Name(sequence))
	}
}

func (t *movePlan) drawsFromOwnedSequence(column schema.ID) bool {
	return t.OwnedSequence(column) != nil || slices.ContainsFunc(t.Get(column).Uses(), func(id schema.ID) bool {
		e := t.Get(id)
		return e.Kind == schema.KindSequence && e.Sequence().OwnedBy != 0
	})
}

// moving marks a step as one that reads a whole table under the op's lock.
func (t *movePlan) moving(w *Script, table schema.ID, sql ddl.Text) *Step {
	step := w.step(t.Get(table), sql)
	step.Moves, step.Scans = true, true
	return step.locking(t.lockOn(table))
}

func (t *movePlan) lockOn(table schema.ID) Lock {
	for _, step := range t.script.steps {
		if step.Table == table && step.Lock == AccessExclusive {
			return AccessExclusive
		}
	}
	return Share
}

// load fills a new table from a sourceQuery.
type load struct {
	into schema.ID
	rows sourceQuery
}

func (l load) write(t *movePlan, w *Script) {
	to := t.targets[l.into]
	for _, a := range l.rows {
		for _, column := range to.columns {
			t.flowAmong(w, sourceQuery{a}.sourceColumn(column.ID), column.ID, len(l.rows))
		}
		t.moving(w, a.table, w.F("%v\n    %v", to.insert, sourceQuery{a}.query(to.columns)))
	}
}

// flowAmong is flow for a column whose table takes the rows of some number of tables.
func (t *movePlan) flowAmong(w *Script, from, to schema.ID, tables int) {
	t.flow(w, from, to)
	if tables > 1 && !t.drawsFromOwnedSequence(from) {
		t.uncounted[to] = true
	}
}

// route distributes one table's rows among new tables: each goes to the first whose predicate holds, or else to the one with
// none.
type route struct {
	from    schema.ID
	outlets []outlet
}

type outlet struct {
	into schema.ID
	// columns maps the new table's columns to the old one's.
	columns mapping
	where   schema.SQL
}

// rest returns the index of the first outlet with no predicate, or -1.
func (r route) rest() int {
	return slices.IndexFunc(r.outlets, func(o outlet) bool { return o.where.IsZero() })
}

// choice is the expression that gives a row's outlet, counted from 1, or NULL.
func (r route) choice(ids mapping) schema.SQL {
	var out pgsql.Composer
	for i, o := range r.outlets {
		if !o.where.IsZero() {
			out.Write(" WHEN ").EmbedRow(ids.sql(o.where), ownAlias).Write(" THEN " + strconv.Itoa(i+1))
		}
	}
	whens, rest := out.SQL(), strconv.Itoa(r.rest()+1)
	if whens.IsZero() {
		return schema.SQL{Text: rest}
	}
	choice := new(pgsql.Composer).Write("CASE").Embed(whens)
	if r.rest() >= 0 {
		choice.Write(" ELSE " + rest)
	}
	return choice.Write(" END").SQL()
}

// The predicates are computed once for each row, so that even a volatile one neither loses nor doubles any.
func (r route) write(t *movePlan, w *Script) {
	outlet := "outlet"
	for t.Child(r.from, schema.KindColumn, outlet) != nil {
		outlet += "_"
	}
	sql := w.F("WITH routed AS MATERIALIZED (\n    SELECT %v AS %v, t.* FROM %v t\n)", r.choice(nil), outlet, r.from)
	var counts []ddl.Text
	for i, o := range r.outlets {
		to := t.targets[o.into]
		var sources []schema.ID
		for _, column := range to.columns {
			sources = append(sources, o.columns.to(column.ID))
			t.flow(w, o.columns.to(column.ID), column.ID)
		}
		insert := w.F("%v\n    SELECT %v FROM routed WHERE %v = %v", to.insert, sources, outlet, i+1)
		counts = append(counts, "(SELECT count(*) FROM "+to.name+")")
		if i < len(r.outlets)-1 {
			sql += w.F(", part_%v AS (\n    %v\n)", i+1, insert)
		} else {
			sql += "\n" + insert
		}
	}
	t.moving(w, r.from, sql)
	if r.rest() < 0 {
		total := ddl.Join(counts, " + ", func(count ddl.Text) ddl.Text { return count })
		w.abortIf(w.F("(SELECT count(*) FROM %v) <> %v", r.from, total), "some rows meet none of the predicates (a NULL meets none), and would be lost").scanning(r.from)
	}
}

// fill gives a table's new columns the values that they had in the matching rows of another.
type fill struct {
	into, from schema.ID
	// link's here columns are in the table that is filled.
	link
	columns []schema.ID
}

func (f fill) write(t *movePlan, w *Script) {
	columns := slices.DeleteFunc(slices.Clone(f.columns), func(id schema.ID) bool { return !t.Get(id).Column().Generated.IsZero() })
	if len(columns) == 0 {
		return
	}
	for _, id := range columns {
		t.flow(w, id, id)
	}
	t.update(w, f.into, f.from, f.link, ddl.List(columns, func(id schema.ID) ddl.Text { return w.F("%[1]v = t2.%[1]v", id) }))
}

func (f fill) rechecks(t *movePlan) []*schema.Element {
	var types []schema.Type
	for _, id := range f.columns {
		types = append(types, t.Get(id).Column().Type)
	}
	return t.unproven(f.into, types)
}

// unproven returns the NOT VALID constraints of a table, its child tables and some types. A foreign key counts, since
// it is checked again for a row that the transaction has already written.
func (t *movePlan) unproven(table schema.ID, types []schema.Type) []*schema.Element {
	parents := withChildTables(t.Catalog, table)
	for _, of := range types {
		parents = append(parents, schema.IDs(domainsOf(t.Catalog, of))...)
	}
	var constraints []*schema.Element
	for _, id := range parents {
		constraints = append(constraints, t.Children(id, schema.KindCheck|schema.KindForeignKey)...)
	}
	return slices.DeleteFunc(constraints, func(e *schema.Element) bool { return !e.Validity().NotValid || e.Validity().NotEnforced })
}

func withChildTables(c *schema.Catalog, table schema.ID) []schema.ID {
	family := []schema.ID{table}
	for i := 0; i < len(family); i++ {
		family = append(family, schema.IDs(c.ChildTables(family[i]))...)
	}
	return family
}

// update sets columns from the matching rows of another table.
func (t *movePlan) update(w *Script, table, from schema.ID, on link, assignments ddl.Text) {
	w.withoutTriggers(table, t.obstacles.has, func() {
		matches := on.equal(new(pgsql.Composer), ownAlias, "t2").SQL()
		t.moving(w, table, w.F("UPDATE %v t SET %v\n    FROM %v t2 WHERE %v", table, assignments, from, matches)).Rewrites = true
	})
}

// withoutTriggers disables triggers around an UPDATE that only moves values, which the application must not see as a change. absent are
// the triggers that are dropped at that point.
func (w *Script) withoutTriggers(table schema.ID, absent map[schema.ID]bool, update func()) {
	var triggers []*schema.Element
	family := withChildTables(w.Catalog, table)
	for _, member := range family {
		for _, e := range w.Children(member, schema.KindTrigger) {
			if def := e.Trigger(); slices.Contains(def.Events, "update") && def.Firing != "disabled" && !absent[e.ID] {
				triggers = append(triggers, e)
			}
		}
	}
	w.stopAtUnrecordedFiring(triggers)
	for _, e := range triggers {
		w.stepsUnder(ShareRowExclusive, e, w.F("ALTER TABLE %v DISABLE TRIGGER %v", e.Parent, e))
	}
	w.abortIf(w.F(`EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (%v) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 16 <> 0
            AND strpos(tgname, '`+ReleasePrefix+`') <> 2)
        OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = %v AND ev_type = '2' AND ev_enabled <> 'D')`, ddl.List(family, w.regclass), w.regclass(table)),
		w.Path(table)+" has an UPDATE rule, or an UPDATE trigger that the oplog lacks, which could change or skip rows; disable it for this migration")
	update()
	// ALTER TABLE fails while a deferred check is pending.
	w.step(nil, "SET CONSTRAINTS ALL IMMEDIATE")
	for _, e := range triggers {
		w.stepsUnder(ShareRowExclusive, e, w.Firing(e))
		for _, partition := range withChildTables(w.Catalog, e.Parent)[1:] {
			parent := w.Get(partition).Table().PartitionOf
			if state := w.FiringOn(e, partition); parent != 0 && state != w.FiringOn(e, parent) {
				w.stepsUnder(ShareRowExclusive, w.Get(partition), w.Annotation(e, schema.Annotation{Kind: schema.PartitionFiring, Partition: partition, Value: state}))
			}
		}
	}
}
