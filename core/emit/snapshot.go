package emit

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// SnapshotOptions shape a snapshot. The zero value gives all that the catalog holds.
type SnapshotOptions struct {
	Title string
	// Schemas are the only schemas to write; nil means all.
	Schemas               []schema.ID
	NoOwner, NoPrivileges bool
	IncludeDrop           DropScope
	Envelope              Envelope
	Data                  []Data
}

// Snapshot returns the script that builds a catalog's schemas from nothing. It depends on the catalog alone.
func Snapshot(c *schema.Catalog, options SnapshotOptions) (*Script, error) {
	script := &Script{Title: cmp.Or(options.Title, "retrofit snapshot"), Envelope: cmp.Or(options.Envelope, Own)}
	if err := cmp.Or(script.Envelope.check(), options.IncludeDrop.check()); err != nil {
		return nil, err
	}
	var elements []*schema.Element
	for _, home := range c.Children(0, schema.KindSchema) {
		if options.Schemas == nil || slices.Contains(options.Schemas, home.ID) {
			elements = slices.AppendSeq(append(elements, home), c.Tree(home.ID))
		}
	}
	w := ddl.Writer{Catalog: c}
	units := w.Plan(ddl.Request{Elements: elements, NoOwner: options.NoOwner, NoPrivileges: options.NoPrivileges, NoDrops: options.IncludeDrop == ""})
	script.Steps = slices.Grow(options.IncludeDrop.prologue(w, units), len(units))

	var early, late []Data
	for _, record := range options.Data {
		record.After = 0
		if record.Early {
			early = append(early, record)
		} else {
			late = append(late, record)
		}
	}
	// Forced row security holds for a table's owner too, who could then not load its rows.
	var forcing []Step
	for _, unit := range units {
		if early != nil && unit.Element.Kind.Is(schema.KindMaterializedView|schema.KindForeignKey|schema.KindTrigger|schema.KindPolicy) {
			script.load(early)
			early = nil
		}
		title := paragraph(c, unit.Element)
		for _, sql := range unit.Create {
			if rest, makes := strings.CutPrefix(string(sql), "CREATE SCHEMA "); makes && options.IncludeDrop == DropScoped {
				sql = ddl.Text("CREATE SCHEMA IF NOT EXISTS " + rest)
			}
			if len(options.Data) > 0 && strings.HasSuffix(string(sql), " FORCE ROW LEVEL SECURITY") {
				forcing = append(forcing, Step{Title: "after the rows", SQL: string(sql) + ";"})
			} else {
				script.Steps = append(script.Steps, Step{Title: title, SQL: string(sql) + ";"})
			}
		}
	}
	script.load(append(early, late...))
	for _, unit := range units {
		if e := unit.Element; late != nil && e.Kind == schema.KindMaterializedView && !e.View().NoData {
			script.Steps = append(script.Steps, Step{Title: "after the rows", SQL: string(w.F("REFRESH MATERIALIZED VIEW %v;", e))})
		}
	}
	script.Steps = append(script.Steps, forcing...)
	script.Settings = settings(script.Steps, searchPath(nil, c), "")
	script.applyStepSettings()
	script.Advisories = script.lockAdvice()
	return script, nil
}

// paragraph titles an element's statements, so that a table's indexes are printed with it, and its foreign keys as one
// group.
func paragraph(c *schema.Catalog, e *schema.Element) string {
	if e.Kind.Is(schema.AnyConstraint | schema.KindIndex) {
		e = c.Last(e.Parent)
	}
	return c.Describe(e)
}
