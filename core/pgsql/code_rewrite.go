package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// conflictKeyRef is a column of ON CONFLICT (…). Only code has it, so no oplog does.
const conflictKeyRef schema.RefForm = "conflict key"

// aliasUse is an output's AS, which is of no use once the column has that name.
type aliasUse struct {
	start, end int
	name       string
	column     schema.ID
}

// Follow returns the text that means in another catalog what the code means in its own, with as few changes as it can.
// Each rewrite is bound again and compared. If none keeps the meaning, ok is false and at is the statement at fault.
// Names of elements that are gone are left as they are.
func (c *Code) Follow(now *schema.Catalog) (text string, at int, ok bool) {
	code := c.restated(func(f *fragment) []Splice { return c.listReturnedRow(f, now) }).restated(func(f *fragment) []Splice {
		if !f.joins.isNeeded(c.catalog, now) {
			return nil
		}
		return shifted(f.joins.splices, f.at)
	})
	care := map[int]caution{}
	for {
		splices, failed := code.rewrite(now, care)
		text = spliced(code.Text, splices)
		if failed == nil {
			failed = code.differences(code.Rebound(now, text), now)
		}
		if failed == nil {
			return text, 0, true
		}
		raised := map[int]bool{}
		for _, n := range failed {
			for _, n := range append(slices.Clip(code.fragments[n].feeds), n) {
				if n >= 0 && !raised[n] && care[n] < listStars {
					care[n], raised[n] = care[n]+1, true
				}
			}
		}
		if len(raised) == 0 {
			return "", c.fragments[min(failed[0], len(c.fragments)-1)].at, false
		}
		code = bindCode(c.catalog, c.Site, code.Text, care)
	}
}

// restated returns the code with some of its fragments put in other words, under the same names.
func (c *Code) restated(changes func(*fragment) []Splice) *Code {
	var splices []Splice
	for _, f := range c.fragments {
		splices = append(splices, changes(f)...)
	}
	if splices == nil {
		return c
	}
	return BindCode(c.catalog, c.Site, spliced(c.Text, splices))
}

// Rebound binds another text at the code's site, as that is in another catalog.
func (c *Code) Rebound(now *schema.Catalog, text string) *Code {
	site := c.Site
	site.Path = pathIn(site.Path, c.catalog, now)
	return BindCode(now, site, text)
}

// MeansTheSame reports whether a text means in another catalog what the code means in its own.
func (c *Code) MeansTheSame(now *schema.Catalog, text string) bool {
	return c.differences(c.Rebound(now, text), now) == nil
}

// rewrite returns the changes that give the code the names of another catalog, and the fragments that cannot take them.
func (c *Code) rewrite(now *schema.Catalog, care map[int]caution) (splices []Splice, failed []int) {
	labels := map[*block]string{}
	for n, f := range c.fragments {
		own, ok := c.rewriteRefs(f, now, care[n])
		for _, field := range f.fields {
			names := make([]string, len(field.columns))
			for i, id := range field.columns {
				names[i] = cmp.Or(nameIn(now, c.catalog, id), field.name)
			}
			ok = ok && len(slices.Compact(slices.Clone(names))) <= 1
			if len(names) > 0 && names[0] != field.name {
				own = append(own, Splice{field.at, field.at + field.length, Ident(names[0])})
			}
		}
		for _, alias := range f.aliases {
			if care[n] == namesOnly && nameIn(now, c.catalog, alias.column) == alias.name && c.catalog.Last(alias.column).Name != alias.name {
				own = append(own, Splice{alias.start, alias.end, ""})
			}
		}
		for _, use := range f.variables {
			if slices.ContainsFunc(use.rivals, func(id schema.ID) bool {
				column := c.catalog.Last(id)
				return nameIn(now, c.catalog, id) == use.name && column.Name != use.name || isNewColumn(c.catalog, now, column.Parent, use.name)
			}) {
				own = append(own, Splice{use.at, use.at, Ident(c.labelOf(use.block, now, labels)) + "."})
			}
		}
		if !ok || c.renamesAny(f.fixedNames, now) {
			failed = append(failed, n)
		}
		splices = append(splices, shifted(own, f.at)...)
	}
	for in, label := range labels {
		splices = append(splices, Splice{in.labelAt, in.labelAt, "<<" + label + ">> "})
	}
	if c.Site.Routine != nil {
		for i := range splices {
			splices[i].Text = quotePLKeywords(splices[i].Text)
		}
	}
	return splices, failed
}

