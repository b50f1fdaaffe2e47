package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Scope is where an author's names are looked up: a catalog, and the schema that needs no prefix.
type Scope struct {
	Catalog *schema.Catalog
	Schema  schema.ID
	// Engine is the major version of PostgreSQL that new ops are checked for.
	Engine int
}

// Binder binds SQL as if the scope's schema came first on the search path.
func (scope Scope) Binder() pgsql.Binder {
	path := []string{"public"}
	if home := scope.Catalog.Get(scope.Schema); home != nil && home.Name != "public" {
		path = []string{home.Name, "public"}
	}
	return pgsql.Binder{Catalog: scope.Catalog, SearchPath: path}
}

// Resolve finds an element of some kinds by its id, or by a name such as orders, billing.orders.total or total(integer).
func (scope Scope) Resolve(typed string, kinds schema.Kind) (*schema.Element, error) {
	return scope.resolveIn(0, typed, kinds)
}

func (scope Scope) resolveIn(parent schema.ID, typed string, kinds schema.Kind) (*schema.Element, error) {
	found := scope.matches(parent, typed, kinds)
	if id, ok := schema.ParseID(typed); ok && len(found) == 0 {
		if e := scope.Catalog.Get(id); e != nil && e.Kind.Is(kinds) {
			return e, nil
		}
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		hint := text.Suggest(typed, scope.Candidates(parent, kinds), "retrofit snapshot shows what the schema holds")
		return nil, diag.Refuse(RuleExists, "there is no %s %s", kinds, typed).WithHint("%s", hint)
	}
	choices := make([]string, len(found))
	for i, e := range found {
		choices[i] = scope.Format(e.ID) + " (" + e.Kind.String() + " " + e.ID.String() + ")"
	}
	return nil, diag.Refuse(BadArgument, "%s names more than one element", typed).WithHint("name one of them in full, or by its id: %s", strings.Join(choices, ", "))
}

// matches tries the text letter for letter, and then as SQL would read it.
func (scope Scope) matches(parent schema.ID, typed string, kinds schema.Kind) []*schema.Element {
	if found := scope.lookUp(parent, strings.Split(typed, "."), kinds); len(found) > 0 {
		return found
	}
	name, types, isCall := typed, "", false
	if open := splitOutside(typed, '('); len(open) > 1 && strings.HasSuffix(typed, ")") {
		name, types, isCall = open[0], typed[len(open[0])+1:len(typed)-1], true
	}
	parts, err := pgsql.SplitName(name)
	if err != nil {
		return nil
	}
	found := scope.lookUp(parent, parts, kinds)
	if !isCall {
		return found
	}
	params, err := scope.Binder().Params(types)
	signature := (&schema.Routine{Params: params}).Signature()
	return slices.DeleteFunc(found, func(e *schema.Element) bool {
		return err != nil || e.Routine() == nil || !e.Routine().HasSignature(signature)
	})
}

func (scope Scope) lookUp(parent schema.ID, parts []string, kinds schema.Kind) []*schema.Element {
	c := scope.Catalog
	if parent != 0 && len(parts) == 1 {
		return named(c.Children(parent, kinds), parts[0])
	}
	found := scope.below(scope.Schema, parts, kinds)
	if home := c.FindSchema(parts[0]); home != nil && len(found) == 0 {
		if len(parts) > 1 {
			return scope.below(home.ID, parts[1:], kinds)
		}
		if kinds.Is(schema.KindSchema) {
			return []*schema.Element{home}
		}
	}
	return found
}

func (scope Scope) below(home schema.ID, parts []string, kinds schema.Kind) []*schema.Element {
	c := scope.Catalog
	parent := c.Find(home, schema.AnyRelation|schema.AnyType, parts[0])
	switch {
	case len(parts) == 2 && parent != nil:
		return named(c.Children(parent.ID, kinds), parts[1])
	case len(parts) != 1 || home == 0:
		return nil
	case kinds == schema.KindPrimaryKey && parent != nil:
		return c.Children(parent.ID, kinds)
	}
	found := c.FindAll(home, kinds, parts[0])
	if len(found) == 0 && kinds.Is(schema.KindTrigger|schema.KindPolicy) {
		for _, relation := range c.Children(home, schema.AnyRelation) {
			found = append(found, named(c.Children(relation.ID, kinds&(schema.KindTrigger|schema.KindPolicy)), parts[0])...)
		}
	}
	return found
}

func named(elements []*schema.Element, name string) []*schema.Element {
	return slices.DeleteFunc(elements, func(e *schema.Element) bool { return e.Name != name })
}

// Format is the reverse of Resolve.
func (scope Scope) Format(id schema.ID) string { return scope.formatIn(0, id) }

func (scope Scope) formatIn(within, id schema.ID) string {
	c := scope.Catalog
	e := c.Last(id)
	if e == nil {
		return id.String()
	}
	name := e.Name
	if strings.ContainsAny(name, `.,"()`) || name != strings.TrimSpace(name) {
		name = pgsql.Ident(name)
	}
	switch {
	case e.Kind == schema.KindSchema, within != 0 && e.Parent == within:
		return name
	case e.Routine() != nil && len(c.FindAll(e.Parent, schema.AnyRoutine, e.Name)) > 1:
		var types []string
		for _, t := range e.Routine().Signature() {
			types = append(types, pgsql.TypeName(c, t))
		}
		name = pgsql.Ident(e.Name) + "(" + strings.Join(types, ", ") + ")"
	}
	parent := e.Parent
	if e.Kind == schema.KindIndex {
		parent = c.Last(parent).Parent
	}
	if parent == scope.Schema {
		return name
	}
	prefix := scope.Format(parent)
	if strings.Contains(name+prefix, `"`) {
		return scope.formatQuoted(e)
	}
	return prefix + "." + name
}

// formatQuoted quotes every part as SQL does, since one quoted part makes Resolve read them all that way.
func (scope Scope) formatQuoted(e *schema.Element) string {
	if e.Parent == 0 || e.Parent == scope.Schema {
		return pgsql.Ident(e.Name)
	}
	return scope.formatQuoted(scope.Catalog.Last(e.Parent)) + "." + pgsql.Ident(e.Name)
}

// Candidates lists the names of the existing elements of some kinds, for completion: one parent's children, or all if
// parent is 0.
func (scope Scope) Candidates(parent schema.ID, kinds schema.Kind) []string {
	var names []string
	for e := range scope.Catalog.Tree(parent) {
		if e.Kind.Is(kinds) {
			names = append(names, scope.formatIn(parent, e.ID))
		}
	}
	return names
}

// knows reports whether the catalog has ever held all that a value refers to. An op that fails replay may not.
func (scope Scope) knows(v value) bool {
	known := true
	v.walk(&schema.Walker{ID: func(id *schema.ID) { known = known && scope.Catalog.Last(*id) != nil }})
	return known
}
