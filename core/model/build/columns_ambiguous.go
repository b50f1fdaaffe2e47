package build

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/move"
)

// refusal stops a build that would probably leave a column's stored values behind, or mix them with another's.
func (c *columnMatch) refusal(resume bool) *diag.Refusal {
	m := c.step.model
	removed, added := c.removed(false), c.added()
	for _, r := range c.unclear {
		if len(removed) > 0 && len(added) > 0 && (slices.Contains(removed, r.From) || slices.Contains(added, r.To)) {
			return diag.Refuse(ColumnUnclear, "renamed_columns has %s %s, but the table of %s loses %s and its query adds %s",
				r.From, r.To, m.Name, strings.Join(removed, ", "), strings.Join(added, ", ")).
				At(m.Place("renamed_columns")).WithHint("correct that entry, or remove it if no column is renamed")
		}
	}
	for _, r := range c.refills {
		from, _ := c.step.storedColumns.Find(r.from)
		if to, ok := c.step.storedColumns.Renamed(c.renamed).Find(r.to); ok && !sameFamily(from.Type, to.Type) {
			return diag.Refuse(ColumnUnclear, "%s cannot take the values of %s, since %s already has such a column, of the type %s", r.to, r.from, c.step.Relation, to.SQL).
				At(m.Place("renamed_columns")).WithHint("choose another name, or rename the table's old column %s by hand", r.to)
		}
	}
	for from, to := range c.shifted() {
		if c.takesExpressionOf(from, to) && !resume {
			return diag.Refuse(ColumnUnclear, "%s and %s of %s have swapped their expressions, so each would go on with the other's values", from, to, m.Name).
				At(m.Place("renamed_columns")).WithHint("if they swap names, add renamed_columns [%s %s, %[2]s %[1]s]; if the old rows are to stay as they are, build with --resume %[3]s", from, to, m.Name)
		}
	}
	if resume {
		return nil
	}
	for from, to := range c.shifted() {
		if c.selected(from) {
			return diag.Refuse(ColumnUnclear, "%s of %s now has the expression that %s had, and %[3]s has another, so the stored values could belong to either", to, m.Name, from).
				At(m.Place("renamed_columns")).WithHint("if they go to %s, add renamed_columns [%s %[1]s]; if they stay in %[2]s, build with --resume %s", to, from, m.Name)
		}
	}
	return c.refuseReusedName()
}

// ambiguities warns of the changes that may be renames but are not treated as such.
func (c *columnMatch) ambiguities() (warnings []diag.Advisory) {
	m := c.step.model
	warn := func(code diag.Code, from, to string) {
		warning := diag.Warn(code, "%s of %s may be %s renamed, but takes none of its values", to, m.Name, from).
			WithHint("if it is, add renamed_columns [%s %s]", from, to)
		warning.Place = m.Place("renamed_columns")
		warnings = append(warnings, warning)
	}
	for _, from := range c.removed(false) {
		old, _ := c.step.storedColumns.Find(from)
		alike := slices.DeleteFunc(c.added(), func(name string) bool {
			column, _ := c.queryColumns.Find(name)
			return !sameFamily(old.Type, column.Type)
		})
		if len(alike) > 0 && slices.Contains(c.ambiguous, from) {
			warn(move.Ambiguous, from, alike[0])
		} else if len(alike) > 0 {
			warn(ColumnUnclear, from, alike[0])
		}
	}
	for from, to := range c.shifted() {
		warn(ColumnUnclear, from, to)
	}
	return warnings
}
