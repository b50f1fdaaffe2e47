package drift

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// Only keys prove which row a value belongs to. These checks keep a choice from pairing rows because names are similar.

// foreignKeysOver lists a table's foreign keys that have any of some columns.
func (s *side) foreignKeysOver(table schema.ID, columns ...schema.ID) []*schema.Element {
	return slices.DeleteFunc(s.Children(table, schema.KindForeignKey), func(fk *schema.Element) bool {
		return !slices.ContainsFunc(fk.ForeignKey().Columns, func(id schema.ID) bool { return slices.Contains(columns, id) })
	})
}

// pointsElsewhere says how a source's column refers to another table than a log's column does, so that the values
// of one would name the wrong rows in the other. It is empty where nothing shows that.
func (a *asker) pointsElsewhere(h, s *schema.Element) string {
	ours, theirs := a.log.foreignKeysOver(h.Parent, h.ID), a.source.foreignKeysOver(s.Parent, s.ID)
	for _, fk := range ours {
		target := a.inSource(fk.ForeignKey().Table)
		if target == nil || len(theirs) == 0 || fk.ForeignKey().Table == h.Parent {
			continue
		}
		if !slices.ContainsFunc(theirs, func(other *schema.Element) bool { return a.source.leadsTo(other.ForeignKey().Table, target.ID) }) {
			return a.log.PathOf(h) + " refers to " + target.Name + ", and " + a.source.PathOf(s) + " to " + a.source.Get(theirs[0].ForeignKey().Table).Name
		}
	}
	return ""
}

// leadsTo reports whether two tables have one key: they are one, or the primary key of either refers to the other.
func (s *side) leadsTo(a, b schema.ID) bool {
	refers := func(from, to schema.ID) bool {
		key := s.PrimaryKey(from)
		return key != nil && slices.ContainsFunc(s.Children(from, schema.KindForeignKey), func(fk *schema.Element) bool {
			return fk.ForeignKey().Table == to && slices.Equal(fk.ForeignKey().Columns, key.Key().Columns)
		})
	}
	return a == b || refers(a, b) || refers(b, a)
}

// tablePointsElsewhere is pointsElsewhere for the columns that two tables have the names of.
func (a *asker) tablePointsElsewhere(h, s *schema.Element) string {
	if key := a.log.PrimaryKey(h.ID); key != nil {
		for _, id := range key.Key().Columns {
			theirs := a.source.Child(s.ID, schema.KindColumn, a.log.Get(id).Name)
			if theirs == nil || len(a.log.foreignKeysOver(h.ID, id)) > 0 {
				continue
			}
			for _, fk := range a.source.foreignKeysOver(s.ID, theirs.ID) {
				if target := fk.ForeignKey().Table; a.source.paired(target) && a.source.partner[target] != h.ID {
					return s.Name + " is keyed by " + a.source.Get(target).Name + ", and " + h.Name + " has a key of its own"
				}
			}
		}
	}
	for _, fk := range a.log.Children(h.ID, schema.KindForeignKey) {
		for _, id := range fk.ForeignKey().Columns {
			ours := a.log.Get(id)
			if theirs := a.source.Child(s.ID, schema.KindColumn, ours.Name); theirs != nil {
				if why := a.pointsElsewhere(ours, theirs); why != "" {
					return why
				}
			}
		}
	}
	return ""
}

// markAmbiguous keeps a candidate from being assumed, and says why. It can still be chosen by name.
func (c *candidate) markAmbiguous(why string) {
	if why != "" {
		c.Against, c.ambiguous = append(slices.Clip(c.Against), why), true
	}
}

// rowLink is one way in which a new table's rows can be matched with those of the table that its columns left.
type rowLink struct {
	// key is the new table's columns that stand for the other's primary key.
	key []schema.ID
	// pointer is the other's new column that points to it, if the reference runs that way.
	pointer *schema.Element
	// via is the foreign key that proves it, if one does.
	via *schema.Element
}

