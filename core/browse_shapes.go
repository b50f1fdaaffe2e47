package core

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// shapesShown bounds the work for an op that changes thousands of partitions.
const shapesShown = 12

// Shape is the DDL of a table or other top-level element, before an op and after it. Either may be empty.
type Shape struct{ Name, Before, After string }

// Diff returns the lines that differ, each after + or -, with a few around them after a space, and … between the runs.
func (s Shape) Diff() string {
	// Ignore trailing commas: a column has not changed because another was added after it.
	before, after := strings.ReplaceAll(s.Before, ",\n", "\n"), strings.ReplaceAll(s.After, ",\n", "\n")
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 2) // cannot fail on edits computed from the same text
	was, now, grown := strings.SplitAfter(s.Before, "\n"), strings.SplitAfter(s.After, "\n"), 0
	var out strings.Builder
	for i, hunk := range diff.Hunks {
		if i > 0 {
			out.WriteString(" …\n")
		}
		from := max(hunk.FromLine, 1) - 1
		to := from + grown
		for _, line := range hunk.Lines {
			switch line.Kind {
			case udiff.Delete:
				out.WriteString("-" + was[from])
				from++
			case udiff.Insert:
				out.WriteString("+" + now[to])
				to++
			default:
				out.WriteString(" " + now[to])
				from, to = from+1, to+1
			}
		}
		grown = to - from
	}
	return out.String()
}

func (b *Browser) shapes(from, to int, about []schema.ID) (shapes []Shape, changed int) {
	var changes []schema.Change
	for _, entry := range b.history.Entries[from:to] {
		changes = append(changes, entry.Changes...)
	}
	cursor := b.near(to)
	c := cursor.Seek(to)
	if about != nil {
		changes = nil
		for _, id := range about {
			if e := c.Last(id); e != nil && e.Kind != schema.KindSchema {
				changes = append(changes, schema.Change{After: e})
			}
		}
	}
	topLevel := topLevelOf(c, changes)
	b.at = from
	return shapesOf(cursor, from, to, topLevel[:min(len(topLevel), shapesShown)]), len(topLevel)
}

// shapesOf renders some elements at two points of a history, and leaves the cursor at the earlier.
func shapesOf(cursor *history.Cursor, from, to int, ids []schema.ID) (shapes []Shape) {
	c := cursor.Seek(to)
	for _, id := range ids {
		shapes = append(shapes, Shape{Name: c.Describe(c.Last(id)), After: ddlOf(c, id)})
	}
	c = cursor.Seek(from)
	for i := range shapes {
		shapes[i].Before = ddlOf(c, ids[i])
	}
	return shapes
}

// topLevelOf lists the elements directly in a schema that some changes affect, themselves or in their parts.
func topLevelOf(c *schema.Catalog, changes []schema.Change) (topLevel []schema.ID) {
	seen := map[schema.ID]bool{}
	for _, change := range changes {
		for _, e := range []*schema.Element{change.Before, change.After} {
			if e == nil {
				continue
			}
			if sequence := e.Sequence(); sequence != nil && sequence.OwnedBy != 0 {
				e = c.Last(sequence.OwnedBy)
			}
			if parent := c.Last(e.Parent); parent != nil && parent.Kind != schema.KindSchema {
				e = parent
			}
			if !seen[e.ID] {
				seen[e.ID], topLevel = true, append(topLevel, e.ID)
			}
		}
	}
	return topLevel
}

func ddlOf(c *schema.Catalog, id schema.ID) string {
	if e := c.Get(id); e != nil {
		return emit.Element(c, e)
	}
	return ""
}
