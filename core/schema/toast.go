package schema

import (
	"slices"
	"strconv"
	"strings"
)

// IsToast reports whether an option is stored on a relation's TOAST table, and so is lost if there is none.
func (o Option) IsToast() bool { return strings.HasPrefix(o.Name, "toast.") }

// WithoutToast returns a copy that lacks the options of the TOAST table.
func (o Options) WithoutToast() Options { return slices.DeleteFunc(slices.Clone(o), Option.IsToast) }

// toastThreshold is TOAST_TUPLE_THRESHOLD for pages of 8 kB.
const toastThreshold = 2032

// NeedsToast reports whether PostgreSQL gives a TOAST table to a relation with these columns.
// It is true where only a server can tell.
func (c *Catalog) NeedsToast(columns []*Element) bool {
	toastable, unbounded, size := false, false, 0
	for _, e := range columns {
		if e.Column().Virtual {
			continue
		}
		t := c.TypeOf(e)
		usual := c.DefaultStorage(t)
		if t.IsZero() || usual == "" {
			return true
		}
		storage, _ := e.Column().Settings.Get("storage")
		toastable = toastable || usual != "plain" && storage != "plain"
		width, align := c.greatestWidth(t, usual == "plain")
		unbounded = unbounded || width == 0
		size = roundUp(size, align) + width
	}
	const header = 23
	return toastable && (unbounded || roundUp(header+(len(columns)+7)/8, 8)+roundUp(size, 8) > toastThreshold)
}

// fixedWidths has the length and alignment of the plain types for which these are not 4 bytes.
var fixedWidths = map[string][2]int{
	"boolean": {1, 1}, "smallint": {2, 2}, "uuid": {16, 1}, "name": {64, 1}, "macaddr": {6, 4}, "macaddr8": {8, 4},
	"bigint": {8, 8}, "double precision": {8, 8}, "money": {8, 8}, "interval": {16, 8},
	"timestamp without time zone": {8, 8}, "timestamp with time zone": {8, 8}, "time without time zone": {8, 8}, "time with time zone": {12, 8},
	"point": {16, 8}, "line": {24, 8}, "circle": {24, 8}, "lseg": {32, 8}, "box": {32, 8}, "tsquery": {0, 4},
}

// greatestWidth returns the most bytes that a value takes in UTF-8, or 0 if its type sets no limit, and its alignment.
func (c *Catalog) greatestWidth(t Type, plain bool) (width, align int) {
	parts := t.Parts()
	if plain {
		if e := c.Last(t.Element); e != nil && e.Kind == KindDomain {
			return c.greatestWidth(e.Column().Type, plain)
		}
		if fixed, listed := fixedWidths[parts.Base]; listed && t.Element == 0 {
			return fixed[0], fixed[1]
		}
		return 4, 4
	}
	precision, _, _ := strings.Cut(parts.Modifiers, ",")
	n, err := strconv.Atoi(precision)
	switch {
	case err != nil || parts.Array:
		return 0, 4
	case parts.Base == "numeric":
		return 8 + (n+6)/4*2, 4
	case strings.HasPrefix(parts.Base, "bit"):
		return 8 + (n+7)/8, 4
	}
	return 4 + 4*n, 4
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
