package pgsql

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/schema"
)

// Substitute renders bound SQL with a subquery wherever it reads a relation. The subquery must give
// the columns that the relation has in c, in order. The result is to be bound anew.
func Substitute(c *schema.Catalog, site Site, sql schema.SQL, relation schema.ID, subquery string) (string, error) {
	b := Binder{Catalog: c, SearchPath: []string{"public"}, Trusting: true}.walk(site, Render(c, sql))
	if b.err != nil {
		return "", b.err
	}
	refuse := func(why string) error {
		return diag.Refuse(NeedsTable, "the SQL %s %s, so a subquery cannot stand for it: %s", why, c.Path(relation), excerpt(b.Text)).
			WithHint("rewrite or drop what holds this SQL first")
	}
	var edits []schema.Ref
	for _, s := range b.sources {
		if s.relation != relation || s.implied {
			continue
		}
		if s.nameLen == 0 {
			return "", refuse("writes to, samples, reads ONLY or takes the row type of")
		}
		edit := schema.Ref{Form: textRef, At: s.nameAt, Len: s.nameLen, Text: "(" + subquery + ")"}
		if s.unaliased {
			edit.Text += " AS " + Ident(s.name)
		}
		edits = append(edits, edit)
	}
	for _, r := range b.refs {
		switch {
		case r.Form == usesRef && c.Last(r.Target).Kind == schema.KindPrimaryKey && c.Last(r.Target).Parent == relation:
			return "", refuse("groups by the primary key of")
		case r.Form == qualifierRef && r.Target == relation && !r.source.implied:
			edits = append(edits, schema.Ref{Form: textRef, At: r.At, Len: r.Len, Text: Ident(r.source.name)})
		}
	}
	slices.SortFunc(edits, func(x, y schema.Ref) int { return cmp.Compare(x.At, y.At) })
	return Render(c, schema.SQL{Text: b.Text, Refs: edits}), nil
}
