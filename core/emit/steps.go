package emit

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// render gives an action its steps, each with its op and its hazards.
func (m *migration) render(a *action) error {
	if a.records != nil {
		m.renderRecords(a)
		return nil
	}
	explain := m.up
	if m.Down {
		explain = m.down
	}
	if a.shared {
		one := explain
		explain = func(r run) ([]ops.Step, error) { return m.explainShared(r, one) }
	}
	steps, err := explain(a.run)
	if err != nil {
		return err
	}
	moves := slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves && m.ages[s.Table] != brandNew })
	copies := slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves })
	steps = slices.DeleteFunc(steps, func(s ops.Step) bool {
		return s.OnlyForRows && m.empty[s.Table] && !moves || s.About != nil && !slices.ContainsFunc(s.About, m.existed)
	})
	if copies && !a.shared {
		a.weakens = a.leftBehind // the moved rows keep their other constraints
	}
	a.steps = m.describe(a, steps)
	m.noteUse(a, steps)
	if len(steps) > 0 {
		if err := m.offerOnline(a, steps); err != nil {
			return err
		}
	}
	if len(steps) > 0 && history.Is[*ops.RunRawScript](&m.history.Entries[a.first]) {
		m.renderRaw(a)
	}
	a.noteWeakens()
	m.noteCreated(a, moves, copies)
	return nil
}

// existed reports whether the database had an element, or the one that it replaces, before the script.
func (m *migration) existed(id schema.ID) bool { return m.ages[id] != brandNew || m.succeeds[id] != 0 }

// noteUse records what the scheduler must know of an action's steps.
func (m *migration) noteUse(a *action, steps []ops.Step) {
	// Nobody relies on a table yet while its CREATE is being completed.
	a.atomic = len(steps) > 1 && a.created == nil
	for _, s := range steps {
		if s.Rebuilds && s.On != 0 {
			a.rebuilt = append(a.rebuilt, s.On)
		}
		a.touched = append(a.touched, s.On, s.Table)
		m.printsFloats = m.printsFloats || s.PrintsFloats
		if s.Moves && s.Table != 0 {
			a.rebuilt = append(a.rebuilt, s.Table)
		}
		a.frees = append(a.frees, slices.DeleteFunc(slices.Clone(s.Frees), func(id schema.ID) bool { return !m.existed(id) })...)
		if s.CommitAfter {
			a.newValue = m.newValueOf(a)
		}
	}
}

func (m *migration) newValueOf(a *action) *schema.Element {
	for change := range m.changes(a) {
		if change.Before == nil && change.After.Kind == schema.KindEnumValue {
			return change.After
		}
	}
	return nil
}

// offerOnline gives an action its online forms, if they were asked for. Such a form commits as it goes, so only an op's first step can
// take one.
func (m *migration) offerOnline(a *action, steps []ops.Step) error {
	if m.switches() {
		m.offerInSwitch(a, steps)
		return nil
	}
	if offered, err := m.offerShadow(a, steps); offered || err != nil {
		return err
	}
	first := steps[0]
	wanted := m.Online || first.Concurrently && m.Envelope != Caller && !m.blocking
	rest := slices.DeleteFunc(slices.Clone(steps[1:]), func(s ops.Step) bool { return s.InOnlineForm && first.InOnlineForm })
	switch {
	case !wanted || m.ages[first.Table] == brandNew && !slices.ContainsFunc(first.Also, m.blocksTableInUse):
		return nil
	case first.Online != nil && first.Online.Refusal != nil:
		return m.refusal(a, first.Online.Refusal)
	case first.Online != nil && first.Online.Whole:
		rest = nil
	case slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves || s.Rewrites }):
		return nil
	}
	if m.ForRunner && first.Staged != nil && slices.ContainsFunc(first.Staged.Before, func(s ops.Step) bool { return s.Alone }) {
		first.Online = first.Staged
	}
	describe := func(form *ops.OnlineForm) *onlineForm {
		if form == nil {
			return nil
		}
		before := form.Before
		if m.ForRunner {
			before = oneStatementEach(before)
		}
		return m.describeForm(a, before, slices.Concat(form.Swap, rest), form.After)
	}
	a.online, a.staged = describe(first.Online), describe(first.Staged)
	if first.Online != nil {
		a.touched = append(a.touched, first.Online.Needs...)
	}
	if !m.Online && first.Concurrently && blocksWritesLong(first) {
		a.steps[0].Hazards = append(a.steps[0].Hazards, blocksFor(a.steps[0].Table))
	}
	return nil
}

func (m *migration) blocksTableInUse(held ops.TableLock) bool {
	return held.Scans && held.Lock >= ops.Share && m.ages[held.Table] == inUse
}

func (m *migration) describeForm(a *action, before, swap, after []ops.Step) *onlineForm {
	form := &onlineForm{before: m.describe(a, before), swap: m.describe(a, swap), after: m.describe(a, after)}
	for _, apart := range [][]Step{form.before, form.after} {
		for i := range apart {
			apart[i].apart = true
		}
	}
	return form
}

