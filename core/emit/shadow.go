package emit

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

func movesOf(steps []ops.Step) (moves []*ops.Move) {
	for _, s := range steps {
		if s.Move != nil {
			moves = append(moves, s.Move)
		}
	}
	return moves
}

// offerShadow gives an action that would block a table in use the form that works on a copy. It reports whether there is one.
func (m *migration) offerShadow(a *action, steps []ops.Step) (bool, error) {
	isInUse := func(s ops.Step) bool { return (s.Moves || s.Move != nil) && m.ages[s.Table] != brandNew }
	moves := movesOf(steps)
	if !m.Online || len(moves) == 0 || !slices.ContainsFunc(steps, isInUse) {
		return false, nil
	}
	form, err := ops.Shadow(ops.ShadowRequest{
		Before: m.before(a), Changes: slices.Collect(m.changes(a)), Moves: moves,
		Engine: m.history.Logs[m.history.Entries[a.first].Log].Engine, LockWait: m.LockTimeout,
	})
	if err != nil {
		return false, m.refusal(a, err)
	}
	if form == nil {
		return false, nil
	}
	a.online = m.describeForm(a, slices.Concat(form.Checks, form.Before), form.Swap, form.After)
	a.online.isShadow = true
	for _, step := range a.steps {
		for _, hazard := range step.Hazards {
			switch hazard.Kind {
			case Imposes:
				copying := &a.online.before[slices.IndexFunc(a.online.before, func(s Step) bool { return s.Phase == ops.PhaseCopy })]
				copying.Hazards = append(slices.Clip(copying.Hazards), hazard)
			case Loses, Breaks:
				a.online.swap[0].Hazards = append(slices.Clip(a.online.swap[0].Hazards), hazard)
			}
		}
	}
	if m.ForRunner {
		a.keepImportable(steps)
	}
	// The early checks would stop at what the other ops of a swap have yet to drop.
	staged := *a.online
	staged.before = staged.before[len(form.Checks):]
	a.staged = &staged

	m.noteUse(a, form.Swap)
	a.needs, a.atomic = form.Needs, true
	a.touched = append(a.touched, form.Needs...)
	for _, id := range a.frees {
		if m.history.Catalog.Last(id).Kind == schema.KindTable {
			a.rebuilt = append(a.rebuilt, id)
		}
	}
	return true, nil
}

// keepImportable writes a shadow's swap as housekeeping beside its plain steps, so that a runner's folder still imports as the
// schema that it builds.
func (a *action) keepImportable(plain []ops.Step) {
	asHousekeeping := func(steps []Step) Step {
		for i := range steps {
			steps[i].action = a
		}
		block := oneBlock(steps)
		block.SQL = "DO " + ddl.HousekeepingMark + strings.TrimPrefix(block.SQL, "DO")
		block.apart, block.on, block.Table, block.TableID = steps[0].apart, steps[0].on, steps[0].Table, steps[0].TableID
		for _, step := range steps {
			block.locks = append(block.locks, step.locks...)
		}
		return block
	}
	var statements []ddl.Text
	for _, s := range plain {
		statements = append(statements, s.SQL)
	}
	form, swap := a.online, asHousekeeping(a.online.swap[1:])
	form.swap = []Step{form.swap[0], swap, {Op: swap.Op, Title: swap.Title, Phase: swap.Phase, SQL: string(ddl.StandsFor(statements)) + ";"}}
	for i := range form.after {
		form.after[i] = asHousekeeping(form.after[i : i+1])
	}
}

// canStageShadow reports whether an action's copy can be made ahead of all the waiting actions.
func (s *scheduler) canStageShadow(a *action) bool {
	l := &claimList{catalog: s.history.Catalog}
	l.uses(needs, a.needs...)
	l.add(builds, 0)
	l.add(isAnything, 0)
	return s.canStage(l.claims)
}

// validatesByOldNames reports whether a later action of a group renames or drops what the steps after a shadow's swap name.
func (s *scheduler) validatesByOldNames(a *action, later []int) bool {
	named := &claimList{catalog: s.history.Catalog}
	for _, step := range a.staged.after {
		named.uses(needs, step.on, step.TableID)
	}
	for _, i := range later {
		for change := range s.changes(&s.actions[i]) {
			old, now := change.Before, change.After
			if old != nil && slices.Contains(named.claims, claim{mode: needs, id: old.ID}) && (now == nil || now.Name != old.Name || now.Parent != old.Parent) {
				return true
			}
		}
	}
	return false
}

// shareCopies joins the runs of ops that rewrite one table after each other, so that its rows are copied once.
func (m *migration) shareCopies(runs []run, records map[oplog.OpID][]Data) (joined []run) {
	var earlier []*ops.Move
	for _, r := range runs {
		move, last := m.rewriteOf(r), len(joined)-1
		if move != nil && earlier != nil && m.canJoin(joined[last], r, records, earlier, move) {
			joined[last].first, joined[last].last, joined[last].shared = min(joined[last].first, r.first), max(joined[last].last, r.last), true
			earlier = append(earlier, move)
			continue
		}
		joined, earlier = append(joined, r), nil
		if move != nil {
			earlier = []*ops.Move{move}
		}
	}
	return joined
}

func (m *migration) canJoin(earlier, r run, records map[oplog.OpID][]Data, moves []*ops.Move, move *ops.Move) bool {
	entries := m.history.Entries
	if r.first != earlier.last+1 && r.last != earlier.first-1 || records[entries[earlier.last].ID] != nil ||
		entries[r.first].Log != entries[earlier.first].Log || entries[r.first].Transaction != entries[earlier.first].Transaction {
		return false
	}
	a := &action{run: earlier}
	changed := slices.Collect(m.changes(a))
	return !slices.ContainsFunc(moves, func(one *ops.Move) bool { return !move.CanFollow(one, m.after(a), changed) })
}

// rewriteOf returns the Move of a run that is one op on a column, or nil.
func (m *migration) rewriteOf(r run) *ops.Move {
	entry := &m.history.Entries[r.first]
	if r.end() != r.first+1 || entry.Casts() == nil && !history.Is[*ops.AddColumn](entry) && !history.Is[*ops.CopyColumn](entry) && !history.Is[*ops.SetGeneratedExpression](entry) {
		return nil
	}
	var steps []ops.Step
	// An op that fails says why when it is rendered.
	if m.Down {
		steps, _ = m.cursor.Down(r.first)
	} else if outcome, err := m.cursor.Up(r.first); err == nil {
		steps = outcome.Steps
	}
	if moves := movesOf(steps); len(moves) == 1 {
		return moves[0]
	}
	return nil
}

// explainShared returns the plain steps of a run whose ops share a copy.
func (m *migration) explainShared(r run, explain func(run) ([]ops.Step, error)) (steps []ops.Step, err error) {
	for n := range r.last - r.first + 1 {
		i := r.first + n
		if m.Down {
			i = r.last - n
		}
		more, err := explain(run{first: i, last: i})
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

// others is what a shared run adds to the title of its first op.
func (r run) others() string {
	if !r.shared {
		return ""
	}
	return " and " + strconv.Itoa(r.last-r.first) + " more on one copy"
}
