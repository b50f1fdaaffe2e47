package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// Reading is a clause with the casts that PostgreSQL added when it read it. Those stay, whatever changes later.
type Reading struct {
	Site     Site
	Text     string
	operands []operand
}

// Read notes how a clause is read now.
func (b Binder) Read(site Site, text string) Reading {
	return Reading{site, text, b.operandsOf(site, text).list}
}

// WithCasts returns the text of an earlier reading, with its implicit casts written out if any would now be another.
func (b Binder) WithCasts(r Reading) string {
	if len(r.operands) == 0 {
		return r.Text
	}
	now := b.operandsOf(r.Site, r.Text).list
	implicit := slices.DeleteFunc(slices.Clone(r.operands), func(o operand) bool {
		// BETWEEN may read its one value as two types.
		differs := func(other operand) bool { return other.from == o.from && other.to == o.to && other.typ != o.typ }
		return !o.implicit || slices.ContainsFunc(r.operands, differs)
	})
	isLost := func(o operand) bool {
		return !slices.ContainsFunc(now, func(n operand) bool { return n.from == o.from && n.to == o.to && n.typ == o.typ })
	}
	if !slices.ContainsFunc(implicit, isLost) {
		return r.Text
	}
	return b.writeCasts(r.Text, implicit, nil)
}

// ListsAsArrays writes each IN (…) of constants as the comparison with an array that PostgreSQL prints for it.
func (b Binder) ListsAsArrays(site Site, text string) string {
	lists := b.operandsOf(site, text).lists
	var casts []operand
	for _, list := range lists {
		casts = append(casts, slices.DeleteFunc(list.items, func(o operand) bool { return !o.implicit })...)
	}
	return b.writeCasts(text, casts, lists)
}

func (b Binder) writeCasts(text string, casts []operand, lists []inList) string {
	pieces := make([]string, len(text))
	for i := range pieces {
		pieces[i] = text[i : i+1]
	}
	for _, list := range lists {
		clear(pieces[list.from:list.opened])
		pieces[list.from], pieces[list.closed] = "= ANY (ARRAY[", "])"
		if list.negated {
			pieces[list.from] = "<> ALL (ARRAY["
		}
		if list.ofVarchar {
			pieces[list.closed] = "]::text[])"
		}
	}
	// An inner operand's cast comes before that of an outer one which ends with it.
	slices.SortFunc(casts, func(x, y operand) int { return cmp.Or(x.to-y.to, y.from-x.from) })
	for _, o := range slices.Compact(casts) {
		if ts := syntax.Tokenize(text[o.from:o.to]); ts.Get(0).Kind == syntax.NumberToken || ts.Len() > 1 && ts.NameEnd(0) < ts.Len() {
			pieces[o.from] = "(" + pieces[o.from]
			pieces[o.to-1] += ")"
		}
		pieces[o.to-1] += "::" + TypeWithoutModifiers(b.Catalog, o.typ)
	}
	return strings.Join(pieces, "")
}
