package drift

import (
	"slices"

	"example.com/retrofit/core/platform"
	"example.com/retrofit/core/schema"
)

// Supabase's own default privileges grant what is made in public to the API's roles, so no migration says so.

func (m *comparison) grantsByItself(home *schema.Element, role string) bool {
	return m.Dumped && isPublic(home) && (platform.IsAPIRole(role) || role == usualOwner) && m.source.Platform() != ""
}

func (m *comparison) isPlatformDefault(home *schema.Element, d schema.DefaultGrant) bool {
	return d.Creator == usualOwner && !d.Everywhere && m.grantsByItself(home, d.Role)
}

// withoutPlatformGrants leaves out of a source's grants those that the platform may have given, and the log neither gives nor revokes.
// A log that names the element's owner was read from a database, and has all of its grants.
func (m *comparison) withoutPlatformGrants(h, s *schema.Element, grants []schema.Grant) []schema.Grant {
	if h.Kind != schema.KindSchema && ownerOf(m.log.Catalog, h) != "" || h.Kind == schema.KindColumn {
		return grants
	}
	home := m.source.SchemaOf(s.ID)
	return slices.DeleteFunc(grants, func(g schema.Grant) bool {
		return m.grantsByItself(home, g.Role) && !g.Grantable && !slices.Contains(h.Grants, g) && !h.Withholds(g) && (s != home || g.Privilege == "usage")
	})
}
