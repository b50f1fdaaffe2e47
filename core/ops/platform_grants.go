package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// PlatformGrantKinds are the kinds that get privileges from the platform's defaults when they are created in public.
const PlatformGrantKinds = schema.AnyRelation | schema.KindSequence | schema.AnyRoutine

// RevokedDefaults returns a test for the platform's default privileges that a schema's verbatim statements have revoked.
func RevokedDefaults(c *schema.Catalog, home schema.ID) func(kind schema.Kind, g schema.Grant) bool {
	var revokes []syntax.Tokens
	for _, e := range c.Children(home, schema.KindVerbatim) {
		if !e.IsMemberSetting() {
			continue
		}
		ts := syntax.Tokenize(e.Verbatim().Statement.Text)
		if ts.Match(0, "alter", "default", "privileges", "in") || ts.Match(0, "alter", "default", "privileges", "for", "role", platform.Owner) {
			revokes = append(revokes, ts)
		}
	}
	return func(kind schema.Kind, g schema.Grant) bool {
		return slices.ContainsFunc(revokes, func(ts syntax.Tokens) bool {
			from, on := ts.Find(0, "public", "revoke"), ts.Until(0, "on")
			return from >= 0 && ts.Until(from, "all", g.Privilege) < on && kind.Is(schema.DefaultGrantKinds[ts.Get(on+1).Name()]) && ts.Get(on+3).Is(g.Role)
		})
	}
}

// ImplicitGrants returns the privileges that some elements of public have from the platform, and that the oplog does not list.
func ImplicitGrants(c *schema.Catalog, engine int, public schema.ID, elements []*schema.Element) map[schema.ID][]schema.Grant {
	grants, isRevoked := map[schema.ID][]schema.Grant{}, RevokedDefaults(c, public)
	for _, e := range elements {
		grants[e.ID] = slices.DeleteFunc(unlistedGrants(e, engine), func(g schema.Grant) bool { return isRevoked(e.Kind, g) })
	}
	return grants
}

// unlistedGrants returns the privileges of the API's roles that the oplog neither grants nor revokes on an element.
func unlistedGrants(e *schema.Element, engine int) (grants []schema.Grant) {
	for _, role := range platform.APIRoles() {
		for _, privilege := range schema.Privileges(e.Kind, engine) {
			g := schema.Grant{Role: role, Privilege: privilege}
			isHeld := slices.ContainsFunc(e.Grants, func(held schema.Grant) bool { return held.Role == role && held.Privilege == privilege })
			if !isHeld && !e.Withholds(g) {
				grants = append(grants, g)
			}
		}
	}
	return grants
}

// keepPlatformGrants follows elements that go from one schema to another, given as they were before. A move changes no
// privilege, but a snapshot creates an element where it ends up, and gets the platform's defaults only in public.
func (tx *Tx) keepPlatformGrants(moved []*schema.Element, from *schema.Element, to string) {
	if (from.Name == schema.Public) == (to == schema.Public) || tx.Platform() == "" {
		return
	}
	moved = slices.DeleteFunc(slices.Clone(moved), func(e *schema.Element) bool { return !e.Kind.Is(PlatformGrantKinds) })
	if to == schema.Public {
		for _, old := range moved {
			tx.edit(old.ID, func(e *schema.Element) { withhold(e, unlistedGrants(old, tx.Engine)) })
		}
		return
	}
	implicit := ImplicitGrants(tx.Catalog, tx.Engine, from.ID, moved)
	for _, old := range moved {
		now := old.Grants
		for _, g := range implicit[old.ID] {
			now = schema.WithGrant(now, g)
		}
		tx.edit(old.ID, func(e *schema.Element) { e.Grants, e.Grantees = now, grantees(e, now) })
	}
}

func withhold(e *schema.Element, grants []schema.Grant) {
	for _, g := range grants {
		withheld := schema.Annotation{Kind: schema.Withheld, Key: g.Role}
		privileges := append(strings.Fields(e.Annotated(withheld)), g.Privilege)
		slices.Sort(privileges)
		withheld.Value = strings.Join(privileges, " ")
		e.Annotate(withheld)
	}
}
