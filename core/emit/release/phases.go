package release

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Piece is a part of a phase that one call of emit.Migrate writes: some ops, some work of the release's own, or for the switch both.
type Piece struct {
	Window emit.Window
	Work   *emit.Work
	// Marks go into the ledger with its first transaction.
	Marks []ledger.Row
}

// Progress is how far a database has got with a release.
type Progress struct {
	// History has the ops of the window that the database has, and then the others, each in the order of their stages.
	History *history.History
	// Start counts the entries that the database has.
	Start int
	// State is empty before expand.
	State State
}

// After returns the progress of a database that has some of the window's ops.
func (r *Release) After(has func(oplog.OpID) bool, state State) Progress {
	p, stages := Progress{Start: r.first, State: state}, make([]int, len(r.History.Entries))
	for i := r.first; i < len(stages); i++ {
		if i < r.first+len(r.Ops) && has(r.History.Entries[i].ID) {
			p.Start++
		} else {
			stages[i] = 1
		}
	}
	p.History = r.History.Staged(stages)
	return p
}

// Assumed is After for a database that is not read: it stands before expand, or between the phases.
func (r *Release) Assumed(state State) Progress {
	return r.After(func(op oplog.OpID) bool { return state == Expanded && r.Stages[op].InExpand() }, state)
}

// pending returns the entries of a stage that the database lacks.
func (r *Release) pending(p Progress, stage ops.Stage) (window emit.Window) {
	for i := p.Start; i < r.first+len(r.Ops); i++ {
		if r.Stages[p.History.Entries[i].ID] == stage {
			window = append(window, i)
		}
	}
	return window
}

func (r *Release) between(lockWait string) ops.Between {
	return ops.Between{Catalog: r.mid, End: r.end, Engine: r.engine, LockWait: lockWait}
}

func (r *Release) work(verb string, c *schema.Catalog, steps ...[]ops.Step) *emit.Work {
	all := slices.DeleteFunc(slices.Concat(steps...), func(step ops.Step) bool { return step.SQL == "" })
	return &emit.Work{Title: verb + " release " + r.Name, Catalog: c, Steps: all}
}

// withWork leaves out the pieces whose work has no step.
func withWork(pieces []Piece) []Piece {
	return slices.DeleteFunc(pieces, func(piece Piece) bool { return piece.Work != nil && len(piece.Work.Steps)+len(piece.Marks) == 0 })
}

// Expand returns what is left of the first phase. New clients find nothing until its last transaction.
func (r *Release) Expand(p Progress, lockWait string) []Piece {
	if len(r.Ops) == 0 || p.State == Expanded || p.State == Closing {
		return nil
	}
	b := r.between(lockWait)
	opening := []ops.Step{r.expect(true, Expanding), r.stopAtRowSecurity(), r.createSchemas(), r.setState(Expanding)}
	pieces := []Piece{{Work: r.work("open", r.start, opening), Marks: []ledger.Row{r.Record(Expanding).mark()}}, {Window: r.pending(p, ops.Expanding)}}
	for _, pair := range r.checks {
		pieces = append(pieces, Piece{Work: r.work("prepare", r.mid, b.EitherCheck(pair[0], pair[1]))})
	}
	// A fill's trigger comes first, so that no write falls between the two.
	pieces = append(pieces, Piece{})
	for _, i := range r.pending(p, ops.Filling) {
		id := p.History.Entries[i].ID
		if r.fills[id] != nil {
			pieces = append(pieces, Piece{Work: r.work("prepare", r.mid, r.fillTrigger(b, id, false))}, Piece{})
		}
		pieces[len(pieces)-1].Window = append(pieces[len(pieces)-1].Window, i)
	}
	twins := b.Twins(r.casts, func(id schema.ID) bool { return r.twinned[id] }, func(table schema.ID) bool { return slices.Contains(r.filledTables(), table) })
	// A runner's down undoes these last steps first.
	state := r.setState(Expanded)
	state.Undo = joined(slices.Concat(b.StopAtRowsOutside(r.start, r.relaxed, true), r.dropStandIns(), []ops.Step{{SQL: unpin}, r.setState(Expanding)}))
	publishing := r.work("publish", r.mid, b.Relax(r.relaxed), []ops.Step{r.stopAtRowSecurity(), r.copyUsage()}, r.createStandIns(),
		[]ops.Step{{SQL: r.pin(), Purpose: "keep routines to the tables, whatever their caller's path"}, state})
	publishing.Locks = r.readLocks()
	return withWork(append(pieces, Piece{Work: r.work("prepare", r.mid, r.finalFillTriggers(b), twins)}, Piece{Work: publishing, Marks: []ledger.Row{r.Record(Expanded).mark()}}))
}

// finalFillTriggers replaces the triggers of partitioned tables once the rows are filled.
func (r *Release) finalFillTriggers(b ops.Between) (steps []ops.Step) {
	for _, id := range r.Ops {
		if fill := r.fills[id]; fill != nil && b.Get(fill.On) != nil && b.KeepsNullInMoves(fill.On) {
			steps = append(steps, r.fillTrigger(b, id, true)...)
		}
	}
	return steps
}

func (r *Release) fillTrigger(b ops.Between, id oplog.OpID, isFilled bool) []ops.Step {
	column, n := r.fills[id].On, slices.Index(r.Ops, id)
	var fills []*ops.FillColumn
	for _, op := range r.Ops[:n+1] {
		if fill := r.fills[op]; fill != nil {
			fills = append(fills, fill)
		}
	}
	return b.FillTrigger(fills, n, r.start.Get(column) == nil, isFilled)
}

