package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// attributePair is an attribute of a new composite type, and the one that gives it its value, if any.
type attributePair struct{ from, to *schema.Element }

// recast is how the values of one composite type become those of another.
type recast struct {
	pairs []attributePair
	// byName is set where the types have an attribute in common and not the same list of them. Otherwise attributes pair up in order.
	byName bool
	// leavesOut is set where an old attribute has no place in the new type.
	leavesOut bool
}

// recastOf pairs the attributes of two composite types. It is empty for any other types.
func recastOf(c *schema.Catalog, from, to schema.Type) recast {
	from, to = Underlying(c, from), Underlying(c, to)
	if from.Element == 0 || to.Element == 0 || from.Element == to.Element {
		return recast{}
	}
	old, now := c.Columns(from.Element), c.Columns(to.Element)
	oldNames, names := c.Names(schema.IDs(old)), c.Names(schema.IDs(now))
	r := recast{byName: !slices.Equal(oldNames, names) && slices.ContainsFunc(oldNames, func(name string) bool { return slices.Contains(names, name) })}
	kept := 0
	for at, attribute := range now {
		pair := attributePair{to: attribute}
		if r.byName {
			at = slices.Index(oldNames, attribute.Name)
		}
		if at >= 0 && at < len(old) {
			pair.from, kept = old[at], kept+1
		}
		r.pairs = append(r.pairs, pair)
	}
	r.leavesOut = r.byName && kept < len(old)
	return r
}

// anyPair reports whether a test holds for the old and new types of any attribute that takes a value.
func (r recast) anyPair(test func(from, to schema.Type) bool) bool {
	return slices.ContainsFunc(r.pairs, func(p attributePair) bool { return p.from != nil && test(p.from.Column().Type, p.to.Column().Type) })
}

// conversion is Rounds where an attribute is left out or may change, at any depth.
func (r recast) conversion(c *schema.Catalog) Conversion {
	changes := func(from, to schema.Type) bool {
		a, b, conversion := Underlying(c, from).Parts(), Underlying(c, to).Parts(), Convert(c, from, to)
		cutsSpaces := conversion == MayFail && b.Modifiers != "" && slices.Contains(stringTypes, b.Base) && a != b
		return conversion == Rounds || cutsSpaces || a.Base == timeLadder[1] && b.Base == timeLadder[2]
	}
	if r.leavesOut || r.anyPair(changes) {
		return Rounds
	}
	return MayFail
}

// reshuffles reports whether attributes change places, at any depth.
// A cast through text goes by position, and would give one attribute another's value.
func reshuffles(c *schema.Catalog, from, to schema.Type) bool {
	r := recastOf(c, from, to)
	return r.byName || r.anyPair(func(from, to schema.Type) bool { return reshuffles(c, from, to) })
}

// reshufflesArray reports whether that happens within an array, where attributesByName cannot reach.
func reshufflesArray(c *schema.Catalog, from, to schema.Type) bool {
	if Underlying(c, to).IsArray() {
		return reshuffles(c, from, to)
	}
	return recastOf(c, from, to).anyPair(func(from, to schema.Type) bool { return reshufflesArray(c, from, to) })
}

// attributesByName converts a value to another composite type, matching attributes by name.
func (w *Script) attributesByName(value ddl.Text, from, to schema.Type) ddl.Text {
	values := ddl.List(recastOf(w.Catalog, from, to).pairs, func(p attributePair) ddl.Text {
		if p.from == nil {
			return "NULL"
		}
		attribute := w.F("(%v).%v", value, p.from.Name)
		if old, now := p.from.Column().Type, p.to.Column().Type; reshuffles(w.Catalog, old, now) {
			return w.attributesByName(attribute, old, now)
		}
		return attribute
	})
	return w.F("CASE WHEN num_nonnulls(%v) = 1 THEN ROW(%v)::text::%v END", value, values, to)
}
