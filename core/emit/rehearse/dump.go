package rehearse

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
)

var (
	grants      = text.Pattern(`(?m)(^GRANT .*\n)+`)
	notNullName = text.Pattern(`(?m)^(    .*)CONSTRAINT (\w+_not_null\d*|"[^\n]*_not_null\d*") NOT NULL`)
	aliasList   = text.Pattern(`(?m)((?:FROM|JOIN|^ +) \(*[\w"]+\.[^\s(]+ [^\s(]+\()([^()\n]*)\)`)
	columnItems = text.Pattern(`(?m)(^--\n-- Name: COLUMN .*\n--\n\n(.+\n)+\n\n)+`)
	tableBody   = text.Pattern(`(?ms)^(CREATE (?:UNLOGGED )?T(?:ABLE|YPE) [^\n]*\(\n)(.*?)(\n\))`)
)

// AnyGrantOrder sorts each object's grants in a dump, which lists them in the order that they were given.
func AnyGrantOrder(dump string) string {
	return grants().ReplaceAllStringFunc(dump, func(lines string) string { return strings.Join(slices.Sorted(strings.Lines(lines)), "") })
}

// AnyNotNullName leaves out of a dump the names that PostgreSQL 18 generates for NOT NULL constraints.
// They depend on what a column and its table were once called.
func AnyNotNullName(dump string) string { return notNullName().ReplaceAllString(dump, "${1}NOT NULL") }

// AnyColumnOrder sorts each table's columns in a dump, their grants and comments, and the aliases that a view gives them. A column that comes back is added last.
func AnyColumnOrder(dump string) string {
	dump = columnItems().ReplaceAllStringFunc(dump, func(items string) string {
		return strings.Join(slices.Sorted(strings.SplitAfterSeq(items, "\n\n\n")), "")
	})
	dump = aliasList().ReplaceAllStringFunc(dump, func(source string) string {
		parts := aliasList().FindStringSubmatch(source)
		return parts[1] + strings.Join(slices.Sorted(strings.SplitSeq(parts[2], ", ")), ", ") + ")"
	})
	return tableBody().ReplaceAllStringFunc(dump, func(table string) string {
		parts := tableBody().FindStringSubmatch(table)
		if strings.Contains(parts[1], " AS ENUM ") {
			return table
		}
		return parts[1] + strings.Join(slices.Sorted(strings.SplitSeq(parts[2], ",\n")), ",\n") + parts[3]
	})
}
