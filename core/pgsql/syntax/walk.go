package syntax

import (
	"reflect"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Tree is a pointer to any struct of the syntax tree.
type Tree interface{ ProtoMessage() }

// Walk calls visit for every struct of a syntax tree but the Node wrappers, parents first. It goes below those for
// which visit returns true.
func Walk(root Tree, visit func(Tree) bool) { walk(reflect.ValueOf(root), visit) }

func walk(v reflect.Value, visit func(Tree) bool) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if tree, ok := v.Interface().(Tree); ok {
			if _, wrapper := tree.(*pg.Node); !wrapper && !visit(tree) {
				return
			}
		}
		for i, fields := 0, v.Elem(); i < fields.NumField(); i++ {
			if field := fields.Field(i); field.CanInterface() {
				walk(field, visit)
			}
		}
	}
}
