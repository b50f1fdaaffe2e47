package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// offshoot is a new table that has columns which left another.
type offshoot struct {
	table   *schema.Element
	columns []*schema.Element
	// key is its columns that stand for the other's primary key, if any are known to.
	key []schema.ID
	// pointer is the other's new column that points to it, if the reference runs that way.
	pointer *schema.Element
}

// offshoots finds the new tables that took columns from h, which the source has as s.
func (a *asker) offshoots(h, s *schema.Element, arrivals []*schema.Element) []offshoot {
	key := a.log.PrimaryKey(h.ID)
	left := lacking(a.source.Catalog, s.ID, a.log.Columns(h.ID))
	if key == nil || len(left) == 0 || !a.log.standsAlone(h) {
		return nil
	}
	left = slices.DeleteFunc(left, func(column *schema.Element) bool { return slices.Contains(key.Key().Columns, column.ID) })
	var found []offshoot
	for _, table := range arrivals {
		if table == s || len(left) == 0 {
			continue
		}
		o := offshoot{table: table, columns: foundIn(left, a.source.Columns(table.ID))}
		if len(o.columns) == 0 {
			continue
		}
		if a.link(&o, key, s); o.key != nil || len(o.columns) > 1 {
			found = append(found, o)
			left = slices.DeleteFunc(left, func(column *schema.Element) bool { return slices.Contains(o.columns, column) })
		}
	}
	return found
}

// link finds how an offshoot's rows match those of the table that it came from.
func (a *asker) link(o *offshoot, key, s *schema.Element) {
	names := a.log.Names(key.Key().Columns)
	for _, e := range a.source.Children(o.table.ID, schema.KindForeignKey) {
		if fk := e.ForeignKey(); fk.Table == s.ID && slices.Equal(a.source.Names(fk.References), names) {
			o.key = fk.Columns
			return
		}
	}
	for _, e := range a.source.Children(s.ID, schema.KindForeignKey) {
		if fk := e.ForeignKey(); fk.Table == o.table.ID && len(fk.Columns) == 1 && len(names) == 1 {
			pointer := a.source.Get(fk.Columns[0])
			if own := a.log.Child(key.Parent, schema.KindColumn, pointer.Name); own == nil {
				o.key, o.pointer = fk.References, pointer
				return
			}
		}
	}
	if own := a.source.PrimaryKey(o.table.ID); own != nil && slices.Equal(a.source.Names(own.Key().Columns), names) {
		o.key = own.Key().Columns
	}
}

// extraction is the choice that the offshoots were extracted from h.
func (a *asker) extraction(h *schema.Element, offshoots []offshoot, seen evidence) *candidate {
	var tables, moved []*schema.Element
	for _, o := range offshoots {
		tables, moved = append(tables, o.table), append(moved, o.columns...)
		seen.weigh(1, "%s has %s, which left %s", o.table.Name, listOf(o.columns), h.Name)
		if o.key != nil {
			seen.weigh(1, "%s is tied to the primary key of %s", o.table.Name, h.Name)
		} else {
			seen.weigh(-0.5, "nothing ties the rows of %s to those of %s", o.table.Name, h.Name)
		}
	}
	c := seen.candidate("extract:"+strings.Join(namesOf(tables), ","), "Columns extracted to "+listOf(tables))
	c.becomes, c.Keeps = tables, "every value of "+listOf(moved)
	c.Ops = []string{"ExtractTable " + h.Name + " → " + listOf(tables)}
	c.take = func() { a.extract(h, offshoots) }
	return c
}

