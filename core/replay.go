package core

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// replay is the history of some logs, made when it is first wanted.
type replay struct {
	logs []*logFile
	once sync.Once
	// latest is the result. Until that is computed it holds an earlier draft's, so that the ops that both share are
	// not replayed again.
	latest atomic.Pointer[history.History]
}

func newReplay(logs []*logFile, earlier *replay) *replay {
	r := &replay{logs: logs}
	if earlier != nil {
		r.latest.Store(earlier.latest.Load())
	}
	return r
}

func (r *replay) history() *history.History {
	r.once.Do(func() {
		logs := make([]history.Log, len(r.logs))
		for i, file := range r.logs {
			logs[i] = history.Log{Name: file.name, File: file.path, Engine: history.DefaultEngine}
			if log, err := file.parse(); err == nil {
				logs[i].Engine, logs[i].Lines = log.Engine(), log.Lines()[:log.Trunk()]
			}
		}
		if earlier := r.latest.Load(); earlier != nil {
			r.latest.Store(earlier.Replayed(logs))
		} else {
			r.latest.Store(history.Replay(logs))
		}
	})
	return r.latest.Load()
}

// History replays the project. Its Logs are in the order of Config().Schemas. A log that is not one chain contributes
// only its trunk, and an unreadable one nothing.
func (d *Draft) History() *history.History { return d.replay.history() }

// LogIndex returns the place of the selected schema in History().Logs.
func (d *Draft) LogIndex() (int, error) {
	schema, err := d.Schema()
	return d.indexOf(schema.Name), err
}

func (s *projectState) indexOf(name string) int {
	return slices.IndexFunc(s.logs, func(file *logFile) bool { return file.name == name })
}

// Scope is where names that a user types are looked up: the selected schema, at the head.
func (d *Draft) Scope() (ops.Scope, error) {
	log, err := d.LogIndex()
	if err != nil {
		return ops.Scope{}, err
	}
	h := d.History()
	return ops.Scope{Catalog: h.Catalog, Schema: h.Root(log), Engine: h.Logs[log].Engine}, nil
}

// Linear is History for verbs that need one chain with unbroken seals, but can work on a dirty tail.
// Only the selected logs count, and those that are tied to them.
func (d *Draft) Linear() (*history.History, error) {
	_, err := d.involved()
	return d.checked(err)
}

// ValidHistory is Linear for verbs that also need every op to replay.
func (d *Draft) ValidHistory() (*history.History, error) {
	involved, err := d.involved()
	if err == nil {
		err = d.firstFault(involved)
	}
	if err == nil {
		err = d.checkMissingNeeds(func(log int) bool { return involved[log] })
	}
	return d.checked(err)
}

func (d *Draft) checkMissingNeeds(takes func(log int) bool) error {
	var logs []*oplog.Log
	for _, file := range d.logs {
		if log, err := file.parse(); err == nil {
			logs = append(logs, log)
		}
	}
	// A log that cannot be read may hold the op.
	if len(logs) < 2 || len(logs) < len(d.logs) {
		return nil
	}
	if refusal := reconcile.CheckNeeds(logs, d.History(), takes); refusal != nil {
		return refusal
	}
	return nil
}

func (d *Draft) checked(err error) (*history.History, error) {
	if err != nil {
		return nil, err
	}
	return d.History(), nil
}

// involved tells, for each log, whether the selection depends on it, and refuses if such a log is not valid.
func (d *Draft) involved() ([]bool, error) {
	selected, err := d.Selected()
	if err != nil {
		return nil, err
	}
	for _, schema := range selected {
		log, err := d.Log(schema.Name)
		if err != nil {
			return nil, err
		}
		if err := log.Check(); err != nil {
			return nil, err
		}
		go log.Verify() //nolint:errcheck // hashed beside the replay; the log keeps the answer for below
	}
	h := d.History()
	involved := slices.Repeat([]bool{true}, len(d.logs))
	if len(selected) < len(d.logs) {
		involved = h.Linked(d.indexOf(selected[0].Name))
	}
	for i, file := range d.logs {
		if involved[i] {
			err = cmp.Or(err, file.checkValid())
		}
	}
	return involved, err
}

func (f *logFile) checkValid() error {
	log, err := f.parse()
	if err != nil {
		return err
	}
	if err := log.Check(); err != nil {
		return err
	}
	return log.Verify()
}

func (d *Draft) firstFault(involved []bool) error {
	h := d.History()
	for _, i := range h.Faults() {
		entry := &h.Entries[i]
		if !involved[entry.Log] {
			continue
		}
		if slices.ContainsFunc(entry.Needs, func(id oplog.OpID) bool { _, found := h.Find(id); return !found }) {
			// The cause is in the log that should have held what the op needs.
			for _, file := range d.logs {
				if err := file.checkValid(); err != nil {
					return err
				}
			}
		}
		if !entry.Readable() {
			return h.Refusal(i)
		}
		return h.Refusal(i).WithHint("fix that op with retrofit op revise %s, or drop it with retrofit op remove %[1]s", entry.ID)
	}
	return nil
}
