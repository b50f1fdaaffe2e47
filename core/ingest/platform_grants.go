package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Supabase's default privileges are in no migration, and a snapshot gets them for whatever it creates in public.
// Where an object's history gave it other privileges than that, import records the difference as grants and revokes.

// hasPlatformDefaults reports whether the platform's default privileges apply to what a role creates. "" is whoever runs the script.
func hasPlatformDefaults(creator string) bool {
	return creator == "" || creator == platform.Owner || creator == platform.Admin
}

func (im *importer) getsPlatformGrants(e *schema.Element) bool {
	return im.onSupabase && !im.fromDump && e.Kind.Is(ops.PlatformGrantKinds) && im.Get(e.Parent).Name == schema.Public
}

// revokeDefault keeps the REVOKE of a default privilege in public as text, since the oplog has no default to take it from.
func (im *importer) revokeDefault(home schema.ID, creator, objects, role string, privileges []string) {
	sql := "ALTER DEFAULT PRIVILEGES "
	if creator != "" {
		sql += "FOR ROLE " + pgsql.Ident(creator) + " "
	}
	sql += "IN SCHEMA public REVOKE " + strings.ToUpper(strings.Join(privileges, ", ")+" on "+objects) + " FROM " + role
	im.addSettingNamed("alter", home, sql, nil)
}

func (im *importer) grantExplicitly(id schema.ID, grants []schema.Grant) {
	have := im.Get(id).Grants
	want := slices.Clone(have)
	for _, g := range grants {
		want = schema.WithGrant(want, g)
	}
	im.do(ops.Granting(id, have, want)...)
}

// withholdPlatformGrants revokes what the platform would give an element in a snapshot, and the element does not have.
// Privileges that pass the test keep, if there is one, are left alone.
func (im *importer) withholdPlatformGrants(id schema.ID, keep func(schema.Grant) bool) {
	for _, role := range platform.APIRoles() {
		im.withholdFrom(im.Get(id), role, keep)
	}
}

// changePlatformDefault follows ALTER DEFAULT PRIVILEGES in public, which leaves existing objects as they are.
// A snapshot runs a REVOKE before it creates them, and drift expects of them whatever is the default now.
func (im *importer) changePlatformDefault(home schema.ID, creator, objects string, access ops.Access) {
	kinds := schema.DefaultGrantKinds[objects] & ops.PlatformGrantKinds
	if kinds == 0 || !hasPlatformDefaults(creator) || access.Revoke && access.GrantOption {
		return
	}
	if !access.Revoke {
		isRevoked := ops.RevokedDefaults(im.Catalog, home)
		for _, e := range im.Children(home, kinds) {
			im.withholdPlatformGrants(e.ID, func(g schema.Grant) bool { return !isRevoked(e.Kind, g) })
		}
		return
	}
	if creator != platform.Admin {
		existing := slices.DeleteFunc(slices.Clone(im.Children(home, kinds)), func(e *schema.Element) bool { return !im.getsPlatformGrants(e) })
		implicit := ops.ImplicitGrants(im.Catalog, im.author.Engine, home, existing)
		for _, e := range existing {
			im.grantExplicitly(e.ID, slices.DeleteFunc(implicit[e.ID], func(g schema.Grant) bool {
				return g.Role != access.Role || !slices.Contains(access.Privileges, "all") && !slices.Contains(access.Privileges, g.Privilege)
			}))
		}
	}
	im.revokeDefault(home, creator, objects, access.Role, access.Privileges)
}

// followPlatformDefaults corrects the privileges of new elements: another role's get none from the platform, and
// a default that was revoked may have been granted again.
func (im *importer) followPlatformDefaults(changes []schema.Change) {
	for _, change := range changes {
		e := change.After
		if change.Before != nil || !im.getsPlatformGrants(e) {
			continue
		}
		if !hasPlatformDefaults(im.role) {
			im.withholdPlatformGrants(e.ID, nil)
			continue
		}
		byDefault := slices.DeleteFunc(slices.Clone(im.GrantsOnCreateBy(platform.Owner, e)), func(g schema.Grant) bool { return !platform.IsAPIRole(g.Role) })
		if len(byDefault) > 0 {
			isRevoked := ops.RevokedDefaults(im.Catalog, e.Parent)
			im.grantExplicitly(e.ID, slices.DeleteFunc(byDefault, func(g schema.Grant) bool { return !isRevoked(e.Kind, g) }))
		}
	}
}
