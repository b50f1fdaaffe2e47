package typing

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// IsPolymorphic reports whether the type is anyelement or one of its kin.
func (t Type) IsPolymorphic() bool {
	family, _ := t.polymorphism()
	return family >= 0
}

// polymorphism splits anycompatiblearray and its like into a family, 0 or 1, and a shape. Other types have family -1.
func (t Type) polymorphism() (family int, shape string) {
	shape, ok := strings.CutPrefix(t.Base, "any")
	if shape, compatible := strings.CutPrefix(shape, "compatible"); ok && compatible {
		return 1, shape
	}
	if ok && shape != "" {
		return 0, shape
	}
	return -1, ""
}

// instance is what the arguments of one call make of each family of polymorphic types.
type instance [2]struct{ item, span Type }

// instantiate reports false if the arguments do not agree with the parameters or with each other.
func (r Rules) instantiate(params, args []Type) (instance, bool) {
	var in instance
	var compatible []Type
	for i, param := range params {
		family, shape := param.polymorphism()
		if family < 0 || args[i].IsZero() || args[i] == Untyped {
			continue
		}
		item, span, ok := r.itemOf(args[i].Bare(), shape)
		if !span.IsZero() {
			in[family].span = span
		}
		switch {
		case !ok, family == 0 && !in[0].item.IsZero() && in[0].item != item:
			return in, false
		case family == 0:
			in[0].item = item
		default:
			compatible = append(compatible, item)
		}
	}
	in[1].item = r.Common(compatible)
	if len(compatible) == 0 && !slices.ContainsFunc(args, Type.IsZero) {
		in[1].item = Text
	}
	for _, item := range compatible {
		if !r.Implicit(item, in[1].item) {
			return in, false
		}
	}
	for _, param := range params {
		if family, shape := param.polymorphism(); family >= 0 && !r.fitsShape(in[family].item, shape) {
			return in, false
		}
	}
	return in, true
}

func (r Rules) fitsShape(item Type, shape string) bool {
	switch shape {
	case "enum":
		return r.Kind(item) == schema.KindEnum
	case "nonarray", "array":
		return !r.Underlying(item).Array
	}
	return true
}

// itemOf returns the element type that an argument of some shape implies, and its range type if it has one.
func (r Rules) itemOf(arg Type, shape string) (item, span Type, ok bool) {
	base := r.Underlying(arg)
	switch shape {
	case "array":
		return base.Item(), Type{}, base.Array
	case "range", "multirange":
		facts := r.facts(base)
		multi := strings.HasSuffix(base.Base, "multirange")
		if multi {
			base = facts.counterpart
		}
		return facts.subtype, base, facts.category == rangeCategory && multi == (shape == "multirange")
	}
	return arg, Type{}, true
}

// concrete returns the type that a parameter or result has in one call.
func (r Rules) concrete(t Type, in instance) Type {
	family, shape := t.polymorphism()
	switch {
	case family < 0:
		return t
	case shape == "array":
		return in[family].item.ArrayOf()
	case shape == "range":
		return in[family].span
	case shape == "multirange":
		return r.facts(in[family].span).counterpart
	}
	return in[family].item
}
