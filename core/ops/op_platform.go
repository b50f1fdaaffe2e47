package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// SetPlatform says which platform a schema's databases are on.
type SetPlatform struct {
	In   schema.ID
	Name string
}

func (*SetPlatform) About() About {
	return About{"SetPlatform", CategorySchema, "Says that the databases are on a platform, whose own objects are no drift and get stand-ins in a rehearsal. It has no SQL."}
}

func (*SetPlatform) Rolling() Rolling { return inExpand("") }

func (o *SetPlatform) Slots(s *Slots) {
	s.Home(&o.In)
	s.Choice("name", &o.Name, []string{platform.Supabase}, "the platform; left out, there is none")
}

func (o *SetPlatform) Run(tx *Tx) error {
	tx.inverse(&SetPlatform{o.In, tx.Get(o.In).Schema().Platform})
	tx.edit(o.In, func(e *schema.Element) { e.Schema().Platform = o.Name })
	return nil
}

// noteWithheld handles a Grant or Revoke for a role to which a platform may have granted privileges by itself. It
// returns those that the script must revoke although the catalog does not have them.
func (tx *Tx) noteWithheld(e *schema.Element, access Access, changed []schema.Grant) (unrecorded []schema.Grant) {
	if !platform.IsAPIRole(access.Role) || access.Revoke && access.GrantOption || e.Kind == schema.KindColumn {
		return nil
	}
	withheld := schema.Annotation{Kind: schema.Withheld, Key: access.Role}
	privileges := strings.Fields(e.Annotated(withheld))
	for _, g := range changed {
		privileges = slices.DeleteFunc(privileges, func(p string) bool { return p == g.Privilege })
		if access.Revoke {
			privileges = append(privileges, g.Privilege)
			unrecorded = schema.WithGrant(unrecorded, g)
		}
	}
	for _, g := range e.Grants {
		unrecorded = schema.WithoutGrant(unrecorded, schema.Grant{Role: g.Role, Privilege: g.Privilege})
	}
	slices.Sort(privileges)
	withheld.Value = strings.Join(privileges, " ")
	if withheld.Value != e.Annotated(withheld) {
		tx.edit(e.ID, func(e *schema.Element) { e.Annotate(withheld) })
	}
	return unrecorded
}
