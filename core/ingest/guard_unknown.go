package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// unknownObjectIn returns a name in a guard that may be of an object which a server has and guards do not see, or "".
// Such a guard would be answered as if the object did not exist.
func (im *importer) unknownObjectIn(condition string) string {
	ts := syntax.Tokenize(condition)
	asks := func(parts ...string) bool {
		return slices.ContainsFunc(ts.List, func(t syntax.Token) bool {
			return t.IsName() && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(t.Name(), part) })
		})
	}
	ofRoutines, ofTypes, ofSchemas := asks("proname", "regproc", "routine_name"), asks("typname", "regtype"), asks("nspname", "regnamespace", "schemaname", "schema_name", "_schema")
	for _, token := range ts.List {
		if token.Kind != syntax.StringToken {
			continue
		}
		written := syntax.StringValue(token)
		home, name, isQualified := strings.Cut(strings.ReplaceAll(written, `"`, ""), ".")
		if !isQualified {
			name = home
		}
		isElsewhere := im.outside[home] != nil || im.providesSchema(home)
		if isElsewhere && (isQualified || ofSchemas) || im.provider([]string{name}) != "" || im.onSupabase && platform.Preinstalls(name) ||
			im.temporary[name] || im.isKeptAsText(name) ||
			ofRoutines && (im.mayHaveFunction(name) || im.isConstructor(name)) || ofTypes && (im.mayHaveType(name) || im.isImplicitType(name)) ||
			slices.Contains(systemColumns, name) && asks("attname") || asks("conname", "constraint_name") && im.isNotNullName(name) ||
			asks("conname") && im.isConstraintTrigger(name) {
			return written
		}
	}
	return ""
}

// isConstraintTrigger reports whether a trigger has a name, and a row in pg_constraint.
func (im *importer) isConstraintTrigger(name string) bool {
	if im.constraintTriggers == nil {
		im.constraintTriggers = []schema.ID{}
		for e := range im.Catalog.Tree(0) {
			if e.Kind == schema.KindTrigger && e.Trigger().Constraint {
				im.constraintTriggers = append(im.constraintTriggers, e.ID)
			}
		}
	}
	return slices.ContainsFunc(im.constraintTriggers, func(id schema.ID) bool { return im.Get(id) != nil && im.Get(id).Name == name })
}

// isKeptAsText reports whether a verbatim element has a name, and a row in a catalog that guards read.
func (im *importer) isKeptAsText(name string) bool {
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool {
		return slices.ContainsFunc(im.FindAll(home.ID, schema.KindVerbatim, name), func(e *schema.Element) bool {
			return slices.Contains([]string{"AGGREGATE", "FOREIGN TABLE", "TABLE", "TYPE", "TRIGGER", "POLICY"}, e.Verbatim().Class)
		})
	})
}

// mayHaveFunction reports whether PostgreSQL or an extension may bring a function. Of the recent ones, a source is taken to bring its own.
func (im *importer) mayHaveFunction(name string) bool {
	return !typing.IsRecent(name) && slices.ContainsFunc(typing.Functions(name), func(s typing.Signature) bool { return !s.Extension || im.hasAnyExtension() })
}

func (im *importer) mayHaveType(name string) bool {
	base := schema.Type{Text: name}.Parts().Base
	return typing.IsBuiltin(base) && (!typing.IsExtensionType(base) || im.hasAnyExtension()) || im.Extension(name) != nil
}
