package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// A cast that old clients could not follow gets a twin: a second column with the new values, which a trigger keeps in step
// and a view shows under the column's name. Expand fills it and builds its indexes, so contract only has to exchange the two.

// Twin returns the second column of one that is being cast.
func Twin(column *schema.Element, cast CastColumn) *schema.Element {
	return &schema.Element{
		ID: column.ID.Derive("twin"), Kind: schema.KindColumn, Parent: column.Parent, Name: TwinName(column),
		Def: &schema.Column{Type: cast.Type, Collation: cast.Collation},
	}
}

// onlyWidens reports whether old clients can go on reading and comparing the column as they do.
func (o *CastColumn) onlyWidens(c *schema.Catalog) bool {
	from := c.Get(o.On).Column().Type
	a, b := Underlying(c, from), Underlying(c, o.Type)
	within := func(family []string) bool {
		return slices.Contains(family, a.Parts().Base) && slices.Contains(family, b.Parts().Base) && a.IsArray() == b.IsArray()
	}
	return !o.Recodes() && Convert(c, from, o.Type) <= Widens && (a.SameBase(b) || within(numberTypes) || within(stringTypes[1:]))
}

func (r *Release) rollingOfCasts(casts []CastColumn) Rolling {
	needsTwin := func(o CastColumn) bool { return !r.IsNew(o.On) && !o.onlyWidens(r.Catalog) }
	if !slices.ContainsFunc(casts, needsTwin) {
		return inExpand("").slow()
	}
	for _, o := range casts {
		if o.Down.IsZero() && (needsTwin(o) || o.Recodes()) {
			return noRollingForm("it has no down=, so old clients could not read what new ones write to " + r.Path(o.On))
		}
	}
	return inBoth("")
}

// twinDependents lists the indexes and checks that go when a column is dropped.
func twinDependents(c *schema.Catalog, column schema.ID) []*schema.Element {
	return c.Dependents(column, schema.AnyIndexed|schema.KindCheck)
}

// WhyNoTwin says why a cast cannot have a twin, or is empty. at is the schema that the cast finds in contract.
func (b Between) WhyNoTwin(at *schema.Catalog, o CastColumn) string {
	column, path := b.Get(o.On), at.Path(o.On)
	if column == nil || b.Get(column.Parent).Kind != schema.KindTable || o.Down.IsZero() && !o.onlyWidens(at) {
		return path + " is not a column of a table that both versions write"
	}
	table, def := b.Get(column.Parent), column.Column()
	readsOthers := func(expr schema.SQL) bool {
		return pgsql.ReadsWholeRow(at, expr, table.ID) || slices.ContainsFunc(ColumnsRead(at, table.ID, expr), func(id schema.ID) bool { return id != o.On })
	}
	switch {
	case readsOthers(o.Using) || readsOthers(o.Down):
		return "using= or down= reads another column, and a change to that does not tell which version wrote"
	case len(b.ChildTables(table.ID))+len(table.Table().Parents()) > 0:
		return table.Name + " has partitions, or inherits or is inherited"
	case rowKey(b.Catalog, table.ID) == nil:
		return table.Name + " has no primary key, by which to fill it in batches"
	case def.Identity != "" || !def.Generated.IsZero() || b.OwnedSequence(o.On) != nil:
		return "PostgreSQL computes the values of " + path
	case typeWithoutDomain(at, o.Type) != o.Type:
		return "adding a column of a domain with rules or a default rewrites the table"
	case len(publicationsOf(b.Catalog, table.ID)) > 0:
		return table.Name + " is published, and its subscribers would lack the second column"
	case at.Get(o.On).Column().NotNull && !def.NotNull:
		return path + " becomes NOT NULL before the cast; put that op after it"
	case !def.Type.Same(at.Get(o.On).Column().Type):
		return path + " is cast twice"
	}
	for _, c := range []*schema.Catalog{b.Catalog, at} {
		for _, e := range c.Children(table.ID, schema.KindTrigger) {
			if slices.Contains(e.Trigger().Columns, o.On) && e.Trigger().Firing != "disabled" {
				return c.Describe(e) + " fires on UPDATE OF " + column.Name + ", and new clients would update another column; first give it a WHEN in place of its column list"
			}
		}
	}
	if routine := b.insertingByPosition(column); routine != nil {
		return b.Describe(routine) + " inserts the columns of " + table.Name + " by position, and the cast adds one and changes their order; first name them in place of its *"
	}
	for _, e := range at.Dependents(o.On, schema.AnyKind) {
		was := b.Get(e.ID)
		switch {
		case e.Kind.Is(schema.KindView | schema.KindPolicy | schema.KindTrigger | schema.AnyRoutine):
		case !e.Kind.Is(schema.AnyKey | schema.KindIndex | schema.KindCheck), len(e.Annotations) > 0, e.Key() != nil && (e.Key().Deferrable || e.Key().WithoutOverlaps),
			table.Table().ReplicaIndex == e.ID, table.Table().ClusterIndex == e.ID:
			return at.Describe(e) + " depends on " + path + ", and cannot be built ahead for the new values"
		case was == nil || slices.ContainsFunc(schema.ChangedProperties(was, e), e.IsOfDefinition):
			return at.Describe(e) + " is made or changed before the cast; put that op after it"
		}
	}
	return ""
}
