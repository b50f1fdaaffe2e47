package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Only the database knows an object's real owner and privileges, and the default privileges of whoever runs the script. So a
// script reads them before the object is dropped, keeps them in a setting of its transaction, and puts them on the successor.

// grantTarget is an object as GRANT names it. column is empty, or the only column that is meant.
type grantTarget struct{ kind, name, column string }

func (w *Script) grantTarget(e *schema.Element) (target grantTarget, hasPrivileges bool) {
	name := w.Name(e)
	if e.Kind == schema.KindVerbatim {
		name = w.F("%v", e.Verbatim().Identity)
	}
	switch kind := e.PrivilegeKind(); {
	case kind.Is(schema.AnyRelation):
		return grantTarget{"TABLE", string(name), ""}, true
	case kind == schema.KindColumn:
		return grantTarget{"TABLE", string(w.F("%v", e.Parent)), e.Name}, true
	case kind == schema.KindSequence:
		return grantTarget{"SEQUENCE", string(name), ""}, true
	case e.Kind == schema.KindVerbatim && e.Verbatim().Class == "STATISTICS":
		return grantTarget{"STATISTICS", string(name), ""}, true
	case kind.Is(schema.AnyType):
		return grantTarget{"TYPE", string(name), ""}, true
	case e.Kind.Is(schema.AnyRoutine):
		_, signature, _ := strings.Cut(string(w.Target(e)), " ")
		return grantTarget{"ROUTINE", signature, ""}, true
	case kind.Is(schema.AnyRoutine):
		// An aggregate is identified by its argument types alone.
		return grantTarget{"ROUTINE", strings.NewReplacer("(*)", "()", "(ORDER BY ", "(", " ORDER BY ", ", ").Replace(string(name)), ""}, true
	}
	return grantTarget{}, false
}

func grantTargetRows(targets []grantTarget) ddl.Text {
	n := 0
	return "VALUES " + ddl.List(targets, func(t grantTarget) ddl.Text {
		n++
		return ddl.Writer{}.F("(%v, %v, %v, %v)", n, ddl.Literal(t.kind), ddl.Literal(t.name), ddl.Literal(t.column))
	})
}

// privilegesQuery has a row for each privilege on some objects, and one for each owner. Its text ends in the FROM clause for
// the privileges.
func privilegesQuery(objects ddl.Text, targets []grantTarget) ddl.Text {
	var lists []string
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(targets, func(t grantTarget) bool { return slices.Contains(kinds, t.kind) })
	}
	if has("TABLE", "SEQUENCE") {
		const relation = "to_regclass(CASE WHEN kind IN ('TABLE', 'SEQUENCE') THEN name END)"
		lists = append(lists,
			"SELECT n, '', relowner, coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::\"char\", relowner)) FROM objects JOIN pg_class ON oid = "+relation+" AND col = ''",
			"SELECT n, attname::text, 0, attacl FROM objects JOIN pg_attribute ON attrelid = "+relation+" AND col IN ('', attname) AND NOT attisdropped")
	}
	if has("ROUTINE") {
		lists = append(lists, "SELECT n, '', proowner, coalesce(proacl, acldefault('f', proowner)) FROM objects JOIN pg_proc ON oid = to_regprocedure(CASE kind WHEN 'ROUTINE' THEN name END)")
	}
	if has("TYPE") {
		lists = append(lists, "SELECT n, '', typowner, coalesce(typacl, acldefault('T', typowner)) FROM objects JOIN pg_type ON oid = to_regtype(CASE kind WHEN 'TYPE' THEN name END)")
	}
	if has("STATISTICS") {
		lists = append(lists, "SELECT n, '', stxowner, NULL::aclitem[] FROM objects, pg_statistic_ext JOIN pg_namespace s ON s.oid = stxnamespace"+
			" WHERE ARRAY[nspname, stxname]::text[] = parse_ident(CASE kind WHEN 'STATISTICS' THEN name END)")
	}
	return "WITH objects (n, kind, name, col) AS (" + objects + "), lists (n, col, owner, acl) AS (\n            " +
		ddl.Text(strings.Join(lists, "\n            UNION ALL ")) + `)
        SELECT n::bigint, col, owner AS role, 'OWNER' AS privilege, false AS grantable FROM lists WHERE col = ''
        UNION SELECT n, col, grantee, privilege_type, is_grantable FROM lists, aclexplode(acl)`
}

