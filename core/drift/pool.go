package drift

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"example.com/retrofit/core/schema"
)

// maxCandidates is how many new elements a missing one is compared with.
const maxCandidates = 24

// pool is the new elements that one which is gone may have become. Where they are many, an index of
// their words finds the nearest, so that the work stays in proportion.
type pool struct {
	all    []*schema.Element
	byWord map[string][]int
}

func (p *pool) near(m *comparison, h *schema.Element) []*schema.Element {
	if len(p.all) <= maxCandidates {
		return p.all
	}
	if p.byWord == nil {
		p.byWord = map[string][]int{}
		for i, s := range p.all {
			for _, word := range wordsAbout(m.source.Catalog, s) {
				p.byWord[word] = append(p.byWord[word], i)
			}
		}
	}
	votes := map[int]float64{}
	for _, word := range wordsAbout(m.log.Catalog, h) {
		parents := p.byWord[word]
		for _, i := range parents[:min(len(parents), maxCandidates)] {
			votes[i] += 1 / float64(len(parents))
		}
	}
	best := slices.SortedFunc(maps.Keys(votes), func(a, b int) int { return cmp.Or(cmp.Compare(votes[b], votes[a]), a-b) })
	near := make([]*schema.Element, min(len(best), mostChoices+1))
	for i := range near {
		near[i] = p.all[best[i]]
	}
	return near
}

// wordsAbout lists what an element may keep across a rename. Its kind is included, so that there is always a match.
func wordsAbout(c *schema.Catalog, e *schema.Element) []string {
	about := append(wordsOf(e.Name), e.Kind.Keyword(), "name "+e.Name, e.Comment)
	for child := range c.Tree(e.ID) {
		about = append(about, "part "+child.Name)
	}
	for _, user := range c.Dependents(e.ID, schema.AnyKind) {
		about = append(about, "user "+user.Name)
	}
	switch {
	case e.Kind == schema.KindTable && e.Table().PartitionOf != 0:
		about = append(about, strconv.FormatUint(e.Table().Bound.Canon.Digest, 16))
	case e.Kind == schema.KindColumn:
		about = append(about, "type "+e.Column().Type.Parts().Base)
	case e.Routine() != nil:
		about = append(about, e.Routine().Body)
	}
	slices.Sort(about)
	return slices.Compact(about)
}
