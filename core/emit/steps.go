package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// add puts the steps of one run into the script, each with its op and its hazards.
func (m *migration) add(r run, steps []ops.Step) {
	moves := slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves && m.ages[s.Table] != newborn })
	steps = slices.DeleteFunc(steps, func(s ops.Step) bool { return s.OnlyForRows && m.empty[s.Table] && !moves })
	atomic := slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves || s.Rewrites })
	// An online form commits as it goes, so it cannot follow a step that takes something away for a moment.
	if m.Online && !atomic && len(steps) > 0 && steps[0].Online != nil && m.ages[steps[0].Table] != newborn {
		steps = append(slices.Clip(steps[0].Online), steps[1:]...)
	}
	written := m.describe(r, steps)
	m.noteBirths(r, moves, slices.ContainsFunc(steps, func(s ops.Step) bool { return s.Moves }))
	if len(written) == 0 {
		return
	}
	if m.Envelope == Independent && atomic && len(written) > 1 {
		written = []Step{oneBlock(written)}
	}
	// Holding one table's lock while waiting for another's is how a migration deadlocks with an application.
	if last := &written[len(written)-1]; m.Online && slices.ContainsFunc(written, func(s Step) bool { return len(s.Hazards) > 0 }) {
		last.CommitAfter = true
	}
	m.script.Steps = append(m.script.Steps, written...)
}

func (m *migration) describe(r run, steps []ops.Step) []Step {
	if len(steps) == 0 {
		return nil
	}
	id, title := m.history.Entries[r.first].ID, m.history.Title(r.first)
	if m.Down {
		title = "undo " + title
	}
	name := m.namer(r)
	written := make([]Step, len(steps))
	// An op says each thing once, as gravely as any of its steps would.
	said := map[string]*Hazard{}
	for i, s := range steps {
		step := Step{
			Op: id, Title: title, SQL: string(s.SQL) + ";", TableID: s.Table, Lock: s.Lock, Scans: s.Scans, Rewrites: s.Rewrites,
			CommitAfter: s.CommitAfter, Alone: s.Alone, touchesRows: s.Moves || s.OnlyForRows, moves: s.Moves,
		}
		if s.Table != 0 {
			step.Table = name(s.Table)
		}
		found := hazards(s, m.ages, name)
		if m.Online && holdsUp(s) && m.ages[s.Table] == inUse {
			found = append(found, Hazard{Offline, Caution, "this step blocks " + step.Table + " for a time that grows with its rows"})
		}
		step.Hazards = found[:0]
		for _, hazard := range found {
			if earlier := said[hazard.Message]; earlier == nil {
				step.Hazards = append(step.Hazards, hazard)
				said[hazard.Message] = &step.Hazards[len(step.Hazards)-1]
				m.report(step, hazard)
			} else if earlier.Severity == Note {
				earlier.Severity = hazard.Severity
			}
		}
		if written[i] = step; s.CommitAfter {
			clear(said)
		}
	}
	return written
}

// namer names relations as they stand before the run's steps, or after them for one that they make.
func (m *migration) namer(r run) func(schema.ID) string {
	return func(id schema.ID) string {
		before, after := r.first, r.last+1
		if m.Down {
			before, after = after, before
		}
		if c := m.cursor.Seek(before); c.Get(id) != nil {
			return pgsql.Name(c, id)
		}
		return pgsql.Name(m.cursor.Seek(after), id)
	}
}

func (m *migration) report(step Step, hazard Hazard) {
	var advisory diag.Advisory
	switch hazard.Kind {
	case Loses:
		advisory = diag.Warn(LosesRows, "%s loses %s", step.Title, hazard.Message)
	case Imposes:
		advisory = diag.Note(ImposesRule, "%s fails unless the rows allow it: %s", step.Title, hazard.Message)
	case Offline:
		advisory = diag.Warn(NoOnlineForm, "%s has no online form: %s", step.Title, hazard.Message)
	default:
		return
	}
	m.script.Advisories = append(m.script.Advisories, advisory)
}

// noteBirths keeps track of what the script itself has made. moved says that rows from before the script were moved.
func (m *migration) noteBirths(r run, moved, copied bool) {
	for i := r.first; i <= r.last; i++ {
		entry := &m.history.Entries[i]
		if history.Is[*ops.RunRawScript](entry) || copied {
			clear(m.empty)
		}
		for _, change := range entry.Changes {
			e, isBirth := change.Element(), change.Before == nil
			if m.Down {
				isBirth = change.After == nil
			}
			if e.Kind.Is(schema.KindExtension | schema.KindVerbatim) {
				m.unbound = append(m.unbound, e)
			}
			switch {
			case isBirth && (moved || entry.EffectOf != 0):
				m.ages[e.ID] = filled
			case isBirth && e.Kind == schema.KindTable:
				m.ages[e.ID], m.empty[e.ID] = newborn, !copied && m.isShutOff(e.Table().PartitionOf)
			case isBirth:
				m.ages[e.ID] = newborn
			case e.Kind == schema.KindTable && m.ages[e.ID] != newborn && change.Before != nil && change.After != nil:
				// A parent shows the rows of the tables that join it.
				for _, parent := range slices.Concat(change.Before.Table().Parents(), change.After.Table().Parents()) {
					m.fill(parent)
				}
			}
			if moved {
				m.fill(e.Parent)
			}
		}
	}
}

// isShutOff reports whether no client can put rows into a new table through its parent.
func (m *migration) isShutOff(parent schema.ID) bool { return parent == 0 || m.empty[parent] }

func (m *migration) fill(id schema.ID) {
	if delete(m.empty, id); m.ages[id] == newborn {
		m.ages[id] = filled
	}
}

// oneBlock joins steps into a DO block, which is atomic without a transaction around it.
func oneBlock(steps []Step) Step {
	block := Step{Op: steps[0].Op, Title: steps[0].Title}
	var body strings.Builder
	for _, step := range steps {
		body.WriteString("\n" + step.SQL)
		if step.Lock > block.Lock {
			block.Table, block.TableID, block.Lock = step.Table, step.TableID, step.Lock
		}
		block.Scans, block.Rewrites = block.Scans || step.Scans, block.Rewrites || step.Rewrites
		block.touchesRows, block.moves = block.touchesRows || step.touchesRows, block.moves || step.moves
		block.Hazards = append(block.Hazards, step.Hazards...)
	}
	block.SQL = string(ddl.Block(ddl.Text(strings.TrimSuffix(body.String(), ";")))) + ";"
	return block
}
