package schema

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// SameElement reports whether two versions of an element, either of which may be nil, mean the same. The order of
// siblings and grantees, and the way that SQL is written, do not count.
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

// property is a field of an element or of its definition. The fields of an embedded struct count as the outer one's.
type property struct {
	name  string
	index []int
}

// propertyLists caches propertiesOf by type.
var propertyLists sync.Map

func propertiesOf(t reflect.Type) []property {
	if list, cached := propertyLists.Load(t); cached {
		return list.([]property)
	}
	var list []property
	for _, field := range reflect.VisibleFields(t) {
		if field.IsExported() && !field.Anonymous && field.Name != "Rank" && field.Name != "Grantees" {
			list = append(list, property{field.Name, field.Index})
		}
	}
	propertyLists.Store(t, list)
	return list
}

// eachProperty visits the fields of two elements of one kind in pairs, those of their definitions too.
func (e *Element) eachProperty(other *Element, visit func(name string, ours, theirs reflect.Value)) {
	var walk func(ours, theirs reflect.Value)
	walk = func(ours, theirs reflect.Value) {
		for _, p := range propertiesOf(ours.Type()) {
			if p.name != "Def" {
				visit(p.name, ours.FieldByIndex(p.index), theirs.FieldByIndex(p.index))
			} else if e.Def != nil && other.Def != nil {
				walk(reflect.ValueOf(e.Def).Elem(), reflect.ValueOf(other.Def).Elem())
			}
		}
	}
	walk(reflect.ValueOf(e).Elem(), reflect.ValueOf(other).Elem())
}

// Equality is the one rule for comparing elements. It goes through their fields by reflection, so a new kind of element
// or a new field is compared without being listed anywhere. The zero value compares two versions within one project.
type Equality struct {
	// SameID, if set, compares ids, for elements of two catalogs. It does not apply to the ids inside SQL and types.
	SameID func(a, b ID) bool
	// AnyOutputNames leaves out the names of a query's columns, and those that an index's keys give to a generated name.
	AnyOutputNames bool
}

// SameDefinition reports whether two elements are of one kind and have the same Def, apart from the named fields.
func (q Equality) SameDefinition(a, b *Element, except ...string) bool {
	if a.Kind != b.Kind || a.Def == nil || b.Def == nil {
		return a.Kind == b.Kind && a.Def == b.Def
	}
	ours, theirs := reflect.ValueOf(a.Def).Elem(), reflect.ValueOf(b.Def).Elem()
	skipped := 0
	for _, p := range propertiesOf(ours.Type()) {
		// Callers mostly list the fields in order, which spares the search.
		if skipped < len(except) && except[skipped] == p.name || slices.Contains(except, p.name) {
			skipped++
		} else if !q.sameValue(ours.FieldByIndex(p.index), theirs.FieldByIndex(p.index)) {
			return false
		}
	}
	// The compiler does not see a name that a rename has left behind.
	if skipped != len(except) {
		panic(fmt.Sprintf("a %s lacks one of the fields %v", a.Kind, slices.Clone(except))) // the clone keeps callers' lists off the heap
	}
	return true
}

func sameValue(a, b reflect.Value) bool { return Equality{}.sameValue(a, b) }

// sameValue takes the fields' addresses, since Interface would copy a value to the heap.
func (q Equality) sameValue(a, b reflect.Value) bool {
	other := b.Addr().Interface()
	switch ours := a.Addr().Interface().(type) {
	case *bool, *string:
		return a.Equal(b)
	case *ID:
		return q.sameID(*ours, *other.(*ID))
	case *[]ID:
		return slices.EqualFunc(*ours, *other.(*[]ID), q.sameID)
	case *SQL:
		theirs := other.(*SQL)
		return ours.Same(*theirs) && (q.AnyOutputNames || slices.EqualFunc(ours.Outputs, theirs.Outputs, func(x, y Output) bool { return x.Name == y.Name }))
	case *Type:
		return ours.Same(*other.(*Type))
	case *[]Param:
		return slices.EqualFunc(*ours, *other.(*[]Param), func(x, y Param) bool {
			return x.Mode == y.Mode && x.Name == y.Name && x.Type.Same(y.Type) && x.Default.Same(y.Default)
		})
	case *Options:
		return sameSet(*ours, *other.(*Options))
	case *[]DefaultGrant:
		return sameSet(*ours, *other.(*[]DefaultGrant))
	}
	return a.Kind() == reflect.Slice && a.Len()+b.Len() == 0 || reflect.DeepEqual(a.Interface(), b.Interface())
}

func (q Equality) sameID(a, b ID) bool {
	if q.SameID == nil {
		return a == b
	}
	return q.SameID(a, b)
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

// IsOfDefinition reports whether a property that ChangedProperties names is one of the element's Def.
func (e *Element) IsOfDefinition(property string) bool {
	_, isCommon := reflect.TypeFor[Element]().FieldByName(property)
	return !isCommon
}

// Overwritten names the properties in which one side's change to an element is lost after the other side's.
// base is the element that both began with, first and second what each made of it alone, and result what both make of it.
// Lists whose items are set one by one, such as grants and options, are compared item by item.
func Overwritten(base, first, second, result *Element) (lost []string) {
	if base.Kind != first.Kind || base.Kind != second.Kind || base.Kind != result.Kind {
		return nil
	}
	values := map[string][]reflect.Value{}
	for _, version := range []*Element{base, second, result} {
		version.eachProperty(version, func(name string, value, _ reflect.Value) { values[name] = append(values[name], value) })
	}
	first.eachProperty(first, func(name string, changed, _ reflect.Value) {
		was, rival, is := values[name][0], values[name][1], values[name][2]
		if sameValue(was, changed) || sameValue(changed, is) {
			return
		}
		if items := itemsOf(changed); items != nil {
			if itemLost(itemsOf(was), items, itemsOf(is)) {
				lost = append(lost, name)
			}
		} else if !sameValue(was, rival) || sameValue(was, is) {
			lost = append(lost, name)
		}
	})
	return lost
}

// itemsOf gives a list whose items are set one by one, each under what it sets. It is nil for any other value.
func itemsOf(value reflect.Value) map[string]string {
	items := map[string]string{}
	switch list := value.Interface().(type) {
	case Options:
		for _, option := range list {
			items[option.Name] = "=" + option.Value
		}
	case []Grant, []DefaultGrant, []ID:
		for i := range value.Len() {
			items[fmt.Sprint(value.Index(i).Interface())] = "present"
		}
	default:
		return nil
	}
	return items
}

func itemLost(base, changed, result map[string]string) bool {
	for _, items := range []map[string]string{base, changed} {
		for key := range items {
			if changed[key] != base[key] && changed[key] != result[key] {
				return true
			}
		}
	}
	return false
}
