package pgsql

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// KeysWithoutDefaults returns an index's keys without the collations and operator classes that those on a column would
// have anyway. The canonical form holds neither, so it stays the same.
func KeysWithoutDefaults(c *schema.Catalog, index *schema.Index, column schema.ID) schema.SQL {
	keys, ts, rules := index.Keys, syntax.Tokenize(index.Keys.Text), typing.Rules{Catalog: c}
	// remove takes out some tokens and the space before them.
	remove := func(from, to int) {
		removed := len(index.Keys.Text) - len(keys.Text)
		start, end := ts.Get(from-1).End()-removed, ts.Get(to-1).End()-removed
		keys.Text = keys.Text[:start] + keys.Text[end:]
		keys.Refs = slices.DeleteFunc(slices.Clone(keys.Refs), func(r schema.Ref) bool { return r.At > start && r.At < end })
		for i := range keys.Refs {
			if keys.Refs[i].At >= end {
				keys.Refs[i].At -= end - start
			}
		}
	}
	at := 0
	for _, output := range keys.Outputs {
		first, next := at, at+1
		at = ts.Until(first, ",") + 1
		if ts.Get(first).Is("(") || ts.Get(ts.NameEnd(first)).Is("(") {
			next = ts.Next(ts.Until(first, "("))
		}
		var read []schema.ID
		for _, ref := range index.Keys.Refs {
			if ref.At >= ts.Get(first).At && ref.At < ts.Get(next-1).End() && ref.Target != 0 && c.Last(ref.Target).Kind == schema.KindColumn {
				read = append(read, ref.Target)
			}
		}
		if !slices.Contains(read, column) {
			continue
		}
		if ts.Get(next).Is("collate") {
			end := ts.NameEnd(next + 1)
			named := func(t syntax.Token) bool { return t.Is("collate") }
			differs := func(id schema.ID) bool { return !hasCollation(rules, c.Last(id).Column(), ts.Get(end-1).Name()) }
			if !slices.ContainsFunc(ts.List[first:next], named) && !slices.ContainsFunc(read, differs) {
				remove(next, end)
			}
			next = end
		}
		end := ts.NameEnd(next)
		class := ts.Get(end - 1).Name()
		// These sort as the default class does, but PostgreSQL keeps their names.
		kept := class == "varchar_ops" || class == "cidr_ops" || class == "inet_ops" && index.Method == "gist"
		if ts.Get(next).IsName() && !kept && !ts.Get(end).Is("(") && rules.IsDefaultClass(class, typing.Of(c.OutputType(output)).Bare()) {
			remove(next, end)
		}
	}
	return keys
}

// hasCollation reports whether a column is known to have the collation of some name.
func hasCollation(rules typing.Rules, column *schema.Column, name string) bool {
	if column.Collation == "" && rules.Kind(typing.Of(column.Type)) == schema.KindDomain {
		return false
	}
	names, err := SplitName(cmp.Or(column.Collation, `"default"`))
	return err == nil && last(names) == name
}
