package position

import (
	"context"
	"slices"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Ahead looks for later ops that a database has out of their turn: a hotfix made by hand, or a branch that was deployed
// before another merged ahead of it. The database has the log's first so many ops, and some differences from them.
// It returns the indexes of the entries that account for the most of those, and what is left.
func (s Search) Ahead(ctx context.Context, has int, differences []drift.Difference, options drift.Options) ([]int, []drift.Difference) {
	options.Schemas = s.SchemaNames()
	own := s.Own()
	if has == len(own) {
		return nil, differences
	}
	base := s.History.CursorAt(own[has]).Seek(own[has])
	left := func(chosen []int) []drift.Difference {
		c := base.Clone()
		for _, i := range chosen {
			s.run(c, i)
		}
		return s.differences(c, options, neighbours{})
	}
	chosen := s.concerning(base.Clone(), own[has:], differences)
	if len(chosen) == 0 {
		return nil, differences
	}
	// An op counts as had only where the database is nearer with it than without.
	thin := func(chosen []int, best []drift.Difference, gain int) ([]int, []drift.Difference) {
		for n, tries := len(chosen)-1, 0; n >= 0 && (tries < maxTries || len(best) == 0 && tries < 4*maxTries) && ctx.Err() == nil; n, tries = n-1, tries+1 {
			fewer := slices.Delete(slices.Clone(chosen), n, n+1)
			if found := left(fewer); weigh(found)+gain <= weigh(best) && s.allRun(base.Clone(), fewer) {
				chosen, best = fewer, found
			}
		}
		return chosen, best
	}
	all, withAll := chosen, left(chosen)
	chosen, best := thin(all, withAll, 0)
	if len(best) > 0 && len(all) > 1 {
		// Two grants on one table are one difference, so leaving out the one that the database has costs nothing while the other is in.
		if fewer, found := thin(all, withAll, 1); weigh(found) < weigh(best) {
			chosen, best = thin(fewer, found, 0)
		}
	}
	// An op that the database lacks may hide a later one that it has, as the move of a column hides its rename.
	for n := len(all) - 1; n >= max(0, len(all)-maxTries) && len(best) > 0 && ctx.Err() == nil; n-- {
		later := s.concerning(base.Clone(), own[slices.Index(own, all[n])+1:], differences)
		isHidden := func(i int) bool { return !slices.Contains(all, i) }
		if slices.ContainsFunc(later, isHidden) && len(left(later)) == 0 {
			chosen, best = thin(later, nil, 0)
		}
	}
	if weigh(best) >= weigh(differences) {
		return nil, differences
	}
	return chosen, best
}

// FirstShown returns the first op, after so many of the log's, that changes something in which the database differs from those.
func (s Search) FirstShown(has int, differences []drift.Difference) oplog.OpID {
	own := s.Own()
	if has == len(own) {
		return 0
	}
	found := s.concerning(s.History.CursorAt(own[has]).Seek(own[has]), own[has:], differences)
	if len(found) == 0 {
		return 0
	}
	return s.History.Entries[found[0]].ID
}

func weigh(differences []drift.Difference) (weight int) {
	for _, d := range differences {
		weight += max(len(d.Details), 1)
	}
	return weight
}

// run replays an entry on a catalog, and returns nothing if it cannot run there.
func (s Search) run(c *schema.Catalog, i int) []schema.Change {
	entry := &s.History.Entries[i]
	changes, err := ops.NewTx(c, s.History.Logs[entry.Log].Engine).Replay(entry.Op())
	if err != nil {
		return nil
	}
	return changes
}

func (s Search) allRun(c *schema.Catalog, entries []int) bool {
	return !slices.ContainsFunc(entries, func(i int) bool { return s.run(c, i) == nil })
}

// concerning runs those of some entries that change what differs, and returns them.
func (s Search) concerning(c *schema.Catalog, entries []int, differences []drift.Difference) (found []int) {
	differs, whole := map[string]bool{}, map[string]bool{}
	for _, d := range differences {
		differs[d.Name], whole[d.Name] = true, whole[d.Name] || d.Change == drift.Added || d.Change == drift.Dropped
	}
	named := func(e *schema.Element) bool {
		return e != nil && (differs[c.PathOf(e)] || c.Last(e.Parent) != nil && whole[c.PathOf(c.Last(e.Parent))])
	}
	for _, i := range entries {
		if entry := &s.History.Entries[i]; entry.EffectOf != 0 || history.Is[*ops.RunRawScript](entry) {
			continue
		}
		changes := s.run(c, i)
		if slices.ContainsFunc(changes, func(change schema.Change) bool { return named(change.Before) || named(change.After) }) {
			found = append(found, i)
		} else {
			c.Undo(changes)
		}
	}
	return found
}
