package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// extractedTable is a new table that has columns which left another.
type extractedTable struct {
	table   *schema.Element
	columns []*schema.Element
	// rowLink is how their rows match, of all those that the keys allow. With none, why says what is in the way.
	rowLink
	links []rowLink
	why   string
}

// extractedTables finds the new tables that took columns from h, which the source has as s: those whose keys prove
// which row each value belongs to, and those that only have the columns.
func (a *asker) extractedTables(h, s *schema.Element, arrivals []*schema.Element) (proven, unproven []extractedTable) {
	key := a.log.PrimaryKey(h.ID)
	left := lacking(a.source.Catalog, s.ID, a.log.Columns(h.ID))
	left = slices.DeleteFunc(left, func(column *schema.Element) bool {
		return a.log.isCopy(column) || key != nil && slices.Contains(key.Key().Columns, column.ID)
	})
	for _, table := range arrivals {
		o := extractedTable{table: table, columns: foundIn(left, a.source.Columns(table.ID))}
		if table == s || len(o.columns) == 0 {
			continue
		}
		switch {
		case key == nil:
			o.why = h.Name + " has no primary key for it to carry"
		case !a.log.standsAlone(h):
			o.why = h.Name + " has partitions or inherits, and drift extracts only from a table that stands alone"
		default:
			o.links, o.why = a.rowLinks(o, key, s)
		}
		if len(o.links) > 0 {
			o.rowLink = o.links[0]
			proven = append(proven, o)
			left = slices.DeleteFunc(left, func(column *schema.Element) bool { return slices.Contains(o.columns, column) })
		} else if len(o.columns) > 1 || a.hasKeyLike(table, key) || len(a.source.Children(table.ID, schema.KindForeignKey))+len(a.source.Dependents(table.ID, schema.KindForeignKey)) > 0 {
			unproven = append(unproven, o)
		}
	}
	return proven, unproven
}

// hasKeyLike reports whether a table of the source has a primary key with the column names of one in the log.
func (a *asker) hasKeyLike(table, key *schema.Element) bool {
	own := a.source.PrimaryKey(table.ID)
	return own != nil && key != nil && slices.Equal(a.source.Names(own.Key().Columns), a.log.Names(key.Key().Columns))
}

// extractions are the choices that the new tables were extracted from h: one for each foreign key that may match their rows.
func (a *asker) extractions(h *schema.Element, extractedTables []extractedTable, seen evidence) (all []*candidate) {
	choices := [][]extractedTable{extractedTables}
	for at, o := range extractedTables {
		for _, reading := range slices.Clone(choices) {
			for _, link := range o.links[1:] {
				other := slices.Clone(reading)
				other[at].rowLink = link
				choices = append(choices, other)
			}
		}
		choices = choices[:min(len(choices), maxCandidates)]
	}
	for _, reading := range choices {
		own := seen
		own.pro, own.contra = slices.Clone(seen.pro), slices.Clone(seen.contra)
		all = append(all, a.extraction(h, reading, own))
	}
	return all
}

// extraction is the choice that the new tables were extracted from h.
func (a *asker) extraction(h *schema.Element, extractedTables []extractedTable, seen evidence) *candidate {
	var tables, moved, vias []*schema.Element
	for _, o := range extractedTables {
		tables, moved = append(tables, o.table), append(moved, o.columns...)
		seen.weigh(1, "%s has %s, which left %s", o.table.Name, listOf(o.columns), h.Name)
		switch {
		case o.via == nil:
			seen.weigh(1, "%s has a primary key of the same name as that of %s, and no other meaning for it", o.table.Name, h.Name)
		case o.pointer != nil:
			seen.weigh(1, "the new %s points to %s", a.source.PathOf(o.pointer), o.table.Name)
		default:
			seen.weigh(1, "%s ties %s to the primary key of %s", o.via.Name, o.table.Name, h.Name)
		}
		if len(o.links) > 1 {
			vias = append(vias, o.via)
		}
	}
	c := seen.candidate("extract:"+strings.Join(namesOf(tables), ","), "Columns extracted to "+listOf(tables))
	if len(vias) > 0 {
		c.Key, c.Label = c.Key+":"+strings.Join(namesOf(vias), ","), c.Label+", by "+listOf(vias)
	}
	c.becomes, c.Keeps = tables, "every value of "+listOf(moved)
	c.Ops = []string{"ExtractTable " + h.Name + " → " + listOf(tables)}
	c.take = func() { a.extract(h, extractedTables) }
	return c
}

