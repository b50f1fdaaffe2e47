package drift

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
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

// withLostPlatformGrants adds to an element's grants those that the platform gives by default, and that the source lacks although the log does not revoke them.
func (m *comparison) withLostPlatformGrants(h, s *schema.Element) []schema.Grant {
	held := h.Grants
	if !m.Dumped || !s.Kind.Is(schema.AnyRelation|schema.KindSequence|schema.AnyRoutine) || m.source.Platform() == "" {
		return held
	}
	home := m.source.SchemaOf(s.ID)
	if !isPublic(home) || cmp.Or(ownerOf(m.source.Catalog, s), usualOwner) != usualOwner {
		return held
	}
	for _, d := range home.Schema().DefaultGrants {
		isSame := func(g schema.Grant) bool { return g.Role == d.Role && g.Privilege == d.Privilege }
		// A default that the migrations set themselves may be younger than the element.
		isLogs := h.Owner == "" && slices.ContainsFunc(m.log.SchemaOf(h.ID).Schema().DefaultGrants, func(own schema.DefaultGrant) bool {
			return own.Creator == "" && own.Objects == d.Objects && isSame(own.Grant)
		})
		if m.isPlatformDefault(home, d) && platform.IsAPIRole(d.Role) && s.Kind.Is(schema.DefaultGrantKinds[d.Objects]) && !isLogs &&
			!slices.ContainsFunc(s.Grants, isSame) && !slices.ContainsFunc(h.Grants, isSame) && !h.Withholds(d.Grant) {
			held = schema.WithGrant(held, schema.Grant{Role: d.Role, Privilege: d.Privilege})
		}
	}
	return held
}
