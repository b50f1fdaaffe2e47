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

func (im *importer) grant(n *syntax.GrantStmt) {
	var targets []*schema.Element
	im.eachObject(n.Objects, im.firstObject(im.ts.Until(0, "on")+1), []string{"to", "from"}, func(object *syntax.Node) {
		targets = append(targets, im.granted(n, object)...)
	})
	whole, roles := privilegesOf(n), im.rolesOf(n.Grantees)
	for _, e := range targets {
		for _, role := range roles {
			access := ops.Access{Revoke: !n.IsGrant, Privileges: whole, Role: role, GrantOption: n.GrantOption}
			if role == e.Owner || e.Owner == "" && role == "current_user" {
				if access.Revoke {
					im.remark(ownerRevoked, "REVOKE on "+im.Describe(e))
				}
				continue
			}
			im.grantOn(e, access)
			for _, node := range n.Privileges {
				privilege := node.GetAccessPriv()
				access.Privileges = []string{privilegeName(privilege)}
				for _, column := range privilege.Cols {
					im.grantOnColumn(e, constant(column), access)
				}
			}
		}
	}
}

func (im *importer) grantOn(e *schema.Element, access ops.Access) {
	if e.Kind == schema.KindSequence && !slices.Contains(access.Privileges, "all") {
		// GRANT … ON TABLE takes a sequence too, and skips what a sequence lacks.
		access.Privileges = slices.DeleteFunc(slices.Clone(access.Privileges), func(p string) bool { return !slices.Contains(schema.Privileges(e.Kind, 0), p) })
	}
	if len(access.Privileges) > 0 {
		im.changeAccess(e, access)
	}
}

func (im *importer) grantOnColumn(table *schema.Element, name string, access ops.Access) {
	if table.Kind == schema.KindVerbatim {
		panic(diversion(func() { im.amend(table) }))
	}
	im.changeAccess(im.column(table.ID, name), access)
}

// granted returns the elements that one object of a GRANT stands for.
func (im *importer) granted(n *syntax.GrantStmt, object *syntax.Node) []*schema.Element {
	kinds := objectKinds[n.Objtype]
	if n.Objtype == syntax.OBJECT_TABLE {
		kinds |= schema.AnyRelation
	}
	var e *schema.Element
	switch {
	case n.Targtype == syntax.ACL_TARGET_ALL_IN_SCHEMA:
		home := im.schemaNamed(constant(object), false)
		if kinds.Is(schema.KindFunction) && im.hasExtensions(home.ID) || kinds.Is(schema.KindTable) && im.hasExtensionRelations(home.ID) {
			on := im.ts.Find(0, "in", "schema") + 2
			im.memberSetting(home.ID, im.ts.Cut(0, on)+" "+pgsql.Ident(home.Name)+" "+im.rest(im.ts.Until(on, "to", "from")))
		}
		return slices.DeleteFunc(im.Children(home.ID, kinds), func(e *schema.Element) bool {
			return !e.PrivilegeKind().Is(kinds)
		})
	case n.Objtype == syntax.OBJECT_TABLE:
		e = im.relation(namesIn(object), kinds|schema.KindSequence, true)
		if e == nil {
			im.unmanaged(kinds, namesIn(object))
		}
	default:
		e = im.existing(n.Objtype, object)
	}
	if e.PrivilegeKind() == 0 {
		panic(diversion(func() { im.amend(e) }))
	}
	return []*schema.Element{e}
}

// privilegesOf returns the privileges that are on whole objects, not on columns.
func privilegesOf(n *syntax.GrantStmt) []string {
	if len(n.Privileges) == 0 {
		return []string{"all"}
	}
	var names []string
	for _, node := range n.Privileges {
		if privilege := node.GetAccessPriv(); len(privilege.Cols) == 0 {
			names = append(names, privilegeName(privilege))
		}
	}
	return names
}

func privilegeName(n *syntax.AccessPriv) string {
	if n.PrivName == "" {
		return "all"
	}
	return n.PrivName
}

var defaultObjects = map[syntax.ObjectType]string{
	syntax.OBJECT_TABLE: "tables", syntax.OBJECT_SEQUENCE: "sequences", syntax.OBJECT_FUNCTION: "functions",
	syntax.OBJECT_TYPE: "types", syntax.OBJECT_SCHEMA: "schemas",
}

func (im *importer) grantDefault(n *syntax.AlterDefaultPrivilegesStmt) {
	objects := defaultObjects[n.Action.Objtype]
	if im.Uses(syntax.LargeObjects) {
		objects = "large_objects"
	}
	creators := []string{im.role}
	if roles := option(n.Options, "roles"); roles != nil {
		creators = nil
		for _, role := range roles.Arg.GetList().Items {
			creators = append(creators, im.roleOf(role.GetRoleSpec()))
		}
	}
	record := func(home schema.ID, everywhere bool) {
		for _, creator := range creators {
			for _, role := range im.rolesOf(n.Action.Grantees) {
				access := ops.Access{Revoke: !n.Action.IsGrant, Privileges: privilegesOf(n.Action), Role: role, GrantOption: n.Action.GrantOption}
				if im.fromDump && im.onSupabase && strings.HasPrefix(creator, "supabase_") {
					im.remark(providedLeft, "the default privileges of "+creator)
					continue
				}
				im.do(&ops.GrantDefault{In: home, Objects: objects, Creator: creator, Everywhere: everywhere, Access: access})
				if im.onSupabase && platform.IsAPIRole(role) && !everywhere && im.Get(home).Name == schema.Public {
					im.changePlatformDefault(home, creator, objects, access)
				}
			}
		}
	}
	schemas := option(n.Options, "schemas")
	if schemas == nil {
		record(im.defaultSchema(), true)
		return
	}
	for _, name := range syntax.Strings(schemas.Arg.GetList().Items) {
		divertible(func() { record(im.schemaNamed(name, false).ID, false) })
	}
}

// grantAsRole gives what is made under SET ROLE that role's default privileges, in place of the script runner's.
func (im *importer) grantAsRole(changes []schema.Change) {
	for _, change := range changes {
		if e := change.After; change.Before == nil {
			im.do(ops.Granting(e.ID, e.Grants, im.GrantsOnCreateBy(im.role, e))...)
		}
	}
}