// rowLinks finds each way that the source's keys allow to match an extracted table's rows with those of a log's table, which has a
// primary key and which the source has as s. ExtractTable gives each new row the key of the row that it came from,
// so the columns that take that key must not mean anything else. With no way, why says what speaks against the nearest.
func (a *asker) rowLinks(o extractedTable, key, s *schema.Element) (links []rowLink, why string) {
	names, h := a.log.Names(key.Key().Columns), a.log.Get(key.Parent)
	consider := func(link rowLink) {
		if against := a.meansMore(o, link, h, s); against != "" {
			why = against
		} else {
			links = append(links, link)
		}
	}
	for _, e := range a.source.Children(o.table.ID, schema.KindForeignKey) {
		if fk := e.ForeignKey(); fk.Table == s.ID && slices.Equal(a.source.Names(fk.References), names) {
			consider(rowLink{key: fk.Columns, via: e})
		}
	}
	if len(links) > 0 {
		return links, ""
	}
	for _, e := range a.source.Children(s.ID, schema.KindForeignKey) {
		switch fk := e.ForeignKey(); {
		case fk.Table != o.table.ID:
		case slices.Equal(a.source.Names(fk.Columns), names):
			consider(rowLink{key: fk.References, via: e})
		case len(fk.Columns) == 1 && len(names) == 1 && a.log.Child(h.ID, schema.KindColumn, a.source.Get(fk.Columns[0]).Name) == nil:
			consider(rowLink{key: fk.References, pointer: a.source.Get(fk.Columns[0]), via: e})
		default:
			why = e.Name + " matches their rows by " + a.source.Names(fk.Columns)[0] + ", which has values of its own"
		}
	}
	if len(links) == 0 && why == "" && a.hasKeyLike(o.table, key) {
		consider(rowLink{key: a.source.PrimaryKey(o.table.ID).Key().Columns})
	}
	if len(links) == 0 && why == "" {
		why = "no key ties the rows of " + o.table.Name + " to those of " + h.Name
	}
	return links, why
}

// meansMore says what else the columns of a link stand for, if anything.
func (a *asker) meansMore(o extractedTable, link rowLink, h, s *schema.Element) string {
	key := a.log.PrimaryKey(h.ID).Key().Columns
	for i, id := range link.key {
		column := a.source.Get(id)
		switch {
		case slices.ContainsFunc(o.columns, func(moved *schema.Element) bool { return moved.Name == column.Name }):
			return a.source.PathOf(column) + " takes the values of " + h.Name + "." + column.Name + ", not of its key"
		case column.Name != a.log.Get(key[i]).Name && a.log.Child(h.ID, schema.KindColumn, column.Name) != nil:
			return a.source.PathOf(column) + " may take the values of " + h.Name + "." + column.Name + ", not of its key"
		case link.pointer != nil && familyOf(column.Column().Type) != familyOf(a.log.Get(key[i]).Column().Type):
			return a.source.PathOf(column) + " is of another type than the key of " + h.Name
		}
	}
	for _, fk := range a.source.foreignKeysOver(o.table.ID, link.key...) {
		// A key that the table's own key refers to as well holds for both.
		if target := fk.ForeignKey().Table; fk != link.via && !a.source.leadsTo(target, s.ID) {
			return o.table.Name + " is keyed by " + a.source.Get(target).Name + ", not by " + h.Name
		}
	}
	if link.via == nil {
		for _, id := range link.key {
			if column := a.source.Get(id); column.Column().Identity != "" || !column.Column().Default.IsZero() {
				return a.source.PathOf(column) + " makes its own values, and no foreign key ties it to " + h.Name
			}
		}
		for _, fk := range a.source.Children(o.table.ID, schema.KindForeignKey) {
			if column := a.source.Get(fk.ForeignKey().Columns[0]); !slices.Contains(link.key, column.ID) && !slices.Contains(namesOf(o.columns), column.Name) {
				return "its rows belong to those of " + a.source.Get(fk.ForeignKey().Table).Name + ", by " + column.Name
			}
		}
		for _, fk := range a.source.Dependents(o.table.ID, schema.KindForeignKey) {
			if parent := a.inLog(fk.Parent); parent != nil && a.log.Child(parent.ID, schema.KindColumn, a.source.Get(fk.ForeignKey().Columns[0]).Name) != nil {
				return fk.Name + " refers to " + o.table.Name + " by values that it has already"
			}
		}
	}
	if link.pointer != nil {
		for _, column := range lacking(a.source.Catalog, s.ID, a.log.Columns(h.ID)) {
			if !slices.Contains(o.columns, column) && familyOf(column.Column().Type) == familyOf(link.pointer.Column().Type) && resemblance(column.Name, link.pointer.Name) >= similarNames {
				return link.pointer.Name + " may be " + column.Name + " renamed, which has values of its own"
			}
		}
	}
	return ""
}
