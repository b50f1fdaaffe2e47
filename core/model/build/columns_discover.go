package build

import (
	"iter"
	"maps"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// gone lists the table's columns that the query no longer selects and that nothing continues:
// those that go with this build, or those that went earlier.
func (c *columnMatch) gone(earlier bool) []string {
	return slices.DeleteFunc(c.step.have.Stored().Names(), func(name string) bool {
		added := c.step.Kind == model.Snapshot && (name == model.ValidFrom || name == model.ValidTo)
		refills := slices.ContainsFunc(c.refills, func(r refill) bool { return r.from == name })
		stays := c.selected(name) && c.formerName(name) == ""
		return added || refills || stays || c.renamed[name] != "" || c.wentEarlier(name) != earlier
	})
}

// arrived lists the query's columns that continue none that the last build filled.
func (c *columnMatch) arrived() []string {
	return slices.DeleteFunc(c.want.Names(), func(name string) bool {
		return c.continued(name) || c.stored(name) && c.renamed[name] == "" && !c.before[name].Gone
	})
}

// discover pairs a column that went with one that came, by each kind of evidence in turn, where it points to just one.
func (c *columnMatch) discover() {
	for from, to := range maps.Collect(c.shifted()) {
		// One of the names is still in use, so it takes a rename that is known from elsewhere.
		if slices.Contains(c.before[from].FormerNames, to) || c.renamedUpstream(from, to) && c.now[to].Repeats == to {
			c.renamed[from], c.discovery[from] = to, move.Automatic
		}
	}
	if len(c.arrived()) == 0 {
		return
	}
	evidence := []func(from, to string) bool{
		func(from, to string) bool { return c.before[from].Lineage == c.now[to].Lineage },
		func(from, to string) bool { return c.before[from].Expression == c.now[to].Expression },
		func(from, to string) bool { // renamed in the source table
			return c.now[to].Source != "" && c.before[from].Source == c.now[to].Source && c.before[from].Repeats != c.now[to].Repeats
		},
		c.renamedUpstream,
		func(from, to string) bool { // a former name tells nothing once another column has had it
			return slices.Contains(c.before[from].FormerNames, to) && (!c.stored(to) || c.wentEarlier(to))
		},
		func(from, to string) bool { return c.before[from].Name == "" && c.now[to].Repeats == from },
	}
	for _, earlier := range []bool{false, true} {
		for _, same := range evidence {
			c.pair(c.gone(earlier), same)
		}
	}
	for _, from := range c.gone(false) {
		c.followShift(from)
	}
	if prior := c.step.lineage.Prior; prior != nil && prior.Columns == nil && prior.Version != "" {
		c.discoverFromVersion()
	}
}

func (c *columnMatch) pair(gone []string, same func(from, to string) bool) {
	candidates, sought, arrived := map[string][]string{}, map[string]int{}, c.arrived()
	for _, from := range without(gone, c.ambiguous) {
		old, _ := c.step.have.Find(from)
		for _, to := range arrived {
			if column, _ := c.want.Find(to); sameFamily(old.Type, column.Type) && same(from, to) {
				candidates[from] = append(candidates[from], to)
				sought[to]++
			}
		}
	}
	for from, names := range candidates {
		if len(names) == 1 && sought[names[0]] == 1 {
			c.renamed[from], c.discovery[from] = names[0], move.Automatic
		} else {
			c.ambiguous = append(c.ambiguous, from)
		}
	}
}

// followShift is for a column that took over the name of another, which in turn got a new one.
func (c *columnMatch) followShift(from string) {
	shift := map[string]string{}
	for shift[from] == "" {
		takers := slices.DeleteFunc(c.want.Names(), func(name string) bool { return c.continued(name) || !c.takesExpressionOf(name, from) })
		if len(takers) != 1 {
			return
		}
		shift[from], from = takers[0], takers[0]
		if len(shift) > 1 && slices.Contains(c.arrived(), from) {
			for old, name := range shift {
				c.renamed[old], c.discovery[old] = name, move.Automatic
			}
			return
		}
	}
}

// renamedUpstream reports whether a column passes on one of another model that had the name which the old one passed on.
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

// shifted yields each column whose expression goes to another that does not continue it, with that other.
func (c *columnMatch) shifted() iter.Seq2[string, string] {
	return func(yield func(from, to string) bool) {
		for _, from := range c.step.have.Names() {
			if c.unchanged(from) || c.renamed[from] != "" {
				continue
			}
			for _, to := range c.want.Names() {
				if (c.selected(from) || c.stored(to)) && c.takesExpressionOf(to, from) && !c.continued(to) && !yield(from, to) {
					return
				}
			}
		}
	}
}

func (c *columnMatch) takesExpressionOf(name, other string) bool {
	return name != other && !c.unchanged(name) && !c.before[other].Gone && c.before[other].Lineage == c.now[name].Lineage
}

// discoverFromVersion is for a record with no columns. It puts the old names back into the query, and sees whether that is the one that was built.
func (c *columnMatch) discoverFromVersion() {
	const mostTrials = 100
	gone, arrived := c.gone(false), c.arrived()
	var trials []map[string]string
	if len(gone) == len(arrived) {
		inOrder := map[string]string{}
		for i, from := range gone {
			inOrder[from] = arrived[i]
		}
		trials = append(trials, inOrder)
	}
	for i := 0; i < len(gone)*len(arrived) && i < mostTrials; i++ {
		trials = append(trials, map[string]string{gone[i/len(arrived)]: arrived[i%len(arrived)]})
	}
	if i := slices.IndexFunc(trials, c.explainsVersion); i >= 0 {
		for from, to := range trials[i] {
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