func (a *asker) extract(h *schema.Element, offshoots []offshoot) {
	key := a.log.PrimaryKey(h.ID).Key().Columns
	op := &ops.ExtractTable{On: h.ID}
	for _, o := range offshoots {
		op.Into = append(op.Into, ops.Extracted{Name: o.table.Name, Columns: schema.IDs(o.columns)})
		// Each new row has its old row's key, so that is what points to it.
		if o.pointer != nil && !a.enact(&ops.CopyColumn{On: key[0], Name: o.pointer.Name}) {
			return
		}
	}
	s := a.inSource(h.ID)
	if !a.enact(op) {
		return
	}
	// Where no other column stayed, the first new table took the source's place.
	if a.log.Get(h.ID) == nil && s != nil {
		a.enact(&ops.CopyTable{On: op.ID, Name: s.Name})
		a.pairAnew(a.log.Find(h.Parent, schema.KindTable, s.Name), s)
	}
	for _, o := range offshoots {
		child := a.log.Find(h.Parent, schema.KindTable, o.table.Name)
		a.pairAnew(child, o.table)
		for i, id := range o.key {
			a.pairAnew(a.log.Get(a.log.PrimaryKey(child.ID).Key().Columns[i]), a.source.Get(id))
		}
	}
}

// extracts makes a riddle of each table that stays and has offshoots.
func (a *asker) extracts() (riddles []*riddle) {
	having := map[string][]*schema.Element{}
	for _, s := range a.newTables() {
		for _, column := range a.source.Columns(s.ID) {
			having[column.Name] = append(having[column.Name], s)
		}
	}
	for _, h := range a.log.all(schema.KindTable) {
		s := a.inSource(h.ID)
		if s == nil || a.leftOut(&a.log, h) {
			continue
		}
		var arrivals []*schema.Element
		for _, column := range lacking(a.source.Catalog, s.ID, a.log.Columns(h.ID)) {
			arrivals = append(arrivals, having[column.Name]...)
		}
		slices.SortFunc(arrivals, schema.ByRank)
		offshoots := a.offshoots(h, s, slices.Compact(arrivals))
		if len(offshoots) == 0 {
			continue
		}
		c, subject := a.extraction(h, offshoots, evidence{}), a.log.Describe(h)
		riddles = append(riddles, &riddle{
			Question: Question{ID: idOf("extract", a.log.Catalog, h), Kind: "extract", Subject: subject, Prompt: "Were columns of " + subject + " extracted?"},
			subject:  h, side: &a.log, candidates: []*candidate{c},
			fallback: Choice{Key: chooseDropAdd, Label: "No: what is new starts empty", Ops: []string{"DropColumn", "CreateTable " + listOf(c.becomes)}, Loses: c.Keeps},
		})
	}
	return riddles
}

// breakUps offers that a table which is gone became several: it goes on as the one that the others point to.
func (a *asker) breakUps(r *riddle) []*candidate {
	var pieces []*schema.Element
	for _, c := range r.candidates {
		if c.along == nil && len(c.becomes[0].Table().Parents()) == 0 {
			pieces = append(pieces, c.becomes[0])
		}
	}
	var best *candidate
	h := r.subject
	for _, s := range pieces {
		offshoots := slices.DeleteFunc(a.offshoots(h, s, pieces), func(o offshoot) bool { return o.key == nil })
		if len(offshoots) == 0 {
			continue
		}
		seen := a.likeness(h, s, false)
		for _, o := range offshoots {
			if first(a.source.Dependents(s.ID, schema.KindForeignKey), func(fk *schema.Element) bool { return fk.Parent == o.table.ID }) != nil {
				seen.weigh(2, "%s points to %s", o.table.Name, s.Name)
			}
		}
		c := a.extraction(h, offshoots, seen)
		extract := c.take
		c.Label, c.becomes, c.Keeps = "Renamed to "+s.Name+", with columns extracted to "+listOf(c.becomes), append(c.becomes, s), lossOf(a.log.Catalog, h)
		c.Ops, c.take = append(c.Ops, "RenameTable "+h.Name+" → "+s.Name), func() { a.pair(h, s); extract() }
		if best == nil || likelier(c, best) < 0 {
			best = c
		}
	}
	if best == nil {
		return nil
	}
	return []*candidate{best}
}
