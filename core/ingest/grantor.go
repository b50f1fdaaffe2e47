package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// The log has no grantors, but a REVOKE goes by them. So an import remembers them, for the objects on which
// a role has passed a privilege on.

// aclItem is a grant with the role that gave it, which is "" for the owner.
type aclItem struct {
	on      schema.ID
	grantor string
	schema.Grant
}

// grantorOf returns the current role if it acts through a grant option. Any other that may grant acts for the owner.
func (im *importer) grantorOf(e *schema.Element, privilege string) string {
	grants, owner := e.Grants, e.Owner
	if e.Kind == schema.KindColumn {
		grants, owner = slices.Concat(grants, im.Get(e.Parent).Grants), im.Get(e.Parent).Owner
	}
	if im.role != owner && slices.Contains(grants, schema.Grant{Role: im.role, Privilege: privilege, Grantable: true}) {
		return im.role
	}
	return ""
}

// changeAccess records a GRANT or REVOKE on one element.
func (im *importer) changeAccess(e *schema.Element, access ops.Access) {
	if im.role == "" && len(im.acl) == 0 {
		im.do(&ops.Grant{On: e.ID, Access: access})
		return
	}
	targets := []*schema.Element{im.Get(e.ID)}
	if access.Revoke && e.Kind.Is(schema.AnyRelation) {
		targets = append(targets, im.Columns(e.ID)...)
	}
	possible := schema.Privileges(e.PrivilegeKind(), im.author.Engine)
	passesOn := func(e *schema.Element) bool {
		return slices.ContainsFunc(possible, func(privilege string) bool { return im.grantorOf(e, privilege) != "" })
	}
	isKnown := func(e *schema.Element) bool {
		return slices.ContainsFunc(im.acl, func(item aclItem) bool { return item.on == e.ID })
	}
	if !slices.ContainsFunc(targets, passesOn) && !slices.ContainsFunc(targets, isKnown) {
		im.do(&ops.Grant{On: e.ID, Access: access})
		return
	}
	if slices.Contains(access.Privileges, "all") {
		access.Privileges = possible
	}
	isDelegate := slices.ContainsFunc(targets, passesOn)
	lists := make([][]aclItem, len(targets))
	for i, target := range targets {
		lists[i] = im.aclOf(target)
		for _, privilege := range access.Privileges {
			if !slices.Contains(possible, privilege) {
				im.invalid("%s has no privilege %s", im.Describe(e), privilege)
			}
			item := aclItem{target.ID, im.grantorOf(target, privilege), schema.Grant{Role: access.Role, Privilege: privilege, Grantable: access.GrantOption}}
			switch {
			case isDelegate && item.grantor == "": // PostgreSQL passes over what the role may not grant
			case access.Revoke:
				lists[i] = im.revoked(lists[i], item)
			default:
				lists[i] = append(lists[i], item)
				if isDelegate {
					im.remark(grantorLeft, im.role+" on "+im.Describe(e))
				}
			}
		}
	}
	for i, target := range targets {
		var want []schema.Grant
		for _, item := range lists[i] {
			want = schema.WithGrant(want, item.Grant)
		}
		im.do(ops.Granting(target.ID, im.Get(target.ID).Grants, want)...)
		im.acl = append(slices.DeleteFunc(slices.Clone(im.acl), func(item aclItem) bool { return item.on == target.ID }), lists[i]...)
	}
}

// aclOf returns an element's grants. Those that the import has not seen given are the owner's.
func (im *importer) aclOf(e *schema.Element) (items []aclItem) {
	for _, grant := range e.Grants {
		isSeen := false
		for _, item := range im.acl {
			if item.on == e.ID && item.Role == grant.Role && item.Privilege == grant.Privilege {
				item.grantor, item.Grantable = unless(item.grantor, e.Owner), item.Grantable && grant.Grantable
				items, isSeen = append(items, item), isSeen || item.Grant == grant
			}
		}
		if !isSeen {
			items = append(items, aclItem{on: e.ID, Grant: grant})
		}
	}
	return items
}

// revoked takes away one grantor's grant, or its option, and then what was passed on through that alone.
func (im *importer) revoked(items []aclItem, gone aclItem) []aclItem {
	isOption := func(item aclItem) bool {
		return item.Grant == schema.Grant{Role: gone.Role, Privilege: gone.Privilege, Grantable: true}
	}
	var kept []aclItem
	for _, item := range items {
		if item.grantor == gone.grantor && item.Role == gone.Role && item.Privilege == gone.Privilege {
			if !gone.Grantable {
				continue
			}
			item.Grantable = false
		}
		kept = append(kept, item)
	}
	if !slices.ContainsFunc(items, isOption) || slices.ContainsFunc(kept, isOption) {
		return kept
	}
	for _, item := range slices.Clone(kept) {
		if item.grantor == gone.Role && item.Privilege == gone.Privilege {
			if !im.ts.Get(im.ts.Len() - 1).Is("cascade") {
				im.invalid("%s has passed the privilege on to %s, so the REVOKE needs CASCADE", gone.Role, item.Role)
			}
			item.Grantable = false
			kept = im.revoked(kept, item)
		}
	}
	return kept
}
