package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// GrantDefault is GrantDefault or RevokeDefault: ALTER DEFAULT PRIVILEGES.
type GrantDefault struct {
	In         schema.ID
	Objects    string
	Creator    string
	Everywhere bool
	Access
	// reverses is as in Grant.
	reverses bool
}

var defaultGrantObjects = []string{"tables", "sequences", "functions", "types", "schemas", largeObjects}

// Large objects are not elements, so largeObjects takes its privileges from those of a sequence, without USAGE.
const largeObjects = "large_objects"

// GrantingDefault returns the op that puts one default privilege of a schema in force, or takes it out.
func GrantingDefault(home schema.ID, d schema.DefaultGrant, inForce bool) *GrantDefault {
	revoke := inForce == d.Revoked
	return &GrantDefault{home, d.Objects, d.Creator, d.Everywhere, Access{revoke, []string{d.Privilege}, d.Role, d.Grantable && !revoke}, false}
}

func (o *GrantDefault) About() About {
	if o.Revoke {
		return About{"RevokeDefault", CategoryAccess, "Stops privileges from being granted on objects made from here on."}
	}
	return About{"GrantDefault", CategoryAccess, "Grants privileges on objects made from here on."}
}

func (*GrantDefault) Rolling() Rolling { return inExpand("") }

func (o *GrantDefault) Slots(s *Slots) {
	s.Home(&o.In)
	s.Choice("objects", &o.Objects, defaultGrantObjects, "the kind of object").required()
	o.slots(s)
	s.Name("creator", &o.Creator, "the role whose new objects it applies to (default: whoever runs the scripts)").optional()
	s.Flag("everywhere", &o.Everywhere, "it applies in every schema")
}

func (o *GrantDefault) Run(tx *Tx) error {
	kind := schema.DefaultGrantKinds[o.Objects]
	if (kind == schema.KindSchema || o.Objects == largeObjects) && !o.Everywhere {
		return violation(RuleValid, 0, "default privileges on %s are in no one schema, so they need everywhere=true", o.Objects)
	}
	grants, err := o.grants(cmp.Or(kind, schema.KindSequence), tx.Engine)
	if err := cmp.Or(err, tx.needsEngine(o.Objects == largeObjects, 18, "a default privilege on large objects")); err != nil {
		return err
	}
	if o.Objects == largeObjects {
		grants = slices.DeleteFunc(grants, func(g schema.Grant) bool { return g.Privilege == "usage" })
	}
	old := tx.Get(o.In).Schema().DefaultGrants
	now := slices.Clone(old)
	hasUnrecorded := false
	for _, g := range grants {
		next := o.applied(slices.Clone(now), g, kind)
		now, hasUnrecorded = next, hasUnrecorded || slices.Equal(next, now)
	}
	slices.SortFunc(now, func(a, b schema.DefaultGrant) int {
		return cmp.Or(cmp.Compare(a.Creator, b.Creator), cmp.Compare(a.Objects, b.Objects), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Privilege, b.Privilege))
	})
	home := tx.edit(o.In, func(e *schema.Element) { e.Schema().DefaultGrants = now })
	tx.write(func(w *Script) {
		for _, side := range []struct {
			from, to []schema.DefaultGrant
			inForce  bool
		}{{old, now, false}, {now, old, true}} {
			for _, d := range side.from {
				if !slices.Contains(side.to, d) {
					w.step(nil, w.DefaultGrant(home, d, side.inForce))
					if o.reverses && o.Revoke && d.Everywhere && d.Role != schema.Public && (d.Creator == "" || d.Creator == d.Role) {
						own := d
						own.Grantable = false
						w.grantIfOwner(d.Role, cmp.Or(w.If(d.Creator != "", "%v", ddl.Literal(d.Creator)), "current_user"), w.DefaultGrant(home, own, true))
					}
					back := GrantingDefault(o.In, d, !side.inForce)
					back.reverses = true
					tx.inverse(back)
				}
			}
		}
		if o.Revoke && hasUnrecorded && o.Role != o.Creator {
			w.revokeUnrecorded(grants[0].Role, w.RevokeDefault(home, schema.DefaultGrant{Creator: o.Creator, Objects: o.Objects, Everywhere: o.Everywhere}, grants))
		}
	})
	return nil
}

func (o *GrantDefault) applied(entries []schema.DefaultGrant, g schema.Grant, kind schema.Kind) []schema.DefaultGrant {
	entry := schema.DefaultGrant{Creator: o.Creator, Objects: o.Objects, Everywhere: o.Everywhere, Grant: g}
	at := slices.IndexFunc(entries, func(d schema.DefaultGrant) bool {
		d.Revoked, d.Grantable = false, g.Grantable
		return d == entry
	})
	// What PostgreSQL grants by itself is recorded only while it is revoked.
	builtIn := o.Everywhere && slices.Contains((&schema.Element{Kind: kind}).BuiltinGrants(), g)
	switch adds := builtIn == o.Revoke; {
	case adds && at < 0:
		entry.Revoked = builtIn
		return append(entries, entry)
	case at < 0:
	case adds || o.GrantOption:
		entries[at].Grantable = !o.Revoke && (entries[at].Grantable || g.Grantable)
	default:
		return slices.Delete(entries, at, at+1)
	}
	return entries
}
