package emit

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
)

// Reverse returns the script that undoes exactly one of the Parts of a script that was written ForRunner. Where that is
// impossible, the returned script raises an error, since a runner would count an empty one as a success.
func (s *Script) Reverse() (*Script, error) {
	up := s.migration
	script := &Script{Title: "retrofit migrate --down", Envelope: Own}
	if up.switches() {
		raise := ddl.Block("RAISE EXCEPTION 'contract cannot be undone while clients run: write migrate --down for its window'")
		script.Steps = []Step{{SQL: string(raise) + ";"}}
		return script, nil
	}
	m := newMigration(up.history, up.cursor, Options{Down: true, Envelope: Own, LockTimeout: up.LockTimeout, ModelStateTable: up.ModelStateTable}, script)
	m.blocking = true

	completed := s.completed()
	for _, a := range completed {
		m.actions = append(m.actions, action{run: a.run})
	}
	for _, step := range slices.Backward(s.Steps) {
		if step.undo != "" && step.apart && !slices.Contains(completed, step.action) {
			script.Steps = append(script.Steps, Step{Op: step.Op, Title: "undo " + step.Title, SQL: string(step.undo) + ";", action: step.action})
		}
	}
	// The part relies on what earlier parts prepared, so that must be restored for it to run again.
	for _, a := range completed {
		m.last = append(m.last, up.preparedBefore(a, &s.Steps[0])...)
	}
	err := m.finish()
	if diag.Is(err, ops.NoDown) {
		raise := ddl.Block("RAISE EXCEPTION USING MESSAGE = " + ddl.Literal(diag.From(err).Message))
		script.Steps, err = []Step{{SQL: string(raise) + ";"}}, nil
	}
	return script, err
}

// completed returns the actions whose work is in a part, the latest first.
func (s *Script) completed() (actions []*action) {
	seen := map[*action]bool{}
	var add func(a *action)
	add = func(a *action) {
		if seen[a] {
			return
		}
		seen[a], actions = true, append(actions, a)
		// One half of a change to a publication may have no step of its own.
		for _, r := range slices.Concat(a.replaced, a.replaces) {
			for _, half := range []*action{&s.migration.actions[r.from], &s.migration.actions[r.to]} {
				if len(half.steps) == 0 {
					add(half)
				}
			}
		}
	}
	for _, step := range s.Steps {
		if !step.apart && step.action.records == nil {
			add(step.action)
		}
	}
	slices.SortFunc(actions, func(a, b *action) int { return b.turn - a.turn })
	return actions
}

// preparedBefore returns an action's steps that come before a step of the script, as they run inside a transaction.
func (m *migration) preparedBefore(a *action, end *Step) (steps []Step) {
	if a.online == nil && a.staged == nil {
		return nil
	}
	for i := 0; &m.script.Steps[i] != end; i++ {
		step := &m.script.Steps[i]
		if step.action != a || !step.apart {
			continue
		}
		again := Step{Op: step.Op, Title: "prepare again " + step.Title, SQL: step.SQL, action: a}
		if step.blocking != "" {
			again.SQL, again.Hazards = string(step.blocking)+";", []Hazard{blocksFor(step.Table)}
		}
		steps = append(steps, again)
	}
	return steps
}
