// Package keymap is the one table of actions, keys and help. It feeds dispatch, the footer,
// the help, the palette and the docs, and a user's config may change its keys.
package keymap

import "slices"

// Scope is where a binding holds.
type Scope string

// Action is what a key asks for. Panes see only these.
type Action string

// Binding gives an action its keys in one scope.
type Binding struct {
	Scope  Scope
	Action Action
	Keys   []string
	// Label is the action's name in the footer. Without one it is not shown there.
	Label string
	Help  string
}

// Name is how a [keys] table names the binding.
func (b Binding) Name() string { return string(b.Scope) + "." + string(b.Action) }

// Map is the table, with a user's changes.
type Map []Binding

// Default returns the table as it is shipped.
func Default() Map { return slices.Clone(table) }

// In lists the bindings that hold in a scope: its own, and for a pane the global ones after them.
func (m Map) In(scope Scope) []Binding {
	var found []Binding
	for _, b := range m {
		if b.holdsIn(scope) {
			found = append(found, b)
		}
	}
	return found
}

func (b Binding) holdsIn(scope Scope) bool {
	return b.Scope == scope || b.Scope == Global && scope != Dialog && scope != Input
}

// Action returns what a key does in a scope.
func (m Map) Action(scope Scope, key string) (Action, bool) {
	for _, b := range m {
		if b.holdsIn(scope) && slices.Contains(b.Keys, key) {
			return b.Action, true
		}
	}
	return "", false
}

// Key returns the first key of an action in a scope, or "" if it has none.
func (m Map) Key(scope Scope, action Action) string {
	for _, b := range m {
		if b.holdsIn(scope) && b.Action == action && len(b.Keys) > 0 {
			return b.Keys[0]
		}
	}
	return ""
}
