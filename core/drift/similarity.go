package drift

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// similarNames is the resemblance from which two names count as evidence.
const similarNames = 0.3

// evidence is what speaks for and against one choice.
type evidence struct {
	weight, tiebreak float64
	// possible says that the choice is worth a question.
	possible    bool
	pro, contra []string
}

func (e *evidence) weigh(weight float64, format string, args ...any) {
	e.weight += weight
	if weight > 0 {
		e.pro = append(e.pro, fmt.Sprintf(format, args...))
	} else {
		e.contra = append(e.contra, fmt.Sprintf(format, args...))
	}
}

func (e *evidence) weighNames(a, b string, most float64) {
	switch alike := resemblance(a, b); {
	case a == b:
		e.weigh(most, "the same name")
	case alike >= similarNames:
		e.weigh(most*alike, "similar names")
	default:
		e.tiebreak += alike
		e.weigh(0, "unlike names")
	}
}

func (e evidence) candidate(key, label string) *candidate {
	return &candidate{Choice: Choice{Key: key, Label: label, For: e.pro, Against: e.contra}, weight: e.weight, tiebreak: e.tiebreak}
}

// similarity weighs whether s is h under another name. lone says that nothing else of their kind came or went there.
func (m *comparison) similarity(h, s *schema.Element, lone bool) evidence {
	var e evidence
	switch {
	case h.Kind == schema.KindColumn:
		m.weighColumns(&e, h, s)
	case h.Kind == schema.KindEnumValue:
		e.weight, e.possible = 0.1, true
		e.weighNames(h.Name, s.Name, 4)
		m.weighPlace(&e, h, s, m.log.Get(h.Parent).Enum().Values, m.source.Get(s.Parent).Enum().Values)
	case h.Kind.Is(schema.KindTable | schema.KindComposite | schema.KindEnum | schema.KindSchema):
		m.weighParts(&e, h, s)
		e.possible = e.possible || lone && h.Kind == schema.KindTable
	default:
		m.weighDefinitions(&e, h, s)
	}
	if h.Comment != "" && h.Comment == s.Comment {
		e.weigh(2, "the same comment")
	}
	if shared := countShared(usersOf(m.log.Catalog, h), usersOf(m.source.Catalog, s)); shared > 0 {
		e.weigh(min(1+float64(shared)/2, 3), "used by the same keys, indexes, columns or views")
	}
	e.possible = e.possible || e.weight > 0
	if lone {
		e.pro = append(e.pro, fmt.Sprintf("the only %s that went, and the only one that came", h.Kind))
	}
	return e
}

// usersOf names what refers to an element, in a way that a rename of the element does not change.
func usersOf(c *schema.Catalog, e *schema.Element) []string {
	var users []string
	for _, user := range c.Dependents(e.ID, schema.AnyKind&^schema.KindEnum) {
		switch {
		case user.Parent == e.ID:
		case user.Kind == schema.KindPrimaryKey:
			users = append(users, fmt.Sprint("key ", slices.Index(user.Key().Columns, e.ID)))
		case user.Kind == schema.KindForeignKey && user.Parent == e.Parent:
			users = append(users, user.Name, "points at "+c.Path(user.ForeignKey().Table))
		case user.Kind == schema.KindForeignKey:
			users = append(users, user.Name, c.Path(user.ForeignKey().Columns[0]))
		case user.Kind == schema.KindColumn:
			users = append(users, c.PathOf(user))
		default:
			users = append(users, user.Name)
		}
	}
	return users
}

func (m *comparison) weighColumns(e *evidence, h, s *schema.Element) {
	a, b := h.Column(), s.Column()
	ours, theirs := pgsql.TypeName(m.log.Catalog, a.Type), pgsql.TypeName(m.source.Catalog, b.Type)
	e.possible = true
	switch family := familyOf(a.Type); {
	case m.sameType(a.Type, b.Type):
		e.weigh(2, "the same type, %s", theirs)
	case family == familyOf(b.Type):
		e.weigh(-0.75, "%s is not %s, though it converts", ours, theirs)
	default:
		e.weigh(-2.5, "%s is not %s", ours, theirs)
	}
	e.weighNames(h.Name, s.Name, 4)
	if a.NotNull != b.NotNull {
		e.weigh(-0.6, "only one is NOT NULL")
	}
	switch {
	case a.Default.IsZero() != b.Default.IsZero() || a.Identity != b.Identity || a.Generated.IsZero() != b.Generated.IsZero():
		e.weigh(-0.6, "they get their values in different ways")
	case !a.Default.IsZero() && m.plainlySame(a.Default, b.Default):
		e.weigh(0.6, "the same default")
	}
	m.weighPlace(e, h, s, schema.IDs(m.log.Columns(h.Parent)), schema.IDs(m.source.Columns(s.Parent)))
}

