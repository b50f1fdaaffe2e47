package ddl

import (
	"maps"

	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/schema"
)

// draft is a unit that has no place in the order yet.
type draft struct {
	Unit
	// needs must exist before it, and followers are the indexes that can come right after it.
	needs, followers []schema.ID
	seen             bool
}

// draftAll builds the unit of each element that has one of its own, in parallel when there are many.
func (p *planner) draftAll(leaders []*schema.Element) {
	drafts := make([]draft, len(leaders))
	for i, e := range leaders {
		drafts[i].Element = e
		p.drafts[e.ID] = &drafts[i]
	}
	parallel.Split(drafts, func(part []draft) {
		own := *p
		own.plainFamily = maps.Clone(p.plainFamily)
		var members []*schema.Element
		for i := range part {
			members = own.members(part[i].Element, members[:0])
			part[i] = own.draft(members)
		}
	})
}

// draft takes an element and all that its unit makes along with it.
func (p *planner) draft(members []*schema.Element) draft {
	e := members[0]
	d := draft{Unit: p.unit(e, members)}
	for _, member := range members {
		if member.Parent != e.ID {
			d.needs = append(d.needs, member.Parent)
		}
		d.needs = append(d.needs, p.prerequisites(member)...)
	}
	if e.Kind.Is(schema.AnyRelation) {
		for _, index := range p.Children(e.ID, schema.KindIndex) {
			if p.drafts[index.ID] != nil && p.followsTable(index) {
				d.followers = append(d.followers, index.ID)
			}
		}
	}
	return d
}
