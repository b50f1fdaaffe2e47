package ingest

import (
	"cmp"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// prepare makes the schemas that are taken to exist. Public is made only when something needs it.
func (im *importer) prepare() {
	for _, name := range im.Existing {
		im.ensureSchema(name)
	}
	if im.Only || im.Home != schema.Public {
		im.ensureSchema(im.Home)
	}
}

func (im *importer) createSchema(n *syntax.CreateSchemaStmt) {
	owner := im.role
	if n.Authrole != nil {
		owner = im.roleOf(n.Authrole)
	}
	name := cmp.Or(n.Schemaname, owner)
	if name == "" {
		im.unsupported("a schema named after whoever runs the script")
	}
	exists := im.FindSchema(name) != nil || name == schema.Public
	switch {
	case im.createsProvidedSchema(name, n.IfNotExists):
		im.leaveProvided(name, "")
	case im.fromDump && !im.Compared && im.isRunnersSchema(name):
		im.leaveRunnersTable([]string{name, ""})
	case im.leavesOut(name):
		im.leaveOut(name, "")
	case exists && n.IfNotExists:
		return
	case exists && im.declared[name]:
		im.fail(diag.Refuse(ops.RuleUniqueName, "schema %s already exists", name).WithHint("write CREATE SCHEMA IF NOT EXISTS"))
	}
	id := im.ensureSchema(name)
	im.declared[name] = !im.trying
	if owner != "" {
		im.do(&ops.SetOwner{On: id, Role: owner})
	}
	if len(n.SchemaElts) > 0 {
		im.schemaElements(name, owner)
	}
}

// schemaElements handles the statements inside CREATE SCHEMA, in the order that PostgreSQL runs them.
func (im *importer) schemaElements(home, owner string) {
	var starts []int
	for i := 1; i < im.ts.Len(); i = im.ts.Next(i) {
		if im.ts.Get(i).IsAny("create", "grant") && !im.ts.Get(i-1).IsAny("grant", ",", "with") {
			starts = append(starts, i)
		}
	}
	starts = append(starts, im.ts.Len())
	outer := im.settings
	im.path, im.role = append([]string{home}, im.path...), owner
	kinds := []string{"sequence", "table", "view", "index", "trigger", "grant"}
	for _, kind := range kinds {
		for i, start := range starts[:len(starts)-1] {
			if im.ts.Get(im.ts.Until(start, kinds...)).Is(kind) {
				im.nested(im.ts.Cut(start, starts[i+1]), im.ts.Get(start).At)
			}
		}
	}
	im.settings = outer
}

// renameSchema also records the owner that goes without saying only for a schema named public.
func (im *importer) renameSchema(e *schema.Element, name string) {
	im.do(ops.Renaming(e, name))
	if def := e.Schema(); e.Name == schema.Public && e.Owner == "" && !def.OpenByDefault && !def.Anew {
		im.do(&ops.SetOwner{On: e.ID, Role: "pg_database_owner"})
	}
}

// schemaNamed returns the schema that a statement changes; nil only if it may be missing.
func (im *importer) schemaNamed(name string, missingOK bool) *schema.Element {
	switch {
	case isSystem(name):
		panic(diversion(im.keepUnmanaged))
	case im.providesSchema(name):
		im.leaveProvided(name, "")
	case im.isRunnersSchema(name):
		im.leaveRunnersTable([]string{name, ""})
	case im.leavesOut(name):
		im.leaveOut(name, "")
	case name == schema.Public:
		im.ensureSchema(name)
	}
	e := im.FindSchema(name)
	if e == nil && !missingOK {
		im.missing(schema.KindSchema, []string{name})
	}
	return e
}