// restoringPrivileges is a loop that sets the owners, then revokes and then grants, looking again each time. It needs the variable statement.
func restoringPrivileges(saved, objects ddl.Text, targets []grantTarget) ddl.Text {
	return `FOR pass IN 1..3 LOOP FOR statement IN
        WITH present AS (` + privilegesQuery(objects, targets) + `),
        former AS (SELECT * FROM jsonb_to_recordset(` + saved + `) AS (n bigint, col text, role oid, privilege text, grantable boolean))
        SELECT format((ARRAY['ALTER %1$s OWNER TO %2$s', 'REVOKE %3$s ON %1$s FROM %2$s', 'GRANT %3$s ON %1$s TO %2$s%4$s'])[pass],
            kind || ' ' || name, coalesce(nullif(role, 0)::regrole::text, 'PUBLIC'), concat(privilege, ' (' || quote_ident(nullif(differing.col, '')) || ')'),
            CASE WHEN grantable THEN ' WITH GRANT OPTION' END)
        FROM ((SELECT *, CASE privilege WHEN 'OWNER' THEN 1 ELSE 3 END AS turn FROM (TABLE former EXCEPT TABLE present) lacking)
            UNION ALL SELECT *, 2 FROM (TABLE present EXCEPT TABLE former) extra WHERE privilege <> 'OWNER') differing
        JOIN (` + objects + `) objects (n, kind, name, only_col) USING (n)
        WHERE turn = pass AND kind <> '' AND CASE col WHEN '' THEN true ELSE EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(CASE kind WHEN 'TABLE' THEN name END) AND attname = col) END ORDER BY n
    LOOP EXECUTE statement; END LOOP; END LOOP`
}

// succession is an object, and the one that is to have its owner and privileges.
type succession struct {
	from *schema.Element
	to   schema.ID
	// columns are those of from, which may be gone by the time that they are needed.
	columns []*schema.Element
	// ownerOnly is for a partition, which is accessible only through its parent.
	ownerOnly bool
}

// savedPrivileges is what one step has read, for the later step that restores it.
type savedPrivileges struct {
	setting     ddl.Text
	successions []succession
}

func (s savedPrivileges) about() (ids []schema.ID) {
	for _, one := range s.successions {
		ids = append(ids, one.from.ID)
	}
	return ids
}

func (w *Script) savePrivileges(successions []succession) savedPrivileges {
	var saved savedPrivileges
	var targets []grantTarget
	full := 0
	for _, ownerOnly := range []bool{false, true} {
		full = len(targets)
		for _, s := range successions {
			if target, has := w.grantTarget(s.from); has && s.ownerOnly == ownerOnly {
				s.columns = w.Columns(s.from.ID)
				saved.successions, targets = append(saved.successions, s), append(targets, target)
			}
		}
	}
	if len(targets) == 0 {
		return saved
	}
	saved.setting = ddl.Literal("retrofit.privileges_" + saved.successions[0].from.ID.String())
	query := privilegesQuery(grantTargetRows(targets), targets) + w.If(full < len(targets), " WHERE n <= %v OR grantee = owner", full)
	step := w.step(nil, ddl.Housekeeping("", w.F("\n    PERFORM set_config(%v, coalesce(jsonb_agg(held), '[]')::text, true) FROM (\n        %v) held", saved.setting, query)))
	step.About, step.Purpose = saved.about(), "note the owners and privileges that the database has"
	return saved
}

// restorePrivileges ends with the differences that the oplog has between each object and its successor.
func (w *Script) restorePrivileges(saved savedPrivileges) {
	if len(saved.successions) == 0 {
		return
	}
	var targets []grantTarget
	var differences []ddl.Text
	for _, s := range saved.successions {
		to := w.Get(s.to)
		if to == nil { // the change has put an element of another kind in its place
			targets = append(targets, grantTarget{})
			continue
		}
		target, _ := w.grantTarget(to)
		targets, differences = append(targets, target), append(differences, w.grantDifferences(s, to)...)
	}
	first := len(w.steps)
	// The setting is gone if the script has had to commit in between.
	w.step(nil, ddl.Housekeeping(w.F("statement text; saved jsonb := nullif(current_setting(%v, true), '');", saved.setting),
		"\n    IF saved IS NULL THEN RETURN; END IF;\n    "+restoringPrivileges("saved", grantTargetRows(targets), targets))).Purpose = "put those owners and privileges back"
	w.step(nil, differences...)
	about := saved.about()
	for _, step := range w.steps[first:] {
		step.About = about
	}
}

func (w *Script) grantDifferences(s succession, to *schema.Element) (statements []ddl.Text) {
	if to.Owner != "" && to.Owner != s.from.Owner && to.Kind != schema.KindSequence {
		statements = append(statements, w.Owner(to))
	}
	have := s.from.Grants
	if s.ownerOnly {
		have, s.columns = nil, nil
	}
	statements = append(statements, w.Grants(to, have, to.Grants)...)
	// A REVOKE on a table also reaches its columns.
	revoked, _ := schema.DiffGrants(have, to.Grants)
	for _, column := range w.Columns(to.ID) {
		var had []schema.Grant
		if at := slices.IndexFunc(s.columns, func(old *schema.Element) bool { return old.Name == column.Name }); at >= 0 {
			had = s.columns[at].Grants
		}
		for _, g := range revoked {
			had = schema.WithoutGrant(had, g)
		}
		statements = append(statements, w.Grants(column, had, column.Grants)...)
	}
	return statements
}
