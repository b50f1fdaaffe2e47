package ingest

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// builtIn is the extension that every database has.
const builtIn = "plpgsql"

func (im *importer) createExtension(n *syntax.CreateExtensionStmt) {
	if option(n.Options, "cascade") != nil {
		for _, name := range platform.Extensions[n.Extname].Requires {
			im.install(name, option(n.Options, "schema"), nil, true)
		}
	}
	im.install(n.Extname, option(n.Options, "schema"), option(n.Options, "new_version"), n.IfNotExists)
}

func (im *importer) install(name string, home, version *syntax.DefElem, ifMissing bool) {
	if name == builtIn || ifMissing && im.extension(name) != nil {
		return
	}
	op := &ops.CreateExtension{Def: schema.Extension{Version: constant(version.GetArg())}}
	fixed := platform.Extensions[name].Home
	switch in := cmp.Or(constant(home.GetArg()), fixed); {
	case in == "":
		op.Birth = im.newName([]string{name})
	case im.fromDump && (im.onSupabase && !im.Compared && platform.Preinstalls(name) && name != "pg_net" || im.Prelude.Has("", name)):
		im.remark(providedLeft, "extension "+name)
		return
	case isSystem(in), im.providesSchema(in), in == fixed && (im.FindSchema(in) == nil || im.leavesOut(in)):
		op.Birth, op.Def.Home = ops.Birth{In: im.defaultSchema(), Name: name}, in
	default:
		op.Birth = im.newName([]string{in, name})
	}
	im.do(op)
}

func (im *importer) updateExtension(n *syntax.AlterExtensionStmt) {
	e := im.extension(n.Extname)
	if e == nil {
		im.missing(schema.KindExtension, []string{n.Extname})
	}
	im.do(&ops.UpdateExtension{On: e.ID, Version: constant(option(n.Options, "new_version").GetArg())})
}

// extension is Extension for a statement on the extension, which ends if that is in a schema that is left out.
func (im *importer) extension(name string) *schema.Element {
	if e := im.Extension(name); e != nil {
		return e
	}
	for home, names := range im.outside {
		if names[name] {
			im.leaveOut(home, name)
		}
	}
	if im.Stmt.Tree.GetCreateExtensionStmt() == nil && (im.onSupabase && platform.Preinstalls(name) || im.Prelude.Has("", name)) {
		im.leaveProvided("", name)
	}
	return nil
}

func (im *importer) hasExtensions(home schema.ID) bool {
	return len(im.Children(home, schema.KindExtension)) > 0
}

// withRelations are well-known extensions that put tables or views into their schema, besides those whose tables platform lists.
var withRelations = []string{
	"address_standardizer_data_us", "hypopg", "pg_buffercache", "pg_qualstats", "pg_stat_kcache", "pg_stat_monitor", "pg_stat_statements",
	"pg_wait_sampling", "pgtap", "pointcloud", "postgis_raster",
}

func (im *importer) hasExtensionRelations(home schema.ID) bool {
	return slices.ContainsFunc(im.Children(home, schema.KindExtension), func(e *schema.Element) bool {
		return e.Extension().Home == "" && (len(platform.Extensions[e.Name].Tables) > 0 || slices.Contains(withRelations, e.Name))
	})
}

func (im *importer) hasAnyExtension() bool {
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool { return im.hasExtensions(home.ID) })
}
