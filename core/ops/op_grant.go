package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

const (
	grantable = schema.AnyRelation | schema.KindColumn | schema.KindSequence | schema.KindSchema | schema.AnyRoutine | schema.AnyType | schema.KindVerbatim
	ownable   = grantable &^ schema.KindColumn
)

var privilegeChoices = []string{"all", "select", "insert", "update", "delete", "truncate", "references", "trigger", "maintain", "usage", "create", "execute"}

// Access is the slots that say who gets or loses what.
type Access struct {
	Revoke     bool
	Privileges []string
	Role       string
	// GrantOption gives the right to pass the privileges on, or in a revoke takes away only that.
	GrantOption bool
}

func (a *Access) slots(s *Slots) {
	s.ChoiceList("privileges", &a.Privileges, privilegeChoices, "the privileges").required()
	if a.Revoke {
		s.Name("from", &a.Role, "the role, or public")
		s.Flag("grant_option", &a.GrantOption, "takes away only the right to pass them on")
	} else {
		s.Name("to", &a.Role, "the role, or public")
		s.Flag("grant_option", &a.GrantOption, "the role may pass them on")
	}
}

// grants expands the slots into single privileges for a kind of element.
func (a *Access) grants(kind schema.Kind, engine int) ([]schema.Grant, error) {
	possible, privileges := schema.Privileges(kind, engine), a.Privileges
	if slices.Contains(privileges, "all") {
		privileges = possible
	}
	role := a.Role
	if strings.EqualFold(role, schema.Public) {
		role = schema.Public
	}
	var grants []schema.Grant
	for _, privilege := range privileges {
		if !slices.Contains(possible, privilege) {
			return nil, violation(RuleValid, 0, "a %s has no privilege %s in PostgreSQL %d", kind, privilege, engine)
		}
		grants = append(grants, schema.Grant{Role: role, Privilege: privilege, Grantable: a.GrantOption})
	}
	return grants, nil
}

// Grant is Grant or Revoke.
type Grant struct {
	On schema.ID
	Access
	// reverses marks the inverse of another, which takes back no more than that one gave.
	reverses bool
}

// Granting returns the ops that turn the grants on an element from have into want.
func Granting(id schema.ID, have, want []schema.Grant) []Op {
	var changes []Op
	revoke, grant := schema.DiffGrants(have, want)
	for i, g := range slices.Concat(revoke, grant) {
		access := Access{i < len(revoke), []string{g.Privilege}, g.Role, g.Grantable}
		if len(changes) > 0 {
			if last := changes[len(changes)-1].(*Grant); last.Revoke == access.Revoke && last.Role == g.Role && last.GrantOption == g.Grantable {
				last.Privileges = append(last.Privileges, g.Privilege)
				continue
			}
		}
		changes = append(changes, &Grant{On: id, Access: access})
	}
	return changes
}

func (o *Grant) About() About {
	if o.Revoke {
		return About{"Revoke", CategoryAccess, "Takes privileges on an element from a role. Revoking on a table also revokes on its columns."}
	}
	return About{"Grant", CategoryAccess, "Gives a role privileges on an element."}
}

func (o *Grant) Rolling() Rolling {
	if o.Revoke {
		return atSwitch("")
	}
	return inExpand("It waits for contract where the window first revokes from the role, or takes away rows or columns that the grant would reach.")
}

func (o *Grant) Slots(s *Slots) {
	s.Element("on", &o.On, grantable, "what the privileges are on")
	o.slots(s)
}

func (o *Grant) Run(tx *Tx) error {
	e := tx.Get(o.On)
	grants, err := o.grants(e.PrivilegeKind(), tx.Engine)
	if err != nil {
		return err
	}
	targets := []*schema.Element{e}
	if o.Revoke && !o.reverses && e.Kind.Is(schema.AnyRelation) {
		targets = append(targets, tx.Columns(e.ID)...)
	}
	var back []Op
	for _, target := range targets {
		now := target.Grants
		for _, g := range grants {
			if o.Revoke {
				now = schema.WithoutGrant(now, g)
			} else {
				now = schema.WithGrant(now, g)
			}
		}
		if target != e && slices.Equal(now, target.Grants) {
			continue
		}
		tx.edit(target.ID, func(e *schema.Element) { e.Grants, e.Grantees = now, grantees(e, now) })
		tx.write(func(w *Script) {
			if statements := w.Grants(target, target.Grants, now); o.Revoke && o.reverses {
				w.keepingColumnGrants(e, grants, statements)
				w.keepOwnersPrivileges(e, grants)
			} else {
				w.step(nil, statements...)
			}
			back = append(back, o.undoing(tx, target, now)...)
		})
	}
	if unrecorded := tx.noteWithheld(e, o.Access, grants); len(unrecorded) > 0 {
		tx.write(func(w *Script) { w.step(nil, w.Grants(e, unrecorded, nil)...) })
	} else {
		tx.write(func(w *Script) {
			if len(o.Unrecorded(e, tx.Engine)) > 0 {
				w.revokeUnrecorded(grants[0].Role, w.Revoke(e, grants))
			}
		})
	}
	tx.inverse(back...)
	return nil
}

// undoing returns the ops that give an element its old grants back. What it had from its platform stays.
func (o *Grant) undoing(tx *Tx, old *schema.Element, now []schema.Grant) []Op {
	had := old.Grants
	if home := tx.Get(old.Parent); !o.Revoke && old.Kind.Is(PlatformGrantKinds) && home.Name == schema.Public && tx.Platform() != "" {
		for _, g := range ImplicitGrants(tx.Catalog, tx.Engine, home.ID, []*schema.Element{old})[old.ID] {
			if slices.Equal(schema.WithGrant(now, g), now) {
				had = schema.WithGrant(had, g)
			}
		}
	}
	back := Granting(old.ID, now, had)
	for _, op := range back {
		op.(*Grant).reverses = true
	}
	return back
}

