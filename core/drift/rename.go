package drift

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// group is the elements among which a rename is looked for: those of one kind and, for columns and the like, of one parent.
type group struct {
	kind   schema.Kind
	parent schema.ID
}

// unexplained returns the elements of some kinds that have no partner, and are not part of something else that has none.
func (a *asker) unexplained(side *side, kinds schema.Kind) []*schema.Element {
	return slices.DeleteFunc(side.single(kinds), func(e *schema.Element) bool {
		return side.isCopy(e) || isPublic(e) || a.implied(side, e) || a.leftOut(side, e)
	})
}

// renames asks about each element that is gone where another of its kind is new.
func (a *asker) renames(kinds schema.Kind) []*openQuestion {
	gone := a.unexplained(&a.log, kinds)
	if len(gone) == 0 {
		return nil
	}
	groupOf := func(e *schema.Element, parent schema.ID) group {
		if e.Kind.Is(members | schema.KindTrigger | schema.KindPolicy) {
			return group{e.Kind, parent}
		}
		return group{kind: e.Kind}
	}
	arrivals, departures := map[group]*pool{}, map[group]int{}
	for _, s := range a.unexplained(&a.source, kinds) {
		g := groupOf(s, s.Parent)
		arrivals[g] = cmp.Or(arrivals[g], &pool{})
		arrivals[g].all = append(arrivals[g].all, s)
	}
	for _, h := range gone {
		departures[groupOf(h, a.log.partner[h.Parent])]++
	}
	var openQuestions []*openQuestion
	for _, h := range gone {
		g, r := groupOf(h, a.log.partner[h.Parent]), a.departure(h)
		if arrived := arrivals[g]; arrived != nil {
			for _, s := range arrived.near(a.comparison, h) {
				if seen := a.similarity(h, s, departures[g] == 1 && len(arrived.all) == 1); seen.possible {
					r.candidates = append(r.candidates, a.renaming(h, s, seen))
				}
			}
			r.unlisted = func(key string) *candidate {
				if s := first(arrived.all, func(s *schema.Element) bool { return a.renameKey(h, s) == key }); s != nil {
					return a.renaming(h, s, a.similarity(h, s, false))
				}
				return nil
			}
		}
		if h.Kind == schema.KindColumn {
			r.candidates = append(r.candidates, a.moves(h)...)
		}
		openQuestions = append(openQuestions, r)
	}
	return openQuestions
}

// departure is the question about an element that is gone, with no candidates yet.
func (a *asker) departure(h *schema.Element) *openQuestion {
	subject := a.log.Describe(h)
	return &openQuestion{
		Question: Question{ID: idOf("rename", a.log.Catalog, h), Kind: "rename", Subject: subject, Prompt: "What became of " + subject + "?"},
		subject:  h, side: &a.log,
		fallback: Choice{
			Key: chooseDropAdd, Label: "Dropped; what is new starts empty", Loses: lossOf(a.log.Catalog, h),
			Ops: []string{ops.Dropping(h).About().Kind + " " + a.log.PathOf(h)},
		},
	}
}

// newName names a source's element from where a log's stands: with its schema only if that is another.
func (a *asker) newName(h, s *schema.Element) string {
	if s.Kind == schema.KindSchema || a.sameID(h.Parent, s.Parent) {
		return ops.Scope{Catalog: a.source.Catalog, Schema: s.Parent}.Format(s.ID)
	}
	return ops.Scope{Catalog: a.source.Catalog}.Format(s.ID)
}

func (a *asker) renameKey(h, s *schema.Element) string { return "rename:" + a.newName(h, s) }

func (a *asker) renaming(h, s *schema.Element, seen evidence) *candidate {
	c := seen.candidate(a.renameKey(h, s), "Renamed to "+a.newName(h, s))
	c.becomes, c.Keeps, c.take = []*schema.Element{s}, lossOf(a.log.Catalog, h), func() { a.pair(h, s) }
	path := a.log.PathOf(h)
	if h.Name != s.Name {
		c.Ops = append(c.Ops, ops.Renaming(h, s.Name).About().Kind+" "+path+" → "+s.Name)
	} else {
		c.Label = strings.Replace(c.Label, "Renamed", "Moved", 1)
	}
	if a.moved(h, s) {
		c.Ops = append(c.Ops, "SetSchema "+path+" → "+a.source.SchemaOf(s.ID).Name)
	}
	if h.Kind == schema.KindColumn && !a.sameType(h.Column().Type, s.Column().Type) {
		c.Ops = append(c.Ops, "CastColumn "+a.source.PathOf(s)+" → "+s.Column().Type.Text)
	}
	switch h.Kind {
	case schema.KindColumn:
		c.markAmbiguous(a.pointsElsewhere(h, s))
	case schema.KindTable:
		c.markAmbiguous(a.tablePointsElsewhere(h, s))
		if len(h.Table().Inherits) > 0 && len(s.Table().Parents()) == 0 && !a.log.paired(h.Table().Inherits[0]) {
			c.weight, c.Against = c.weight-1, append(c.Against, "it inherits from a table that is gone too, and "+s.Name+" from none")
		}
	default: // no foreign key points to it
	}
	if h.Kind == schema.KindEnumValue {
		c.Keeps = "the rows that hold " + h.Name + ", as " + s.Name
	}
	return c
}

// renamesToIgnored offers, for a table that is gone, each ignored table of its schema that has the same columns.
// The rename is recorded at once, since the table is not compared afterwards.
func (a *asker) renamesToIgnored(h *schema.Element, ignored []*schema.Element) (candidates []*candidate) {
	columns := namesOf(a.log.Columns(h.ID))
	for _, s := range ignored {
		if len(columns) == 0 || !a.sameID(h.Parent, s.Parent) || !slices.Equal(columns, namesOf(a.source.Columns(s.ID))) {
			continue
		}
		c := a.renaming(h, s, a.similarity(h, s, false))
		c.Label += ", which is not compared"
		c.take = func() {
			a.pair(h, s)
			a.enact(ops.Renaming(h, s.Name))
		}
		candidates = append(candidates, c)
	}
	return candidates
}
