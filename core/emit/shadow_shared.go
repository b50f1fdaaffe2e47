package emit

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// sharedCopy is ops that follow each other on one table, whose rows are then copied once.
type sharedCopy struct {
	run
	table schema.ID
	moves []*ops.Move
}

// shareCopies joins each op that rewrites a table to its neighbors on that table. Those include the ops on its indexes and
// rules, which would otherwise read the table inside the swap wherever they must commit with it.
func (m *migration) shareCopies(runs []run, records map[oplog.OpID][]Data) (joined []run) {
	for len(runs) > 0 {
		r := runs[0]
		runs = runs[1:]
		if move := m.rewriteOf(r); move != nil && move.Table() != 0 {
			shared := &sharedCopy{r, move.Table(), []*ops.Move{move}}
			joined = joined[:len(joined)-m.takeEarlier(shared, joined, records)]
			for len(runs) > 0 && m.takeNext(shared, runs[0], records) {
				runs = runs[1:]
			}
			r = shared.run
		}
		joined = append(joined, r)
	}
	return joined
}

func (r run) with(other run) run {
	return run{first: min(r.first, other.first), last: max(r.last, other.last), shared: true}
}

// adjoins reports whether the script goes from one run straight to another.
func (m *migration) adjoins(earlier, r run, records map[oplog.OpID][]Data) bool {
	entries := m.history.Entries
	return (r.first == earlier.end() || r.end() == earlier.first) && records[entries[earlier.last].ID] == nil && entries[r.first].Log == entries[earlier.first].Log
}

// takeEarlier adds those of the last runs that may have to wait for the swap, and returns their number.
func (m *migration) takeEarlier(shared *sharedCopy, earlier []run, records map[oplog.OpID][]Data) (taken int) {
	transaction := func(r run) oplog.OpID {
		entry := &m.history.Entries[r.first]
		return cmp.Or(entry.Transaction, history.TransactionOf(entry.ID))
	}
	rewrite, widened := shared.run, shared.run
	for n, r := range slices.Backward(earlier) {
		if !m.adjoins(r, widened, records) || !m.keepsValues(r, shared.table) {
			break
		}
		widened = widened.with(r)
		if !m.canRewriteAfter(earlier[len(earlier)-1].with(r), shared.moves[0], nil) || m.changesNewDefault(widened) {
			break
		}
		drops := slices.ContainsFunc(m.changesOf(r), func(change schema.Change) bool { return change.After == nil && change.Before.Kind != schema.KindColumn })
		if drops || transaction(r) == transaction(rewrite) {
			shared.run, taken = widened, len(earlier)-n
		}
	}
	return taken
}

// takeNext adds the run that follows, if that can share the copy.
func (m *migration) takeNext(shared *sharedCopy, r run, records map[oplog.OpID][]Data) bool {
	if !m.adjoins(shared.run, r, records) || m.changesNewDefault(shared.with(r)) {
		return false
	}
	switch move := m.rewriteOf(r); {
	case move != nil && move.Table() == shared.table && m.canRewriteAfter(shared.run, move, shared.moves):
		shared.moves = append(shared.moves, move)
	case move != nil || !m.keepsValues(r, shared.table):
		return false
	}
	shared.run = shared.with(r)
	return true
}

func (m *migration) changesOf(r run) []schema.Change {
	return slices.Collect(m.changes(&action{run: r}))
}

func (m *migration) canRewriteAfter(earlier run, move *ops.Move, moves []*ops.Move) bool {
	return move.CanFollow(moves, m.after(&action{run: earlier}), slices.DeleteFunc(m.changesOf(earlier), changesOnlyRules))
}

// keepsValues reports whether a run is one op that adds or drops a table's indexes, keys, checks or empty columns, or
// changes its columns' rules.
func (m *migration) keepsValues(r run, table schema.ID) bool {
	changes := m.changesOf(r)
	return r.end() == r.first+1 && r.created == nil && len(changes) > 0 && !slices.ContainsFunc(changes, func(change schema.Change) bool {
		e := change.Element()
		switch {
		case e.Parent != table:
			return true
		case change.Before != nil && change.After != nil:
			return !changesOnlyRules(change)
		case e.Kind != schema.KindColumn:
			return !e.Kind.Is(schema.AnyIndexed | schema.KindCheck)
		}
		// A domain may have a default.
		def := e.Column()
		return change.After != nil && (def.NotNull || !def.Default.IsZero() || !def.Generated.IsZero() || def.Type.Element != 0)
	}) && m.history.Entries[r.first].Casts() == nil && !history.Is[*ops.CopyColumn](&m.history.Entries[r.first])
}

// changesOnlyRules reports whether a change is to a column's default or its NOT NULL.
func changesOnlyRules(change schema.Change) bool {
	if change.Before == nil || change.After == nil || change.After.Kind != schema.KindColumn || change.Before.Name != change.After.Name || isReshaped(change) {
		return false
	}
	old, now := change.Before.Column(), change.After.Column()
	return old.Identity == now.Identity && (old.NotNull != now.NotNull || !old.Default.Same(now.Default))
}

// changesNewDefault reports whether a run adds a column and changes its default. The copied rows would get the later one.
func (m *migration) changesNewDefault(r run) bool {
	added := map[schema.ID]bool{}
	for _, change := range m.changesOf(r) {
		switch old, now := change.Before, change.After; {
		case old == nil:
			added[now.ID] = true
		case now != nil && added[now.ID] && now.Kind == schema.KindColumn && !old.Column().Default.Same(now.Column().Default):
			return true
		}
	}
	return false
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
