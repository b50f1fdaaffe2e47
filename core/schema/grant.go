package schema

import (
	"cmp"
	"slices"
)

// Public is the role that stands for everyone. PostgreSQL lets no real role have this name.
const Public = "public"

// Grant is one privilege of one role.
type Grant struct {
	Role string
	// Privilege is in lower case, and never "all".
	Privilege string
	Grantable bool
}

// DefaultGrant is one entry of ALTER DEFAULT PRIVILEGES.
type DefaultGrant struct {
	// Creator is the role whose new objects it applies to, or "" for whoever runs the scripts.
	Creator string
	// Objects is "tables", "sequences", "functions", "types", "schemas" or "large_objects".
	Objects string
	// Everywhere marks an entry given without IN SCHEMA. Only such an entry can be Revoked:
	// it takes away one of PostgreSQL's own grants to PUBLIC.
	Everywhere, Revoked bool
	Grant
}

// Privileges lists what ALL means for a kind of element, on a given major version.
func Privileges(kind Kind, engine int) []string {
	switch {
	case kind.Is(AnyRelation) && engine >= 17:
		return []string{"select", "insert", "update", "delete", "truncate", "references", "trigger", "maintain"}
	case kind.Is(AnyRelation):
		return []string{"select", "insert", "update", "delete", "truncate", "references", "trigger"}
	case kind == KindColumn:
		return []string{"select", "insert", "update", "references"}
	case kind == KindSequence:
		return []string{"select", "update", "usage"}
	case kind == KindSchema:
		return []string{"usage", "create"}
	case kind.Is(AnyRoutine):
		return []string{"execute"}
	case kind.Is(AnyType):
		return []string{"usage"}
	}
	return nil
}

var (
	publicExecute = []Grant{{Role: Public, Privilege: "execute"}}
	publicUsage   = []Grant{{Role: Public, Privilege: "usage"}}
	publicCreate  = []Grant{{Role: Public, Privilege: "create"}, {Role: Public, Privilege: "usage"}}
)

// BuiltinGrants returns what PostgreSQL grants on such an element without being asked.
func (e *Element) BuiltinGrants() []Grant {
	switch kind := e.PrivilegeKind(); {
	case kind.Is(AnyRoutine):
		return publicExecute
	case kind == KindSchema && e.Name == "public" && e.Schema().OpenByDefault:
		return publicCreate
	case kind.Is(AnyType), kind == KindSchema && e.Name == "public":
		return publicUsage
	}
	return nil
}

// DefaultGrantKinds maps a DefaultGrant's Objects to the kinds that it covers.
var DefaultGrantKinds = map[string]Kind{
	"tables": AnyRelation, "sequences": KindSequence, "functions": AnyRoutine, "types": AnyType, "schemas": KindSchema,
}

// WithGrant returns a sorted copy of grants that holds g. A grant option, once given, stays.
func WithGrant(grants []Grant, g Grant) []Grant {
	at, found := slices.BinarySearchFunc(grants, g, compareGrants)
	grants = slices.Clone(grants)
	if !found {
		return slices.Insert(grants, at, g)
	}
	grants[at].Grantable = grants[at].Grantable || g.Grantable
	return grants
}

// WithoutGrant returns a copy of grants that lacks g or, if g is Grantable, only its grant option.
func WithoutGrant(grants []Grant, g Grant) []Grant {
	at, found := slices.BinarySearchFunc(grants, g, compareGrants)
	if !found {
		return grants
	}
	grants = slices.Clone(grants)
	if g.Grantable {
		grants[at].Grantable = false
		return grants
	}
	return slices.Delete(grants, at, at+1)
}

// DiffGrants returns what to revoke, in WithoutGrant's terms, and then grant, to turn have into want.
func DiffGrants(have, want []Grant) (revoke, grant []Grant) {
	for _, g := range have {
		at, kept := slices.BinarySearchFunc(want, g, compareGrants)
		if !kept || g.Grantable && !want[at].Grantable {
			revoke = append(revoke, Grant{g.Role, g.Privilege, kept})
		}
	}
	for _, g := range want {
		if at, had := slices.BinarySearchFunc(have, g, compareGrants); !had || g.Grantable && !have[at].Grantable {
			grant = append(grant, g)
		}
	}
	return revoke, grant
}

func compareGrants(a, b Grant) int {
	return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Privilege, b.Privilege))
}

// GrantsOnCreate returns the grants that a script's CREATE of e ends with: PostgreSQL's own,
// and the default privileges of whoever runs the script.
func (c *Catalog) GrantsOnCreate(e *Element) []Grant { return c.GrantsOnCreateBy("", e) }

// GrantsOnCreateBy is GrantsOnCreate for a CREATE that a named role runs.
func (c *Catalog) GrantsOnCreateBy(creator string, e *Element) []Grant {
	grants := e.BuiltinGrants()
	if len(c.granting) == 0 {
		return grants
	}
	home := e.Parent
	for _, revoking := range []bool{true, false} {
		for _, id := range c.granting {
			for _, d := range c.Get(id).Schema().DefaultGrants {
				if d.Revoked != revoking || d.Creator != creator || !e.PrivilegeKind().Is(DefaultGrantKinds[d.Objects]) || !d.Everywhere && id != home {
					continue
				}
				if revoking {
					grants = WithoutGrant(grants, d.Grant)
				} else {
					grants = WithGrant(grants, d.Grant)
				}
			}
		}
	}
	return grants
}

// PrivilegeKind is the kind whose privileges an element takes: its own, or for a verbatim element the nearest.
func (e *Element) PrivilegeKind() Kind {
	if e.Kind != KindVerbatim {
		return e.Kind
	}
	return map[string]Kind{"AGGREGATE": KindFunction, "FOREIGN TABLE": KindTable, "TABLE": KindTable, "TYPE": KindComposite}[e.Verbatim().Class]
}
