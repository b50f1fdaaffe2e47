package ingest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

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

func (im *importer) installed(name string) *schema.Element {
	for _, home := range im.Children(0, schema.KindSchema) {
		if e := im.Find(home.ID, schema.KindExtension, name); e != nil {
			return e
		}
	}
	return nil
}

// extension is installed for a statement on the extension, which ends if that is in a schema that is left out.
func (im *importer) extension(name string) *schema.Element {
	if e := im.installed(name); e != nil {
		return e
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

func (im *importer) hasAnyExtension() bool {
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool { return im.hasExtensions(home.ID) })
}

// setsMember reports whether the statement is one that dumps and migrations aim at an extension's members.
// It must name nothing else, or its text would go stale at a rename.
func (im *importer) setsMember() bool {
	tree := im.Stmt.Tree
	return len(tree.GetGrantStmt().GetObjects()) == 1 || tree.GetCommentStmt() != nil || tree.GetSecLabelStmt() != nil ||
		tree.GetAlterOwnerStmt() != nil || tree.GetAlterFunctionStmt() != nil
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
