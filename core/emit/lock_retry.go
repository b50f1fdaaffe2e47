package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// blockingLocks lists the locks of a step that clients would queue behind.
func (m *migration) blockingLocks(s ops.Step, name func(schema.ID) string) (locks []ops.NamedLock) {
	if s.Alone || s.TakesOwnLocks {
		return nil
	}
	held := append([]ops.TableLock{{Table: s.Table, Lock: s.Lock}}, s.Also...)
	if e := m.history.Catalog.Last(s.On); e != nil && e.Kind == schema.KindSequence {
		held = append(held, ops.TableLock{Table: s.On, Lock: ops.ShareRowExclusive})
	}
	for _, one := range held {
		if one.Table != 0 && one.Lock >= ops.Share && m.ages[one.Table] != brandNew {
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
		first, end := steps[0], 1
		if first.locks != nil {
			locks := slices.Clone(first.locks)
			for ; end < len(steps) && m.commitsTogether(steps[end-1], steps[end]) && !steps[end].action.opaque; end++ {
				locks = append(locks, steps[end].locks...)
			}
			taking := ops.LockRetry{Wait: m.LockTimeout, Locks: ops.Strongest(locks)}.Step()
			m.script.Steps = append(m.script.Steps, Step{
				Op: first.Op, Title: first.Title, Purpose: taking.Purpose, SQL: string(taking.SQL) + ";", withNext: true, action: first.action, apart: first.apart,
			})
		}
		m.script.Steps, steps = append(m.script.Steps, steps[:end]...), steps[end:]
	}
}

func (m *migration) commitsTogether(step, next Step) bool {
	if m.Envelope == Independent {
		return step.withNext
	}
	return !step.CommitAfter && !next.Alone
}
