package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Stored is a table, or one of its columns, as SQL names it in the source.
type Stored struct{ Table, Column string }

// Count is how many rows, and how many values other than NULL, a choice is about.
type Count struct {
	Rows   int64 `json:"rows"`
	Values int64 `json:"values"`
}

// Counted writes the choice's Count, as in "200 values", or "" if it has none.
func (c Choice) Counted() string {
	if c.Count == nil {
		return ""
	}
	var parts []string
	if slices.ContainsFunc(c.Stored, func(s Stored) bool { return s.Column == "" }) {
		parts = append(parts, text.Count(int(c.Count.Rows), "row"))
	}
	if slices.ContainsFunc(c.Stored, func(s Stored) bool { return s.Column != "" }) {
		parts = append(parts, text.Count(int(c.Count.Values), "value"))
	}
	return strings.Join(parts, " and ")
}

// stored returns where the source has what a choice keeps.
func (a *asker) stored(c *candidate) (found []Stored) {
	if c.Keeps == "" {
		return nil
	}
	source, elements := a.source.Catalog, c.becomes
	if subject := c.openQuestion.subject; len(elements) == 0 && c.openQuestion.side == &a.log && a.log.paired(subject.ID) {
		elements = []*schema.Element{source.Get(a.log.partner[subject.ID])}
	}
	for _, e := range elements {
		switch {
		case e.Kind == schema.KindTable:
			found = append(found, Stored{Table: pgsql.Name(source, e.ID)})
		case e.Kind == schema.KindColumn && source.Get(e.Parent).Kind == schema.KindTable:
			found = append(found, Stored{pgsql.Name(source, e.Parent), pgsql.Ident(e.Name)})
		}
	}
	return found
}
