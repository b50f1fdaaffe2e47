package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
)

// commitGroup is actions that commit together: a drop and its replacement, an author's transaction, and any action
// between them in the log that cannot be moved ahead.
type commitGroup struct {
	members []int
	// until is the last action that the group waits for.
	until int
	// merged is the group that this one was merged into.
	merged  *commitGroup
	written bool
}

func (g *commitGroup) current() *commitGroup {
	for g.merged != nil {
		g = g.merged
	}
	return g
}

// scheduler holds each group back until it is complete, and lets the actions that do not conflict with it pass. So a
// drop happens as late as it can, and what is slow or needs a commit comes before it.
type scheduler struct {
	*migration
	claimed map[claim][]*commitGroup
	waiting int
}

// schedule puts the actions' steps into the script.
func (m *migration) schedule() {
	if !m.commitsEarly() {
		for i := range m.actions {
			m.write(&m.actions[i], m.actions[i].steps)
		}
		return
	}
	s := &scheduler{migration: m, claimed: map[claim][]*commitGroup{}}
	for i := range m.actions {
		s.place(i)
	}
}

// commitsEarly reports whether the script has any commit before its end.
func (m *migration) commitsEarly() bool {
	return m.Envelope == Independent || m.Envelope == Own && (m.Online || slices.ContainsFunc(m.actions, func(a action) bool {
		return a.online != nil || slices.ContainsFunc(a.steps, func(step Step) bool { return step.CommitAfter || step.Alone })
	}))
}

func (s *scheduler) place(i int) {
	a := &s.actions[i]
	if s.waiting == 0 && a.until <= i {
		s.writeAlone(a)
		return
	}
	claims := s.claimsOf(a)
	groups := s.conflicting(claims, func(claimMode) bool { return true })
	for _, earlier := range a.links {
		groups = append(groups, s.actions[earlier].group)
	}
	if len(groups) == 0 && a.until <= i {
		s.writeAlone(a)
		return
	}
	switch {
	case a.staged == nil:
	case a.staged.isMove && !s.canStageMove(a):
		a.online, a.staged = nil, nil
	case !a.staged.isMove && !s.canStage(claims):
		a.staged = nil
	}
	a.group = s.merge(groups)
	a.group.members, a.group.until = append(a.group.members, i), max(a.group.until, a.until)
	for _, c := range claims {
		if claimants := s.claimed[c]; len(claimants) == 0 || claimants[len(claimants)-1].current() != a.group {
			s.claimed[c] = append(claimants, a.group)
		}
	}
	if a.group.until <= i {
		s.writeGroup(a.group)
		s.waiting--
		if s.waiting == 0 {
			clear(s.claimed)
		}
	}
}

// conflicting returns the waiting groups that have a claim in conflict with one of the given claims. Only the modes that
// count are compared.
func (s *scheduler) conflicting(claims []claim, counts func(theirs claimMode) bool) (groups []*commitGroup) {
	for _, c := range claims {
		for _, mode := range conflictingModes[c.mode] {
			theirs := claim{mode, c.id, c.name}
			claimants := slices.DeleteFunc(s.claimed[theirs], func(g *commitGroup) bool { return g.current().written })
			if claimants != nil {
				s.claimed[theirs] = claimants
			}
			if counts(mode) {
				groups = append(groups, claimants...)
			}
		}
	}
	return groups
}

// canStage reports whether an index or constraint can be built, under a temporary name, before any waiting action.
func (s *scheduler) canStage(claims []claim) bool {
	reliedOn := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return !slices.Contains([]claimMode{needs, seeksKey, callsRoutine, builds, isAnything}, c.mode)
	})
	return len(s.conflicting(reliedOn, func(theirs claimMode) bool { return theirs != adjusts })) == 0
}

// merge makes one group of several, or a new one of none.
func (s *scheduler) merge(groups []*commitGroup) *commitGroup {
	if len(groups) == 0 {
		s.waiting++
		return &commitGroup{}
	}
	into := groups[0].current()
	for _, g := range groups[1:] {
		g = g.current()
		if g == into {
			continue
		}
		if len(g.members) > len(into.members) {
			g, into = into, g
		}
		into.members, into.until, g.merged = append(into.members, g.members...), max(into.until, g.until), into
		s.waiting--
	}
	return into
}

func (m *migration) writeAlone(a *action) {
	first, steps := len(m.script.Steps), a.steps
	if a.online != nil {
		m.write(a, a.online.before)
		steps = a.online.swap
	}
	swap := len(m.script.Steps)
	m.write(a, steps)
	if a.atomic {
		m.join(swap)
	}
	if a.online != nil && len(a.online.after) > 0 {
		m.commit()
		m.write(a, a.online.after)
	}
	m.releaseLocks(first, a.records != nil)
}

