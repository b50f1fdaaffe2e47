package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// blockingLocks lists the locks of a step that clients would queue behind.
func (m *migration) blockingLocks(s ops.Step, name func(schema.ID) string) (locks []ops.NamedLock) {
	if s.Alone || s.LocksItself {
		return nil
	}
	held := append([]ops.TableLock{{Table: s.Table, Lock: s.Lock}}, s.Also...)
	if e := m.history.Catalog.Last(s.On); e != nil && e.Kind == schema.KindSequence {
		held = append(held, ops.TableLock{Table: s.On, Lock: ops.ShareRowExclusive})
	}
	for _, one := range held {
		if one.Table != 0 && one.Lock >= ops.Share && (m.ages[one.Table] != brandNew || s.Retry != nil) {
			locks = append(locks, ops.NamedLock{Relation: ddl.Text(name(one.Table)), Lock: one.Lock})
		}
	}
	return locks
}

// retryLocks puts a step before the first blocking lock of each transaction, which takes them all in short tries.
// A data record or raw script may be slow, so the locks that follow one are not taken ahead of it.
func (m *migration) retryLocks() {
	steps := m.script.Steps
	m.script.Steps = make([]Step, 0, len(steps))
	for len(steps) > 0 {
		end := 1
		for end < len(steps) && m.commitsTogether(steps[end-1], steps[end]) && !steps[end].action.opaque && !steps[end-1].action.opaque {
			end++
		}
		m.script.Steps, steps = append(m.script.Steps, m.withLocksTaken(steps[:end])...), steps[end:]
	}
}

// withLocksTaken takes steps that commit together. The last replay of a shadow table moves into the new step, which then
// goes ahead of all that belongs to the swap.
func (m *migration) withLocksTaken(steps []Step) []Step {
	at := slices.IndexFunc(steps, func(step Step) bool { return step.locks != nil })
	if at < 0 {
		return steps
	}
	first := steps[at]
	taking := Step{Op: first.Op, Title: first.Title, Phase: first.Phase, withNext: true, action: first.action, apart: first.apart}
	retry, replays := ops.LockRetry{Wait: m.LockTimeout}, false
	for _, step := range steps {
		retry.Locks = append(retry.Locks, step.locks...)
		if step.retry == nil {
			continue
		}
		if !replays {
			taking, replays = step, true
			taking.Hazards = nil
		}
		taking.Hazards = append(taking.Hazards, step.Hazards...)
		retry.Locks, retry.WithViews = append(retry.Locks, step.retry.Locks...), retry.WithViews || step.retry.WithViews
		retry.Before, retry.Locked = retry.Before+step.retry.Before, retry.Locked+step.retry.Locked
	}
	retry.Locks = ops.Strongest(retry.Locks)
	written := retry.Step()
	taking.SQL, taking.Purpose = string(written.SQL)+";", written.Purpose
	if replays {
		taking.Purpose += ", and replay the last changes"
		for at > 0 && steps[at-1].withNext {
			at--
		}
	}
	return slices.Concat(steps[:at], []Step{taking}, slices.DeleteFunc(slices.Clone(steps[at:]), func(step Step) bool { return step.retry != nil }))
}

func (m *migration) commitsTogether(step, next Step) bool {
	if m.Envelope == Independent {
		return step.withNext
	}
	return !step.CommitAfter && !step.Alone && !next.Alone
}
