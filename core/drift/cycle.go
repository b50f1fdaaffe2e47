package drift

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A routine may return the very view that calls it. A stub of the view, with its columns and no query, breaks that cycle.

// inCycle reports whether e is a view that calls a routine which needs it.
func inCycle(c *schema.Catalog, e *schema.Element) bool {
	return e.Kind == schema.KindView && slices.ContainsFunc(c.Dependents(e.ID, schema.AnyRoutine), func(routine *schema.Element) bool {
		return e.View().Query.Mentions(routine.ID)
	})
}

// stub returns the definition of a view's stub, bound in the log.
func (c *converger) stub(of *schema.Catalog, view *schema.Element) ops.ViewDef {
	query, err := pgsql.Binder{Catalog: c.log.Catalog, Trusting: true}.Bind(pgsql.Site{Clause: pgsql.Query}, string(ddl.Writer{Catalog: of}.StubQuery(view)))
	if err != nil {
		c.fail(&ops.CreateView{}, err)
	}
	return ops.ViewDef{Def: schema.View{Query: query}}
}

// breakCycles replaces by stubs the views that are in a dependency cycle with an element, so that it can be dropped.
func (c *converger) breakCycles(h *schema.Element) {
	for _, view := range append(c.log.Dependents(h.ID, schema.KindView), h) {
		if inCycle(c.log.Catalog, view) && (view == h || h.Kind.Is(schema.AnyRoutine)) {
			c.apply(&ops.ReplaceView{On: view.ID, ViewDef: c.stub(c.log.Catalog, view)})
		}
	}
}
