package build

import (
	"iter"
	"maps"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// removed lists the table's columns that the query no longer selects and that are not renamed.
// earlier chooses between those that this build removes and those that an earlier one did.
func (c *columnMatch) removed(earlier bool) []string {
	return slices.DeleteFunc(c.step.storedColumns.Stored().Names(), func(name string) bool {
		added := c.step.Kind == model.Snapshot && (name == model.ValidFrom || name == model.ValidTo)
		refills := slices.ContainsFunc(c.refills, func(r refill) bool { return r.from == name })
		stays := c.selected(name) && c.formerName(name) == ""
		return added || refills || stays || c.renamed[name] != "" || c.removedEarlier(name) != earlier
	})
}

// added lists the query's columns that have no counterpart among those that the last build filled.
func (c *columnMatch) added() []string {
	return slices.DeleteFunc(c.queryColumns.Names(), func(name string) bool {
		return c.inheritsValues(name) || c.stored(name) && c.renamed[name] == "" && !c.before[name].Gone
	})
}

// discover finds undeclared renames. It tries each kind of evidence in turn, and pairs a removed
// column with an added one where that evidence allows only one pairing.
func (c *columnMatch) discover() {
	for from, to := range maps.Collect(c.shifted()) {
		// One of the two names is still in use, so this counts as a rename only if it is recorded here or upstream.
		if slices.Contains(c.before[from].FormerNames, to) || c.renamedUpstream(from, to) && c.now[to].Repeats == to {
			c.renamed[from], c.discovery[from] = to, move.Automatic
		}
	}
	if len(c.added()) == 0 {
		return
	}
	evidence := []func(from, to string) bool{
		func(from, to string) bool {
			return c.before[from].Lineage == c.now[to].Lineage && !c.rowsReplaced(from, to) && !c.onlyConstantAlike(from, to)
		},
		func(from, to string) bool {
			return c.before[from].Expression == c.now[to].Expression && !c.rowsReplaced(from, to) && !c.onlyConstantAlike(from, to)
		},
		c.computedAlike,
		func(from, to string) bool { // renamed in the source table
			return c.now[to].Source != "" && c.before[from].Source == c.now[to].Source && c.before[from].Repeats != c.now[to].Repeats
		},
		c.renamedUpstream,
		func(from, to string) bool { // a former name tells nothing once another column has had it
			return slices.Contains(c.before[from].FormerNames, to) && (!c.stored(to) || c.removedEarlier(to))
		},
		func(from, to string) bool { return c.before[from].Name == "" && c.now[to].Repeats == from },
	}
	for _, earlier := range []bool{false, true} {
		for _, same := range evidence {
			c.pair(c.removed(earlier), same)
		}
	}
	for _, from := range c.removed(false) {
		c.followShift(from)
	}
	if prior := c.step.lineage.Prior; prior != nil && prior.Columns == nil && prior.Version != "" {
		c.discoverFromVersion()
	}
}

func (c *columnMatch) pair(removed []string, same func(from, to string) bool) {
	candidates, matches, added := map[string][]string{}, map[string]int{}, c.added()
	for _, from := range without(removed, c.ambiguous) {
		old, _ := c.step.storedColumns.Find(from)
		for _, to := range added {
			column, _ := c.queryColumns.Find(to)
			if sameFamily(old.Type, column.Type) && same(from, to) {
				candidates[from] = append(candidates[from], to)
				matches[to]++
			}
		}
	}
	for from, names := range candidates {
		if len(names) == 1 && matches[names[0]] == 1 {
			c.renamed[from], c.discovery[from] = names[0], move.Automatic
		} else {
			c.ambiguous = append(c.ambiguous, from)
		}
	}
}

// followShift finds a chain of renames in which each column takes the next one's name, as in a to b and b to c.
func (c *columnMatch) followShift(from string) {
	shift := map[string]string{}
	for shift[from] == "" {
		successors := slices.DeleteFunc(c.queryColumns.Names(), func(name string) bool {
			return c.inheritsValues(name) || !c.takesExpressionOf(name, from) || !c.sameExpression(from, name) || c.rowsReplaced(from, name)
		})
		if len(successors) != 1 {
			return
		}
		shift[from], from = successors[0], successors[0]
		if len(shift) > 1 && slices.Contains(c.added(), from) {
			for old, name := range shift {
				c.renamed[old], c.discovery[old] = name, move.Automatic
			}
			return
		}
	}
}

// renamedUpstream reports whether to selects an upstream model's column that from selected under an earlier name.
func (c *columnMatch) renamedUpstream(from, to string) bool {
	m := c.step.model
	traced, repeated := m.Columns().Column(to), c.before[from].Repeats
	if c.before[from].Name == "" {
		repeated = from
	}
	return traced.Ref > 0 && slices.ContainsFunc(c.plan.recordedColumns(m.Upstream[traced.Ref-1]), func(upstream state.RecordedColumn) bool {
		return upstream.Name == traced.Repeats && slices.Contains(upstream.FormerNames, repeated)
	})
}

// shifted yields each pair of columns where to now has the expression that from had, and no rename links them.
func (c *columnMatch) shifted() iter.Seq2[string, string] {
	return func(yield func(from, to string) bool) {
		for _, from := range c.step.storedColumns.Names() {
			if c.continues(from) || c.renamed[from] != "" {
				continue
			}
			for _, to := range c.queryColumns.Names() {
				if (c.selected(from) || c.stored(to)) && c.takesExpressionOf(to, from) && !c.inheritsValues(to) && !yield(from, to) {
					return
				}
			}
		}
	}
}

// takesExpressionOf reports whether name seems to have the expression that other had. It errs towards true, since it leads to a stop.
func (c *columnMatch) takesExpressionOf(name, other string) bool {
	if name == other || c.continues(name) || c.before[other].Gone && (!c.selected(other) || c.sameExpression(other, other)) {
		return false
	}
	return c.before[other].Lineage == c.now[name].Lineage ||
		c.sameFormula(other, name) && !c.sameFormula(name, name) && !c.sameFormula(other, other)
}

// discoverFromVersion finds renames where the record lists no columns. It puts old names back into
// the query, and checks whether that gives the version hash that was built.
func (c *columnMatch) discoverFromVersion() {
	const maxGuesses = 100
	removed, added := c.removed(false), c.added()
	var guesses []map[string]string
	if len(removed) == len(added) {
		inOrder := map[string]string{}
		for i, from := range removed {
			inOrder[from] = added[i]
		}
		guesses = append(guesses, inOrder)
	}
	for i := 0; i < len(removed)*len(added) && i < maxGuesses; i++ {
		guesses = append(guesses, map[string]string{removed[i/len(added)]: added[i%len(added)]})
	}
	if i := slices.IndexFunc(guesses, c.explainsVersion); i >= 0 {
		for from, to := range guesses[i] {
			c.renamed[from], c.discovery[from] = to, move.Automatic
		}
	}
}

// explainsVersion reports whether the renames that are known, with some more, are all that has changed since the last build.
func (c *columnMatch) explainsVersion(more map[string]string) bool {
	var renamings []model.Renaming
	for _, renamed := range []map[string]string{c.renamed, more} {
		for _, from := range slices.Sorted(maps.Keys(renamed)) {
			renamings = append(renamings, model.Renaming{From: from, To: renamed[from]})
		}
	}
	return c.step.model.VersionBefore(renamings, c.plan.version) == c.step.lineage.Prior.Version
}
