package typing

import "slices"

func findCast(from, to Type) castFacts {
	name := from.Base
	if from.Array {
		name += "[]"
	}
	for _, cast := range castsFrom(name) {
		if cast.target == to {
			return cast
		}
	}
	return castFacts{}
}

// Implicit reports whether PostgreSQL casts one type to another wherever that is needed.
func (r Rules) Implicit(from, to Type) bool { return r.castable(from, to, false) }

// Assignable reports whether PostgreSQL casts a value of one type that is stored in a column of another.
func (r Rules) Assignable(from, to Type) bool { return r.castable(from, to, true) }

func (r Rules) castable(from, to Type, assigned bool) bool {
	from, to = r.Underlying(from), r.Underlying(to)
	switch {
	case from.IsZero() || to.IsZero():
		return false
	case from == to, from == Untyped, to == Record && r.IsRow(from), from == Record && r.IsRow(to):
		return true
	case from.Array && to.Array:
		return r.castable(from.Item(), to.Item(), assigned)
	}
	if cast := findCast(from, to); cast.context != 0 {
		return cast.context == 'i' || assigned && cast.context == 'a'
	}
	return assigned && r.facts(to).category == stringCategory
}

// CallIsCast reports whether a call of a type's name, such as text(1), is a cast when no function fits exactly.
func (r Rules) CallIsCast(from, to Type) bool {
	from, to = r.Underlying(from), r.Underlying(to)
	if cast := findCast(from, to); cast.context != 0 {
		return cast.method != 'f'
	}
	return from == Untyped || from == to || r.facts(from).category == stringCategory || r.facts(to).category == stringCategory
}

// Common returns the type to which the branches of a CASE, a UNION and the like are all cast, or zero.
func (r Rules) Common(types []Type) Type {
	if len(types) == 0 || slices.ContainsFunc(types, Type.IsZero) {
		return Type{}
	}
	if first := types[0]; first != Untyped && !slices.ContainsFunc(types, func(t Type) bool { return t.Bare() != first.Bare() }) {
		if slices.ContainsFunc(types, func(t Type) bool { return t != first }) {
			return first.Bare()
		}
		return first
	}
	common := Untyped
	for _, t := range types {
		t = r.Underlying(t)
		switch {
		case t == Untyped || t == common:
		case common == Untyped:
			common = t
		case r.facts(t).category != r.facts(common).category:
			return Type{}
		case !r.facts(common).preferred && r.Implicit(common, t) && !r.Implicit(t, common):
			common = t
		}
	}
	if common == Untyped {
		return Text
	}
	return common
}

// LacksCast reports whether PostgreSQL is known to have no cast between two types, not even an explicit one.
func (r Rules) LacksCast(from, to Type) bool {
	from, to = r.Underlying(from), r.Underlying(to)
	if from.Array && to.Array {
		return r.LacksCast(from.Item(), to.Item())
	}
	return r.Understands(from) && r.Understands(to) && findCast(from, to).context == 0 && !r.CallIsCast(from, to)
}
