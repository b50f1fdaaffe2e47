package emit

import (
	"iter"
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// action is what a script does for one run of ops, or for the data records that follow one.
type action struct {
	run
	// records is set for data records. Their run is that of the op before them.
	records []Data

	// links are the earlier actions that it must commit with, and until is the last of the later ones.
	links []int
	until int
	// valueFrom are the later actions that give a column the value that its new rule needs.
	valueFrom []int
	// transaction identifies the BEGIN … COMMIT block that its author wrote it in, if any.
	transaction oplog.OpID
	// replaced are the elements that it takes away and a later action replaces, and replaces those that it brings back.
	replaced, replaces []*replacement
	// weakens are the protections that it takes away, and leftBehind those that only a dropped partition had.
	weakens, leftBehind []string

	// steps are its plain form. The online forms end in the same schema, and are nil where none exists or none was asked for.
	steps          []Step
	online, staged *onlineForm
	// rebuilt are the elements that its steps drop and recreate, or whose rows they move.
	rebuilt []schema.ID
	// touched are those that its steps name, whether or not the catalog changes there.
	touched []schema.ID
	// needs are those that a move relies on ahead of its swap.
	needs []schema.ID
	// frees is as in ops.Step.
	frees []schema.ID
	// atomic says that its steps must commit together, and opaque that nothing is known of what they rely on.
	atomic, opaque bool
	// newValue is the enum value that it adds, which can be used only after a commit.
	newValue *schema.Element

	group *commitGroup
	// turn is its position in the order in which the script runs the actions.
	turn int
}

// onlineForm is an ops.OnlineForm, with the rest of the op's steps at the end of swap.
type onlineForm struct {
	before, swap, after []Step
	// isMove marks the form of a move, on a copy or in place. An action's online and staged forms then share their swap.
	isMove bool
}

// plan lists the actions of a window in the order of the log, or going down in reverse.
func (m *migration) plan(window Window) {
	records := map[oplog.OpID][]Data{}
	for _, record := range m.Data {
		records[record.After] = append(records[record.After], record)
	}
	for _, i := range window {
		entry := &m.history.Entries[i]
		if assumed := unrecordedRevoke(m.history, entry); assumed != nil {
			m.revokes[entry.ID] = assumed
		}
	}
	runs := fold(m.history, window, records)
	if m.Down {
		slices.Reverse(runs)
		clear(records)
	}
	if m.Online && !m.switches() {
		runs = m.shareCopies(runs, records)
	}
	m.actions = make([]action, 0, len(runs)+len(records))
	if m.Deploy != nil && m.Deploy.Start > 0 {
		// A script that has failed may leave records that follow the last op of the database.
		i := m.Deploy.Start - 1
		if owed := records[m.history.Entries[i].ID]; owed != nil {
			m.actions = append(m.actions, action{run: run{first: i, last: i}, records: owed})
		}
	}
	for _, r := range runs {
		m.actions = append(m.actions, action{run: r})
		for i := r.last; i < r.end(); i++ {
			if after := records[m.history.Entries[i].ID]; after != nil {
				m.actions = append(m.actions, action{run: run{first: i, last: i}, records: after})
			}
		}
	}
	if last := records[0]; last != nil {
		m.actions = append(m.actions, action{run: run{first: len(m.history.Entries), last: len(m.history.Entries) - 1}, records: last})
	}
}

func (m *migration) entries(a *action) []history.Entry { return m.history.Entries[a.first:a.end()] }

// changes yields an action's catalog changes, in the script's direction.
func (m *migration) changes(a *action) iter.Seq[schema.Change] {
	return func(yield func(schema.Change) bool) {
		if a.records != nil {
			return
		}
		entries := m.entries(a)
		for i := range entries {
			changes := entries[i].Changes
			if m.Down {
				changes = entries[len(entries)-1-i].Changes
			} else if assumed := m.revokes[entries[i].ID]; assumed != nil {
				changes = assumed
			}
			for j, change := range changes {
				if m.Down {
					change = schema.Change{Before: changes[len(changes)-1-j].After, After: changes[len(changes)-1-j].Before}
				}
				if !yield(change) {
					return
				}
			}
		}
	}
}

// before and after return the schema on each side of an action. The next call changes that catalog.
func (m *migration) before(a *action) *schema.Catalog {
	if m.Down || a.records != nil {
		return m.cursor.Seek(a.end())
	}
	return m.cursor.Seek(a.first)
}

func (m *migration) after(a *action) *schema.Catalog {
	if m.Down {
		return m.cursor.Seek(a.first)
	}
	return m.cursor.Seek(a.end())
}

// link records that no commit may come between two actions.
func (m *migration) link(earlier, later int) {
	if earlier < later && !slices.Contains(m.actions[later].links, earlier) {
		m.actions[later].links = append(m.actions[later].links, earlier)
		m.actions[earlier].until = max(m.actions[earlier].until, later)
	}
}

// linkAuthoredTransactions keeps together what an author wrote between BEGIN and COMMIT.
func (m *migration) linkAuthoredTransactions() {
	latest, named := map[oplog.OpID]int{}, map[oplog.OpID]bool{}
	for i := range m.actions {
		for _, entry := range m.entries(&m.actions[i]) {
			if entry.Transaction != 0 {
				named[entry.Transaction] = true
			}
		}
	}
	for i := 0; i < len(m.actions) && len(named) > 0; i++ {
		entries := m.entries(&m.actions[i])
		for n := range entries {
			id := entries[n].Transaction
			if id == 0 {
				id = history.TransactionOf(entries[n].ID)
			}
			if !named[id] {
				continue
			}
			if earlier, begun := latest[id]; begun {
				m.link(earlier, i)
			}
			latest[id], m.actions[i].transaction = i, id
		}
	}
}

// countOps is about how many elements the window changes, for sizing maps.
func (m *migration) countOps() (count int) {
	for i := range m.actions {
		count += m.actions[i].end() - m.actions[i].first
	}
	return count
}