// refusal names the op that cannot run online, and its place.
func (m *migration) refusal(a *action, err error) error {
	why := diag.From(err)
	return diag.Refuse(why.Code, "%s cannot run online: %s", m.title(a), why.Message).WithHint("%s", why.Hint).At(m.history.Place(a.first))
}

// oneStatementEach switches to the concurrent builds that need no statement before them, since a runner's file for such a build can hold
// only one statement.
func oneStatementEach(steps []ops.Step) (fitted []ops.Step) {
	for _, s := range steps {
		switch {
		case s.Unnamed != nil:
			fitted = append(fitted, s.Unnamed...)
		case !s.ClearsLeftover:
			fitted = append(fitted, s)
		}
	}
	return fitted
}

func (a *action) noteWeakens() {
	forms := [][]Step{a.steps}
	for _, form := range []*onlineForm{a.online, a.staged} {
		if form != nil && (form == a.online || !form.isMove) {
			forms = append(forms, form.swap)
		}
	}
	for _, steps := range forms {
		for _, what := range a.weakens {
			if len(steps) > 0 {
				steps[0].Hazards = append(steps[0].Hazards, Hazard{Weakens, Caution, what})
			}
		}
	}
}

func (m *migration) title(a *action) string {
	if m.Down {
		return "undo " + m.cursor.Title(a.first) + a.others()
	}
	return m.cursor.Title(a.first) + a.others()
}

func (m *migration) describe(a *action, steps []ops.Step) []Step {
	if len(steps) == 0 {
		return nil
	}
	return m.describeAs(m.history.Entries[a.first].ID, m.title(a), m.namer(a), steps)
}

func (m *migration) describeAs(id oplog.OpID, title string, name func(schema.ID) string, steps []ops.Step) []Step {
	written := make([]Step, len(steps))
	// An op reports each hazard once, at the highest severity among its steps.
	said := map[string]*Hazard{}
	for i, s := range steps {
		step := Step{
			Op: id, Title: title, Purpose: s.Purpose, SQL: string(s.SQL) + ";", TableID: s.Table, Lock: s.Lock, Scans: s.Scans, Rewrites: s.Rewrites,
			CommitAfter: s.CommitAfter, Alone: s.Alone, touchesRows: s.Moves || s.OnlyForRows, moves: s.Moves, undo: s.Undo, blocking: s.Blocking,
		}
		if s.Table != 0 {
			step.Table = name(s.Table)
		}
		if m.Online {
			step.locks, step.isBlock = m.blockingLocks(s, name), s.Commits
			step.retry, step.on, step.Phase, step.Copies = s.Retry, s.On, s.Phase, s.Copies
		}
		found := hazards(s, m.ages, name)
		if m.Online && blocksWritesLong(s) && m.ages[s.Table] == inUse {
			found = append(found, blocksFor(step.Table).because(s.WhyBlocking))
		}
		for _, held := range s.Also {
			if m.Online && m.blocksTableInUse(held) && (!blocksWritesLong(s) || m.ages[s.Table] != inUse) {
				found = append(found, blocksFor(name(held.Table)).because(s.WhyBlocking))
			}
		}
		step.Hazards = found[:0]
		for _, hazard := range found {
			if earlier := said[hazard.Message]; earlier == nil {
				step.Hazards = append(step.Hazards, hazard)
				said[hazard.Message] = &step.Hazards[len(step.Hazards)-1]
			} else if earlier.Severity == Note {
				earlier.Severity = hazard.Severity
			}
		}
		written[i] = step
		if s.CommitAfter {
			clear(said)
		}
	}
	return written
}

// namer returns relations' names from before the action, or from after it for one that the action creates.
func (m *migration) namer(a *action) func(schema.ID) string {
	return func(id schema.ID) string {
		if c := m.before(a); c.Get(id) != nil {
			return pgsql.Name(c, id)
		}
		return pgsql.Name(m.after(a), id)
	}
}

// reportHazards repeats the severe hazards as advisories.
func (s *Script) reportHazards() {
	for i := range s.Steps {
		step := &s.Steps[i]
		for _, hazard := range step.Hazards {
			switch hazard.Kind {
			case Loses:
				s.Advisories = append(s.Advisories, diag.Warn(LosesRows, "%s loses %s", step.Title, hazard.Message))
			case Imposes:
				s.Advisories = append(s.Advisories, diag.Note(ImposesRule, "%s fails unless the rows allow it: %s", step.Title, hazard.Message))
			case Weakens:
				s.Advisories = append(s.Advisories, diag.Note(WeakensProtection, "%s: %s", step.Title, hazard.Message))
			case Offline:
				s.Advisories = append(s.Advisories, diag.Warn(NoOnlineForm, "%s has no online form: %s", step.Title, hazard.Message))
			}
		}
	}
}
