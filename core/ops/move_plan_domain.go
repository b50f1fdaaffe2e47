package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// domainsOf returns the domain that a type is, and those that it is built on.
func domainsOf(c *schema.Catalog, t schema.Type) []*schema.Element {
	domain := c.Last(t.Element)
	if domain == nil || domain.Kind != schema.KindDomain || t.IsArray() {
		return nil
	}
	return append(domainsOf(c, domain.Column().Type), domain)
}

// typeWithoutDomain is the type that a new column has until it is filled. A domain could reject its NULLs, or put a default in
// their place.
func typeWithoutDomain(c *schema.Catalog, t schema.Type) schema.Type {
	if slices.ContainsFunc(domainsOf(c, t), func(domain *schema.Element) bool {
		return domain.Column().NotNull || !domain.Column().Default.IsZero() || len(c.Children(domain.ID, schema.KindCheck)) > 0
	}) {
		return Underlying(c, t)
	}
	return t
}

// waitsForDomain reports whether addNullable gives a column a type other than its own.
func (t *movePlan) waitsForDomain(column *schema.Element) bool {
	def := column.Column()
	return def.Generated.IsZero() && typeWithoutDomain(t.Catalog, def.Type) != def.Type
}

// restoreDomains gives filled columns their own types, in one rewrite of each table.
func (t *movePlan) restoreDomains(w *Script, added []*schema.Element) {
	var tables []schema.ID
	waiting := map[schema.ID][]*schema.Element{}
	for _, column := range added {
		if !t.waitsForDomain(column) {
			continue
		}
		if waiting[column.Parent] == nil {
			tables = append(tables, column.Parent)
		}
		waiting[column.Parent] = append(waiting[column.Parent], column)
	}
	for _, table := range tables {
		columns := waiting[table]
		clauses := ddl.List(columns, func(e *schema.Element) ddl.Text { return w.F("ALTER COLUMN %v TYPE %v", e, w.ColumnType(e.Column())) })
		step := w.step(t.Get(table), w.F("%v %v", w.Alter(table), clauses))
		for _, column := range columns {
			step.Rewrites = step.Rewrites || w.isConstrainedDomain(column.Column().Type)
			// A change of type resets storage and compression.
			if settings := column.Column().Settings; len(settings) > 0 {
				w.step(column, w.SetOptions(column, settings, nil)...)
			}
		}
	}
}