// weighPlace notes that two members stand at the same distance from the same neighbour.
// PostgreSQL leaves a renamed one in place, but a hand-written file may put a new one there too.
func (m *comparison) weighPlace(e *evidence, h, s *schema.Element, ours, theirs []schema.ID) {
	anchor := func(side *side, ids []schema.ID, id schema.ID) (neighbour schema.ID, distance int, last bool) {
		at := slices.Index(ids, id)
		for before := at - 1; before >= 0 && neighbour == 0; before-- {
			distance++
			if side.paired(ids[before]) {
				neighbour = ids[before]
			}
		}
		return neighbour, distance, !slices.ContainsFunc(ids[at:], side.paired)
	}
	a, fromA, lastA := anchor(&m.log, ours, h.ID)
	b, fromB, lastB := anchor(&m.source, theirs, s.ID)
	switch {
	case !m.sameID(a, b) || lastA != lastB:
		e.contra = append(e.contra, "another position")
	case fromA == fromB && m.Dumped && !lastB && h.Kind == schema.KindColumn:
		e.tiebreak += 3
		e.weigh(4, "the same position, where a database would have put a new one last")
	case fromA == fromB:
		e.tiebreak += 3
		e.pro = append(e.pro, "the same position")
	default:
		e.tiebreak += 2
	}
}

var typeFamilies = []string{"smallint integer bigint numeric real double", "text character citext name", "date timestamp", "json jsonb"}

func familyOf(t schema.Type) string {
	parts := t.Parts()
	word, _, _ := strings.Cut(parts.Base, " ")
	for _, family := range typeFamilies {
		if slices.Contains(strings.Fields(family), word) {
			word = family
		}
	}
	if t.Element != 0 {
		word = "own"
	}
	return fmt.Sprint(word, parts.Array)
}

// weighParts weighs two tables, types or schemas by their columns, values or objects.
func (m *comparison) weighParts(e *evidence, h, s *schema.Element) {
	kinds, noun := members, "columns"
	switch h.Kind {
	case schema.KindEnum:
		noun = "values"
	case schema.KindSchema:
		kinds, noun = schema.AnyKind, "objects"
	default: // a relation or a composite type
	}
	ours, theirs := m.log.Children(h.ID, kinds), m.source.Children(s.ID, kinds)
	named, most := countShared(namesOf(ours), namesOf(theirs)), max(len(ours), len(theirs), 1)
	if h.Kind == schema.KindTable {
		named = len(foundIn(ours, theirs))
	}
	placed := 0
	for i := range min(len(ours), len(theirs)) {
		if a, b := ours[i], theirs[i]; a.Kind == schema.KindColumn && m.sameType(a.Column().Type, b.Column().Type) {
			placed++
		}
	}
	// A renamed table keeps its columns in place, also when it renames some and gains others.
	byName, byPlace := float64(2*named)/float64(max(len(ours)+len(theirs), 1)), float64(placed)/float64(most)
	e.weigh(3.5*byName-1.5, "%d of %d %s have the same name", named, most, noun)
	if h.Kind.Is(schema.KindTable|schema.KindComposite) && len(ours) > 0 {
		e.weigh(2*byPlace-0.9, "%d of %d columns have the same type and position", placed, most)
	}
	if shared := countShared(namesOf(m.log.Children(h.ID, schema.AnyKind&^kinds)), namesOf(m.source.Children(s.ID, schema.AnyKind&^kinds))); shared > 0 {
		e.weigh(min(1.5+float64(shared)/2, 3), "constraints, indexes or triggers of the same names")
	}
	if h.Kind == schema.KindTable && h.Table().PartitionOf+s.Table().PartitionOf != 0 {
		if m.sameID(h.Table().PartitionOf, s.Table().PartitionOf) && !m.samePartitionOf(h, s) {
			e.weigh(-8, "another bound")
		} else if m.samePartitionOf(h, s) {
			e.weigh(2, "the same parent and bound")
		}
	}
	e.weighNames(h.Name, s.Name, 3)
	e.possible = named > 1 || named == 1 && most <= 3 || resemblance(h.Name, s.Name) >= 0.6
}

func namesOf(elements []*schema.Element) []string {
	names := make([]string, len(elements))
	for i, e := range elements {
		names[i] = e.Name
	}
	return names
}

// weighDefinitions weighs the kinds that hold no rows. They are worth a question only where they are much alike.
func (m *comparison) weighDefinitions(e *evidence, h, s *schema.Element) {
	var same bool
	switch {
	case h.Kind == schema.KindSequence:
		same, e.possible = !m.differ(h, s).has(inCounting), true
	case h.Kind == schema.KindDomain:
		same = m.sameType(h.Column().Type, s.Column().Type)
	case h.Kind.Is(schema.AnyView):
		same = m.sameSQL(h, s, pgsql.Site{Clause: pgsql.Query}, h.View().Query, s.View().Query)
		if columns := namesOf(m.log.Columns(h.ID)); slices.Equal(columns, namesOf(m.source.Columns(s.ID))) {
			e.weigh(min(float64(len(columns))/2, 1.5), "the same columns")
		}
	default:
		same = m.sameDefinition(h, s)
	}
	if same {
		e.weigh(3, "the same definition")
	} else {
		e.weigh(-2.5, "another definition")
	}
	e.weighNames(h.Name, s.Name, 3)
}
