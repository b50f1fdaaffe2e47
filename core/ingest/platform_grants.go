package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Supabase's default privileges are in no migration, and a snapshot gets them for whatever it creates in public.
// Where an object's history gave it other privileges than that, import records the difference as grants and revokes.

const platformGrantKinds = schema.AnyRelation | schema.KindSequence | schema.AnyRoutine

// hasPlatformDefaults reports whether the platform's default privileges apply to what a role creates. "" is whoever runs the script.
func hasPlatformDefaults(creator string) bool {
	return creator == "" || creator == platform.Owner || creator == platform.Admin
}

func (im *importer) getsPlatformGrants(e *schema.Element) bool {
	return im.onSupabase && !im.fromDump && e.Kind.Is(platformGrantKinds) && im.Get(e.Parent).Name == schema.Public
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

// revokedDefaults returns a test for the platform's default privileges that revokeDefault has taken away so far.
func (im *importer) revokedDefaults(home schema.ID) func(kind schema.Kind, g schema.Grant) bool {
	var revokes []syntax.Tokens
	for _, e := range im.Children(home, schema.KindVerbatim) {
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

// implicitGrants returns the privileges that some elements have from the platform, and that the oplog does not list.
func (im *importer) implicitGrants(elements []*schema.Element) map[schema.ID][]schema.Grant {
	elements = slices.DeleteFunc(slices.Clone(elements), func(e *schema.Element) bool { return !im.getsPlatformGrants(e) })
	if len(elements) == 0 {
		return nil
	}
	grants, isRevoked := map[schema.ID][]schema.Grant{}, im.revokedDefaults(elements[0].Parent)
	for _, e := range elements {
		for _, role := range platform.APIRoles() {
			for _, privilege := range im.missingPrivileges(role, e.Kind, e.Grants) {
				if g := (schema.Grant{Role: role, Privilege: privilege}); !e.Withholds(g) && !isRevoked(e.Kind, g) {
					grants[e.ID] = append(grants[e.ID], g)
				}
			}
		}
	}
	return grants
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
	columns := im.Columns(id)
	for _, role := range platform.APIRoles() {
		im.withholdFrom(im.Get(id), role, keep)
	}
	// A REVOKE on a table also takes the privilege from its columns.
	for _, column := range columns {
		im.grantExplicitly(column.ID, column.Grants)
	}
}

// changePlatformDefault follows ALTER DEFAULT PRIVILEGES in public, which leaves existing objects as they are.
// A snapshot runs a REVOKE before it creates them, and drift expects of them whatever is the default now.
func (im *importer) changePlatformDefault(home schema.ID, creator, objects string, access ops.Access) {
	kinds := schema.DefaultGrantKinds[objects] & platformGrantKinds
	if kinds == 0 || !hasPlatformDefaults(creator) || access.Revoke && access.GrantOption {
		return
	}
	if !access.Revoke {
		isRevoked := im.revokedDefaults(home)
		for _, e := range im.Children(home, kinds) {
			im.withholdPlatformGrants(e.ID, func(g schema.Grant) bool { return !isRevoked(e.Kind, g) })
		}
		return
	}
	if creator != platform.Admin {
		existing := im.Children(home, kinds)
		implicit := im.implicitGrants(existing)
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
			isRevoked := im.revokedDefaults(e.Parent)
			im.grantExplicitly(e.ID, slices.DeleteFunc(byDefault, func(g schema.Grant) bool { return !isRevoked(e.Kind, g) }))
		}
	}
}

// moveKeepingGrants appends an op that may take an element, or all of a schema's, into or out of public. No privilege changes by that.
func (im *importer) moveKeepingGrants(e *schema.Element, move ops.Op) {
	if !im.onSupabase {
		im.do(move)
		return
	}
	moved := []*schema.Element{e}
	for _, column := range im.Columns(e.ID) {
		moved = append(moved, im.Dependents(column.ID, schema.KindSequence)...)
	}
	if e.Kind == schema.KindSchema {
		moved = im.Children(e.ID, platformGrantKinds)
	}
	implicit := im.implicitGrants(moved)
	wasInPublic := slices.ContainsFunc(moved, im.getsPlatformGrants)
	im.do(move)
	for _, old := range moved {
		if wasInPublic {
			im.grantExplicitly(old.ID, implicit[old.ID])
		} else if im.getsPlatformGrants(im.Get(old.ID)) {
			im.withholdPlatformGrants(old.ID, nil)
		}
	}
}
