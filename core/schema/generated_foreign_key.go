package schema

import (
	"slices"
	"strconv"
	"strings"
)

// A foreign key to a partitioned table has a constraint on its own table for each partition, which no element stands for.
// Before PostgreSQL 18 those get generated names, as the key itself would. From 18 on they are the key's name and a number.

// ForeignKeyName is GeneratedName for a foreign key.
func (c *Catalog) ForeignKeyName(e *Element, engine int) string {
	parent, words, label, namespace := c.nameParts(e)
	var taken []string
	for _, other := range c.keysToPartitioned(e) {
		if engine >= 18 || !slices.Equal(other.ForeignKey().Columns, e.ForeignKey().Columns) {
			continue
		}
		// The names before the key's own were not free when it was made.
		attempt, _ := c.attemptOf(other, other.Name)
		for left := c.countPartitions(other.ForeignKey().Table); left > 0; attempt++ {
			if name := numberedName(parent.Name, words, label, attempt); c.Find(parent.Parent, namespace, name) == nil && !slices.Contains(taken, name) {
				taken, left = append(taken, name), left-1
			}
		}
	}
	return c.freeName(e.ID, parent, words, label, namespace, taken)
}

// MayClashWithPartitions reports whether a foreign key's name may be taken by a constraint for a partition that another key points to.
func (c *Catalog) MayClashWithPartitions(e *Element) bool {
	return slices.ContainsFunc(c.keysToPartitioned(e), func(other *Element) bool {
		_, isGenerated := c.attemptOf(other, e.Name)
		number, isNumbered := strings.CutPrefix(e.Name, other.Name+"_")
		return isGenerated || isNumbered && strings.Trim(number, digits) == ""
	})
}

const digits = "0123456789"

// keysToPartitioned returns the other foreign keys that start with the same column and point to a partitioned table.
func (c *Catalog) keysToPartitioned(e *Element) []*Element {
	if len(e.ForeignKey().Columns) == 0 {
		return nil
	}
	return slices.DeleteFunc(c.Dependents(e.ForeignKey().Columns[0], KindForeignKey), func(other *Element) bool {
		return other.ID == e.ID || other.Parent != e.Parent || !c.Last(other.ForeignKey().Table).IsPartitioned()
	})
}

// attemptOf returns the number of a name among those that are generated for an element, or 0 and false.
func (c *Catalog) attemptOf(e *Element, name string) (int, bool) {
	parent, words, label, _ := c.nameParts(e)
	attempt, _ := strconv.Atoi(name[len(strings.TrimRight(name, digits)):])
	if name != numberedName(parent.Name, words, label, attempt) {
		return 0, false
	}
	return attempt, true
}

func (c *Catalog) countPartitions(table ID) (n int) {
	for _, partition := range c.Partitions(table) {
		n += 1 + c.countPartitions(partition.ID)
	}
	return n
}
