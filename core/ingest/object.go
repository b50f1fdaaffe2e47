package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// objectKinds gives the kinds of element that each word after DROP, ALTER, COMMENT ON or GRANT … ON may mean.
var objectKinds = map[syntax.ObjectType]schema.Kind{
	syntax.OBJECT_TABLE: schema.KindTable | schema.KindVerbatim, syntax.OBJECT_VIEW: schema.KindView,
	syntax.OBJECT_MATVIEW: schema.KindMaterializedView, syntax.OBJECT_SEQUENCE: schema.KindSequence, syntax.OBJECT_INDEX: schema.AnyIndexed,
	syntax.OBJECT_TYPE: schema.AnyType | schema.KindVerbatim, syntax.OBJECT_DOMAIN: schema.KindDomain,
	syntax.OBJECT_FUNCTION: schema.KindFunction | schema.KindVerbatim, syntax.OBJECT_PROCEDURE: schema.KindProcedure,
	syntax.OBJECT_ROUTINE: schema.AnyRoutine | schema.KindVerbatim, syntax.OBJECT_SCHEMA: schema.KindSchema, syntax.OBJECT_EXTENSION: schema.KindExtension,
	syntax.OBJECT_COLUMN: schema.KindColumn, syntax.OBJECT_TRIGGER: schema.KindTrigger, syntax.OBJECT_POLICY: schema.KindPolicy,
	syntax.OBJECT_TABCONSTRAINT: schema.AnyConstraint, syntax.OBJECT_DOMCONSTRAINT: schema.KindCheck,
}

// namesIn returns the dotted name of an object, in whichever form the parser gives it.
func namesIn(n *syntax.Node) []string {
	switch {
	case n.GetRangeVar() != nil:
		return namesOf(n.GetRangeVar())
	case n.GetTypeName() != nil:
		return syntax.Strings(n.GetTypeName().Names)
	case n.GetObjectWithArgs() != nil:
		return syntax.Strings(n.GetObjectWithArgs().Objname)
	case n.GetList() != nil:
		return syntax.Strings(n.GetList().Items)
	}
	return []string{n.GetString_().GetSval()}
}

// object returns the element that a statement names, or nil if it is in no oplog.
func (im *importer) object(kind syntax.ObjectType, n *syntax.Node) *schema.Element {
	names, kinds := namesIn(n), objectKinds[kind]
	switch kind {
	case syntax.OBJECT_ROLE, syntax.OBJECT_DATABASE, syntax.OBJECT_TABLESPACE, syntax.OBJECT_SUBSCRIPTION, syntax.OBJECT_PARAMETER_ACL:
		panic(diversion(im.leaveToCluster))
	case syntax.OBJECT_LARGEOBJECT:
		im.asData()
	case syntax.OBJECT_SCHEMA:
		return im.schemaNamed(names[0], true)
	case syntax.OBJECT_EXTENSION:
		if names[0] == builtIn {
			panic(diversion(func() {}))
		}
		return im.extension(names[0])
	case syntax.OBJECT_TABLE, syntax.OBJECT_VIEW, syntax.OBJECT_MATVIEW, syntax.OBJECT_SEQUENCE, syntax.OBJECT_INDEX:
		return im.relation(names, kinds, true)
	case syntax.OBJECT_TYPE, syntax.OBJECT_DOMAIN:
		return im.typeNamed(names, kinds, true)
	case syntax.OBJECT_FUNCTION, syntax.OBJECT_PROCEDURE, syntax.OBJECT_ROUTINE:
		return im.routine(n.GetObjectWithArgs(), kinds)
	case syntax.OBJECT_DOMCONSTRAINT:
		domain := im.typeNamed(namesIn(n.GetList().Items[0]), schema.KindDomain, false)
		im.divertOnNotNull(domain, last(names))
		return im.Child(domain.ID, kinds, last(names))
	case syntax.OBJECT_COLUMN, syntax.OBJECT_TRIGGER, syntax.OBJECT_POLICY, syntax.OBJECT_TABCONSTRAINT, syntax.OBJECT_RULE:
		if len(names) < 2 {
			im.invalid("%s needs the name of its table", names[0])
		}
		return im.part(kind, im.relation(names[:len(names)-1], likeSources, true), last(names))
	}
	return im.verbatimObject(kind, n)
}

func (im *importer) part(kind syntax.ObjectType, parent *schema.Element, name string) *schema.Element {
	switch {
	case parent == nil:
		return nil
	case kind == syntax.OBJECT_RULE:
		return im.rule(parent, name, true)
	case kind == syntax.OBJECT_TABCONSTRAINT:
		im.divertOnNotNull(parent, name)
		return im.constraintNamed(parent.ID, name, true)
	}
	return im.Child(parent.ID, objectKinds[kind], name)
}

// existing is object for a statement that needs the object to be there.
func (im *importer) existing(kind syntax.ObjectType, n *syntax.Node) *schema.Element {
	e := im.object(kind, n)
	if e == nil {
		im.unmanaged(objectKinds[kind], namesIn(n))
	}
	if len(n.GetTypeName().GetArrayBounds()) > 0 && im.setsMember() {
		im.keepOnImplicit(e)
	}
	return e
}

// unmanaged ends a statement on an object that is in no oplog: it is kept as written if the object may be
// an extension's or PostgreSQL's own, and refused otherwise.
func (im *importer) unmanaged(kinds schema.Kind, names []string) {
	const parts = schema.KindColumn | schema.KindTrigger | schema.KindPolicy | schema.KindCheck | schema.KindSchema | schema.KindExtension
	if im.ts.Get(0).Is("drop") || kinds.Is(parts) && !isSystem(names[0]) {
		im.missing(kinds, names)
	}
	im.divertOnImplicit(kinds, names)
	if kinds == 0 && im.fromDump && im.onSupabase {
		panic(diversion(im.keepUnmanaged))
	}
	for _, name := range im.searched(names) {
		if home := im.FindSchema(name); home != nil && im.hasExtensions(home.ID) && im.setsMember() {
			panic(diversion(func() { im.memberSetting(home.ID, im.withSearchPath(cmp.Or(im.objectText, im.Text))) }))
		}
	}
	isBuiltIn := len(names) == 1 && (kinds.Is(schema.AnyRoutine) && len(typing.Functions(names[0])) > 0 || kinds.Is(schema.AnyType) && typing.IsBuiltin(names[0]))
	if kinds == 0 || isBuiltIn || strings.HasPrefix(names[0], "pg_") || slices.ContainsFunc(im.searched(names), isSystem) {
		panic(diversion(im.keepUnmanaged))
	}
	im.missing(kinds, names)
}
