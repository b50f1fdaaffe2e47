package ingest

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// withholdDefaults follows a dump of Supabase. A new database there grants the API's roles everything in public, and a dump
// does not say where they have lost it.
func (im *importer) withholdDefaults() {
	home := im.FindSchema(schema.Public)
	if !im.onSupabase || !im.fromDump || im.Compared || home == nil {
		return
	}
	for _, role := range platform.APIRoles() {
		// A dump that was made without privileges does not have even this one.
		if !slices.Contains(home.Grants, schema.Grant{Role: role, Privilege: "usage"}) {
			continue
		}
		for _, e := range im.Children(home.ID, ops.PlatformGrantKinds) {
			im.withholdFrom(e, role, nil)
		}
		for _, objects := range []string{"tables", "sequences", "functions"} {
			im.withholdDefault(home, role, objects)
		}
	}
}

// withholdFrom revokes the privileges that a role does not have on an element.
func (im *importer) withholdFrom(e *schema.Element, role string, keep func(schema.Grant) bool) {
	missingPrivileges := im.missingPrivileges(role, e.Kind, e.Grants)
	missingPrivileges = slices.DeleteFunc(missingPrivileges, func(privilege string) bool {
		g := schema.Grant{Role: role, Privilege: privilege}
		return e.Withholds(g) || keep != nil && keep(g)
	})
	if len(missingPrivileges) == 0 {
		return
	}
	columns := im.Columns(e.ID)
	im.do(&ops.Grant{On: e.ID, Access: ops.Access{Revoke: true, Privileges: missingPrivileges, Role: role}})
	// A REVOKE on a table also takes the privilege from its columns.
	for _, column := range columns {
		im.grantExplicitly(column.ID, column.Grants)
	}
}

func (im *importer) withholdDefault(home *schema.Element, role, objects string) {
	var held []schema.Grant
	for _, d := range home.Schema().DefaultGrants {
		if d.Objects == objects && !d.Everywhere {
			held = append(held, d.Grant)
		}
	}
	kind := schema.DefaultGrantKinds[objects]
	missingPrivileges := im.missingPrivileges(role, kind, held)
	if len(missingPrivileges) == 0 {
		return
	}
	if len(missingPrivileges) == len(schema.Privileges(kind, im.author.Engine)) {
		missingPrivileges = []string{"all"}
	}
	im.revokeDefault(home.ID, "", objects, role, missingPrivileges)
}

// missingPrivileges returns the privileges on a kind of element that some grants do not give a role.
func (im *importer) missingPrivileges(role string, kind schema.Kind, held []schema.Grant) []string {
	engine := im.author.Engine
	// An older server's dump lacks the newer privileges, which a script for it cannot name, except as ALL.
	if slices.ContainsFunc(held, func(g schema.Grant) bool { return g.Role == role }) {
		engine = min(engine, cmp.Or(source.Source{Text: im.text}.DumpedFrom(), engine))
	}
	return slices.DeleteFunc(schema.Privileges(kind, engine), func(privilege string) bool {
		return slices.ContainsFunc(held, func(g schema.Grant) bool { return g.Role == role && g.Privilege == privilege })
	})
}
