package ops

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// Conversion is what becomes of stored values when their type changes.
type Conversion uint8

// The conversions, from harmless to harmful.
const (
	Relabels Conversion = iota // the stored bytes stay
	Widens                     // every value converts exactly
	MayFail                    // a value converts exactly or stops the statement
	Rounds                     // a value may change without an error
)

// Each ladder lists types in widening order: a later one holds every value of an earlier one.
var (
	integerLadder = []string{"smallint", "integer", "bigint", "numeric"}
	floatLadder   = []string{"smallint", "real", "double precision"}
	timeLadder    = []string{"date", "timestamp without time zone", "timestamp with time zone"}
	stringTypes   = []string{"character", "character varying", "text"}
	// textLike are the other types whose values may end in spaces that count.
	textLike    = []string{"citext", "name", "json", "xml"}
	numberTypes = slices.Concat(integerLadder, floatLadder)
)

// Convert classifies a change of type.
func Convert(c *schema.Catalog, from, to schema.Type) Conversion {
	if from.Same(to) {
		return Relabels
	}
	a, b := Underlying(c, from), Underlying(c, to)
	conversion := convertParts(a.Parts(), b.Parts())
	if enum := c.Last(b.Element); enum != nil && enum.Kind == schema.KindEnum {
		return MayFail // a value is matched by its text, or the cast fails
	}
	if attributes := recastOf(c, a, b); len(attributes.pairs) > 0 && a.IsArray() == b.IsArray() {
		return attributes.conversion(c)
	}
	if b.Element != 0 || b != to {
		return max(conversion, MayFail)
	}
	if b.IsArray() {
		return max(conversion, Widens)
	}
	return conversion
}

func mayHoldFloats(c *schema.Catalog, t schema.Type) bool {
	t = Underlying(c, t)
	if t.Element != 0 {
		return c.Last(t.Element).Kind != schema.KindEnum
	}
	return slices.Contains([]string{"real", "double precision", "point", "line", "lseg", "box", "path", "polygon", "circle"}, t.Parts().Base)
}

func isText(p schema.TypeParts) bool { return p.Base == "text" || p.Base == "character varying" }

// readsExactly are the types that either keep all of a text's meaning or reject it. Others lose some: date drops the time of day, real
// drops digits, name truncates, and bytea reads backslashes as escapes.
var readsExactly = slices.Concat(integerLadder, []string{"boolean", "uuid", "json", "xml", "citext", "inet", "bit varying"})

func convertParts(a, b schema.TypeParts) Conversion {
	climbs := func(ladder []string) bool {
		at := slices.Index(ladder, a.Base)
		return at >= 0 && at < slices.Index(ladder, b.Base)
	}
	_, scale := size(b)
	whole := slices.Contains(integerLadder[:3], a.Base) || a.Base == "numeric" && strings.HasSuffix(a.Modifiers, ",0")
	switch {
	case b.Array && b.Modifiers != "" && slices.Contains(stringTypes, b.Base) && (a.Base != b.Base || convertModifiers(a, b) > Widens):
		return Rounds // an element's trailing spaces are cut
	case a.Array != b.Array && (slices.Contains(stringTypes, b.Base) || b.Modifiers == "" && slices.Contains(readsExactly, b.Base)):
		return MayFail
	case a.Array != b.Array:
		return Rounds
	case a.Base == b.Base || isText(a) && isText(b):
		return convertModifiers(a, b)
	case b.Modifiers == "" && (isText(b) || climbs(integerLadder) || climbs(floatLadder) || climbs(timeLadder)),
		a.Base == "integer" && b.Base == "double precision":
		return Widens
	case whole && slices.Contains(integerLadder, b.Base) && scale >= 0, slices.Contains(stringTypes, b.Base),
		slices.Contains(stringTypes, a.Base) && b.Modifiers == "" && slices.Contains(readsExactly, b.Base), a.Base == "boolean":
		return MayFail
	}
	return Rounds
}

func size(p schema.TypeParts) (length, scale int) {
	first, second, _ := strings.Cut(p.Modifiers, ",")
	length, _ = strconv.Atoi(first)
	scale, _ = strconv.Atoi(second)
	return length, scale
}

func convertModifiers(a, b schema.TypeParts) Conversion {
	oldLength, oldScale := size(a)
	newLength, newScale := size(b)
	grows := a.Modifiers != "" && newLength-newScale >= oldLength-oldScale
	switch {
	case b.Modifiers == "" || a.Modifiers == b.Modifiers:
		return Relabels
	case b.Base == "numeric" && (a.Modifiers == "" || newScale < oldScale), b.Base == "interval", strings.HasPrefix(b.Base, "time") && !grows:
		return Rounds
	case !grows, b.Base == "bit":
		return MayFail
	case b.Base == "character" || newScale != oldScale:
		return Widens
	}
	return Relabels
}

// Underlying looks through domains.
func Underlying(c *schema.Catalog, t schema.Type) schema.Type {
	domain := c.Last(t.Element)
	if domain == nil || domain.Kind != schema.KindDomain {
		return t
	}
	base := Underlying(c, domain.Column().Type)
	if t.IsArray() {
		base.Text += "[]"
	}
	return base
}

// explicitCast returns the casts that ALTER COLUMN TYPE needs after the column's name, if any. They name no length,
// because an explicit cast silently truncates long text where an assignment fails.
func (w *Script) explicitCast(from, to schema.Type) ddl.Text {
	from, to = Underlying(w.Catalog, from), Underlying(w.Catalog, to)
	a, b := from.Parts(), to.Parts()
	both := func(family []string) bool { return slices.Contains(family, a.Base) && slices.Contains(family, b.Base) }
	array := w.If(b.Array, "[]")
	// Only the cast to text takes the padding off a character(n).
	unpadded := w.If(a.Base == "character", "::text%v", w.If(a.Array, "[]"))
	var asText ddl.Text
	switch {
	case a.Array && b.Array && !slices.Contains(stringTypes, b.Base):
		asText = "::text[]"
	case a.Array && !b.Array, !a.Array && !slices.Contains(stringTypes, a.Base):
		asText = "::text"
	}
	switch {
	case a.Array == b.Array && (from.SameBase(to) || both(numberTypes) || both(timeLadder) || both(stringTypes)):
		return ""
	case slices.Contains(stringTypes, b.Base) && !b.Array:
		return ""
	case slices.Contains(stringTypes, b.Base):
		return asText + "::text[]"
	case isBits(b) && isBits(a) && a.Array == b.Array:
		return "::varbit" + array
	case isBits(b):
		return cmp.Or(asText, unpadded) + "::varbit" + array
	case (from.Element != 0 || to.Element != 0) && !slices.Contains(stringTypes, a.Base), w.lacksCast(from, to):
		return w.F("::text%v::%v", w.If(a.Array && b.Array, "[]"), to)
	}
	return unpadded + w.F("::%v", to)
}

func isBits(p schema.TypeParts) bool { return p.Base == "bit" || p.Base == "bit varying" }

func (w *Script) lacksCast(from, to schema.Type) bool {
	a, b := from.Parts().Base, to.Parts().Base
	// PostgreSQL 18 is the first to cast between integers and bytes.
	isNew := a == "bytea" && slices.Contains(integerLadder[:3], b) || b == "bytea" && slices.Contains(integerLadder[:3], a)
	return isNew && w.engine < 18 || (typing.Rules{Catalog: w.Catalog}).LacksCast(typing.Of(from).Bare(), typing.Of(to).Bare())
}
