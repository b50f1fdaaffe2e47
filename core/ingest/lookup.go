package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

const tempSchema = "pg_temp"

func last[T any](list []T) T { return list[len(list)-1] }

func namesOf(r *syntax.RangeVar) []string {
	switch {
	case r.Relpersistence == "t":
		return []string{tempSchema, r.Relname}
	case r.Schemaname != "":
		return []string{r.Schemaname, r.Relname}
	}
	return []string{r.Relname}
}

// binder accepts unknown names in a dump, and in a source of which some schemas are left out.
func (im *importer) binder() pgsql.Binder {
	return pgsql.Binder{
		Catalog: im.Catalog, SearchPath: im.path, Settings: im.values.ByName(),
		Trusting: im.fromDump || im.Trusting || len(im.outside) > 0, Provided: im.provided,
	}
}

// searched returns the schemas in which a dotted name is looked for.
func (im *importer) searched(names []string) []string {
	if len(names) > 1 {
		return names[len(names)-2 : len(names)-1]
	}
	return im.path
}

func (im *importer) leavesOut(x string) bool { return im.Only && x != im.Home }

func isSystem(x string) bool {
	return strings.HasPrefix(x, "pg_") || x == "information_schema"
}

// leaveOut abandons a statement on an object of a schema that is not imported.
func (im *importer) leaveOut(x, name string) {
	panic(diversion(func() {
		if im.outside[x] == nil {
			im.outside[x] = map[string]bool{}
		}
		if name != "" {
			im.outside[x][name] = true
		}
	}))
}

// asData abandons a statement on a temporary object, which belongs with the data around it.
func (im *importer) asData() { panic(diversion(im.rows)) }

func (im *importer) isTemporary(names []string) bool {
	return im.temporary[last(names)] && (len(names) == 1 || im.searched(names)[0] == tempSchema)
}

// newName returns the schema and the name of a new object.
func (im *importer) newName(names []string) ops.Birth {
	name, path := last(names), im.searched(names)
	at := slices.IndexFunc(path, func(x string) bool {
		return len(names) > 1 || x == im.Home || x == schema.Public || x == tempSchema || im.FindSchema(x) != nil || im.outside[x] != nil ||
			im.providesSchema(x)
	})
	if at < 0 {
		im.fail(diag.Refuse(ops.RuleExists, "no schema on the search path exists, so there is nowhere to create %s", name).
			WithHint("write its schema before its name, or create the schema first"))
	}
	if len(names) == 1 {
		im.refuseAmbiguousSchema(name, path[at])
	}
	switch x := path[at]; {
	case x == tempSchema:
		im.createTemporary(name)
		im.asData()
	case isSystem(x):
		panic(diversion(im.keepUnmanaged))
	case im.providesSchema(x), im.fromDump && im.Prelude.Has(x, name) && !im.Compared:
		im.leaveProvided(x, name)
	case im.fromDump && !im.Compared && im.isRunnersSchema(x):
		im.leaveRunnersTable([]string{x, name})
	}
	return ops.Birth{In: im.x(path[at], name), Name: name}
}

// x returns a schema for an object to go in, creating it if nothing has.
func (im *importer) x(name, object string) schema.ID {
	if im.leavesOut(name) {
		im.leaveOut(name, object)
	}
	if im.FindSchema(name) == nil && name != schema.Public && name != im.Home {
		im.remark(assumed, name)
		im.presumed.Schemas = append(im.presumed.Schemas, name)
	}
	return im.ensureSchema(name)
}

func (im *importer) ensureSchema(name string) schema.ID {
	if im.FindSchema(name) == nil {
		im.flush(true) // pending rows may create it, to hold their anchor
	}
	if im.FindSchema(name) == nil {
		im.do(&ops.CreateSchema{Name: name})
	}
	return im.FindSchema(name).ID
}

// defaultSchema returns the schema whose oplog records objects that belong to no schema.
func (im *importer) defaultSchema() schema.ID { return im.ensureSchema(im.Home) }

// find returns what a name refers to, or nil. It is for names that a statement only mentions.
func (im *importer) find(names []string, kinds schema.Kind) *schema.Element {
	for _, name := range im.searched(names) {
		if x := im.FindSchema(name); x != nil {
			if e := im.Find(x.ID, kinds, last(names)); e != nil {
				return e
			}
		}
	}
	return nil
}

