package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// The ways in which an element can have drifted, seen from the log.
const (
	Added   = "added"
	Dropped = "dropped"
	Changed = "changed"
	Renamed = "renamed"
)

// Difference is one element that is not in the source as it is in the log.
type Difference struct {
	Change string      `json:"change"`
	Kind   schema.Kind `json:"kind"`
	Schema string      `json:"schema"`
	// Name is the element's in the log, or for an added one in the source.
	Name    string   `json:"name"`
	Details []string `json:"details,omitempty"`
	// Loses names the rows or values that converging does away with.
	Loses string `json:"loses,omitempty"`
	// Weakens names the protection that converging takes away or loosens.
	Weakens string `json:"weakens,omitempty"`
}

func (d Difference) String() string {
	line := fmt.Sprintf("%s %s %s", d.Change, d.Kind, d.Name)
	if len(d.Details) > 0 {
		line += ": " + strings.Join(d.Details, "; ")
	}
	return line
}

// describe puts findings into words, less those that others imply and those that a question is about.
func (m *comparison) describe(f findings, asked map[schema.ID]bool) []Difference {
	var all []Difference
	add := func(change string, side *side, e *schema.Element, details []string, loses, weakens string) {
		all = append(all, Difference{change, e.Kind, side.SchemaOf(e.ID).Name, side.PathOf(e), details, loses, weakens})
	}
	for _, h := range f.gone {
		if !m.implied(&m.log, h) && !asked[h.ID] {
			add(Dropped, &m.log, h, nil, lossOf(m.log.Catalog, h), m.weakenedByDrop(h))
		}
	}
	for _, s := range f.added {
		if !m.implied(&m.source, s) && !asked[s.ID] {
			add(Added, &m.source, s, nil, "", m.weakenedByAdding(s))
		}
	}
	for _, c := range f.changed {
		switch in := m.ownAspects(c); {
		case asked[c.h.ID] || in == 0 || m.dissolves(c.h):
		case in == inName:
			add(Renamed, &m.log, c.h, []string{"to " + c.s.Name}, "", "")
		default:
			add(Changed, &m.log, c.h, m.details(c.h, c.s, in), m.lossIn(c), m.weakenedBy(c, in))
		}
	}
	slices.SortStableFunc(all, func(a, b Difference) int { return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name)) })
	return all
}

// implied reports whether an element comes or goes only because another does.
func (m *comparison) implied(side *side, e *schema.Element) bool {
	parent := side.Get(e.Parent)
	switch {
	case parent == nil:
		return false
	case side == &m.log && m.dissolves(e):
		return true
	case parent.Kind.Is(schema.AnyView) && e.Kind == schema.KindColumn:
		return true
	case isOwnedSequence(e):
		return e.Sequence().Identity || !side.paired(e.Sequence().OwnedBy)
	}
	return parent.Kind != schema.KindSchema && !side.paired(parent.ID) || side.isCopy(e) && !side.paired(side.original(e).ID)
}

// ownAspects leaves out the differences that an inherited element shares with the parent table's.
func (m *comparison) ownAspects(c changed) aspect {
	if original := m.log.original(c.h); original != c.h && m.log.paired(original.ID) {
		return c.in &^ m.differ(original, m.inSource(original.ID))
	}
	return c.in
}

func lossOf(c *schema.Catalog, e *schema.Element) string {
	switch {
	case e.Kind == schema.KindTable, e.IsTypedTable():
		return "every row of " + e.Name
	case e.Kind == schema.KindColumn && e.Column().Generated.IsZero():
		return "every value of " + c.PathOf(e)
	case e.Kind == schema.KindSequence:
		return "the counter of " + e.Name
	}
	return ""
}

func (m *comparison) lossIn(c changed) string {
	if c.h.Column() == nil || !c.h.Column().Generated.IsZero() {
		return ""
	}
	from, to := c.h.Column().Type, c.s.Column().Type
	switch {
	case c.in.has(inGenerated):
		return "every stored value of " + m.log.PathOf(c.h)
	case c.in.has(inType) && from.Element+to.Element == 0 && ops.Convert(m.log.Catalog, from, to) == ops.Rounds:
		return "whatever of " + m.log.PathOf(c.h) + " does not survive the conversion to " + to.Text
	}
	return ""
}