// keepingColumnGrants writes a REVOKE so that it leaves the role's privileges on columns, recorded or not. PostgreSQL applies
// a REVOKE on a relation to its columns too.
func (w *Script) keepingColumnGrants(e *schema.Element, revoked []schema.Grant, revoke []ddl.Text) {
	onColumns := func(g schema.Grant) bool {
		return slices.Contains(schema.Privileges(schema.KindColumn, 0), g.Privilege)
	}
	if !e.Kind.Is(schema.AnyRelation) || !slices.ContainsFunc(revoked, onColumns) {
		w.step(nil, revoke...)
		return
	}
	w.step(nil, ddl.Housekeeping("", w.F(`
    PERFORM set_config('retrofit.column_grants', concat(string_agg(concat('GRANT ', privilege_type, ' (', quote_ident(attname), ') ON ', attrelid::regclass,
        ' TO ', coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ')), true)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND NOT attisdropped, aclexplode(attacl) WHERE c.oid = %v::regclass AND grantor = relowner`,
		ddl.Literal(string(w.Name(e)))))).Purpose = "note the privileges on columns"
	w.step(nil, revoke...)
	w.step(nil, ddl.Housekeeping("", " EXECUTE current_setting('retrofit.column_grants')")).Purpose = "put those privileges back"
}

// keepOwnersPrivileges follows a REVOKE that undoes a GRANT. PostgreSQL lists an owner's own privileges and those granted to it
// as one, so the REVOKE takes both. The oplog need not know the owner.
func (w *Script) keepOwnersPrivileges(e *schema.Element, revoked []schema.Grant) {
	role := revoked[0].Role
	if role == schema.Public || revoked[0].Grantable || e.Owner != "" && e.Owner != role || e.Kind == schema.KindColumn {
		return
	}
	target, _ := w.grantTarget(e)
	owner := "relowner FROM pg_class WHERE oid = to_regclass(%v)"
	switch {
	case e.Kind == schema.KindSchema:
		owner, target.name = "nspowner FROM pg_namespace WHERE nspname = %v", e.Name
	case target.kind == "ROUTINE":
		owner = "proowner FROM pg_proc WHERE oid = to_regprocedure(%v)"
	case target.kind == "TYPE":
		owner = "typowner FROM pg_type WHERE oid = to_regtype(%v)"
	}
	var own []schema.Grant
	for _, g := range revoked {
		own = schema.WithGrant(own, g)
	}
	w.grantIfOwner(role, w.F("pg_get_userbyid((SELECT "+owner+"))", ddl.Literal(target.name)), w.Grants(e, nil, own)[0])
}

func (w *Script) grantIfOwner(role string, owner, grant ddl.Text) {
	w.step(nil, ddl.Housekeeping("", w.F("\n    IF %v = %v THEN\n        %v;\n    END IF", owner, ddl.Literal(role), grant))).Purpose = "an owner keeps its own privileges"
}

// Unrecorded returns what a Revoke takes away that the oplog has not granted on e. A database may still have it, from
// a GRANT by hand or from default privileges.
func (o *Grant) Unrecorded(e *schema.Element, engine int) []schema.Grant {
	if !o.Revoke || o.Role == e.Owner {
		return nil
	}
	grants, _ := o.grants(e.PrivilegeKind(), engine)
	return slices.DeleteFunc(grants, func(g schema.Grant) bool { return slices.Equal(schema.WithGrant(e.Grants, g), e.Grants) })
}

// RevokingAgain returns the steps that repeat earlier Revokes on an element that comes back, since default privileges that
// the oplog lacks apply to it anew. What the oplog has granted since then stays.
func RevokingAgain(c *schema.Catalog, engine int, e *schema.Element, revokes []*Grant) []Step {
	w := newScript(c)
	for _, o := range revokes {
		grants := slices.DeleteFunc(o.Unrecorded(e, engine), e.Withholds)
		if len(grants) == 0 {
			continue
		}
		w.revokeUnrecorded(grants[0].Role, w.Revoke(e, grants))
		for _, column := range w.Columns(e.ID) {
			left := column.Grants
			for _, g := range grants {
				left = schema.WithoutGrant(left, g)
			}
			w.step(nil, w.Grants(column, left, column.Grants)...)
		}
	}
	return w.finish()
}

// revokeUnrecorded writes a REVOKE for a role that the oplog may not know. The role need not exist on every server, and
// the script's own role keeps its privileges, since it owns whatever has no recorded owner.
func (w *Script) revokeUnrecorded(role string, revoke ddl.Text) {
	if role != schema.Public {
		revoke = ddl.Housekeeping("", w.F("\n    IF EXISTS (SELECT FROM pg_roles WHERE rolname = %v AND rolname <> current_user) THEN\n        %v;\n    END IF", ddl.Literal(role), revoke))
	}
	w.step(nil, revoke).Purpose = "the database may have granted what the oplog has not"
}

// grantees keeps the roles that still hold something in their order, and puts a new one last.
func grantees(e *schema.Element, now []schema.Grant) []string {
	roles := slices.Clone(e.Grantees)
	for _, g := range slices.Concat(e.Grants, now) {
		if !slices.Contains(roles, g.Role) {
			roles = append(roles, g.Role)
		}
	}
	roles = slices.DeleteFunc(roles, func(role string) bool {
		return !slices.ContainsFunc(now, func(g schema.Grant) bool { return g.Role == role })
	})
	if slices.IsSorted(roles) {
		return nil
	}
	return roles
}
