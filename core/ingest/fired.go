package ingest

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// use is a kind of statement, such as insert or select, on a relation.
type use struct {
	relation schema.ID
	event    string
}

// fired returns the functions that a statement may call without naming them, on the relation whose name is at a token.
func (im *importer) fired(ts syntax.Tokens, at int, event string) []*schema.Element {
	for ts.Get(at).IsAny("only", "table") {
		at++
	}
	if !ts.Get(at).IsName() {
		return nil
	}
	relation := im.find(ts.Names(at), schema.AnyRelation)
	if relation == nil {
		return nil
	}
	first := use{relation.ID, event}
	routines, known := im.firedBy[first]
	if known {
		return routines
	}
	seen := map[use]bool{}
	for queue := []use{first}; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			if queue[0].event == "insert" || queue[0].event == "merge" {
				im.filled[queue[0].relation] = true
			}
			called, further := im.consequences(queue[0])
			routines, queue = append(routines, called...), append(queue, further...)
		}
	}
	if im.firedBy == nil {
		im.firedBy = map[use][]*schema.Element{}
	}
	im.firedBy[first] = slices.Clip(routines)
	return im.firedBy[first]
}

// consequences returns the functions of a relation's query, triggers, defaults and rules, and what a use of it does to other relations.
func (im *importer) consequences(u use) (called []*schema.Element, further []use) {
	follow := func(e *schema.Element, event string) {
		for _, id := range e.Uses() {
			switch used := im.Get(id); {
			case used == nil:
			case used.Kind == schema.KindFunction:
				called = append(called, used)
			case used.Kind.Is(schema.AnyRelation) && event != "":
				further = append(further, use{id, event})
			}
		}
	}
	if relation := im.Get(u.relation); relation.Kind == schema.KindView {
		follow(relation, u.event)
	}
	if u.event == "select" {
		return called, further
	}
	for _, e := range im.Children(u.relation, schema.KindTrigger) {
		if trigger := e.Trigger(); trigger.Firing != "disabled" && (u.event == "merge" || slices.Contains(trigger.Events, u.event)) {
			follow(e, "")
		}
	}
	for _, e := range im.Dependents(u.relation, schema.KindVerbatim) {
		if e.Verbatim().Class == "RULE" {
			follow(e, "")
		}
	}
	if u.event == "insert" || u.event == "merge" {
		for _, column := range im.Columns(u.relation) {
			follow(column, "")
		}
	}
	if u.event != "insert" || im.Get(u.relation).IsPartitioned() {
		for _, child := range im.ChildTables(u.relation) {
			further = append(further, use{child.ID, u.event})
		}
	}
	for _, e := range im.Dependents(u.relation, schema.KindForeignKey) {
		switch key := e.ForeignKey(); {
		case key.Table != u.relation || u.event == "insert":
		case u.event == "truncate", u.event != "update" && key.OnDelete == "cascade":
			further = append(further, use{e.Parent, u.event})
		case u.event != "update" && changesRows(key.OnDelete), u.event != "delete" && changesRows(key.OnUpdate):
			further = append(further, use{e.Parent, "update"})
		}
	}
	return called, further
}

func changesRows(action string) bool { return action != "" && action != "restrict" }
