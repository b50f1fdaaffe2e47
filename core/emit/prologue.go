package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// DropScope is what a snapshot removes before it builds.
type DropScope string

// The scopes. The zero value removes nothing.
const (
	// DropScoped removes the snapshot's own elements, and fails where anything else depends on one.
	DropScoped DropScope = "scoped"
	// DropSchema removes the schemas, with all that is in them or depends on them.
	DropSchema DropScope = "schema"
)

func (s DropScope) check() error {
	if s != "" && s != DropScoped && s != DropSchema {
		return diag.Refuse(BadOption, "--include-drop has no scope %q", string(s)).WithHint("use --include-drop=scoped or --include-drop=schema")
	}
	return nil
}

// prologue works on a database that holds all, some or none of the units.
func (s DropScope) prologue(w ddl.Writer, units []ddl.Unit) []Step {
	if s == "" {
		return nil
	}
	var steps []Step
	add := func(loses string, statements ...ddl.Text) {
		for _, sql := range statements {
			step := Step{Title: "prologue", SQL: string(sql) + ";"}
			if loses != "" {
				step.Hazards, loses = []Hazard{{Loses, Loss, loses}}, ""
			}
			steps = append(steps, step)
		}
	}
	for _, unit := range slices.Backward(units) {
		e := unit.Element
		switch {
		case e.Kind == schema.KindSchema && len(unit.Drop) > 0 && unit.Drop[0] != w.Drop(e):
			// Default privileges that were left in force would add to all that is built.
			for _, sql := range unit.Drop {
				add("", ops.IfPresent(sql))
			}
		case s == DropSchema && e.Kind == schema.KindSchema:
			add("every row in the schema "+e.Name, w.F("DROP SCHEMA IF EXISTS %v CASCADE", e))
			if e.Name == "public" {
				add("", "CREATE SCHEMA public AUTHORIZATION pg_database_owner")
				add("", w.Grants(e, nil, e.BuiltinGrants())...)
				add("", "COMMENT ON SCHEMA public IS 'standard public schema'")
			}
		case s == DropSchema, e.Kind.Is(schema.KindSchema | schema.KindExtension), len(unit.Drop) == 0:
		case e.Kind == schema.KindTable:
			add("every row of "+e.Name, dropIfExists(w, e, w.Drop(e)))
		default:
			add("", dropIfExists(w, e, unit.Drop[len(unit.Drop)-1]))
		}
	}
	return steps
}

func dropIfExists(w ddl.Writer, e *schema.Element, drop ddl.Text) ddl.Text {
	words := "DROP " + e.Kind.Keyword() + " "
	if e.Kind == schema.KindVerbatim {
		words = "DROP " + e.Verbatim().Class + " "
	}
	if rest, plain := strings.CutPrefix(string(drop), words); plain {
		return ddl.Text(words + "IF EXISTS " + rest)
	}
	if e.Kind.Is(schema.AnyConstraint) && w.Last(e.Parent).Kind == schema.KindTable {
		return w.F("ALTER TABLE IF EXISTS %v DROP CONSTRAINT IF EXISTS %v", e.Parent, e)
	}
	return ops.IfPresent(drop)
}
