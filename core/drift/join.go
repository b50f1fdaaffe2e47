package drift

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// keyLink is a foreign key seen from one of its two tables.
type tie struct {
	fk, other *schema.Element
	// own are the columns at this end.
	own []schema.ID
	// rivals are the other foreign keys between the two tables, by which their rows could be matched as well.
	rivals []*schema.Element
}

// ties returns the foreign keys that run either way between a log's table and others that stand alone.
func (a *asker) ties(table *schema.Element) (found []tie) {
	if table.Kind != schema.KindTable || !a.log.standsAlone(table) {
		return nil
	}
	for _, e := range slices.Concat(a.log.Children(table.ID, schema.KindForeignKey), a.log.Dependents(table.ID, schema.KindForeignKey)) {
		t := tie{fk: e, other: a.log.Get(e.Parent), own: e.ForeignKey().References}
		if e.Parent == table.ID {
			t.other, t.own = a.log.Get(e.ForeignKey().Table), e.ForeignKey().Columns
		}
		if t.other.ID != table.ID && a.log.standsAlone(t.other) && !a.leftOut(&a.log, t.other) {
			found = append(found, t)
		}
	}
	for i, t := range found {
		for _, other := range found {
			if other.other == t.other && other.fk != t.fk {
				found[i].rivals = append(found[i].rivals, other.fk)
			}
		}
	}
	return found
}

// offer builds the choice that follows one foreign key. Where the tables have several, each is a choice under its own name, and none is assumed.
func (a *asker) offer(t tie, table schema.ID, seen evidence, key, label string) *candidate {
	if len(t.rivals) > 0 {
		key, label = key+":"+t.fk.Name, label+", by "+t.fk.Name
	}
	c := seen.candidate(key, label)
	if len(t.rivals) > 0 {
		c.markAmbiguous("their rows can also be matched by " + listOf(t.rivals))
	}
	// The source may put a foreign key on a column that has always meant one.
	ends := []schema.ID{a.log.partner[table], a.log.partner[t.other.ID]}
	for i, end := range ends {
		for _, fk := range a.source.Children(end, schema.KindForeignKey) {
			if end == 0 || fk.ForeignKey().Table != ends[1-i] {
				continue
			}
			parent := a.source.partner[end]
			if old := a.log.Child(parent, schema.KindColumn, a.source.Get(fk.ForeignKey().Columns[0]).Name); old != nil && len(a.log.foreignKeysOver(parent, old.ID)) == 0 {
				c.markAmbiguous("the source also matches their rows by " + fk.Name + ", which the oplog lacks")
			}
		}
	}
	return c
}

// oneToOne reports whether no two rows can point to the same row by a foreign key.
func (a *asker) oneToOne(fk *schema.Element) bool {
	return first(a.log.Children(fk.Parent, schema.AnyKey|schema.KindIndex), func(key *schema.Element) bool {
		if index := key.Index(); index != nil {
			return index.Unique && index.Where.IsZero() && slices.Equal(index.Keys.PlainColumns(), fk.ForeignKey().Columns)
		}
		return slices.Equal(key.Key().Columns, fk.ForeignKey().Columns)
	}) != nil
}

// joins offers that a table which is gone went into one that it is tied to, and that has its columns now.
func (a *asker) joins(h *schema.Element, openQuestions []*openQuestion) (offers []*candidate) {
	for _, t := range a.ties(h) {
		hosts := []*schema.Element{a.inSource(t.other.ID)}
		if hosts[0] == nil {
			// Both are gone: the one that points goes into the other, whatever that is called now.
			hosts = nil
			if at := slices.IndexFunc(openQuestions, func(r *openQuestion) bool { return r.subject.ID == t.other.ID }); at >= 0 && t.fk.Parent == h.ID {
				for _, c := range openQuestions[at].candidates {
					hosts = append(hosts, c.becomes...)
				}
			}
		}
		own := slices.DeleteFunc(a.log.Columns(h.ID), func(column *schema.Element) bool { return slices.Contains(t.own, column.ID) })
		for _, host := range hosts {
			moved := foundIn(own, lacking(a.log.Catalog, t.other.ID, a.source.Columns(host.ID)))
			if len(moved) > 0 {
				offers = append(offers, a.joining(h, t, host, own, moved))
				break
			}
		}
	}
	return offers
}

