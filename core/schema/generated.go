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
	return c.freeName(e, parent, words, label, namespace, nil)
}

// freeName returns the first numbered name that is e's own, or is neither another element's nor among those taken.
func (c *Catalog) freeName(e, parent *Element, words, label string, namespace Kind, taken []string) string {
	for attempt := 0; ; attempt++ {
		name := numberedName(parent.Name, words, label, attempt)
		if other := c.Find(parent.Parent, namespace, name); (other == nil || other.ID == e.ID) && !slices.Contains(taken, name) {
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
	case KindUnique:
		return parent, indexWords(c.Names(slices.Concat(e.Key().Columns, e.Key().Include))), "key", ClassNames | AnyConstraint
	case KindForeignKey:
		return parent, strings.Join(c.Names(e.ForeignKey().Columns), "_"), "fkey", AnyConstraint
	case KindCheck:
		return parent, c.loneColumn(e), "check", AnyConstraint
	case KindExclusion:
		return parent, c.keyWords(e.Index()), "excl", ClassNames | AnyConstraint
	default:
		return parent, c.keyWords(e.Index()), "idx", ClassNames
	}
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

func (c *Catalog) keyWords(index *Index) string {
	var words []string
	for _, key := range index.Keys.Outputs {
		if key.Source != 0 {
			key.Name = c.Last(key.Source).Name
		}
		words = append(words, key.Name)
	}
	return indexWords(append(words, c.Names(index.Include)...))
}

// indexWords numbers repeated words, because they also name the index's own columns.
func indexWords(words []string) string {
	for i, word := range words {
		for n := 1; slices.Contains(words[:i], words[i]); n++ {
			words[i] = CutName(word, MaxNameBytes-len(strconv.Itoa(n))) + strconv.Itoa(n)
		}
	}
	return strings.Join(words, "_")
}
