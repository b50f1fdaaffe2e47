package ingest

import (
	"slices"

	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Unmanaged returns a function that tells which objects take no part in a comparison of a log's catalog with a source's:
// runners' tables, and what a platform, an extension or the prelude provides. With no name, it is asked about a schema.
func Unmanaged(log, source *schema.Catalog, prelude *Prelude) func(home, name string) bool {
	find := func(c *schema.Catalog, home string, kinds schema.Kind, name string) *schema.Element {
		if e := c.FindSchema(home); e != nil {
			return c.Find(e.ID, kinds, name)
		}
		return nil
	}
	onSupabase := log.Platform() != "" || source.Platform() != ""
	return func(home, name string) bool {
		switch {
		case name == "":
			return log.FindSchema(home) == nil && (runner.OwnsSchema(home) || prelude.Has(home, "") || source.Extension(platform.MakerOf(home)) != nil)
		case runner.OwnsTable(name, nil):
			return true
		case onSupabase && platform.Preinstalls(name), prelude.Has("", name):
			return source.Extension(name) != nil
		case !onSupabase && prelude == nil && !runner.MayOwnTable(name), find(log, home, schema.AnyKind, name) != nil:
			return false
		}
		e := find(source, home, schema.KindTable|schema.KindVerbatim, name)
		switch {
		case prelude.Has(home, name):
			return true
		case e == nil:
			return false
		case e.Kind == schema.KindTable:
			return runner.OwnsTable(name, source.Names(schema.IDs(source.Columns(e.ID))))
		}
		// A trigger on a provided table is the project's if its function is.
		return e.Verbatim().Class == "TRIGGER" && !slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return source.Get(id).Kind == schema.KindFunction }) &&
			!slices.ContainsFunc(log.Children(0, schema.KindSchema), func(other *schema.Element) bool { return log.Find(other.ID, e.Kind, name) != nil })
	}
}
