package drift

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// usualOwner is taken to own what a dump gives no owner.
const usualOwner = "postgres"

// grantsOf returns the grants on two partners, less those to the owner that either names: owning gives them all.
func (m *comparison) grantsOf(h, s *schema.Element) (have, want []schema.Grant) {
	held := m.withLostPlatformGrants(h, s)
	if len(held)+len(s.Grants) == 0 {
		return nil, nil
	}
	owners := []string{ownerOf(m.log.Catalog, h), ownerOf(m.source.Catalog, s)}
	if owners[1] != "" {
		owners = owners[1:]
	} else if owners[0] == "" && m.Dumped && !m.ByID {
		owners = []string{usualOwner}
	}
	// What only one side's version of PostgreSQL grants by itself is not drift.
	bornApart := h.Kind == schema.KindSchema && h.Schema().OpenByDefault != s.Schema().OpenByDefault
	others := func(grants []schema.Grant) []schema.Grant {
		return slices.DeleteFunc(slices.Clone(grants), func(g schema.Grant) bool {
			return slices.Contains(owners, g.Role) || m.ignoresRole(g.Role) || m.tooNew(g) || bornApart && g.Role == schema.Public && g.Privilege == "create"
		})
	}
	return others(held), m.withoutPlatformGrants(h, s, others(s.Grants))
}

func (m *comparison) tooNew(g schema.Grant) bool {
	return g.Privilege == "maintain" && m.Engine != 0 && m.Engine < 17
}

func ownerOf(c *schema.Catalog, e *schema.Element) string {
	switch {
	case e.Kind == schema.KindColumn:
		return c.Last(e.Parent).Owner
	case isOwnedSequence(e):
		return ownerOf(c, c.Last(e.Sequence().OwnedBy))
	}
	return e.Owner
}

// defaultGrantChanges returns the default privileges to take out of force in a schema, and those to put in force.
func (m *comparison) defaultGrantChanges(h, s *schema.Element) (revoke, grant []schema.DefaultGrant) {
	lacking := func(of *schema.Element, other *side, in *schema.Element, same func(own, other schema.DefaultGrant) bool) (found []schema.DefaultGrant) {
		for _, d := range of.Schema().DefaultGrants {
			if m.ignoresRole(d.Role) || m.ignoresRole(d.Creator) || of == h && m.grantsToCreator(d) {
				continue
			}
			homes := []*schema.Element{in}
			if d.Everywhere { // it is filed under any schema
				homes = other.Children(0, schema.KindSchema)
			}
			if !m.tooNew(d.Grant) && (of == h || !m.isPlatformDefault(s, d)) && !slices.ContainsFunc(homes, func(home *schema.Element) bool {
				return slices.ContainsFunc(home.Schema().DefaultGrants, func(candidate schema.DefaultGrant) bool { return same(d, candidate) })
			}) {
				found = append(found, d)
			}
		}
		return found
	}
	return lacking(h, &m.source, s, m.sameDefaultGrant),
		lacking(m.withDatabaseWideDefaults(h, s), &m.log, h, func(theirs, ours schema.DefaultGrant) bool { return m.sameDefaultGrant(ours, theirs) })
}

// sameDefaultGrant treats the role that an entry is for as it does an owner. A dump always names one.
func (m *comparison) sameDefaultGrant(ours, theirs schema.DefaultGrant) bool {
	if !m.ByID && (theirs.Creator == "" || ours.Creator == "" && m.Dumped) {
		ours.Creator = theirs.Creator
	}
	return ours == theirs
}

// withDatabaseWideDefaults adds to a source's schema the default privileges that name no schema, where the source
// files them under one that gets no log, as public often is. They go to the first schema that is compared.
func (m *comparison) withDatabaseWideDefaults(h, s *schema.Element) *schema.Element {
	if h != first(m.log.Children(0, schema.KindSchema), func(home *schema.Element) bool { return m.log.paired(home.ID) && !m.leftOut(&m.log, home) }) {
		return s
	}
	s = s.Clone()
	for _, home := range m.source.Children(0, schema.KindSchema) {
		for _, d := range home.Schema().DefaultGrants {
			if d.Everywhere && !m.source.paired(home.ID) && (m.leftOut(&m.source, home) || m.needsNoLog(home)) {
				s.Schema().DefaultGrants = append(slices.Clip(s.Schema().DefaultGrants), d)
			}
		}
	}
	return s
}
