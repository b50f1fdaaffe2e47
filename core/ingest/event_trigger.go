package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// findEventTriggers lists the catalog's event triggers, so that each statement need not look for them.
func (im *importer) findEventTriggers() {
	im.eventTriggers = nil
	for _, home := range im.Children(0, schema.KindSchema) {
		for _, e := range im.Children(home.ID, schema.KindVerbatim) {
			if e.Verbatim().Class == "EVENT TRIGGER" {
				im.eventTriggers = append(im.eventTriggers, e.ID)
			}
		}
	}
}

// refuseEventTriggers refuses a statement that fires an event trigger which may change the schema further.
// A dump has what its triggers did already.
func (im *importer) refuseEventTriggers() {
	if im.fromDump {
		return
	}
	for _, id := range im.eventTriggers {
		e := im.Get(id)
		if e == nil {
			continue
		}
		definition := syntax.Tokenize(pgsql.Render(im.Catalog, e.Verbatim().Statement))
		if !fires(definition, im.ts) {
			continue
		}
		call := syntax.Tokenize(definition.Cut(definition.Until(0, "execute")+2, definition.Until(0, ";")))
		if im.reachesDDL(call, map[schema.ID]bool{}) != "" {
			im.needsObserve("the event trigger " + e.Name + " may run DDL")
		}
	}
}

// fires reports whether a statement may fire the event trigger that a CREATE, and any ALTERs after it, define.
func fires(definition, statement syntax.Tokens) bool {
	verb := statement.Get(0)
	if !verb.IsAny("create", "alter", "drop", "comment", "grant", "revoke", "security") || statement.Get(1).IsAny("event", "role", "user", "database", "tablespace") {
		return false
	}
	enabled := true
	var tags []string
	for i, t := range definition.List {
		switch {
		case t.Is("disable"), t.Is("enable"):
			enabled = t.Is("enable") && !definition.Get(i+1).Is("replica")
		case t.Kind == syntax.StringToken && i < definition.Until(0, "execute"):
			tags = append(tags, strings.ToLower(syntax.StringValue(t)))
		}
	}
	event := definition.Get(definition.Until(0, "on") + 1)
	if !enabled || event.Is("login") || event.Is("sql_drop") && !verb.IsAny("drop", "alter") || event.Is("table_rewrite") && !verb.Is("alter") {
		return false
	}
	// Words such as UNIQUE and OR REPLACE stand between those of a tag.
	const reach = 5
	return len(tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool {
		words := strings.Fields(tag)
		return len(words) > 0 && verb.Is(words[0]) && (len(words) == 1 || statement.Until(1, words[1]) < min(reach, statement.Len()))
	})
}
