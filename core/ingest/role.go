package ingest

import (
	"slices"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

var readsRole = text.Pattern(`(?i)\b(current_user|current_role|session_user|getpgusername|pg_has_role|has_\w+_privilege)\b|(^|[^"\w.'])user([^"\w.']|$)|current_setting\s*\(\s*'+(role|session_authorization|is_superuser)'`)

// roleSettings returns the settings under which a data statement runs as the source's role. Where the role cannot change
// the result there are none, so that the script needs neither that role nor its memberships, which the oplog lacks.
func (im *importer) roleSettings() data.Settings {
	if slices.Contains(im.localSettings, data.Role) || slices.Contains(im.sessionSettings, data.Role) {
		return data.Settings{{Name: data.RowSecurity, Value: "on"}} // the records set the role themselves
	}
	if im.role == "" {
		return nil
	}
	// Only the role that created a temporary table can use it.
	if len(im.temporary) == 0 && !readsRole().MatchString(im.Text) && !im.catalogReadsRole() {
		im.remark(roleLeft, im.role)
		return nil
	}
	im.remark(roleKept, im.role)
	settings := data.Settings{{Name: data.RowSecurity, Value: "on"}}.With(data.Authorization, im.authorization)
	return settings.With(data.Role, unless(im.role, im.authorization))
}

// withRole wraps an observed statement in the source's role, which owns what it creates and selects the default privileges.
func (im *importer) withRole(sql string) string {
	if sql == "" || im.role == "" {
		return sql
	}
	im.remark(roleKept, im.role)
	return "SET role TO " + pgsql.Literal(im.role) + ";\n" + sql + ";\nRESET role"
}

// catalogReadsRole reports whether some table has row security, or some definition asks who the user is.
func (im *importer) catalogReadsRole() bool {
	if im.roleMatters != nil {
		return *im.roleMatters
	}
	matters := false
	var request ddl.Request
	for e := range im.Catalog.Tree(0) {
		matters = matters || e.Kind == schema.KindTable && e.Table().RowSecurity
		request.Elements = append(request.Elements, e)
	}
	request.NoOwner, request.NoPrivileges, request.NoDrops = true, true, true
	matters = matters || slices.ContainsFunc(ddl.Writer{Catalog: im.Catalog}.Plan(request), func(unit ddl.Unit) bool {
		return slices.ContainsFunc(unit.Create, func(sql ddl.Text) bool { return readsRole().MatchString(string(sql)) })
	})
	im.roleMatters = &matters
	return matters
}

// userPath returns the search path with the current role's own schema in the place of "$user", or nil if that changes nothing.
func (im *importer) userPath() []string {
	if im.role == "" {
		return nil
	}
	home := im.FindSchema(im.role)
	mayUse := func(g schema.Grant) bool {
		return g.Privilege == "usage" && (g.Role == im.role || g.Role == schema.Public)
	}
	if home == nil || home.Owner != im.role && !slices.ContainsFunc(home.Grants, mayUse) {
		return nil
	}
	if im.pathIsDefault && slices.Equal(im.path, im.pathFrom(schema.Public)) {
		return append([]string{im.role}, im.path...)
	}
	if at := slices.Index(im.path, "$user"); at >= 0 {
		return slices.Replace(slices.Clone(im.path), at, at+1, im.role)
	}
	return nil
}
