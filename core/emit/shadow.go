package emit

import (
	"slices"
	"strings"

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

// offerShadow gives an action that would block a table in use the form that works on a copy, unless its move needs none. It reports whether there is one.
func (m *migration) offerShadow(a *action, steps []ops.Step) (bool, error) {
	isInUse := func(s ops.Step) bool { return (s.Moves || s.Move != nil) && m.ages[s.Table] != brandNew }
	moves := movesOf(steps)
	if !m.Online || len(moves) == 0 || !slices.ContainsFunc(steps, isInUse) {
		return false, nil
	}
	if form := moves[0].InPlace(); form != nil && len(moves) == 1 {
		m.offerInPlace(a, form)
		return true, nil
	}
	form, err := ops.Shadow(ops.ShadowRequest{
		Before: m.before(a), Changes: slices.Collect(m.changes(a)), Moves: moves,
		Engine: m.history.Logs[m.history.Entries[a.first].Log].Engine, LockWait: m.LockTimeout,
		Earlier: m.earlierChanges(), ModelStateTable: m.ModelStateTable,
	})
	if err != nil {
		return false, m.refusal(a, err)
	}
	if form == nil {
		return false, nil
	}
	a.online = m.describeForm(a, slices.Concat(form.Checks, form.Before), form.Swap, form.After)
	a.online.isMove = true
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

// earlierChanges returns those of the actions ahead of the one that is being rendered.
func (m *migration) earlierChanges() (changes []schema.Change) {
	for i := range m.rendered {
		changes = slices.AppendSeq(changes, m.changes(&m.actions[i]))
	}
	return changes
}

// offerInPlace gives an action the form of a move that leaves every row where it is.
func (m *migration) offerInPlace(a *action, form *ops.OnlineForm) {
	before := form.Before
	if m.ForRunner {
		before = oneStatementEach(before)
	}
	a.online = m.describeForm(a, before, form.Swap, form.After)
	a.online.isMove = true
	staged := *a.online
	a.staged, a.needs, a.touched = &staged, form.Needs, append(a.touched, form.Needs...)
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

// canStageMove reports whether an action's move can be prepared ahead of all the waiting actions.
func (s *scheduler) canStageMove(a *action) bool {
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
