package rehearse

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// ClusterFor returns the SQL that makes every role and tablespace that a history has ever named.
func ClusterFor(h *history.History) string {
	return ClusterOf(ElementsOf(h.Entries))
}

// ClusterOf is ClusterFor for some elements.
func ClusterOf(elements iter.Seq[*schema.Element]) string {
	roles, tablespaces := map[string]bool{}, map[string]bool{}
	for e := range elements {
		roles[e.Owner] = true
		for _, grant := range e.Grants {
			roles[grant.Role] = true
		}
		for _, a := range e.Annotations {
			if a.Kind == schema.Withheld {
				roles[a.Key] = true
			}
		}
		if e.IsMemberSetting() || e.IsOnUnmanaged() {
			for _, role := range rolesIn(e.Verbatim().Statement.Text) {
				roles[role] = true
			}
		}
		if policy := e.Policy(); policy != nil {
			for _, role := range policy.Roles {
				roles[role] = true
			}
		}
		if home := e.Schema(); home != nil {
			for _, grant := range home.DefaultGrants {
				roles[grant.Role], roles[grant.Creator] = true, true
			}
		}
		if storage := e.Storage(); storage != nil {
			tablespaces[storage.Tablespace] = true
		}
	}
	var sql strings.Builder
	sql.WriteString(createRoles(roles))
	for _, name := range toMake(tablespaces) {
		sql.WriteString("SET allow_in_place_tablespaces = on;\nCREATE TABLESPACE " + pgsql.Ident(name) + " LOCATION '';\n")
	}
	return sql.String()
}

var setRole = text.Pattern(`(?m)^SET (?:LOCAL )?"?(?:role|session_authorization)"? = '((?:[^']|'')*)';$`)

// RolesSetBy returns the SQL that makes the roles under which a script runs some steps. Those need not own or be granted anything.
func RolesSetBy(script *emit.Script) string {
	roles := map[string]bool{}
	for _, match := range setRole().FindAllStringSubmatch(script.Text(), -1) {
		roles[strings.ReplaceAll(match[1], "''", "'")] = true
	}
	delete(roles, "none")
	return createRoles(roles)
}

func createRoles(roles map[string]bool) string {
	var sql strings.Builder
	for _, role := range toMake(roles) {
		// The cluster's own user may be one of them.
		sql.WriteString("DO " + syntax.Dollar(" BEGIN CREATE ROLE "+pgsql.Ident(role)+"; EXCEPTION WHEN duplicate_object THEN NULL; END ") + ";\n")
	}
	return sql.String()
}

// rolesIn returns the roles that a GRANT, a REVOKE, an OWNER TO or a policy names.
func rolesIn(sql string) (roles []string) {
	for stmt := range syntax.Statements(sql) {
		ts := syntax.Tokenize(stmt.Text)
		isAccess := ts.Until(0, "grant", "revoke", "policy", "owner") < ts.Len()
		for at := ts.Until(0, "to", "from"); isAccess && ts.Get(at).IsAny("to", "from", ","); at += 2 {
			roles = append(roles, ts.Get(at+1).Name())
		}
	}
	return slices.DeleteFunc(roles, func(role string) bool { return role == "current_role" || role == "session_user" })
}

func toMake(names map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		return name == "" || name == schema.Public || name == "current_user" || strings.HasPrefix(name, "pg_")
	})
}
