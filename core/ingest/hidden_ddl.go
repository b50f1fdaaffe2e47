package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// refuseHiddenDDL refuses a statement that calls a function, or fires a trigger, which may change the schema.
// It returns the routines that the code may run.
func (im *importer) refuseHiddenDDL(code syntax.Tokens) map[schema.ID]bool {
	reached := map[schema.ID]bool{}
	if culprit := im.reachesDDL(code, reached); culprit != "" {
		im.needsObserve(culprit + " may run DDL")
	}
	return reached
}

// reachesDDL names a function that some code calls or fires, at any depth, and that may run DDL.
func (im *importer) reachesDDL(ts syntax.Tokens, seen map[schema.ID]bool) string {
	for i, token := range ts.List {
		var routines []*schema.Element
		switch {
		case !token.IsName():
		case token.Is("update") && isSystemCatalog(ts, i+1), token.IsAny("insert", "delete") && isSystemCatalog(ts, i+2):
			return "changing a system catalog's rows"
		case token.Is("execute"):
			if culprit := im.reachesDDL(executed(ts, i+1), seen); culprit != "" {
				return culprit
			}
		case token.Is("insert") && ts.Get(ts.Until(i, "do", ";")+1).Is("update"):
			routines = append(im.fired(ts, i+2, "insert"), im.fired(ts, i+2, "update")...)
		case token.IsAny("insert", "delete", "merge"):
			routines = im.fired(ts, i+2, token.Name())
		case token.IsAny("update", "truncate"):
			routines = im.fired(ts, i+1, token.Name())
		case token.Is("copy"):
			routines = im.fired(ts, i+1, "insert")
		case token.IsAny("from", "join"):
			routines = im.fired(ts, i+1, "select")
		case !ts.Get(i+1).Is("(") || ts.Get(i-1).IsAny("into", "function", "procedure"):
		case platform.RunsDDL(token.Name()) && !im.hasRoutine(token.Name()):
			return "function " + token.Name()
		default:
			for _, home := range im.Children(0, schema.KindSchema) {
				routines = append(routines, im.FindAll(home.ID, schema.AnyRoutine, token.Name())...)
			}
			if body, ok := im.tempBodies[token.Name()]; ok && holdsDDL(syntax.Tokenize(body)) {
				return "function " + token.Name()
			}
		}
		for _, e := range routines {
			if seen[e.ID] {
				continue
			}
			seen[e.ID] = true
			if body := syntax.Tokenize(e.Routine().Body + e.Routine().SQLBody.Text); holdsDDL(body) || im.reachesDDL(body, seen) != "" {
				return im.Describe(e)
			}
		}
	}
	return ""
}

// systemCatalogs are those whose rows are the schema.
var systemCatalogs = strings.Fields(`pg_aggregate pg_amop pg_amproc pg_attrdef pg_attribute pg_cast pg_class pg_collation pg_constraint pg_default_acl pg_depend
	pg_description pg_enum pg_extension pg_index pg_inherits pg_namespace pg_opclass pg_operator pg_policy pg_proc pg_rewrite pg_sequence pg_trigger pg_type`)

func isSystemCatalog(ts syntax.Tokens, at int) bool {
	if ts.Get(at).Is("only") {
		at++
	}
	if ts.Match(at, "pg_catalog", ".") {
		at += 2
	}
	return ts.Get(at).IsName() && slices.Contains(systemCatalogs, ts.Get(at).Name())
}

func (im *importer) hasRoutine(name string) bool {
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool { return im.Find(home.ID, schema.AnyRoutine, name) != nil })
}

// holdsDDL reports whether code has a statement that may change the schema. Temporary tables are not schema.
func holdsDDL(ts syntax.Tokens) bool {
	temporary := map[string]bool{}
	for i, token := range ts.List {
		if !startsStatement(ts, i) || ts.Get(i+1).IsAny(":", ":=", "=", ",", "end") {
			continue
		}
		name := i + 2
		for ts.Get(name).IsAny("table", "if", "not", "exists") {
			name++
		}
		switch {
		case token.Is("create") && ts.Get(i+1).IsAny("temp", "temporary"):
			temporary[ts.Get(name).Name()] = true
		case token.Is("create") && ts.Get(i+1).IsAny("index", "unique") && temporary[ts.Get(ts.Until(i, "on", ";")+1).Name()]:
		case token.IsAny("drop", "alter") && ts.Get(i+1).Is("table") && temporary[ts.Get(name).Name()]:
		case token.Is("alter") && ts.Get(i+1).Is("sequence") && ts.Get(ts.NameEnd(name)).Is("restart"):
		case token.IsAny("create", "alter", "drop", "grant", "revoke"), ts.Match(i, "comment", "on"), ts.Match(i, "security", "label"),
			ts.Match(i, "import", "foreign"), ts.Match(i, "reassign", "owned"), token.Is("cluster") && ts.Get(ts.Until(i, "using", ";")).Is("using"):
			return true
		case token.Is("execute") && !isDML(executed(ts, i+1)):
			return true
		}
	}
	return false
}

// executed returns the constant, or the format, that what follows EXECUTE starts with; nothing if there is none.
func executed(ts syntax.Tokens, at int) syntax.Tokens {
	if ts.Match(at, "format", "(") {
		at += 2
	}
	if ts.Get(at).Kind != syntax.StringToken {
		return syntax.Tokens{}
	}
	return syntax.Tokenize(syntax.StringValue(ts.Get(at)))
}

func isDML(ts syntax.Tokens) bool {
	return ts.Get(0).IsAny("select", "insert", "update", "delete", "with", "truncate", "merge", "refresh", "analyze") && !holdsDDL(ts)
}
