package ops

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// A column or domain holds its collation by name, where PostgreSQL holds an OID. This file makes up for that.

// collationNames returns the present names of the collations among some elements.
func collationNames(c *schema.Catalog, elements ...*schema.Element) map[string]schema.ID {
	var names map[string]schema.ID
	for _, e := range elements {
		if e.IsCollation() {
			if names == nil {
				names = map[string]schema.ID{}
			}
			names[pgsql.Name(c, e.ID)] = e.ID
		}
	}
	return names
}

// CollatedBy returns the columns and domains that have an element as their collation.
func CollatedBy(c *schema.Catalog, e *schema.Element) []*schema.Element {
	return collatedAs(c, collationNames(c, e))
}

func collatedAs(c *schema.Catalog, names map[string]schema.ID) (users []*schema.Element) {
	if len(names) == 0 {
		return nil
	}
	for e := range c.Tree(0) {
		if column := e.Column(); column != nil && names[column.Collation] != 0 {
			users = append(users, e)
		}
	}
	return users
}

// followCollations gives columns and domains the new names of collations. That takes no step.
func (tx *Tx) followCollations(former map[string]schema.ID) {
	for _, user := range collatedAs(tx.Catalog, former) {
		if name := pgsql.Name(tx.Catalog, former[user.Column().Collation]); name != user.Column().Collation {
			tx.edit(user.ID, func(e *schema.Element) { e.Column().Collation = name })
		}
	}
}

func (o *Drop) admit(scope Scope) error {
	c := scope.Catalog
	e := c.Get(o.On)
	if users := CollatedBy(c, e); len(users) > 0 {
		return diag.Refuse(NeverRuns, "%s has the collation %s", c.Describe(users[0]), e.Name).
			WithHint("first give it another collation, or drop it")
	}
	return nil
}
