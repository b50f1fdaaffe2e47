package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A change that would write or check every row of a table under a lock runs online on a shadow table. A trigger logs the
// keys of the rows that clients change. The rows are copied in batches, the indexes are built, the log is replayed until
// little is left, and one short transaction replays the rest and puts the shadow in the table's place.

// Phase is a part of that work.
type Phase string

// The phases, in order.
const (
	PhasePrepare  Phase = "prepare"
	PhaseCopy     Phase = "copy"
	PhaseIndex    Phase = "index"
	PhaseCatchUp  Phase = "catch-up"
	PhaseSwap     Phase = "swap"
	PhaseValidate Phase = "validate"
)

// Move is how an op's rows get their values: as an operator that moves rows describes it, or within one table.
type Move struct {
	rowMove
	// rewritten is that one table. sets are its new values, and exprs the SQL of the op that those come from.
	rewritten schema.ID
	sets      []Assignment
	exprs     []schema.SQL
	inPlace   *OnlineForm
}

// InPlace returns the online form of a move that needs no shadow table, or nil.
func (m *Move) InPlace() *OnlineForm { return m.inPlace }

// rewrites is deferred around an op that changes a table in place. If its steps block the table while they read it, they
// get a Move.
func (tx *Tx) rewrites(table schema.ID, exprs ...schema.SQL) (done func()) {
	w := tx.script
	if w == nil || w.skipsOnline || tx.Get(table).Kind != schema.KindTable {
		return func() {}
	}
	steps, sets := len(w.steps), len(w.rows.Sets)
	return func() {
		own := w.steps[steps:]
		at := slices.IndexFunc(own, func(s *Step) bool {
			return s.Table == table && s.Lock >= Share && (s.Rewrites || s.Scans && s.Online == nil && !w.onlyNeedsEmptyTable(s))
		})
		if at >= 0 {
			own[at].Move = &Move{rewritten: table, sets: slices.Clone(w.rows.Sets[sets:]), exprs: exprs}
		}
	}
}

// onlyNeedsEmptyTable reports whether a step adds a NOT NULL column with no value, and so fails at the first row.
func (w *Script) onlyNeedsEmptyTable(s *Step) bool {
	e := w.Get(s.On)
	return e != nil && e.Kind == schema.KindColumn && s.Frees == nil && !s.Rewrites
}

// Table returns the table that is rewritten in place, or 0 if rows go from one to another.
func (m *Move) Table() schema.ID { return m.rewritten }

// CanFollow reports whether a rewrite can share a copy with earlier ops on its table: it neither reads nor sets a value that
// they change. changed are their changes, and c is the catalog after them.
func (m *Move) CanFollow(earlier []*Move, c *schema.Catalog, changed []schema.Change) bool {
	reads := func(id schema.ID) bool {
		return slices.ContainsFunc(m.sets, func(set Assignment) bool { return set.Column == id }) ||
			slices.ContainsFunc(m.exprs, func(sql schema.SQL) bool { return sql.Mentions(id) || sql.Mentions(m.rewritten) })
	}
	for _, change := range changed {
		if e := change.Element(); e.Kind == schema.KindColumn && reads(e.ID) {
			return false
		}
	}
	isComputed := func(e *schema.Element) bool { return !e.Column().Generated.IsZero() && reads(e.ID) }
	setsWhatItReads := func(one *Move) bool {
		return slices.ContainsFunc(one.sets, func(set Assignment) bool { return reads(set.Column) })
	}
	return !slices.ContainsFunc(earlier, setsWhatItReads) && !slices.ContainsFunc(c.Columns(m.rewritten), isComputed)
}

// ShadowRequest is a change to run on shadow tables.
type ShadowRequest struct {
	// Before is the catalog ahead of the change. It is left as it is.
	Before   *schema.Catalog
	Changes  []schema.Change
	Moves    []*Move
	Engine   int
	LockWait string
	// Earlier are the changes that the script may hold back until the swap.
	Earlier []schema.Change
	// ModelStateTable is the name of the tables that list the models' views, if there are any.
	ModelStateTable string
}

// shadowPlan is a movePlan in which every table that takes values is made anew.
type shadowPlan struct {
	*movePlan
	// working is the catalog after the change, with the names that the tables have until the swap.
	before, working, after *schema.Catalog
	lockWait               string

	// shadows are the new tables that are not partitions.
	shadows []schema.ID
	sources []*source
	feeds   []*feed
	// prefix starts the name of each working object, and home is the schema of those that belong to no table.
	prefix, home string
	// digest stands for the SQL that fills the shadows.
	digest ddl.Text
}

