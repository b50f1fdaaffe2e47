package pgsql

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// MultirangeName returns the schema and the name of a range's multirange type: as its options give them, or as PostgreSQL made them up.
func MultirangeName(c *schema.Catalog, e *schema.Element) (home, name string) {
	home = c.Last(e.Parent).Name
	switch r, chosen := e.Range(), chosenMultirange(c, e); {
	case len(chosen) > 1:
		return chosen[len(chosen)-2], last(chosen)
	case len(chosen) == 1:
		return home, chosen[0]
	case r.MultirangeName != "":
		return c.Last(r.MultirangeIn).Name, r.MultirangeName
	}
	return home, madeUpMultirange(e.Name)
}

// KeepMultirange updates a range that has been renamed or moved, since PostgreSQL leaves its multirange type as it was.
func KeepMultirange(c *schema.Catalog, old, now *schema.Element) {
	r := now.Range()
	if r.MultirangeName == "" && !NamesMultirange(c, old) {
		r.MultirangeIn, r.MultirangeName = old.Parent, madeUpMultirange(old.Name)
	}
	if r.MultirangeIn == now.Parent && r.MultirangeName == madeUpMultirange(now.Name) {
		r.MultirangeIn, r.MultirangeName = 0, ""
	}
}

// NamesMultirange reports whether a range's options give its multirange type a name.
func NamesMultirange(c *schema.Catalog, e *schema.Element) bool { return chosenMultirange(c, e) != nil }

func chosenMultirange(c *schema.Catalog, e *schema.Element) []string {
	ts := syntax.Tokenize(Render(c, e.Range().Options))
	if at := ts.Find(0, "multirange_type_name"); at >= 0 {
		return ts.Names(at + 2)
	}
	return nil
}

func madeUpMultirange(name string) string {
	if before, after, found := strings.Cut(name, "range"); found {
		return schema.CutName(before+"multirange"+after, schema.MaxNameBytes)
	}
	const suffix = "_multirange"
	return schema.CutName(name, schema.MaxNameBytes-len(suffix)) + suffix
}