// search looks for a statement's target along the search path, and returns the first object that pick accepts, or nil.
func (im *importer) search(names []string, kinds schema.Kind, pick func(*schema.Element) bool) *schema.Element {
	name := last(names)
	if kinds.Is(schema.ClassNames) && im.isTemporary(names) || len(names) > 1 && im.searched(names)[0] == tempSchema {
		im.asData()
	}
	for _, in := range im.searched(names) {
		var found []*schema.Element
		if x := im.FindSchema(in); x != nil {
			found = im.FindAll(x.ID, kinds, name)
		}
		if len(found) == 0 && len(names) > 1 {
			im.leaveUnmanaged(names, kinds)
		}
		if im.leavesOut(in) && !isSystem(in) && (len(names) > 1 || len(found) > 0 || im.outside[in][name]) {
			im.leaveOut(in, name)
		}
		if at := slices.IndexFunc(found, pick); at >= 0 {
			return found[at]
		}
	}
	if im.find(names, kinds) == nil {
		im.leaveUnmanaged(names, kinds)
	}
	return nil
}

// leaveUnmanaged abandons a statement whose target no log holds, if that is a runner's or is provided.
func (im *importer) leaveUnmanaged(names []string, kinds schema.Kind) {
	if x := im.provider(names); x != "" {
		im.leaveProvided(x, last(names))
	}
	if kinds.Is(schema.ClassNames) || len(names) > 1 && im.isRunnersSchema(im.searched(names)[0]) {
		im.leaveRunnersTable(names)
	}
}

func anyOne(*schema.Element) bool { return true }

// relation returns the relation, index or sequence that a statement changes; nil only if it may be missing.
// Whatever is done to a foreign or typed table becomes part of its verbatim element.
func (im *importer) relation(names []string, kinds schema.Kind, missingOK bool) *schema.Element {
	e := im.search(names, schema.ClassNames|schema.KindVerbatim, func(e *schema.Element) bool {
		return e.Kind != schema.KindVerbatim || e.PrivilegeKind() == schema.KindTable
	})
	switch {
	case e == nil && !missingOK:
		im.missing(kinds, names)
	case e == nil:
	case e.Kind == schema.KindVerbatim && !kinds.Is(schema.KindVerbatim):
		panic(diversion(func() { im.amend(e) }))
	case !e.Kind.Is(kinds):
		im.invalid("%s is not a %s", im.Describe(e), kinds&^schema.KindVerbatim)
	}
	return e
}

// mentioned returns a relation that a statement only refers to.
func (im *importer) mentioned(r *syntax.RangeVar, kinds schema.Kind) *schema.Element {
	e := im.find(namesOf(r), kinds)
	if e == nil {
		im.focus = int(r.Location)
		im.missing(kinds, namesOf(r))
	}
	return e
}

func (im *importer) missing(kinds schema.Kind, names []string) {
	noun := cmp.Or((kinds &^ schema.KindVerbatim).String(), "object")
	if kinds.Is(schema.KindTable) && kinds != schema.KindTable {
		noun = "relation"
	}
	var known []string
	hint := "create it earlier in the source, or import the source that makes it first"
	for _, in := range im.searched(names) {
		x := im.FindSchema(in)
		if im.leavesOut(in) && (len(names) > 1 || im.outside[in][last(names)]) {
			hint = "it is in schema " + in + ", which --all-schemas would import too"
		} else if len(names) > 1 && x == nil {
			hint += "; if every database has it already, name a file that makes it as prelude under [project] in retrofit.toml"
		} else if x != nil {
			known = append(known, im.Names(schema.IDs(im.Children(x.ID, kinds)))...)
		}
	}
	im.fail(diag.Refuse(ops.RuleExists, "there is no %s %s", noun, strings.Join(names, ".")).WithHint("%s", text.Suggest(last(names), known, hint)))
}

// child returns a part of a relation or type; nil only if it may be missing.
func (im *importer) child(parent schema.ID, kinds schema.Kind, name string, missingOK bool) *schema.Element {
	e := im.Child(parent, kinds, name)
	if e == nil && !missingOK {
		known := im.Names(schema.IDs(im.Children(parent, kinds)))
		im.fail(diag.Refuse(ops.RuleExists, "%s has no %s %s", im.Describe(im.Get(parent)), kinds, name).
			WithHint("%s", text.Suggest(name, known, "add it earlier in the source")))
	}
	return e
}

func (im *importer) column(table schema.ID, name string) *schema.Element {
	return im.child(table, schema.KindColumn, name, false)
}

func (im *importer) columns(table schema.ID, names []*syntax.Node) []schema.ID {
	return im.named(table, syntax.Strings(names))
}

func (im *importer) named(table schema.ID, columns []string) []schema.ID {
	var ids []schema.ID
	for _, name := range columns {
		ids = append(ids, im.column(table, name).ID)
	}
	return ids
}

// taken reports whether IF NOT EXISTS finds something under a new relation's name.
func (im *importer) taken(newName ops.Birth) bool {
	return im.Find(newName.In, schema.ClassNames, newName.Name) != nil
}
