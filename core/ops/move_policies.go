package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// guardedAs rewrites a policy to protect the matching rows of another table. Where it reads columns that the other
// table lacks, it looks the row up.
func (p columnMove) guardedAs(c *schema.Catalog, policy *schema.Element) *schema.Element {
	copied := policy.Clone()
	copied.Parent = p.to
	for _, expr := range []*schema.SQL{&copied.Policy().Using, &copied.Policy().Check} {
		if expr.IsZero() {
			continue
		}
		lacks := func(column *schema.Element) bool {
			return expr.Mentions(column.ID) && !slices.Contains(p.here, column.ID)
		}
		if !slices.ContainsFunc(c.Columns(p.from), lacks) && !expr.Mentions(p.from) {
			*expr = zip(p.here, p.there).sql(*expr)
			continue
		}
		out := new(pgsql.Composer).Write("EXISTS (SELECT FROM ").Relation(p.from).Write(" WHERE ")
		for i := range p.here {
			out.Column(p.here[i]).Write(" = ").Relation(p.to).Write(".").Column(p.there[i]).Write(" AND ")
		}
		*expr = out.Write("(").Embed(*expr).Write("))").SQL()
	}
	return copied
}

// keepProtection protects values that move into an existing table. It refuses a move that would lose their row
// security or WAL logging, and gives the columns the grants that their old table had.
func (r *moveEdit) keepProtection(p columnMove) error {
	from, to := r.Get(p.from), r.Get(p.to)
	if to.Table().Unlogged && !from.Table().Unlogged {
		refusal := diag.Refuse(RuleFollows, "%s is unlogged, so a crash would lose the values of %s", to.Name, from.Name)
		return &Violation{refusal.WithHint("make the two alike with SetUnlogged first"), to.ID}
	}
	if from.Table().RowSecurity && !r.guardedAlike(p) {
		return violation(RuleFollows, from.ID, "the row security of %s cannot follow: %s does not have the same policies in force", from.Name, to.Name)
	}
	if err := requireAlikeAccess(r.Catalog, from, to); err != nil && r.keepsAccess {
		return err
	}
	_, lacking := schema.DiffGrants(to.Grants, from.Grants)
	for _, id := range p.columns {
		grants := r.Get(id).Grants
		for _, g := range lacking {
			if slices.Contains(schema.Privileges(schema.KindColumn, r.Engine), g.Privilege) {
				grants = schema.WithGrant(grants, g)
			}
		}
		r.edit(id, func(e *schema.Element) { e.Grants = grants })
	}
	_, gained := schema.DiffGrants(from.Grants, to.Grants)
	for _, g := range gained {
		readsAnyway := slices.ContainsFunc(from.Grants, func(had schema.Grant) bool {
			return had.Privilege == g.Privilege && (had.Role == g.Role || had.Role == schema.Public)
		}) || g.Role == from.Owner || !slices.ContainsFunc(p.columns, func(id schema.ID) bool { return !slices.Contains(r.Get(id).Grants, g) })
		switch {
		case readsAnyway:
		case r.keepsAccess && (g.Privilege == "update" || g.Privilege == "insert"):
			refusal := diag.Refuse(RuleFollows, "the role %s has %s on %s and not on %s, so it could write the values that move", g.Role, strings.ToUpper(g.Privilege), to.Name, from.Name)
			return &Violation{refusal.WithHint("first grant it that on %s, or on the other columns of %s one by one in place of the table", from.Name, to.Name), to.ID}
		case g.Privilege != "select":
		case r.keepsAccess:
			refusal := diag.Refuse(RuleFollows, "the role %s can read %s and not %s, so it would see the values that move", g.Role, to.Name, from.Name)
			return &Violation{refusal.WithHint("first grant it SELECT on %s, or on the other columns of %s one by one in place of the table", from.Name, to.Name), to.ID}
		default:
			r.advise(diag.Warn(LeftBehind, "the role %s can read %s and could not read %s, so it will see the values that move", g.Role, to.Name, from.Name).
				WithHint("if it must not, grant it the other columns one by one in place of the table"))
		}
	}
	return nil
}

func (r *moveEdit) guardedAlike(p columnMove) bool {
	from, to := r.Get(p.from).Table(), r.Get(p.to).Table()
	own, other := r.Children(p.from, schema.KindPolicy), r.Children(p.to, schema.KindPolicy)
	back := columnMove{from: p.to, to: p.from, link: p.reversed()}
	differs := func(policy *schema.Element) bool {
		counterpart := r.Child(p.to, schema.KindPolicy, policy.Name)
		return counterpart == nil || !Alike(p.guardedAs(r.Catalog, policy), counterpart) && !Alike(back.guardedAs(r.Catalog, counterpart), policy)
	}
	return to.RowSecurity && (to.ForceRowSecurity || !from.ForceRowSecurity) && len(own) == len(other) && !slices.ContainsFunc(own, differs)
}

// warnOfCascades names the foreign keys that move with the columns, and whose deletes then take rows that they did not take before.
func (r *moveEdit) warnOfCascades(p columnMove, via *schema.Element) {
	if via.Parent == p.to && via.ForeignKey().OnDelete == "cascade" {
		return
	}
	for _, e := range r.Children(p.from, schema.KindForeignKey) {
		if fk := e.ForeignKey(); e.ID != via.ID && fk.OnDelete == "cascade" && (p.whole || slices.ContainsFunc(fk.Columns, p.moves)) {
			r.advise(diag.Warn(CascadeWidens, "%s moves, so deleting a row of %s will delete rows of %s", r.Describe(e), r.Path(fk.Table), r.Path(p.to)).
				WithHint("if it must not, drop the foreign key after this op, and add it with on_delete=set_null"))
		}
	}
}
