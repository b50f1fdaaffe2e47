package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxNameBytes is the length at which PostgreSQL cuts a name.
const MaxNameBytes = 63

// CutName cuts a name to at most so many bytes, at the edge of a character.
func CutName(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	for limit > 0 && !utf8.RuneStart(name[limit]) {
		limit--
	}
	return name[:limit]
}

// ObjectName joins the parts of a generated name as PostgreSQL does, shortening the longer one until it fits.
func ObjectName(first, second, label string) string {
	room := MaxNameBytes - len(label) - 1
	if second != "" {
		room--
	}
	a, b := len(first), len(second)
	for a+b > room {
		if a > b {
			a--
		} else {
			b--
		}
	}
	if second == "" {
		return CutName(first, a) + "_" + label
	}
	return CutName(first, a) + "_" + CutName(second, b) + "_" + label
}

// GeneratedName returns the name that PostgreSQL would give to an unnamed constraint, index or owned sequence.
func (c *Catalog) GeneratedName(e *Element) string {
	parent, words, label, namespace := c.nameParts(e)
	return c.freeName(e.ID, parent, words, label, namespace, nil)
}

// freeName returns the first numbered name that is neither another element's nor among those taken.
func (c *Catalog) freeName(own ID, parent *Element, words, label string, namespace Kind, taken []string) string {
	for attempt := 0; ; attempt++ {
		name := numberedName(parent.Name, words, label, attempt)
		if other := c.Find(parent.Parent, namespace, name); (other == nil || other.ID == own) && !slices.Contains(taken, name) {
			return name
		}
	}
}

func numberedName(first, second, label string, attempt int) string {
	if attempt > 0 {
		label += strconv.Itoa(attempt)
	}
	return ObjectName(first, second, label)
}

// HasPlainName reports whether e has the name that PostgreSQL would try first.
func (c *Catalog) HasPlainName(e *Element) bool {
	parent, words, label, _ := c.nameParts(e)
	return e.Name == ObjectName(parent.Name, words, label)
}

func (c *Catalog) nameParts(e *Element) (parent *Element, words, label string, namespace Kind) {
	parent = c.Last(e.Parent)
	switch e.Kind {
	case KindSequence:
		column := c.Last(e.Sequence().OwnedBy)
		return c.Last(column.Parent), column.Name, "seq", ClassNames
	case KindPrimaryKey:
		return parent, "", "pkey", ClassNames | AnyConstraint
	case KindForeignKey:
		return parent, strings.Join(c.Names(e.ForeignKey().Columns), "_"), "fkey", AnyConstraint
	case KindCheck:
		return parent, c.loneColumn(e), "check", AnyConstraint
	default:
		label, namespace = indexLabel(e.Kind)
		return parent, strings.Join(c.IndexColumnNames(e), "_"), label, namespace
	}
}

func indexLabel(kind Kind) (label string, namespace Kind) {
	switch kind {
	case KindUnique:
		return "key", ClassNames | AnyConstraint
	case KindExclusion:
		return "excl", ClassNames | AnyConstraint
	default:
		return "idx", ClassNames
	}
}

// NameAfterColumns is GeneratedName for a new index, unique constraint or exclusion constraint whose own columns have these names.
func (c *Catalog) NameAfterColumns(kind Kind, table *Element, columns []string) string {
	label, namespace := indexLabel(kind)
	return c.freeName(0, table, strings.Join(columns, "_"), label, namespace, nil)
}

// Names returns the names of some elements.
func (c *Catalog) Names(ids []ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = c.Last(id).Name
	}
	return names
}

// loneColumn returns the name of the only column that a check reads, if there is just one.
func (c *Catalog) loneColumn(check *Element) string {
	columns := slices.DeleteFunc(check.Uses(), func(id ID) bool { return c.Last(id).Kind != KindColumn || c.Last(id).Parent != check.Parent })
	if len(columns) != 1 {
		return ""
	}
	return c.Last(columns[0]).Name
}

// IndexColumnNames returns the names that a new index or key gives to its own columns. Repeated ones are numbered.
func (c *Catalog) IndexColumnNames(e *Element) (names []string) {
	if key := e.Key(); key != nil {
		names = c.Names(slices.Concat(key.Columns, key.Include))
	} else {
		for _, key := range e.Index().Keys.Outputs {
			if key.Source != 0 {
				key.Name = c.Last(key.Source).Name
			}
			names = append(names, key.Name)
		}
		names = append(names, c.Names(e.Index().Include)...)
	}
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			names[i] = CutName(name, MaxNameBytes-len(strconv.Itoa(n))) + strconv.Itoa(n)
		}
	}
	return names
}