// labelOf returns what qualifies a block's variables. A block that has no label gets one, which is added to labels.
func (c *Code) labelOf(in *block, now *schema.Catalog, labels map[*block]string) string {
	switch {
	case in.routine != 0:
		return nameIn(now, c.catalog, in.routine)
	case in.label != "" || in.labelAt < 0:
		return in.label
	case labels[in] == "":
		taken := func(name string) bool {
			for _, label := range labels {
				if label == name {
					return true
				}
			}
			return HasWord(c.Text, name)
		}
		label := "vars"
		if taken(label) {
			label = freeName(label, taken)
		}
		labels[in] = label
	}
	return labels[in]
}

// nameIn returns an element's name in a catalog, or else in an earlier one; "" for no element.
func nameIn(now, then *schema.Catalog, id schema.ID) string {
	if e := cmp.Or(now.Get(id), then.Last(id)); e != nil {
		return e.Name
	}
	return ""
}

// rewriteRefs returns the changes to one fragment's bound names. ok is false if it would need a list of column aliases.
func (c *Code) rewriteRefs(f *fragment, now *schema.Catalog, care caution) (splices []Splice, ok bool) {
	names := codeNames{then: c.catalog, block: f.block, path: f.path, caution: care}
	was := renderedNames(c.catalog, f.sql, &names)
	names.path = pathIn(f.path, c.catalog, now)
	names.isGuess = !c.Site.PathIsSet
	is := renderedNames(now, f.sql, &names)
	for i, ref := range f.sql.Refs {
		if ref.Form != bareRef || nameIn(now, c.catalog, ref.Target) != nameIn(c.catalog, c.catalog, ref.Target) {
			continue
		}
		// A column that keeps its name needs a qualifier only if another table gains that name.
		was[i] = f.sql.Text[ref.At : ref.At+ref.Len]
		if !c.isGained(f, now, syntax.Tokenize(was[i]).Get(0).Name()) {
			is[i] = was[i]
		}
	}
	ok = true
	for from, to := range changedRefs(f.sql.Refs, was, is) {
		ref, text := f.sql.Refs[from], strings.Join(is[from:to], "")
		written := f.sql.Text[ref.At : ref.At+ref.Len]
		switch {
		case now.Get(ref.Target) == nil && ref.Target != 0, text == written:
		case ref.Form == sourceRef && ref.Len == 0 && strings.HasSuffix(text, ")"):
			ok = false
		default:
			splices = append(splices, Splice{ref.At, ref.At + ref.Len, text})
		}
	}
	return splices, ok
}

// isNewColumn reports whether a relation has a column of some name in one catalog, and had no such column or name in an earlier one.
func isNewColumn(then, now *schema.Catalog, relation schema.ID, name string) bool {
	column := now.Child(relation, schema.KindColumn, name)
	return column != nil && then.Get(column.ID) == nil && then.Child(relation, schema.KindColumn, name) == nil
}

// isGained reports whether a relation that a fragment reads has gained a column of some name, by a rename or as a new one.
func (c *Code) isGained(f *fragment, now *schema.Catalog, name string) bool {
	return slices.ContainsFunc(f.sources, func(relation schema.ID) bool {
		column := now.Child(relation, schema.KindColumn, name)
		return column != nil && (c.catalog.Get(column.ID) == nil || c.catalog.Get(column.ID).Name != name)
	})
}

// quotePLKeywords quotes the names that SQL takes as they are and PL/pgSQL reserves.
func quotePLKeywords(sql string) string {
	var splices []Splice
	for t := range syntax.Scan(sql) {
		if t.IsAny("begin", "by", "declare", "execute", "foreach", "if", "loop", "strict", "while") {
			splices = append(splices, Splice{t.At, t.End(), quoteAlways(t.Text)})
		}
	}
	return spliced(sql, splices)
}

func shifted(splices []Splice, by int) []Splice {
	moved := make([]Splice, len(splices))
	for i, s := range splices {
		moved[i] = Splice{s.Start + by, s.End + by, s.Text}
	}
	return moved
}

// spliced applies splices to a text, and keeps a name from running into its neighbour.
func spliced(text string, splices []Splice) string {
	if len(splices) == 0 {
		return text
	}
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	var r renderer
	done := 0
	for _, s := range splices {
		if s.Start >= done {
			r.write(text[done:s.Start])
			r.write(s.Text)
			done = s.End
		}
	}
	r.write(text[done:])
	return string(r.out)
}
