package ddl

import (
	"maps"

	"example.com/retrofit/core/cores"
	"example.com/retrofit/core/schema"
)

// draft is a unit that has its place in the order, and no statements yet.
type draft struct {
	at      int
	members []*schema.Element
}

// spell writes the drafts' statements, on all cores when there are many.
func (p *planner) spell() {
	cores.Split(p.drafts, func(drafts []draft) {
		own := *p
		own.plainFamily = maps.Clone(p.plainFamily)
		for _, d := range drafts {
			unit := &p.units[d.at]
			if *unit = own.unit(unit.Element, d.members); p.stubbed[unit.Element.ID] {
				own.overStub(unit)
			}
		}
	})
}