func (a *asker) extract(h *schema.Element, extractedTables []extractedTable) {
	key := a.log.PrimaryKey(h.ID).Key().Columns
	op := &ops.ExtractTable{On: h.ID}
	for _, o := range extractedTables {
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
	for _, o := range extractedTables {
		child := a.log.Find(h.Parent, schema.KindTable, o.table.Name)
		a.pairAnew(child, o.table)
		for i, id := range o.key {
			a.pairAnew(a.log.Get(a.log.PrimaryKey(child.ID).Key().Columns[i]), a.source.Get(id))
		}
	}
}

// extracts asks about each table that stays and has lost columns to new tables.
func (a *asker) extracts() (openQuestions []*openQuestion) {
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
		proven, unproven := a.extractedTables(h, s, slices.Compact(arrivals))
		if len(proven)+len(unproven) == 0 {
			continue
		}
		var tables, moved []*schema.Element
		var against []string
		for _, o := range slices.Concat(proven, unproven) {
			tables, moved = append(tables, o.table), append(moved, lacking(a.source.Catalog, s.ID, o.columns)...)
		}
		for _, o := range unproven {
			against = append(against, o.table.Name+" has "+listOf(o.columns)+", but "+o.why)
		}
		subject := a.log.Describe(h)
		r := &openQuestion{
			Question: Question{ID: idOf("extract", a.log.Catalog, h), Kind: "extract", Subject: subject, Prompt: "Were columns of " + subject + " extracted?"},
			subject:  h, side: &a.log,
			fallback: Choice{Key: chooseDropAdd, Label: "No: what is new starts empty", Ops: []string{"DropColumn " + listOf(moved), "CreateTable " + listOf(tables)}, Loses: "every value of " + listOf(moved)},
		}
		if len(proven) > 0 {
			r.candidates = a.extractions(h, proven, evidence{contra: against})
		} else {
			r.unproven, r.fallback.For = true, against
			r.Prompt = "Columns of " + subject + " are in a new table, and no key says which row each value goes to. To keep them, make that table and fill it with retrofit import or data capture first."
		}
		openQuestions = append(openQuestions, r)
	}
	return openQuestions
}

// breakUps offers the choice that a table which is gone became several. It continues as the one that the others refer to.
func (a *asker) breakUps(r *openQuestion) []*candidate {
	var pieces []*schema.Element
	for _, c := range r.candidates {
		if c.along == nil && len(c.becomes[0].Table().Parents()) == 0 {
			pieces = append(pieces, c.becomes[0])
		}
	}
	var best []*candidate
	h := r.subject
	for _, s := range pieces {
		extractedTables, _ := a.extractedTables(h, s, pieces)
		if len(extractedTables) == 0 {
			continue
		}
		seen := a.similarity(h, s, false)
		for _, o := range extractedTables {
			if first(a.source.Dependents(s.ID, schema.KindForeignKey), func(fk *schema.Element) bool { return fk.Parent == o.table.ID }) != nil {
				seen.weigh(2, "%s points to %s", o.table.Name, s.Name)
			}
		}
		choices := a.extractions(h, extractedTables, seen)
		for _, c := range choices {
			extract := c.take
			c.Label, c.becomes, c.Keeps = "Renamed to "+s.Name+", with c"+strings.TrimPrefix(c.Label, "C"), append(c.becomes, s), lossOf(a.log.Catalog, h)
			c.Ops, c.take = append(c.Ops, "RenameTable "+h.Name+" → "+s.Name), func() { a.pair(h, s); extract() }
			c.markAmbiguous(a.tablePointsElsewhere(h, s))
		}
		if best == nil || likelier(choices[0], best[0]) < 0 {
			best = choices
		}
	}
	return best
}
