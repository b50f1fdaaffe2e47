package ops

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// link says which rows of two tables belong together: those whose columns here and there are equal.
type link struct{ here, there []schema.ID }

func (l link) reversed() link { return link{l.there, l.here} }

// equal writes the condition, given the alias of each side.
func (l link) equal(out *pgsql.Composer, here, there string) *pgsql.Composer {
	for i := range l.here {
		if i > 0 {
			out.Write(" AND ")
		}
		out.Write(there + ".").Column(l.there[i]).Write(" = " + here + ".").Column(l.here[i])
	}
	return out
}

// linkBetween returns the foreign key that two tables are matched by: the one given, or the only one between them.
// The link's here is in the first table.
func (r *moveEdit) linkBetween(first, second, via schema.ID) (*schema.Element, link, error) {
	if first == second {
		return nil, link{}, r.invalid(r.Get(first), "is on both sides")
	}
	found := map[schema.ID]link{}
	for _, e := range slices.Concat(r.Children(first, schema.KindForeignKey), r.Children(second, schema.KindForeignKey)) {
		switch fk := e.ForeignKey(); {
		case via != 0 && e.ID != via || fk.Period:
		case e.Parent == first && fk.Table == second:
			found[e.ID] = link{fk.Columns, fk.References}
		case e.Parent == second && fk.Table == first:
			found[e.ID] = link{fk.References, fk.Columns}
		}
	}
	if ids := slices.Collect(maps.Keys(found)); len(ids) == 1 {
		return r.Get(ids[0]), found[ids[0]], nil
	}
	refusal := diag.Refuse(RuleReferenced, "rows are matched by one foreign key, and %s and %s have %d between them", r.Path(first), r.Path(second), len(found))
	return nil, link{}, &Violation{refusal.WithHint("add one with AddForeignKey, or choose among them with via="), second}
}

// isUnique reports whether no two rows of a table can have the same values in some columns.
func (r *moveEdit) isUnique(table schema.ID, columns []schema.ID) bool {
	return slices.ContainsFunc(r.Children(table, schema.AnyKey|schema.KindIndex), func(key *schema.Element) bool {
		unique := key.UniqueColumns()
		return len(unique) > 0 && !slices.ContainsFunc(unique, func(id schema.ID) bool { return !slices.Contains(columns, id) })
	})
}
