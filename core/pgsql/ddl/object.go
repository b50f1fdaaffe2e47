package ddl

import (
	"slices"

	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// View is a view's or materialized view's definition, as it follows CREATE or CREATE OR REPLACE.
func (w Writer) View(e *schema.Element) Text {
	view, columns := e.View(), w.Columns(e.ID)
	named := slices.EqualFunc(columns, view.Query.Outputs, func(c *schema.Element, o schema.Output) bool { return c.Name == o.Name })
	return w.F("%v %v%v%v AS\n%v%v", Keyword(e.Kind), e, w.If(!named && len(columns) > 0, " (%v)", schema.IDs(columns)),
		w.storage(view.Storage), view.Query, w.If(view.NoData, "\nWITH NO DATA"))
}

func (w Writer) trigger(e *schema.Element) []Text {
	t := e.Trigger()
	events := Join(t.Events, " OR ", func(event string) Text {
		return Words(event) + w.If(event == "update" && len(t.Columns) > 0, " OF %v", t.Columns)
	})
	create := w.F("CREATE %vTRIGGER %v %v %v ON %v", w.If(t.Constraint, "CONSTRAINT "), e, Words(t.Timing), events, e.Parent) +
		w.If(t.From != 0, " FROM %v", t.From) + w.Deferral(t.Deferral) + "\n   " +
		w.If(t.OldTable != "" || t.NewTable != "", " REFERENCING") +
		w.If(t.OldTable != "", " OLD TABLE AS %v", t.OldTable) + w.If(t.NewTable != "", " NEW TABLE AS %v", t.NewTable) +
		w.If(t.PerRow, " FOR EACH ROW") + w.If(!t.PerRow, " FOR EACH STATEMENT") +
		w.If(!t.When.IsZero(), " WHEN (%v)", t.When) + w.F(" EXECUTE FUNCTION %v", t.Call)
	if t.Firing != "" {
		return []Text{create, w.Firing(e)}
	}
	return []Text{create}
}

var firingWords = map[string]Text{"": "ENABLE", "disabled": "DISABLE", "replica": "ENABLE REPLICA", "always": "ENABLE ALWAYS"}

// Firing is the statement that enables or disables a trigger as the catalog has it.
func (w Writer) Firing(e *schema.Element) Text {
	return w.F("ALTER TABLE %v %v TRIGGER %v", e.Parent, firingWords[e.Trigger().Firing], e)
}

func (w Writer) policy(e *schema.Element) Text {
	p := e.Policy()
	return w.F("CREATE POLICY %v ON %v", e, e.Parent) + w.If(p.Restrictive, " AS RESTRICTIVE") +
		w.If(p.Command != "", " FOR %v", Words(p.Command)) + w.If(len(p.Roles) > 0, " TO %v", w.Roles(p.Roles)) +
		w.PolicyExprs(p)
}

// PolicyExprs formats a policy's USING and WITH CHECK.
func (w Writer) PolicyExprs(p *schema.Policy) Text {
	return w.If(!p.Using.IsZero(), "\n    USING (%v)", p.Using) + w.If(!p.Check.IsZero(), "\n    WITH CHECK (%v)", p.Check)
}

func (w Writer) extension(e *schema.Element) Text {
	x := e.Extension()
	home := w.Last(e.Parent).Name
	if x.Home != "" {
		home = x.Home
	}
	// PostgreSQL makes the one schema that an extension can be in only if the statement does not name it.
	isImplied := x.Home != "" && platform.MakerOf(x.Home) == e.Name
	return w.F("CREATE EXTENSION IF NOT EXISTS %v%v%v", e, w.If(!isImplied, " WITH SCHEMA %v", home), w.If(x.Version != "", " VERSION %v", Literal(x.Version)))
}

// Enum is the statement that creates an enum.
func (w Writer) Enum(e *schema.Element) Text {
	return w.F("CREATE TYPE %v AS ENUM (%v)", e, e.Enum().Values)
}

func (w Writer) composite(e *schema.Element) Text {
	var parts []Text
	for _, column := range w.Columns(e.ID) {
		parts = append(parts, w.column(column, columnStyle{}))
	}
	return w.F("CREATE TYPE %v AS %v", e, parenthesized(parts))
}

func (w Writer) rangeType(e *schema.Element) Text {
	r := e.Range()
	return w.F("CREATE TYPE %v AS RANGE (subtype = %v%v%v)", e, r.Subtype, w.If(!r.Options.IsZero(), ", %v", r.Options),
		w.If(r.MultirangeName != "", ", multirange_type_name = %v.%v", r.MultirangeIn, r.MultirangeName))
}
