package position

import (
	"slices"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/schema"
)

// neighbours holds, for the schema of each other log, the catalog at the point of that log which is nearest to the
// database.
type neighbours map[schema.ID]*schema.Catalog

// differences compares the database with the catalog at a point. Each log may be at a different point, so elements of
// other schemas may have other names in the database than they have in the history at this point.
func (s Search) differences(c *schema.Catalog, options drift.Options, others neighbours) []drift.Difference {
	found := s.allDifferences(c, options, others)
	if s.Expected == nil {
		return found
	}
	return slices.DeleteFunc(found, s.Expected)
}

func (s Search) allDifferences(c *schema.Catalog, options drift.Options, others neighbours) []drift.Difference {
	found := drift.Differences(c, s.Target, options)
	if len(found) == 0 || len(s.History.Logs) == 1 {
		return found
	}
	var renamed []*schema.Element
	for _, home := range usedSchemas(c, s.History.Root(s.Log)) {
		if others[home] == nil {
			others[home] = s.nearestOf(home, options)
		}
		for _, e := range slices.AppendSeq([]*schema.Element{c.Get(home)}, c.Tree(home)) {
			if theirs := others[home].Get(e.ID); theirs != nil && theirs.Name != e.Name {
				e = e.Clone()
				e.Name = theirs.Name
				renamed = append(renamed, e)
			}
		}
	}
	if len(renamed) == 0 {
		return found
	}
	var changes []schema.Change
	defer func() { c.Undo(changes) }()
	for _, e := range renamed { // use temporary names first, since names may have been swapped
		aside := e.Clone()
		aside.Name = e.ID.String()
		changes = append(changes, c.Put(aside))
	}
	for _, e := range renamed {
		changes = append(changes, c.Put(e))
	}
	return drift.Differences(c, s.Target, options)
}

// usedSchemas returns the other schemas that the elements of one refer into.
func usedSchemas(c *schema.Catalog, root schema.ID) (homes []schema.ID) {
	for e := range c.Tree(root) {
		for _, id := range e.Uses() {
			if c.Get(id) == nil {
				continue
			}
			if home := c.SchemaOf(id).ID; home != root && !slices.Contains(homes, home) {
				homes = append(homes, home)
			}
		}
	}
	return homes
}

func (s Search) nearestOf(home schema.ID, options drift.Options) *schema.Catalog {
	for s.Log = range s.History.Logs {
		if s.History.Root(s.Log) == home {
			options.Schemas = s.SchemaNames()
			count := s.shortlist(options)[0].count
			return s.History.CursorAt(count).Seek(count)
		}
	}
	return s.History.Catalog
}
