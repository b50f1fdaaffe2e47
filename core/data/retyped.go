package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// ambiguity is a change to a column's type under which a value as it was written may be stored as another.
type ambiguity struct {
	reason string
	// isSafe, if set, reports whether a constant is sure to keep its value.
	isSafe func(value string) bool
}

func (d ambiguity) holdsFor(c cell) bool {
	value, isConstant := c.value()
	return !c.isNull() && !c.isDefault() && (!isConstant || d.isSafe == nil || !d.isSafe(value))
}

// ambiguities follows a column through each of its types. A database that has the rows read them as the first type and then cast them,
// and a new one reads them as the last.
func (m *repairer) ambiguities(was, is *schema.Element) (ambiguities []ambiguity) {
	from := was.Column().Type
	if from.IsZero() {
		return nil
	}
	if change := m.changeWithin(from, false); change != "" {
		ambiguities = append(ambiguities, ambiguity{reason: fmt.Sprintf("the values of %s were written before %s", m.then.Describe(was), change)})
	}
	for _, to := range append(m.between.types(was.ID), is.Column().Type) {
		if a, b := m.underlying(from), m.underlying(to); !readsAlike(a, b) {
			d := ambiguity{reason: fmt.Sprintf("%s was cast from %s to %s, which may read a value differently",
				m.then.Describe(was), pgsql.TypeName(m.between.Catalog, from), pgsql.TypeName(m.between.Catalog, to))}
			switch enum := m.then.Get(a.Element); {
			case a.IsArray() || b.IsArray():
			case enum == nil && ops.Convert(m.between.Catalog, a, b) < ops.Rounds:
				d.isSafe = safeUnderCast(a.Parts(), b.Parts())
			case enum != nil && enum.Kind == schema.KindEnum && isText(b.Parts()):
				labels := m.changedLabels(a)
				d.isSafe = func(value string) bool { return labels[value] == nil }
			}
			ambiguities = append(ambiguities, d)
		}
		from = to
	}
	return ambiguities
}

func (m *repairer) underlying(t schema.Type) schema.Type { return ops.Underlying(m.between.Catalog, t) }

// changeWithin says what has changed inside a composite type, whose values give their attributes by position.
func (m *repairer) changeWithin(t schema.Type, nested bool) string {
	e := m.then.Get(m.underlying(t).Element)
	if e == nil || m.now.Get(e.ID) == nil {
		return ""
	}
	if nested && m.changedLabels(t) != nil {
		return "the values of " + m.then.Describe(e) + " changed"
	}
	attributes, changed := m.then.Columns(e.ID), "the attributes of "+m.then.Describe(e)+" changed"
	if !slices.Equal(schema.IDs(attributes), schema.IDs(m.now.Columns(e.ID))) {
		return changed
	}
	for _, was := range attributes {
		from := was.Column().Type
		_, rewritten := m.between.dataChange(was.ID)
		if rewritten || slices.ContainsFunc(m.between.types(was.ID), func(to schema.Type) bool { return !readsAlike(from, to) }) {
			return changed
		}
		if change := m.changeWithin(from, true); change != "" {
			return change
		}
	}
	return ""
}

func isText(p schema.TypeParts) bool { return p.Base == "text" || p.Base == "character varying" }

func isInteger(p schema.TypeParts) bool {
	_, is := schema.IntegerLimit(p.Base)
	return is
}

// readsAlike reports whether any value that both types take is the same in the second, whether it is read or cast.
func readsAlike(from, to schema.Type) bool {
	a, b := from.Parts(), to.Parts()
	return from.Same(to) || from.Element == 0 && to.Element == 0 && a.Array == b.Array && (isInteger(a) && isInteger(b) || isText(a) && isText(b) ||
		a.Base == b.Base && (a.Base == "bit varying" || a.Base == "character" && b.Modifiers != ""))
}

var (
	plainNumber = text.Pattern(`^(0|-?[1-9]\d*|-?0\.\d*[1-9]\d*|0\.0+|-?[1-9]\d*\.\d+)$`)
	plainDate   = text.Pattern(`^\d{4}-\d\d-\d\d$`)
	plainTime   = text.Pattern(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?$`)
	plainUUID   = text.Pattern(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// safeUnderCast returns a test for the constants that the first type stores exactly as they are written.
func safeUnderCast(a, b schema.TypeParts) func(string) bool {
	switch {
	case isInteger(a), a.Base == "numeric":
		_, digits, _ := strings.Cut(a.Modifiers, ",")
		scale, _ := strconv.Atoi(digits)
		return func(value string) bool {
			_, fraction, _ := strings.Cut(value, ".")
			isPadded := len(fraction) < scale && b.Base == "numeric" && b.Modifiers != ""
			return plainNumber().MatchString(value) && (len(fraction) == scale || isPadded || a.Base == "numeric" && a.Modifiers == "")
		}
	case a.Base == "character" && isText(b):
		return func(value string) bool { return !strings.HasSuffix(value, " ") }
	case a.Base == "boolean" && isText(b):
		return func(value string) bool { return value == "true" || value == "false" }
	case a.Base == "uuid" && isText(b):
		return plainUUID().MatchString
	case a.Base == "json" && isText(b):
		return func(string) bool { return true }
	case a.Base == "date":
		return plainDate().MatchString
	case strings.HasPrefix(a.Base, "timestamp") && strings.HasPrefix(b.Base, "timestamp"):
		return plainTime().MatchString
	}
	return nil
}