func joined(steps []ops.Step) ddl.Text {
	return ddl.Join(steps, ";\n", func(step ops.Step) ddl.Text { return step.SQL })
}

// readLocks are those that making the views takes. They go with the stronger ones, so that none is waited for under those.
func (r *Release) readLocks() (locks []ops.NamedLock) {
	for _, in := range r.standIns {
		if in.Kind == schema.KindTable && len(r.relaxed) > 0 {
			locks = append(locks, ops.NamedLock{Relation: ddl.Writer{Catalog: r.mid}.Name(in.now), Lock: ops.AccessShare})
		}
	}
	return locks
}

func (r *Release) stopAtRowSecurity() ops.Step {
	var tables []ddl.Text
	for _, in := range r.standIns {
		if in.Kind == schema.KindTable {
			tables = append(tables, "to_regclass("+ddl.Literal(string(ddl.Writer{Catalog: r.mid}.Name(in.now)))+")")
		}
	}
	if tables == nil {
		return ops.Step{}
	}
	return ops.Step{SQL: stopAtRowSecurity(ddl.List(tables, func(table ddl.Text) ddl.Text { return table })), Purpose: "stop at row security that a view would pass by"}
}

func (r *Release) filledTables() (tables []schema.ID) {
	for _, op := range r.Ops {
		if fill := r.fills[op]; fill != nil {
			tables = append(tables, r.end.Last(fill.On).Parent)
		}
	}
	return tables
}

// withdraw takes away what serves new clients.
func (r *Release) withdraw() []ops.Step {
	steps, tables := r.dropStandIns(), r.filledTables()
	for _, cast := range r.casts {
		tables = append(tables, r.mid.Get(cast.On).Parent)
	}
	if len(tables) > 0 {
		drop := ops.Step{SQL: ops.DropReleaseTriggers, Purpose: "drop the triggers that served both versions"}
		for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
			drop.Also = append(drop.Also, ops.TableLock{Table: table, Lock: ops.AccessExclusive})
		}
		steps = append(steps, drop)
	}
	if len(r.pinned) > 0 {
		steps = append(steps, ops.Step{SQL: unpin, Purpose: "let routines follow their caller's path again"})
	}
	return steps
}

func (r *Release) dropEitherChecks() (steps []ops.Step) {
	for _, pair := range r.checks {
		steps = append(steps, r.between("").DropEitherCheck(pair[0])...)
	}
	return steps
}

// Contract returns what is left of the second phase. If a rule fails before the switch, both versions still work.
func (r *Release) Contract(p Progress) []Piece {
	if len(r.Ops) == 0 {
		return nil
	}
	tightening, switching := Piece{Window: r.pending(p, ops.Tightening)}, Piece{Window: r.pending(p, ops.Switching)}
	checking := Piece{Work: r.work("contract", r.mid)}
	if p.State != Closing {
		expect := []ops.Step{r.expect(false, Expanded)}
		if len(tightening.Window) > 0 {
			checking.Work = r.work("contract", r.mid, expect)
		}
		switching.Work = r.work("close", r.mid, expect, r.withdraw(), r.dropEitherChecks(), []ops.Step{r.dropSchemas()})
		switching.Work.Switches, switching.Work.Locks, switching.Marks = true, r.viewLocks(), []ledger.Row{r.Record(Closing).mark()}
	}
	return withWork([]Piece{checking, tightening, switching, {Window: r.pending(p, ops.Finishing)},
		{Work: r.work("close", r.end), Marks: []ledger.Row{closedMark(r.Name, contracted)}}})
}

// GiveUp returns the pieces that take a database back to the window's start. Their windows are to be run down.
func (r *Release) GiveUp(p Progress, lockWait string) []Piece {
	if len(r.Ops) == 0 {
		return nil
	}
	b := r.between(lockWait)
	b.Catalog = p.History.CursorAt(p.Start).Seek(p.Start)
	relaxed := slices.DeleteFunc(slices.Clone(r.relaxed), func(id schema.ID) bool { return r.start.Get(id) == nil || !r.start.Get(id).Column().NotNull })
	checking := r.work("give up", b.Catalog, []ops.Step{r.expect(p.State != Expanded, Expanded, Expanding, GivingUp)}, b.StopAtRowsOutside(r.start, relaxed, p.State == Expanded))
	withdrawing := r.work("give up", r.mid, r.withdraw(), b.DropTwins(r.casts), []ops.Step{r.setState(GivingUp)})
	withdrawing.Locks = r.viewLocks()
	late := r.first
	for late < p.Start && r.Stages[p.History.Entries[late].ID] == ops.Expanding {
		late++
	}
	return withWork([]Piece{
		{Work: checking}, {Work: withdrawing, Marks: []ledger.Row{r.Record(GivingUp).mark()}}, {Work: r.work("give up", b.Catalog, b.Unrelax(relaxed))},
		{Window: emit.Between(late, p.Start)}, {Work: r.work("give up", r.mid, r.dropEitherChecks())}, {Window: emit.Between(r.first, late)},
		{Work: r.work("give up", r.start, []ops.Step{r.dropSchemas()}), Marks: []ledger.Row{closedMark(r.Name, givenUp)}},
	})
}