func (a *asker) joining(h *schema.Element, t tie, host *schema.Element, own, moved []*schema.Element) *candidate {
	var seen evidence
	seen.weigh(1+5*float64(len(moved))/float64(len(own)), "%s gained %s", host.Name, listOf(moved))
	seen.weigh(1, "%s ties the two tables", t.fk.Name)
	if !a.oneToOne(t.fk) {
		seen.weigh(-1, "their rows need not match one to one")
	}
	name := t.other.Name
	if t.other.Parent != h.Parent {
		name = a.log.SchemaOf(t.other.ID).Name + "." + name
	}
	c := a.offer(t, h.ID, seen, "join:"+name, "Joined into "+name)
	for _, column := range moved {
		c.markAmbiguous(a.pointsElsewhere(column, a.source.Child(host.ID, column.Kind, column.Name)))
	}
	c.After, c.Keeps = a.shape(&a.source, host), "every value of "+listOf(moved)
	if t.fk.Parent != h.ID && !a.oneToOne(t.fk) {
		// Many rows share one of the table's, so each gets the values and the table goes.
		c.Ops = []string{"MoveColumn " + listOf(moved) + " → " + t.other.Name, "DropTable " + h.Name}
		c.take = func() {
			for _, column := range moved {
				a.enact(&ops.MoveColumn{On: column.ID, To: t.other.ID, Via: t.fk.ID})
			}
		}
		return c
	}
	c.Ops = []string{"JoinTable " + t.other.Name + " ← " + h.Name}
	c.take = func() {
		optional := first(moved, func(column *schema.Element) bool {
			return a.source.Child(host.ID, column.Kind, column.Name).Column().NotNull
		}) == nil
		for _, column := range own {
			if optional && column.Column().Identity != "" {
				a.enact(&ops.DropIdentity{On: column.ID})
			}
			if a.log.Child(t.other.ID, column.Kind, column.Name) != nil {
				a.enact(ops.Renaming(column, schema.CutName(h.Name+"_"+column.Name, schema.MaxNameBytes)))
			}
		}
		a.enact(&ops.JoinTable{On: t.other.ID, With: h.ID, Via: t.fk.ID, Optional: optional})
	}
	return c
}

// moves offers that a column which is gone went along a foreign key.
func (a *asker) moves(h *schema.Element) (offers []*candidate) {
	table := a.log.Get(h.Parent)
	if key := a.log.PrimaryKey(table.ID); key != nil && slices.Contains(key.Key().Columns, h.ID) {
		return nil
	}
	for _, t := range a.ties(table) {
		if !a.log.paired(t.other.ID) || slices.Contains(t.own, h.ID) {
			continue
		}
		for _, s := range a.source.Columns(a.log.partner[t.other.ID]) {
			if a.source.paired(s.ID) || familyOf(h.Column().Type) != familyOf(s.Column().Type) || resemblance(h.Name, s.Name) < 0.6 {
				continue
			}
			if a.pointsElsewhere(h, s) == "" {
				offers = append(offers, a.moving(h, s, t))
			}
		}
	}
	return offers
}

func (a *asker) moving(h, s *schema.Element, t tie) *candidate {
	var seen evidence
	seen.weighNames(h.Name, s.Name, 4)
	seen.weigh(0.5, "%s ties the two tables", t.fk.Name)
	if !a.oneToOne(t.fk) && t.fk.Parent == h.Parent {
		seen.weigh(-1, "several rows may have a value for one row of %s", t.other.Name)
	}
	name := a.source.PathOf(s)
	if home := a.log.SchemaOf(t.other.ID); home != a.log.SchemaOf(h.ID) {
		name = home.Name + "." + name
	}
	c := a.offer(t, h.Parent, seen, "move:"+name, "Moved to "+name)
	c.becomes, c.Keeps, c.Ops = []*schema.Element{s}, lossOf(a.log.Catalog, h), []string{"MoveColumn " + a.log.PathOf(h) + " → " + t.other.Name}
	c.take = func() {
		if (a.log.Child(t.other.ID, h.Kind, h.Name) == nil || a.enact(ops.Renaming(h, s.Name))) && a.enact(&ops.MoveColumn{On: h.ID, To: t.other.ID, Via: t.fk.ID}) {
			a.pairAnew(h, s)
		}
	}
	return c
}
