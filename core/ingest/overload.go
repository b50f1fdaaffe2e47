package ingest

import (
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// caller is an element whose clauses may call a function, with how each was read.
type caller struct {
	id       schema.ID
	readings []pgsql.Reading
}

// keepingCalls runs a change that gives a schema a routine of some name. PostgreSQL has bound the calls that exist,
// and a script would bind them anew, so those that the routine would capture get the casts that chose their function.
func (im *importer) keepingCalls(home schema.ID, name string, change func()) {
	callers := im.callersOf(home, name)
	change()
	for _, c := range callers {
		e, changed := im.Get(c.id).Clone(), false
		for i, clause := range im.clausesOf(e) {
			if text := im.binder().WithCasts(c.readings[i]); text != c.readings[i].Text {
				*clause.sql, changed = im.bindAt(clause.site, text, nil), true
			}
		}
		if changed {
			im.restate(e, name)
		}
	}
}

func (im *importer) callersOf(home schema.ID, name string) (callers []caller) {
	if im.fromDump {
		return nil // a dump writes the casts
	}
	var candidates []*schema.Element
	for _, overload := range im.FindAll(home, schema.AnyRoutine, name) {
		candidates = append(candidates, im.Dependents(overload.ID, schema.AnyKind)...)
	}
	if len(typing.Functions(name)) > 0 {
		for _, s := range im.Children(0, schema.KindSchema) {
			for e := range im.Tree(s.ID) {
				candidates = append(candidates, e)
			}
		}
	}
	seen := map[schema.ID]bool{}
	for _, e := range candidates {
		if seen[e.ID] || e.Kind != schema.KindColumn && len(im.Origins(e)) > 0 {
			continue
		}
		seen[e.ID] = true
		c, calls := caller{id: e.ID}, false
		for _, clause := range im.clausesOf(e) {
			var reading pgsql.Reading
			if text := pgsql.Render(im.Catalog, *clause.sql); strings.Contains(strings.ToLower(text), strings.ToLower(name)) {
				reading, calls = im.binder().Read(clause.site, text), true
			}
			c.readings = append(c.readings, reading)
		}
		if calls {
			callers = append(callers, c)
		}
	}
	return callers
}

type boundClause struct {
	site pgsql.Site
	sql  *schema.SQL
}

// clausesOf returns the SQL of an element that PostgreSQL binds when it makes it. Some may be empty.
func (im *importer) clausesOf(e *schema.Element) []boundClause {
	on := func(clause pgsql.Clause, sql *schema.SQL) boundClause {
		return boundClause{pgsql.Site{Clause: clause, On: e.Parent}, sql}
	}
	switch {
	case e.Check() != nil:
		return []boundClause{on(pgsql.RowExpr, &e.Check().Expr)}
	case e.Index() != nil:
		_, _, keys := conditionAndKeys(e)
		return []boundClause{on(keys, &e.Index().Keys), on(pgsql.RowExpr, &e.Index().Where)}
	case e.Column() != nil:
		return []boundClause{{pgsql.Site{Clause: pgsql.Default, Type: e.Column().Type}, &e.Column().Default}, on(pgsql.RowExpr, &e.Column().Generated)}
	case e.Policy() != nil:
		return []boundClause{on(pgsql.PolicyExpr, &e.Policy().Using), on(pgsql.PolicyExpr, &e.Policy().Check)}
	case e.Trigger() != nil:
		return []boundClause{on(pgsql.TriggerWhen, &e.Trigger().When)}
	case e.View() != nil:
		return []boundClause{{pgsql.Site{Clause: pgsql.Query}, &e.View().Query}}
	}
	return nil
}

// restate records an element's clauses in other words that mean the same.
func (im *importer) restate(e *schema.Element, routine string) {
	switch {
	case e.Check() != nil, e.Index() != nil:
		expr, keys, _ := conditionAndKeys(e)
		im.do(&ops.Respell{On: e.ID, Keys: keys, Expr: expr})
	case e.Column() != nil && e.Column().Generated.IsZero():
		im.do(&ops.SetDefault{On: e.ID, Expr: e.Column().Default, Only: len(im.Copies(e)) > 0})
	case e.Policy() != nil:
		im.do(&ops.ReplacePolicy{On: e.ID, Def: *e.Policy()})
	case e.Kind == schema.KindView:
		im.replaceView(im.Get(e.ID), ops.ViewDef{Def: *e.View(), Columns: im.Names(schema.IDs(im.Columns(e.ID)))})
	default:
		im.unsupported("a routine " + routine + " that would take over a call in " + im.Describe(e))
	}
}
