package ddl

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// A routine may take or return the very view or base type that is defined through it. Such a cycle is broken as
// pg_dump breaks it: a stub of the view or type comes first, then the routine, and then the real definition.

// breaksCycle plans the stub, if a routine's need of an element calls for one, and reports whether it does.
func (p *planner) breaksCycle(routine *schema.Element, id schema.ID) bool {
	if !routine.Kind.Is(schema.AnyRoutine) || !p.has[id] {
		return false
	}
	e := p.creator(p.Get(id))
	isBaseType := e.Kind == schema.KindVerbatim && e.Verbatim().Class == "TYPE"
	if e.Kind != schema.KindView && !isBaseType || !p.reaches(e, routine.ID, map[schema.ID]bool{}) {
		return false
	}
	if !p.stubbed[e.ID] {
		p.stubbed[e.ID] = true
		p.need(e.Parent)
		for _, column := range p.Columns(e.ID) {
			p.need(p.TypeOf(column).Element)
		}
		p.units = append(p.units, Unit{e, []Text{"CREATE " + p.stub(e)}, []Text{p.Drop(e)}})
	}
	return true
}

func (p *planner) reaches(from *schema.Element, routine schema.ID, seen map[schema.ID]bool) bool {
	return slices.ContainsFunc(from.Uses(), func(id schema.ID) bool {
		e := p.Last(id)
		if seen[id] || !e.Kind.Is(schema.KindView|schema.AnyRoutine) {
			return false
		}
		seen[id] = true
		return id == routine || p.reaches(e, routine, seen)
	})
}

func (p *planner) stub(e *schema.Element) Text {
	if e.Kind == schema.KindVerbatim {
		return p.Target(e)
	}
	return p.F("VIEW %v AS %v", e, p.StubQuery(e))
}

// StubQuery is a query with a view's columns that reads nothing.
func (w Writer) StubQuery(view *schema.Element) Text {
	return "SELECT " + List(w.Columns(view.ID), func(column *schema.Element) Text {
		return w.F("NULL%v AS %v", w.If(!w.TypeOf(column).IsZero(), "::%v", w.TypeOf(column)), column)
	})
}

// overStub turns the unit of an element into one that goes from its stub to the real definition and back.
func (p *planner) overStub(unit *Unit) {
	if e := unit.Element; e.Kind == schema.KindView {
		unit.Create[0], unit.Drop = "CREATE OR REPLACE "+p.View(e), []Text{"CREATE OR REPLACE " + p.stub(e)}
	} else if shell, rest, found := strings.Cut(string(unit.Create[0]), ";\n"); found && !strings.Contains(shell, "(") {
		unit.Create[0], unit.Drop = Text(rest), nil
	}
}
