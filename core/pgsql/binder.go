package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Binder resolves names against a catalog.
type Binder struct {
	Catalog *schema.Catalog
	// SearchPath names the schemas in which a name without one is looked for.
	SearchPath []string
	// Trusting is for SQL that a server has accepted, read against a catalog that may lack some of
	// its database: a relation, type or function that is not found stays as written.
	Trusting bool
	// Provided, if set, tells the names of what a database has and the catalog does not.
	Provided func(names []string) bool
	// Settings are the parameters, such as timezone, that the source of the SQL has set.
	Settings map[string]string

	operands *operandLog
}

// path returns the schemas in which a dotted name is looked for.
func (b Binder) path(names []string) []string {
	if len(names) > 1 {
		return names[len(names)-2 : len(names)-1]
	}
	return b.SearchPath
}

// find returns the element of some kinds that a dotted name stands for, or nil.
func (b Binder) find(names []string, kinds schema.Kind) *schema.Element {
	for _, name := range b.path(names) {
		if home := b.Catalog.FindSchema(name); home != nil {
			if e := b.Catalog.Find(home.ID, kinds, last(names)); e != nil {
				return e
			}
		}
	}
	return nil
}

// findAll is find for kinds that are overloaded, in the order of the search path.
func (b Binder) findAll(names []string, kinds schema.Kind) []*schema.Element {
	var found []*schema.Element
	for _, name := range b.path(names) {
		if home := b.Catalog.FindSchema(name); home != nil {
			found = append(found, b.Catalog.FindAll(home.ID, kinds, last(names))...)
		}
	}
	return found
}

// findVerbatim returns the verbatim elements of a class, such as AGGREGATE, that a dotted name may stand for.
func (b Binder) findVerbatim(names []string, class string) []*schema.Element {
	return slices.DeleteFunc(b.findAll(names, schema.KindVerbatim), func(e *schema.Element) bool {
		return !strings.EqualFold(e.Verbatim().Class, class)
	})
}

// findRoutines returns the routines that are named at a token, by their argument types if those follow.
func (b Binder) findRoutines(ts syntax.Tokens, i int) []*schema.Element {
	found := b.findAll(ts.Names(i), schema.AnyRoutine)
	if end := ts.NameEnd(i); ts.Get(end).Is("(") {
		if params, err := b.Params(ts.Inside(end)); err == nil {
			wanted := (&schema.Routine{Params: params}).Signature()
			found = slices.DeleteFunc(found, func(e *schema.Element) bool { return !e.Routine().HasSignature(wanted) })
		}
	}
	return found
}

// mayExist reports whether a name that the catalog lacks may be PostgreSQL's own, an extension's,
// or in a schema that has no oplog.
func (b Binder) mayExist(names []string) bool {
	if b.Trusting || strings.HasPrefix(last(names), "pg_") || b.Provided != nil && b.Provided(names) {
		return true
	}
	for _, name := range b.path(names) {
		if implied := name == "" || name == "$user" || name == "pg_catalog" || name == "pg_temp"; !implied && b.Catalog.FindSchema(name) == nil {
			return true
		}
	}
	for _, home := range b.Catalog.Children(0, schema.KindSchema) {
		for _, extension := range b.Catalog.Children(home.ID, schema.KindExtension) {
			if !typing.ListsExtension(extension.Name) {
				return true
			}
		}
	}
	return false
}

// foreignName is the canonical name of something that is not an element. It keeps only a schema
// that cannot have been left out.
func (b Binder) foreignName(names []string) string {
	home := b.path(names)
	if len(names) == 1 || home[0] == "pg_catalog" || home[0] == "public" || home[0] == platform.ExtensionsSchema ||
		slices.Contains(b.SearchPath, home[0]) || b.Catalog.FindSchema(home[0]) != nil {
		return last(names)
	}
	return home[0] + "." + last(names)
}

func (b Binder) missing(noun string, names []string) error {
	return unresolved("%s %s does not exist", noun, dotted(names)).
		WithHint("check the name, create it first, or write its schema if it is in one that has no oplog")
}

func last[T any](list []T) T { return list[len(list)-1] }
