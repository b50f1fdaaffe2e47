package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// relationReadBy returns a table or view whose rows an expression reads, in a subquery or through any depth of calls, or nil.
// Replay computes a row again only when that row changes. An IMMUTABLE function is trusted, as PostgreSQL trusts it.
func relationReadBy(c *schema.Catalog, sql schema.SQL) *schema.Element {
	used := refTargets(sql)
	if !hasSubquery(sql) {
		// The expression can name a table only as a type, or as its own row.
		used = slices.DeleteFunc(used, func(id schema.ID) bool { return c.Get(id) != nil && c.Get(id).Kind.Is(schema.AnyRelation) })
	}
	for i := 0; i < len(used); i++ {
		switch e := c.Get(used[i]); {
		case e == nil:
		case e.Kind.Is(schema.KindTable | schema.AnyView):
			return e
		case e.Routine() != nil && !isImmutable(e):
			used = union(used, usedInBody(c, e)...)
		}
	}
	return nil
}

// refTargets leaves out the tables that only qualify a column.
func refTargets(sql schema.SQL) (ids []schema.ID) {
	for _, ref := range sql.Refs {
		if !strings.HasPrefix(sql.Text[ref.At+ref.Len:], ".") {
			ids = union(ids, ref.Target)
		}
	}
	return ids
}

func hasSubquery(sql schema.SQL) bool {
	ts := syntax.Tokenize(sql.Text)
	for i := range ts.Len() {
		if ts.Get(i).IsAny("select", "table") {
			return true
		}
	}
	return false
}

func usedInBody(c *schema.Catalog, routine *schema.Element) []schema.ID {
	def := routine.Routine()
	ids := refTargets(def.SQLBody)
	if def.Body != "" {
		for _, use := range pgsql.BindCode(c, pgsql.RoutineSites(c, routine)[0], def.Body).Uses() {
			ids = union(ids, use.ID)
		}
	}
	return ids
}
