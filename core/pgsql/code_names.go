package pgsql

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// codeNames makes a renderer write names as code does: with no schema or table before them unless they need one.
type codeNames struct {
	then    *schema.Catalog
	block   *block
	path    []string
	caution caution
	// isGuess says that callers may have another path, so an element that changes its schema is written with it.
	isGuess bool
}

// objectName returns an element's name for a place where it was written in so many parts.
func (r *renderer) objectName(id schema.ID, parts int) string {
	e := r.Last(id)
	if r.code == nil || parts > 1 || e == nil || e.Kind == schema.KindSchema {
		return Name(r.Catalog, id)
	}
	was, home := r.code.then.SchemaOf(id), r.SchemaOf(id)
	kinds := e.Kind | schema.ClassNames | schema.TypeNames
	if e.Kind.Is(schema.AnyRoutine) {
		kinds = schema.AnyRoutine
	}
	found := Binder{Catalog: r.Catalog, SearchPath: r.code.path}.find([]string{e.Name}, kinds)
	hidden := found == nil || found.Parent != e.Parent
	if e.Name != r.code.then.Last(id).Name {
		// pg_catalog comes first on every path, and a WITH query before any.
		hidden = hidden || strings.HasPrefix(e.Name, "pg_") || e.Kind.Is(schema.AnyRoutine) && len(typing.Functions(e.Name)) > 0 ||
			e.Kind.Is(schema.AnyType) && typing.IsBuiltin(e.Name) || r.namesQuery(e.Name)
	}
	if hidden || r.code.isGuess && (was.ID != home.ID || was.Name != home.Name) {
		return Name(r.Catalog, id)
	}
	return Ident(e.Name)
}

// namesQuery reports whether the SQL may have a WITH query of some name.
func (r *renderer) namesQuery(name string) bool {
	ts := syntax.Tokenize(r.Text)
	for i, t := range ts.List {
		if t.IsName() && t.Name() == name && ts.Get(i-1).IsAny("with", "recursive", ",") && ts.Get(i+1).IsAny("as", "(") {
			return true
		}
	}
	return false
}

// writtenParts counts the parts of the name that a ref covers, in a string or not.
func (r *renderer) writtenParts(ref schema.Ref) int {
	if r.code == nil {
		return 0
	}
	ts := syntax.Tokenize(r.written(ref))
	if ts.Get(0).Kind == syntax.StringToken {
		ts = syntax.Tokenize(wordOf(ts.Get(0)))
	}
	return len(ts.Names(0))
}

// isVariable reports whether code has a variable or a label of some name.
func (r *renderer) isVariable(name string) bool { return r.code != nil && r.code.block.has(name) }

// mayBeTaken reports whether something else may have a column's new name. In stored SQL that is always assumed.
func (r *renderer) mayBeTaken(name string) bool {
	if r.code == nil || r.isVariable(name) {
		return true
	}
	if !HasWord(r.Text, name) {
		return false
	}
	ts := syntax.Tokenize(r.Text)
	for i, t := range ts.List {
		// An alias is seldom in scope where the column is. Where it is, the rewrite fails its check and is made with more caution.
		if t.IsName() && t.Name() == name && (r.code.caution > namesOnly || !ts.Get(i-1).Is("as")) {
			return true
		}
	}
	return false
}

// conflictKey writes a column of ON CONFLICT (…), where a qualifier needs parentheses.
func (r *renderer) conflictKey(ref schema.Ref) string {
	name := r.name(ref.Target)
	if name != r.writtenName(ref) && r.isVariable(name) {
		return "(" + r.source(ref).qualify(Ident(name)) + ")"
	}
	return Ident(name)
}
