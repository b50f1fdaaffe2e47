package ddl

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	"example.com/retrofit/core/schema"
)

// draft is a unit that has its place in the order, and no statements yet.
type draft struct {
	at      int
	members []*schema.Element
}

// spell writes the drafts' statements, on all cores when there are many.
func (p *planner) spell() {
	write := func(p *planner, drafts []draft) {
		for _, d := range drafts {
			unit := &p.units[d.at]
			if *unit = p.unit(unit.Element, d.members); p.stubbed[unit.Element.ID] {
				p.overStub(unit)
			}
		}
	}
	const few = 256
	if len(p.drafts) <= few {
		write(p, p.drafts)
		return
	}
	var group sync.WaitGroup
	for part := range slices.Chunk(p.drafts, max(few, len(p.drafts)/(4*runtime.GOMAXPROCS(0)))) {
		own := *p
		own.plainFamily = maps.Clone(p.plainFamily)
		group.Go(func() { write(&own, part) })
	}
	group.Wait()
}
