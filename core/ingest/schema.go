package ingest

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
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

func (im *importer) createSchema(n *pgsql.CreateSchemaStmt) {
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

// schemaElements takes the statements inside CREATE SCHEMA, in the order that PostgreSQL runs them.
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

// schemaNamed returns the schema that a statement changes; nil only if it may be missing.
func (im *importer) schemaNamed(name string, missingOK bool) *schema.Element {
	switch {
	case isSystem(name):
		panic(diversion(im.raw))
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

// requirements lists what CASCADE installs first, for the extensions that are known to need others.
var requirements = map[string][]string{
	"earthdistance": {"cube"}, "postgis_topology": {"postgis"}, "postgis_raster": {"postgis"}, "postgis_sfcgal": {"postgis"},
	"postgis_tiger_geocoder": {"postgis", "fuzzystrmatch"}, "pgrouting": {"postgis"}, "vectorscale": {"vector"}, "pgjwt": {"pgcrypto"},
}

// builtIn is the extension that every database has.
const builtIn = "plpgsql"

func (im *importer) createExtension(n *pgsql.CreateExtensionStmt) {
	if option(n.Options, "cascade") != nil {
		for _, name := range requirements[n.Extname] {
			im.install(name, option(n.Options, "schema"), nil, true)
		}
	}
	im.install(n.Extname, option(n.Options, "schema"), option(n.Options, "new_version"), n.IfNotExists)
}

func (im *importer) install(name string, home, version *pgsql.DefElem, ifMissing bool) {
	if name == builtIn || ifMissing && im.extension(name) != nil {
		return
	}
	op := &ops.CreateExtension{Def: schema.Extension{Version: constant(version.GetArg())}}
	switch in := constant(home.GetArg()); {
	case in == "":
		op.Birth = im.birth([]string{name})
	case isSystem(in):
		op.Birth, op.Def.Home = ops.Birth{In: im.anyHome(), Name: name}, in
	default:
		op.Birth = im.birth([]string{in, name})
	}
	im.do(op)
}

func (im *importer) updateExtension(n *pgsql.AlterExtensionStmt) {
	e := im.extension(n.Extname)
	if e == nil {
		im.missing(schema.KindExtension, []string{n.Extname})
	}
	im.do(&ops.UpdateExtension{On: e.ID, Version: constant(option(n.Options, "new_version").GetArg())})
}

func (im *importer) extension(name string) *schema.Element {
	for _, home := range im.Children(0, schema.KindSchema) {
		if e := im.Find(home.ID, schema.KindExtension, name); e != nil {
			return e
		}
	}
	for home, names := range im.outside {
		if names[name] {
			im.leaveOut(home, name)
		}
	}
	return nil
}

func (im *importer) hasExtensions(home schema.ID) bool {
	return len(im.Children(home, schema.KindExtension)) > 0
}

// setsMember reports whether the statement is one that dumps and migrations aim at an extension's members.
// It must name nothing else, or its text would go stale at a rename.
func (im *importer) setsMember() bool {
	tree := im.Stmt.Tree
	return len(tree.GetGrantStmt().GetObjects()) == 1 || tree.GetCommentStmt() != nil || tree.GetAlterOwnerStmt() != nil || tree.GetAlterFunctionStmt() != nil
}

// memberSetting keeps a statement on the members of a schema's extensions as a verbatim element.
func (im *importer) memberSetting(home schema.ID, sql string) {
	digest := fnv.New32a()
	_, _ = digest.Write([]byte(sql))
	name := fmt.Sprintf("%s_%08x", strings.ToLower(im.ts.Get(0).Text), digest.Sum32())
	if earlier := im.Find(home, schema.KindVerbatim, name); earlier != nil {
		im.do(ops.Dropping(earlier))
	}
	def := schema.Verbatim{
		Class: schema.MemberSetting, Identity: schema.SQL{Text: name}, Statement: im.bind(pgsql.Statement, 0, sql),
		Needs: schema.IDs(im.Children(home, schema.KindExtension)),
	}
	im.do(&ops.CreateVerbatim{Birth: ops.Birth{In: home, Name: name}, Def: def})
	im.remark(ofMembers, im.verb())
}