func (s *scheduler) writeGroup(g *commitGroup) {
	g.written = true
	slices.Sort(g.members)
	postponed := s.postponeRules(g)
	first := len(s.script.Steps)
	commits := s.commitsWithin(g)
	for n, i := range g.members {
		a := &s.actions[i]
		isMove := a.staged != nil && a.staged.isMove
		if isMove && s.validatesByOldNames(a, g.members[n+1:]) {
			a.online, a.staged = nil, nil
		} else if isMove || a.staged != nil && a.transaction == 0 {
			s.write(a, a.staged.before)
		}
	}
	swap, hasRecords := len(s.script.Steps), false
	var validating []*action
	for n, i := range g.members {
		a, steps := &s.actions[i], s.actions[i].steps
		switch {
		case a.staged != nil && a.staged.isMove:
			steps, validating = a.staged.swap, append(validating, a)
		case a.transaction != 0:
		case a.staged != nil:
			steps = a.staged.swap
		case a.online != nil && len(a.online.after) > 0 && !s.isChangedLater(g.members[n:]):
			steps, validating = a.online.swap, append(validating, a)
		}
		start := len(s.script.Steps)
		s.write(a, steps)
		if a.online != nil && s.filledBy(a) != 0 {
			warnOfUnbatchedFill(s.script.Steps[start:])
		}
		if a.newValue != nil {
			s.script.Steps[len(s.script.Steps)-1].CommitAfter = false
		}
		if commits[i] {
			s.commit()
		}
		if commits[i] || slices.ContainsFunc(steps, func(step Step) bool { return step.Alone }) {
			s.warnOfGap(g.members[:n+1], max(start, len(s.script.Steps)-1))
		}
		hasRecords = hasRecords || a.records != nil
	}
	s.join(swap)
	if len(validating) > 0 || slices.ContainsFunc(g.members, func(i int) bool { return s.actions[i].newValue != nil }) {
		s.commit()
	}
	for _, a := range validating {
		s.write(a, a.online.after)
	}
	s.releaseLocks(first, hasRecords)
	for _, i := range postponed {
		s.writeAlone(&s.actions[i])
	}
}

// warnOfUnbatchedFill is for a backfill inside a swap, which cannot commit in batches and runs under the swap's locks.
func warnOfUnbatchedFill(steps []Step) {
	for i := range steps {
		if step := &steps[i]; step.Rewrites {
			step.Hazards = append(slices.Clip(step.Hazards), blocksFor(step.Table))
		}
	}
}

// isChangedLater reports whether what the first of some actions makes, or relies on, is changed by another of them.
func (s *scheduler) isChangedLater(members []int) bool {
	own := map[claim]bool{}
	for _, c := range s.claimsOf(&s.actions[members[0]]) {
		own[claim{mode: needs, id: c.id}] = c.id != 0
	}
	return slices.ContainsFunc(members[1:], func(i int) bool {
		return slices.ContainsFunc(s.claimsOf(&s.actions[i]), func(c claim) bool {
			return c.mode == isOpaque || (c.mode == reshapes || c.mode == renames) && own[claim{mode: needs, id: c.id}]
		})
	})
}

// commitsWithin returns the members after which a group has to commit anyway, since a later one uses a new enum value.
func (s *scheduler) commitsWithin(g *commitGroup) map[int]bool {
	commits := map[int]bool{}
	for n, i := range g.members {
		adds := &s.actions[i]
		if adds.newValue == nil {
			continue
		}
		user := n + 1
		for user < len(g.members) && !s.usesValue(&s.actions[g.members[user]], adds) {
			user++
		}
		if user == len(g.members) {
			continue
		}
		for authored := s.actions[g.members[user]].transaction; authored != 0 && user > n+1 && s.actions[g.members[user-1]].transaction == authored; {
			user--
		}
		commits[g.members[user-1]] = true
	}
	return commits
}

func (s *scheduler) usesValue(a, adds *action) bool {
	for change := range s.changes(a) {
		if e := change.After; e != nil && e.ID != adds.newValue.Parent && slices.Contains(e.Uses(), adds.newValue.ID) {
			return true
		}
	}
	// PostgreSQL has run the rest of the author's transaction without the value.
	if a.transaction != 0 && a.transaction == adds.transaction {
		return false
	}
	label := pgsql.Literal(adds.newValue.Name)
	return a.opaque || a.newValue == nil && slices.ContainsFunc(a.steps, func(step Step) bool { return strings.Contains(step.SQL, label) })
}

// warnOfGap warns of what is missing at an unavoidable commit inside a group. The commit follows the given members.
func (s *scheduler) warnOfGap(members []int, at int) {
	step := &s.script.Steps[at]
	for _, i := range members {
		for _, r := range s.actions[i].replaced {
			if r.to > members[len(members)-1] && (r.what.aspect == byName || !r.dropped) && s.after(&s.actions[i]).Get(r.old.Parent) != nil {
				what := s.history.Catalog.Describe(r.old)
				step.Hazards = append(slices.Clip(step.Hazards), Hazard{Weakens, Caution, what + " is not as it was or will be at the commit that follows"})
				s.script.Advisories = append(s.script.Advisories, diag.Warn(CommitLeavesGap, "%s needs a commit before %s is replaced", step.Title, what).
					WithHint("if clients must not see that, move the op ahead of %s with retrofit op revise -i", s.title(&s.actions[i])))
			}
		}
	}
}

func (m *migration) write(a *action, steps []Step) {
	first := len(m.script.Steps)
	if len(steps) == 0 && a.turn == 0 || slices.ContainsFunc(steps, func(step Step) bool { return !step.apart }) {
		m.turns++
		a.turn = m.turns
	}
	m.script.Steps = append(m.script.Steps, steps...)
	for i := first; i < len(m.script.Steps); i++ {
		m.script.Steps[i].action = a
	}
}

func (m *migration) commit() {
	if last := len(m.script.Steps) - 1; last >= 0 && !m.script.Steps[last].Alone {
		m.script.Steps[last].CommitAfter = true
	}
}

// join marks the steps from an index on to commit together, except for those that cannot run in a transaction.
func (m *migration) join(first int) {
	steps := m.script.Steps[first:]
	for i := range max(len(steps)-1, 0) {
		steps[i].withNext = !steps[i].CommitAfter && !steps[i].Alone && !steps[i+1].Alone
	}
}

// releaseLocks commits an online script after steps that hold a lock on a table in use.
// Holding one table's lock while waiting for another's is how a migration deadlocks with an application.
func (m *migration) releaseLocks(first int, hasRecords bool) {
	if m.Online && (hasRecords || slices.ContainsFunc(m.script.Steps[first:], func(s Step) bool { return len(s.Hazards)+len(s.locks) > 0 })) {
		m.commit()
	}
}
