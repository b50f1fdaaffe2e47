package ddl

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// Comment is the statement that gives an element the comment it has in the catalog, or none.
func (w Writer) Comment(e *schema.Element) Text {
	if isPublic(e) && e.Comment == "" && !e.Schema().Uncommented {
		return comment(w.Target(e), schema.StandardComment)
	}
	sql := comment(w.Target(e), e.Comment)
	if e.Kind == schema.KindExtension {
		// On a managed service an administrator has often installed it, and only its owner may comment.
		return Block(sql + "; EXCEPTION WHEN insufficient_privilege THEN RAISE NOTICE '%, so its comment stays as it is', SQLERRM")
	}
	return sql
}

// IndexComment is Comment for the index behind a key.
func (w Writer) IndexComment(e *schema.Element) Text {
	return comment("INDEX "+w.Qualified(e), e.Key().IndexComment)
}

func comment(target Text, text string) Text {
	if text == "" {
		return "COMMENT ON " + target + " IS NULL"
	}
	return "COMMENT ON " + target + " IS " + Literal(text)
}

// Owner is the statement that gives an element the owner it has in the catalog: with none, whoever runs it.
func (w Writer) Owner(e *schema.Element) Text {
	if e.Owner == "" && isPublic(e) && !e.Schema().OpenByDefault && !e.Schema().Anew {
		return w.Alter(e.ID) + " OWNER TO pg_database_owner"
	}
	if e.Owner == "" {
		return w.Alter(e.ID) + " OWNER TO CURRENT_USER"
	}
	return w.F("%v OWNER TO %v", w.Alter(e.ID), e.Owner)
}

func (w Writer) role(name string) Text {
	if name == schema.Public || name == "current_user" {
		return Text(strings.ToUpper(name))
	}
	return w.F("%v", name)
}

// Grants returns the statements that turn the grants on an element from have into want.
func (w Writer) Grants(e *schema.Element, have, want []schema.Grant) []Text {
	revoke, grant := schema.DiffGrants(have, want)
	if len(revoke)+len(grant) == 0 {
		return nil
	}
	slices.SortStableFunc(grant, func(a, b schema.Grant) int {
		return slices.Index(e.Grantees, a.Role) - slices.Index(e.Grantees, b.Role)
	})
	target, columns := w.grantTarget(e)
	return append(w.access("", true, revoke, columns, target), w.access("", false, grant, columns, target)...)
}

// Revoke is the statement that takes privileges on an element from one role, or only their grant options.
func (w Writer) Revoke(e *schema.Element, grants []schema.Grant) Text {
	target, columns := w.grantTarget(e)
	return w.access("", true, grants, columns, target)[0]
}

func (w Writer) grantTarget(e *schema.Element) (target, columns Text) {
	target = w.Target(e)
	switch {
	case e.Kind == schema.KindColumn:
		target, columns = w.F("TABLE %v", e.Parent), w.F(" (%v)", e)
	case e.Kind.Is(schema.AnyRelation):
		target = w.F("TABLE %v", e)
	case e.Kind == schema.KindVerbatim && e.PrivilegeKind() != 0:
		target = w.F("%v %v", Keyword(e.PrivilegeKind()), e.Verbatim().Identity)
	}
	return target, columns
}

// DefaultGrant is the statement that puts one default privilege of a schema in force, or takes it out.
func (w Writer) DefaultGrant(home *schema.Element, d schema.DefaultGrant, inForce bool) Text {
	revoking := inForce == d.Revoked
	d.Grantable = d.Grantable && !revoking
	return w.access(w.alterDefaults(home, d), revoking, []schema.Grant{d.Grant}, "", Words(d.Objects))[0]
}

// RevokeDefault is Revoke for the default privileges that have the creator, objects and scope of d.
func (w Writer) RevokeDefault(home *schema.Element, d schema.DefaultGrant, grants []schema.Grant) Text {
	return w.access(w.alterDefaults(home, d), true, grants, "", Words(d.Objects))[0]
}

func (w Writer) alterDefaults(home *schema.Element, d schema.DefaultGrant) Text {
	return "ALTER DEFAULT PRIVILEGES " + w.If(d.Creator != "", "FOR ROLE %v ", d.Creator) + w.If(!d.Everywhere, "IN SCHEMA %v ", home)
}

// access writes one GRANT or REVOKE for each role, and another where the grant option differs.
func (w Writer) access(prefix Text, revoking bool, grants []schema.Grant, columns, target Text) []Text {
	var statements []Text
	for len(grants) > 0 {
		role := grants[0].Role
		end := slices.IndexFunc(grants, func(g schema.Grant) bool { return g.Role != role })
		if end < 0 {
			end = len(grants)
		}
		for _, option := range []bool{false, true} {
			group := slices.DeleteFunc(slices.Clone(grants[:end]), func(g schema.Grant) bool { return g.Grantable != option })
			privileges := List(group, func(g schema.Grant) Text { return Words(g.Privilege) + columns })
			// Only ALL gives a table's every privilege on servers with and without MAINTAIN.
			if len(group) == len(schema.Privileges(schema.KindTable, 17)) {
				privileges = "ALL"
			}
			switch {
			case len(group) == 0:
			case revoking:
				statements = append(statements, prefix+w.F("REVOKE %v%v ON %v FROM %v", w.If(option, "GRANT OPTION FOR "), privileges, target, w.role(role)))
			default:
				statements = append(statements, prefix+w.F("GRANT %v ON %v TO %v%v", privileges, target, w.role(role), w.If(option, " WITH GRANT OPTION")))
			}
		}
		grants = grants[end:]
	}
	return statements
}

// Roles formats a list of roles; an empty one is PUBLIC.
func (w Writer) Roles(names []string) Text {
	if len(names) == 0 {
		return w.role(schema.Public)
	}
	return List(names, w.role)
}