// Shadow returns the online form of a change, or nil if it needs no shadow table.
func Shadow(r ShadowRequest) (*OnlineForm, error) {
	if slices.ContainsFunc(r.Changes, func(ch schema.Change) bool {
		return ch.Element().Kind.Is(schema.AnyType | schema.KindSchema | schema.KindExtension)
	}) {
		return nil, nil
	}
	s := &shadowPlan{before: r.Before, after: r.Before.Clone(), lockWait: r.LockWait}
	for _, change := range r.Changes {
		s.after.Apply(change)
	}
	var move rowMove
	for _, m := range r.Moves {
		move.remade, move.guards, move.transfers = slices.Concat(move.remade, m.remade), slices.Concat(move.guards, m.guards), slices.Concat(move.transfers, m.transfers)
	}
	s.movePlan = newMovePlan(NewTx(s.before.Clone(), r.Engine), move, r.Changes)
	s.before = s.Catalog
	if err := s.findFeeds(r.Moves); err != nil || len(s.feeds) == 0 {
		return nil, err
	}
	s.Catalog = s.after
	s.findCreated()
	s.noteSuccessors(nil)
	s.keepPartitionsPrivileges()
	s.Catalog = s.before
	s.findDropped()
	if err := s.findObstacles(); err != nil {
		return nil, s.refuseObstacle(err)
	}
	s.findSources()
	s.nameWorkingObjects()
	if err := s.check(); err != nil {
		return nil, err
	}
	return s.form(r)
}

// on returns a script that writes under the names of one of the plan's catalogs.
func (s *shadowPlan) on(c *schema.Catalog) *Script {
	w := newScript(c)
	w.engine, w.lockWait, w.skipsOnline = s.Engine, s.lockWait, true
	return w
}

func (s *shadowPlan) form(r ShadowRequest) (*OnlineForm, error) {
	s.digest = s.planDigest()
	form := &OnlineForm{Whole: true, Checks: s.earlyChecks(), Needs: s.needs()}
	form.Before = slices.Concat(inPhase(PhasePrepare, append(s.stopAtUnrecordedDependents(r), s.prepare()...)),
		inPhase(PhaseCopy, s.copyRows()), inPhase(PhaseIndex, s.buildIndexes()), inPhase(PhaseCatchUp, s.catchUp()))
	form.Swap, form.After = s.swap()
	inPhase(PhasePrepare, form.Checks)
	inPhase(PhaseSwap, form.Swap)
	inPhase(PhaseValidate, form.After)
	return form, s.checkSwap(form.Swap)
}

func inPhase(phase Phase, steps []Step) []Step {
	for i := range steps {
		steps[i].Phase = phase
	}
	return steps
}

// needs lists what the steps before the swap read or build on.
func (s *shadowPlan) needs() (ids []schema.ID) {
	for _, src := range s.sources {
		for _, table := range withChildTables(s.before, src.table) {
			ids = slices.Concat(ids, []schema.ID{table}, schema.IDs(s.before.Children(table, schema.KindColumn|schema.AnyIndexed|schema.KindCheck)))
		}
	}
	for _, e := range s.builtEarly() {
		ids = append(ids, e.Uses()...)
	}
	for _, f := range s.feeds {
		for _, sql := range f.exprs {
			for _, ref := range sql.Refs {
				ids = append(ids, ref.Target)
			}
		}
	}
	return slices.DeleteFunc(ids, func(id schema.ID) bool { return s.before.Get(id) == nil })
}

// keepPartitionsPrivileges is for partitions that outlast the change. Those that a move makes get only their parent's owner.
func (s *shadowPlan) keepPartitionsPrivileges() {
	for i, one := range s.successors {
		if one.isPartition && s.before.Get(one.id) != nil {
			s.successors[i] = successor{id: one.id, source: one.id}
		}
	}
}

// builtEarly returns what the shadows have before the swap.
func (s *shadowPlan) builtEarly() []*schema.Element {
	elements := slices.Clone(s.created.list)
	for _, table := range s.created.of(schema.KindTable) {
		elements = append(elements, slices.DeleteFunc(s.after.Children(table.ID, schema.AnyKind), func(e *schema.Element) bool { return !s.isBuiltEarly(e) })...)
	}
	return elements
}

// isBuiltEarly reports whether an element is an index or a check of a shadow. Old rows may break a check that is NOT VALID.
func (s *shadowPlan) isBuiltEarly(e *schema.Element) bool {
	return s.created.has[e.Parent] && (e.Kind.Is(schema.AnyIndexed) || e.Kind == schema.KindCheck && !e.Check().NotValid)
}
