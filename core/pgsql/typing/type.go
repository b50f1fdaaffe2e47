// Package typing follows PostgreSQL's rules for types: which casts are implicit, which overload a call means, and
// which ways to write a constant give the same value. It reads no SQL.
package typing

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// Type is the type of a value. The zero Type is one that cannot be known offline.
type Type struct {
	// Base is as in schema.TypeParts, and empty for an element.
	Base      string
	Element   schema.ID
	Array     bool
	Modifiers string
}

// The types that the rules themselves mention. Untyped is that of a string constant or NULL
// before its context gives it one.
var (
	Untyped  = Type{Base: "unknown"}
	Text     = Type{Base: "text"}
	Varchar  = Type{Base: "character varying"}
	Boolean  = Type{Base: "boolean"}
	Integer  = Type{Base: "integer"}
	Bigint   = Type{Base: "bigint"}
	Numeric  = Type{Base: "numeric"}
	Record   = Type{Base: "record"}
	Regclass = Type{Base: "regclass"}
)

// Of converts a declared type.
func Of(t schema.Type) Type {
	if t.IsZero() {
		return Type{}
	}
	if integer, ok := t.Serial(); ok {
		t = integer
	}
	parts := t.Parts()
	if t.Element != 0 {
		return Type{Element: t.Element, Array: parts.Array}
	}
	return Type{Base: parts.Base, Array: parts.Array, Modifiers: parts.Modifiers}
}

// IsZero reports whether the type is not known.
func (t Type) IsZero() bool { return t.Base == "" && t.Element == 0 }

// Bare returns the type without its length or precision.
func (t Type) Bare() Type {
	t.Modifiers = ""
	return t
}

// Item returns the type of an array's items.
func (t Type) Item() Type {
	t.Array = false
	return t
}

// ArrayOf returns the type of an array of t.
func (t Type) ArrayOf() Type {
	t.Array = !t.IsZero()
	return t
}

// Rules applies PostgreSQL's rules to built-in types and to those of a catalog.
type Rules struct{ Catalog *schema.Catalog }

// Kind returns the kind of the element that a type is; 0 for an array or a built-in type.
func (r Rules) Kind(t Type) schema.Kind {
	if t.Element == 0 || t.Array || r.Catalog.Last(t.Element) == nil {
		return 0
	}
	return r.Catalog.Last(t.Element).Kind
}

// Underlying returns the base type below any domains, without its length or precision.
func (r Rules) Underlying(t Type) Type {
	for r.Kind(t) == schema.KindDomain {
		t = Of(r.Catalog.Last(t.Element).Column().Type)
	}
	return t.Bare()
}

// IsRow reports whether values of a type have fields that the catalog holds.
func (r Rules) IsRow(t Type) bool { return r.Kind(t).Is(schema.KindComposite | schema.AnyRelation) }

// Understands reports whether the casts and operators of a type are known.
func (r Rules) Understands(t Type) bool { return r.facts(r.Underlying(t).Item()).category != 0 }

// MayCollate reports whether values of a type may have a collation.
func (r Rules) MayCollate(t Type) bool {
	category := r.facts(r.Underlying(t).Item()).category
	return category == stringCategory || category == 0
}

// IsNumber reports whether a type is an integer, a numeric or a float.
func IsNumber(t Type) bool {
	return !t.Array && slices.Contains([]string{"smallint", "integer", "bigint", "numeric", "real", "double precision"}, t.Base)
}

// The categories of pg_type that the rules single out.
const (
	arrayCategory  = 'A'
	rowCategory    = 'C'
	enumCategory   = 'E'
	rangeCategory  = 'R'
	stringCategory = 'S'
)

func (r Rules) facts(t Type) typeFacts {
	switch kind := r.Kind(t); {
	case t.Array:
		return typeFacts{category: arrayCategory}
	case kind == schema.KindDomain:
		return typeFacts{category: r.facts(r.Underlying(t)).category}
	case kind == schema.KindEnum:
		return typeFacts{category: enumCategory}
	case kind == schema.KindRange:
		return typeFacts{category: rangeCategory, subtype: Of(r.Catalog.Last(t.Element).Range().Subtype).Bare()}
	case r.IsRow(t):
		return typeFacts{category: rowCategory}
	}
	if known := typesNamed(t.Base); len(known) > 0 {
		return known[0]
	}
	return typeFacts{}
}

// IsDefaultClass reports whether an index key of a type gets an operator class without naming it.
func (r Rules) IsDefaultClass(class string, key Type) bool {
	key = r.Underlying(key)
	return slices.ContainsFunc(classTypes(class), func(t Type) bool {
		return t == key || t == Text && key == Varchar || t.IsPolymorphic() || t == Record
	})
}
