package ops

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// The checks in this file refuse a move where owners, schemas or publications would change who gets the values.

// requireAlikeAccess refuses a move into an existing table whose owner or schema would expose the values to another
// role.
func requireAlikeAccess(c *schema.Catalog, from, to *schema.Element) error {
	if from.Owner != to.Owner {
		return diag.Refuse(RuleFollows, "%s and %s have different owners, and one would gain the other's values", from.Name, to.Name).
			WithHint("first give them one owner with SetOwner")
	}
	left, entered := c.Get(from.Parent), c.Get(to.Parent)
	grants := slices.Concat(from.Grants, to.Grants)
	for _, column := range c.Columns(from.ID) {
		grants = append(grants, column.Grants...)
	}
	for _, onTable := range grants {
		for _, onSchema := range entered.Grants {
			role := onTable.Role
			if role == schema.Public {
				role = onSchema.Role
			}
			if mayUse(entered, role) && !mayUse(left, role) {
				return diag.Refuse(RuleFollows, "the role %s can use the schema %s and not %s, so it would gain the values of %s", role, entered.Name, left.Name, from.Name).
					WithHint("first revoke its privileges on the tables, or grant it USAGE on %s", left.Name)
			}
		}
	}
	return requireAlikePublished(c, from, to)
}

func mayUse(home *schema.Element, role string) bool {
	return home.Owner == role || slices.ContainsFunc(home.Grants, func(g schema.Grant) bool {
		return g.Privilege == "usage" && (g.Role == role || g.Role == schema.Public)
	})
}

// requireAlikePublished refuses a move between two tables if a publication covers the whole schema of only one of
// them.
func requireAlikePublished(c *schema.Catalog, from, to *schema.Element) error {
	for _, pair := range [][2]*schema.Element{{from, to}, {to, from}} {
		for _, e := range publicationsOf(c, pair[0].Parent) {
			members := pgsql.ReadPublication(e).Members
			if memberAt(members, pair[0].Parent) >= 0 && memberAt(members, pair[1].Parent) < 0 && memberAt(members, pair[1].ID) < 0 {
				return diag.Refuse(RuleFollows, "publication %s has the schema of %s, and not %s", e.Name, c.Path(pair[0].ID), c.Path(pair[1].ID)).
					WithHint("first move one table to the other's schema with SetSchema")
			}
		}
	}
	return nil
}

// admitDissolving checks that a table whose partitions are dropped keeps a replica identity. Without one, PostgreSQL refuses every UPDATE
// and DELETE of a published table.
func admitDissolving(c *schema.Catalog, table *schema.Element) error {
	hasIdentity := table.Table().ReplicaIdentity != "" || c.PrimaryKey(table.ID) != nil
	isPublished := func(e *schema.Element) bool { return len(publicationsOf(c, e.ID))+len(publicationsOf(c, e.Parent)) > 0 }
	for _, id := range withChildTables(c, table.ID) {
		partition := c.Get(id)
		identity := partition.Table().ReplicaIdentity
		if !hasIdentity && (identity == "full" || identity == "index" || c.PrimaryKey(id) != nil && (isPublished(table) || isPublished(partition))) {
			return diag.Refuse(RuleFollows, "the replica identity of %s cannot follow: %s has none", c.Path(id), table.Name).
				WithHint("first give %s one, with SetReplicaIdentity or a primary key", table.Name)
		}
		if identity == "full" && table.Table().ReplicaIdentity != "full" {
			return diag.Refuse(RuleFollows, "the replica identity of %s cannot follow: that of %s is not FULL", c.Path(id), table.Name).
				WithHint("first make the two alike with SetReplicaIdentity")
		}
		if len(publicationsOf(c, partition.Parent)) == 0 {
			continue
		}
		if err := requireAlikePublished(c, partition, table); err != nil {
			return err
		}
	}
	return nil
}
