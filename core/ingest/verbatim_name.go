package ingest

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A verbatim element is found again by its class and its identity, so both are always formatted here, in one way.

var classes = map[syntax.ObjectType]string{
	syntax.OBJECT_AGGREGATE: "AGGREGATE", syntax.OBJECT_OPERATOR: "OPERATOR", syntax.OBJECT_TYPE: "TYPE", syntax.OBJECT_COLLATION: "COLLATION",
	syntax.OBJECT_CONVERSION: "CONVERSION", syntax.OBJECT_STATISTIC_EXT: "STATISTICS", syntax.OBJECT_FOREIGN_TABLE: "FOREIGN TABLE",
	syntax.OBJECT_TSCONFIGURATION: "TEXT SEARCH CONFIGURATION", syntax.OBJECT_TSDICTIONARY: "TEXT SEARCH DICTIONARY",
	syntax.OBJECT_TSPARSER: "TEXT SEARCH PARSER", syntax.OBJECT_TSTEMPLATE: "TEXT SEARCH TEMPLATE",
	syntax.OBJECT_OPCLASS: "OPERATOR CLASS", syntax.OBJECT_OPFAMILY: "OPERATOR FAMILY",
}

var globalClasses = map[syntax.ObjectType]string{
	syntax.OBJECT_EVENT_TRIGGER: "EVENT TRIGGER", syntax.OBJECT_PUBLICATION: "PUBLICATION", syntax.OBJECT_FDW: "FOREIGN DATA WRAPPER",
	syntax.OBJECT_FOREIGN_SERVER: "SERVER", syntax.OBJECT_LANGUAGE: "LANGUAGE", syntax.OBJECT_ACCESS_METHOD: "ACCESS METHOD",
}

func (im *importer) verbatimObject(kind syntax.ObjectType, n *syntax.Node) *schema.Element {
	names, parts := namesIn(n), n.GetList().GetItems()
	switch kind {
	case syntax.OBJECT_CAST:
		return im.globalVerbatim("CAST", im.castIdentity(parts[0].GetTypeName(), parts[1].GetTypeName()))
	case syntax.OBJECT_TRANSFORM:
		return im.globalVerbatim("TRANSFORM", im.transformIdentity(parts[0].GetTypeName(), names[1]))
	case syntax.OBJECT_AGGREGATE, syntax.OBJECT_OPERATOR:
		return im.namedVerbatim(classes[kind], names, im.arguments(n.GetObjectWithArgs().Objargs))
	case syntax.OBJECT_OPCLASS, syntax.OBJECT_OPFAMILY:
		return im.namedVerbatim(classes[kind], names[1:], using(names[0]))
	}
	if class, ok := globalClasses[kind]; ok {
		return im.globalVerbatim(class, pgsql.Ident(names[0]))
	}
	return im.namedVerbatim(classes[kind], names, "")
}

func (im *importer) namedVerbatim(class string, names []string, detail string) *schema.Element {
	return im.search(names, schema.KindVerbatim, func(e *schema.Element) bool { return e.Verbatim().Class == class && im.hasArguments(e, detail) })
}

func (im *importer) hasArguments(e *schema.Element, detail string) bool {
	return strings.HasSuffix(pgsql.Render(im.Catalog, e.Verbatim().Identity), detail)
}

func (im *importer) globalVerbatim(class, identity string) *schema.Element {
	for _, home := range im.Children(0, schema.KindSchema) {
		for _, e := range im.Children(home.ID, schema.KindVerbatim) {
			if e.Verbatim().Class == class && pgsql.Render(im.Catalog, e.Verbatim().Identity) == identity {
				return e
			}
		}
	}
	return nil
}

// rule returns a relation's rule; nil only if it may be missing.
func (im *importer) rule(table *schema.Element, name string, missingOK bool) *schema.Element {
	for _, e := range im.Dependents(table.ID, schema.KindVerbatim) {
		if e.Name == name && e.Verbatim().Class == "RULE" && e.Verbatim().Identity.Mentions(table.ID) {
			return e
		}
	}
	if !missingOK {
		im.missing(0, []string{name})
	}
	return nil
}

func formatNamed(class, home, name string) string {
	if class != "OPERATOR" {
		name = pgsql.Ident(name)
	}
	return pgsql.Ident(home) + "." + name
}

func using(method string) string { return " USING " + pgsql.Ident(method) }

// arguments formats the argument types of an aggregate or an operator.
func (im *importer) arguments(nodes []*syntax.Node) string {
	var types []string
	for _, node := range nodes {
		if n := cmp.Or(node.GetTypeName(), node.GetFunctionParameter().GetArgType()); n != nil {
			types = append(types, pgsql.TypeWithoutModifiers(im.Catalog, im.typeOf(n)))
		} else {
			types = append(types, "NONE")
		}
	}
	return "(" + cmp.Or(strings.Join(types, ", "), "*") + ")"
}

func (im *importer) castIdentity(from, to *syntax.TypeNameNode) string {
	return "(" + pgsql.TypeWithoutModifiers(im.Catalog, im.typeOf(from)) + " AS " + pgsql.TypeWithoutModifiers(im.Catalog, im.typeOf(to)) + ")"
}

func (im *importer) transformIdentity(t *syntax.TypeNameNode, language string) string {
	return "FOR " + pgsql.TypeWithoutModifiers(im.Catalog, im.typeOf(t)) + " LANGUAGE " + pgsql.Ident(language)
}

func (im *importer) mappingIdentity(user *syntax.RoleSpec, server string) string {
	role := "CURRENT_USER"
	if name := im.roleOf(user); name != "" {
		role = pgsql.Ident(name)
	}
	return "FOR " + role + " SERVER " + pgsql.Ident(server)
}

// renamedIdentity replaces the last part of the name that an identity starts with.
func renamedIdentity(identity, name string) string {
	ts := syntax.Tokenize(identity)
	old := ts.Get(ts.NameEnd(0) - 1)
	return identity[:old.At] + pgsql.Ident(name) + identity[old.End():]
}
