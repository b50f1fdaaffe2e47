package schema

import (
	"cmp"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
)

// Type is a data type as its author wrote it.
type Type struct {
	Text string
	// Element is the type, or the relation whose row type it is, when an oplog holds it.
	Element ID
}

// IsZero reports whether there is no type.
func (t Type) IsZero() bool { return t.Text == "" }

// IsArray reports whether the type is an array of any number of dimensions.
func (t Type) IsArray() bool { return t.Parts().Array }

// Same reports whether two types are the same, however they are written.
func (t Type) Same(other Type) bool {
	if t.Element != 0 || other.Element != 0 {
		return t.Element == other.Element && t.IsArray() == other.IsArray()
	}
	return t.Text == other.Text || t.Parts() == other.Parts() && t.mayShareSchema(other)
}

// mayShareSchema is false only for two types that name different schemas.
func (t Type) mayShareSchema(other Type) bool {
	if !strings.Contains(t.Text, ".") || !strings.Contains(other.Text, ".") {
		return true
	}
	home := func(t Type) string { return strings.Trim(typeSchema().FindString(t.Text), `". `) }
	return strings.EqualFold(home(t), home(other))
}

// SameBase is Same with lengths and precisions left out, as in a routine's signature.
func (t Type) SameBase(other Type) bool {
	a, b := t.Parts(), other.Parts()
	return t.Element == other.Element && a.Array == b.Array && (t.Element != 0 || a.Base == b.Base && t.mayShareSchema(other))
}

// TypeParts is a type in PostgreSQL's own form, without its schema.
type TypeParts struct {
	Base string // "character varying", "timestamp with time zone"
	// Modifiers is the text in the parentheses, such as "10,2"; for an interval, its fields come first.
	Modifiers string
	Array     bool
}

var typeAliases = map[string]string{
	"int": "integer", "int4": "integer", "int2": "smallint", "int8": "bigint", "bool": "boolean",
	"float": "double precision", "float8": "double precision", "float4": "real",
	"decimal": "numeric", "dec": "numeric", "varbit": "bit varying",
	"varchar": "character varying", "char varying": "character varying", "nchar varying": "character varying",
	"national character varying": "character varying", "national char varying": "character varying",
	"char": "character", "nchar": "character", "national character": "character", "national char": "character",
	"bpchar":    "character",
	"timestamp": "timestamp without time zone", "timestamptz": "timestamp with time zone",
	"time": "time without time zone", "timetz": "time with time zone",
}

var (
	arraySuffix = text.Pattern(`(?i)(\s*\[\s*\d*\s*\]|\s+array\b)+$`)
	typeSchema  = text.Pattern(`^("([^"]|"")*"|[^".(]+)\s*\.\s*`)
	plainName   = text.Pattern(`^"[a-z_][a-z0-9_]*"$`)
)

// Parts splits and normalises the type's text.
func (t Type) Parts() TypeParts {
	var p TypeParts
	text := strings.TrimSpace(t.Text)
	if strings.HasSuffix(text, "]") || len(text) > 5 && strings.EqualFold(text[len(text)-5:], "array") {
		bare := arraySuffix().ReplaceAllString(text, "")
		text, p.Array = bare, bare != text
	}
	if strings.Contains(text, ".") {
		text = typeSchema().ReplaceAllString(text, "")
	}
	if open, end := strings.LastIndexByte(text, '('), strings.LastIndexByte(text, ')'); open > strings.LastIndexByte(text, '"') && end > open {
		p.Modifiers = strings.ToLower(strings.ReplaceAll(text[open+1:end], " ", ""))
		text = strings.TrimSpace(text[:open] + " " + text[end+1:])
	}
	switch {
	case text == `"char"`, strings.HasPrefix(text, `"`) && !plainName().MatchString(text):
		p.Base = text
		return p
	case strings.ContainsAny(text, " \t\r\n"):
		text = strings.Join(strings.Fields(text), " ")
	}
	written := strings.ToLower(text)
	p.Base = strings.Trim(written, `"`)
	if item, ok := strings.CutPrefix(p.Base, "_"); ok && t.Element == 0 {
		p.Base, p.Array = item, true // PostgreSQL's own name for an array type, such as _int4
	}
	if base, ok := typeAliases[p.Base]; ok {
		p.Base = base
	}
	p.impliedModifiers(written)
	return p
}

// impliedModifiers fills in what the SQL standard's type names imply.
func (p *TypeParts) impliedModifiers(written string) {
	switch {
	case written == "float" && p.Modifiers != "":
		if precision, _ := strconv.Atoi(p.Modifiers); precision <= 24 {
			p.Base = "real"
		}
		p.Modifiers = ""
	case p.Modifiers == "" && (written == "bit" || p.Base == "character" && !strings.Contains(written, "bpchar")):
		p.Modifiers = "1"
	case p.Base == "numeric" && p.Modifiers != "" && !strings.Contains(p.Modifiers, ","):
		p.Modifiers += ",0"
	case p.Modifiers != "" && (p.Base == "geometry" || p.Base == "geography"):
		p.Modifiers = spatialModifiers(p.Base, p.Modifiers)
	case strings.HasPrefix(p.Base, "interval "):
		p.Base, p.Modifiers = "interval", strings.TrimSpace(p.Base[len("interval "):]+" "+p.Modifiers)
	}
}

// spatialModifiers formats a PostGIS type's shape and SRID as the server does.
func spatialModifiers(base, written string) string {
	shape, srid, _ := strings.Cut(strings.ReplaceAll(written, "'", ""), ",")
	number, err := strconv.Atoi(cmp.Or(srid, "0"))
	switch {
	case err != nil:
		return written
	case number > 0:
		return shape + "," + strconv.Itoa(number)
	case base == "geography":
		return shape + ",4326"
	case shape == "geometry":
		return ""
	}
	return shape
}

var serialTypes = map[string]string{
	"smallserial": "smallint", "serial2": "smallint", "serial": "integer", "serial4": "integer",
	"bigserial": "bigint", "serial8": "bigint",
}

// Serial returns the integer type behind a serial type, if this is one.
func (t Type) Serial() (Type, bool) {
	if t.Element != 0 || !strings.Contains(strings.ToLower(t.Text), "serial") {
		return t, false
	}
	parts := t.Parts()
	base, ok := serialTypes[parts.Base]
	return Type{Text: base}, ok && !parts.Array
}

// BaseDefault returns the default that PostgreSQL copies into a new domain over a type: that of the type, if it is a domain.
func (c *Catalog) BaseDefault(t Type) SQL {
	base := c.Get(t.Element)
	if base == nil || base.Kind != KindDomain || t.IsArray() {
		return SQL{}
	}
	if own := base.Column().Default; !own.IsZero() {
		return own
	}
	return c.BaseDefault(base.Column().Type)
}
