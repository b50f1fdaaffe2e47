package schema

import (
	"reflect"
	"slices"
)

// SameElement reports whether two versions of an element, either of which may be nil, mean the same.
// The order of siblings and grantees, and the spelling of SQL, do not count.
func SameElement(a, b *Element) bool {
	return a == b || a != nil && b != nil && len(ChangedProperties(a, b)) == 0
}

// ChangedProperties names the fields in which two versions of an element differ, such as "Name" or "Default".
func ChangedProperties(a, b *Element) (names []string) {
	if a.Kind != b.Kind {
		return []string{"Kind"}
	}
	a.eachProperty(b, func(name string, ours, theirs reflect.Value) {
		if !sameValue(ours, theirs) {
			names = append(names, name)
		}
	})
	return names
}

// eachProperty visits the fields of two elements of one kind in pairs, those of their definitions too.
func (e *Element) eachProperty(other *Element, visit func(name string, ours, theirs reflect.Value)) {
	var walk func(ours, theirs reflect.Value)
	walk = func(ours, theirs reflect.Value) {
		for i := range ours.NumField() {
			switch field := ours.Type().Field(i); {
			case field.Name == "Rank", field.Name == "Grantees", !field.IsExported():
			case field.Name == "Def":
				if e.Def != nil && other.Def != nil {
					walk(reflect.ValueOf(e.Def).Elem(), reflect.ValueOf(other.Def).Elem())
				}
			case field.Anonymous:
				walk(ours.Field(i), theirs.Field(i))
			default:
				visit(field.Name, ours.Field(i), theirs.Field(i))
			}
		}
	}
	walk(reflect.ValueOf(e).Elem(), reflect.ValueOf(other).Elem())
}

func sameValue(a, b reflect.Value) bool {
	switch ours := a.Interface().(type) {
	case SQL:
		theirs := b.Interface().(SQL)
		return ours.Same(theirs) && slices.EqualFunc(ours.Outputs, theirs.Outputs, func(x, y Output) bool { return x.Name == y.Name })
	case Type:
		return ours.Same(b.Interface().(Type))
	case []Param:
		return slices.EqualFunc(ours, b.Interface().([]Param), func(x, y Param) bool {
			return x.Mode == y.Mode && x.Name == y.Name && x.Type.Same(y.Type) && x.Default.Same(y.Default)
		})
	case Options:
		return sameSet(ours, b.Interface().(Options))
	case []DefaultGrant:
		return sameSet(ours, b.Interface().([]DefaultGrant))
	}
	return a.Kind() == reflect.Slice && a.Len()+b.Len() == 0 || reflect.DeepEqual(a.Interface(), b.Interface())
}

func sameSet[S ~[]T, T comparable](a, b S) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x T) bool { return !slices.Contains(b, x) })
}

// Differing lists the elements that are not the same in two catalogs of one project, as a has them or else b.
func Differing(a, b *Catalog) (found []*Element) {
	for e := range a.Tree(0) {
		if !SameElement(e, b.Get(e.ID)) {
			found = append(found, e)
		}
	}
	for e := range b.Tree(0) {
		if a.Get(e.ID) == nil {
			found = append(found, e)
		}
	}
	return found
}
