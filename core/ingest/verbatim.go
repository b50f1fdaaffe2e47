package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// verbatim handles the statements that make or change an object of a kind that has no operator.
func (im *importer) verbatim(node any) bool {
	switch n := node.(type) {
	case *syntax.DefineStmt:
		im.define(n)
	case *syntax.RuleStmt:
		im.createRule(n)
	case *syntax.CreateStatsStmt:
		im.createStatistics(n)
	case *syntax.CreateForeignTableStmt:
		im.createNamed("FOREIGN TABLE", namesOf(n.BaseStmt.Relation), im.ts.Index(n.BaseStmt.Relation.Location), "", n.BaseStmt.IfNotExists)
	case *syntax.CreateConversionStmt:
		im.createNamed("CONVERSION", syntax.Strings(n.ConversionName), im.nameAfter("conversion"), "", false)
	case *syntax.CreateOpFamilyStmt:
		im.createNamed("OPERATOR FAMILY", syntax.Strings(n.Opfamilyname), im.nameAfter("family"), using(n.Amname), false)
	case *syntax.CreateOpClassStmt:
		im.createOperatorClass(n)
	case *syntax.CreateCastStmt:
		im.createGlobal("CAST", im.castIdentity(n.Sourcetype, n.Targettype), false)
	case *syntax.CreateTransformStmt:
		im.createGlobal("TRANSFORM", im.transformIdentity(n.TypeName, n.Lang), false)
	case *syntax.CreateEventTrigStmt:
		im.skipPlatformEventTrigger(n)
		im.createGlobal("EVENT TRIGGER", pgsql.Ident(n.Trigname), false)
		im.findEventTriggers()
	case *syntax.CreatePublicationStmt:
		if im.providesPublication(n.Pubname) {
			im.createProvidedPublication(n)
		} else {
			im.createGlobal("PUBLICATION", pgsql.Ident(n.Pubname), false)
		}
	case *syntax.CreateFdwStmt:
		im.createGlobal("FOREIGN DATA WRAPPER", pgsql.Ident(n.Fdwname), false)
	case *syntax.CreateForeignServerStmt:
		im.createGlobal("SERVER", pgsql.Ident(n.Servername), n.IfNotExists)
	case *syntax.CreatePLangStmt:
		im.createGlobal("LANGUAGE", pgsql.Ident(n.Plname), false)
	case *syntax.CreateAmStmt:
		im.createGlobal("ACCESS METHOD", pgsql.Ident(n.Amname), false)
	case *syntax.CreateUserMappingStmt:
		im.createGlobal("USER MAPPING", im.mappingIdentity(n.User, n.Servername), n.IfNotExists)
	default:
		return im.alterVerbatim(node)
	}
	return true
}

func (im *importer) alterVerbatim(node any) bool {
	var e *schema.Element
	switch n := node.(type) {
	case *syntax.AlterStatsStmt:
		e = im.namedVerbatim("STATISTICS", syntax.Strings(n.Defnames), "")
	case *syntax.AlterTSConfigurationStmt:
		e = im.namedVerbatim("TEXT SEARCH CONFIGURATION", syntax.Strings(n.Cfgname), "")
	case *syntax.AlterTSDictionaryStmt:
		e = im.namedVerbatim("TEXT SEARCH DICTIONARY", syntax.Strings(n.Dictname), "")
	case *syntax.AlterOpFamilyStmt:
		e = im.namedVerbatim("OPERATOR FAMILY", syntax.Strings(n.Opfamilyname), using(n.Amname))
	case *syntax.AlterOperatorStmt:
		e = im.namedVerbatim("OPERATOR", syntax.Strings(n.Opername.Objname), im.arguments(n.Opername.Objargs))
	case *syntax.AlterTypeStmt:
		e = im.namedVerbatim("TYPE", syntax.Strings(n.TypeName), "")
	case *syntax.AlterEventTrigStmt:
		e = im.globalVerbatim("EVENT TRIGGER", pgsql.Ident(n.Trigname))
	case *syntax.AlterPublicationStmt:
		e = im.globalVerbatim("PUBLICATION", pgsql.Ident(n.Pubname))
		if e == nil {
			im.alterProvidedPublication(n)
			return true
		}
	case *syntax.AlterFdwStmt:
		e = im.globalVerbatim("FOREIGN DATA WRAPPER", pgsql.Ident(n.Fdwname))
	case *syntax.AlterForeignServerStmt:
		e = im.globalVerbatim("SERVER", pgsql.Ident(n.Servername))
	case *syntax.AlterUserMappingStmt:
		e = im.globalVerbatim("USER MAPPING", im.mappingIdentity(n.User, n.Servername))
	case *syntax.DropUserMappingStmt:
		e = im.globalVerbatim("USER MAPPING", im.mappingIdentity(n.User, n.Servername))
		if e != nil {
			im.do(ops.Dropping(e))
			return true
		}
	default:
		return false
	}
	if e == nil {
		im.keepUnmanaged()
	} else {
		im.amend(e)
	}
	return true
}

// nameAfter returns the token at which the name of a new object starts.
func (im *importer) nameAfter(words ...string) int {
	at := im.ts.Until(0, words...) + 1
	if im.ts.Match(at, "if", "not", "exists") {
		return at + 3
	}
	return at
}

func (im *importer) define(n *syntax.DefineStmt) {
	class, names := classes[n.Kind], syntax.Strings(n.Defnames)
	var detail string
	argument := func(name string) *syntax.Node { return option(n.Definition, name).GetArg() }
	switch {
	case n.Kind == syntax.OBJECT_OPERATOR:
		detail = im.arguments([]*syntax.Node{argument("leftarg"), argument("rightarg")})
	case n.Kind == syntax.OBJECT_AGGREGATE && !n.Oldstyle:
		detail = im.arguments(n.Args[0].GetList().GetItems())
	case n.Kind == syntax.OBJECT_AGGREGATE && argument("basetype").GetTypeName() != nil:
		detail = im.arguments([]*syntax.Node{argument("basetype")})
	case n.Kind == syntax.OBJECT_AGGREGATE:
		detail = im.arguments(nil)
	}
	at := im.nameAfter(last(strings.Fields(class)))
	// A base type is first made as a shell.
	if n.Replace || n.Kind == syntax.OBJECT_TYPE {
		if old := im.namedVerbatim(class, names, detail); old != nil {
			im.amendWith(old, im.qualified(at, old.Parent, len(names)))
			return
		}
	}
	im.createNamed(class, names, at, detail, n.IfNotExists)
}

// createNamed makes an object of a schema, whose name starts at a token. detail follows the name in its DROP.
func (im *importer) createNamed(class string, names []string, at int, detail string, ifMissing bool, needs ...schema.ID) {
	newName := im.newName(names)
	home := im.Get(newName.In).Name
	if ifMissing && im.namedVerbatim(class, []string{home, newName.Name}, detail) != nil {
		return
	}
	im.createVerbatim(newName, class, formatNamed(class, home, newName.Name)+detail, im.qualified(at, newName.In, len(names)), needs...)
}

// qualified returns the statement with a schema before the name at a token, so that it needs no search path.
func (im *importer) qualified(at int, home schema.ID, parts int) string {
	if parts > 1 {
		return im.Text
	}
	offset := im.ts.Get(at).At
	return im.Text[:offset] + pgsql.Ident(im.Get(home).Name) + "." + im.Text[offset:]
}

func (im *importer) createGlobal(class, identity string, ifMissing bool) {
	if ifMissing && im.globalVerbatim(class, identity) != nil {
		return
	}
	name := identity
	if ts := syntax.Tokenize(identity); ts.Len() == 1 {
		name = ts.Get(0).Name()
	}
	im.createVerbatim(ops.Birth{In: im.defaultSchema(), Name: schema.CutName(name, schema.MaxNameBytes)}, class, identity, im.withoutPassword())
}

func (im *importer) createVerbatim(newName ops.Birth, class, identity, statement string, needs ...schema.ID) {
	def := schema.Verbatim{Class: class, Identity: im.bind(pgsql.Identity, 0, identity), Statement: im.bind(pgsql.Statement, 0, statement)}
	def.Needs = im.unbound(def.Statement, needs)
	im.do(&ops.CreateVerbatim{Birth: newName, Def: def})
}

// unbound adds to some needs the verbatim elements and extensions that a statement names and does not bind.
func (im *importer) unbound(statement schema.SQL, needs []schema.ID) []schema.ID {
	ts := syntax.Tokenize(statement.Text)
	for i, token := range ts.List {
		name := token.Text
		if token.IsName() {
			name = token.Name()
		}
		// The word after these is the name of a server or a wrapper, which an extension of that name may bring.
		kinds := schema.KindVerbatim
		if ts.Get(i - 1).Is("wrapper") {
			kinds |= schema.KindExtension
		}
		for _, home := range im.Children(0, schema.KindSchema) {
			for _, e := range im.FindAll(home.ID, kinds, name) {
				if !statement.Mentions(e.ID) && !slices.Contains(needs, e.ID) && (e.Verbatim() == nil || isNeeded[e.Verbatim().Class]) {
					needs = append(needs, e.ID)
				}
			}
		}
	}
	return needs
}

// isNeeded lists the classes that other objects can refer to by name.
var isNeeded = map[string]bool{
	"SERVER": true, "FOREIGN DATA WRAPPER": true, "OPERATOR FAMILY": true, "ACCESS METHOD": true, "LANGUAGE": true, "COLLATION": true,
	"TEXT SEARCH DICTIONARY": true, "TEXT SEARCH PARSER": true, "TEXT SEARCH TEMPLATE": true,
}

// createOperatorClass also records the family that PostgreSQL makes for a class that names none.
func (im *importer) createOperatorClass(n *syntax.CreateOpClassStmt) {
	names, method := syntax.Strings(n.Opclassname), using(n.Amname)
	if len(n.Opfamilyname) > 0 {
		im.createNamed("OPERATOR CLASS", names, im.nameAfter("class"), method, false)
		return
	}
	newName := im.newName(names)
	family, as := pgsql.Ident(im.Get(newName.In).Name)+"."+pgsql.Ident(newName.Name), im.ts.Until(0, "as")
	create := "CREATE OPERATOR CLASS " + family + " " + im.ts.Cut(im.ts.NameEnd(im.nameAfter("class")), as) + " FAMILY " + family + " " + im.rest(as)
	if im.namedVerbatim("OPERATOR FAMILY", []string{im.Get(newName.In).Name, newName.Name}, method) == nil {
		im.nested("CREATE OPERATOR FAMILY "+family+method, 0)
	}
	im.nested(create, 0)
}

func (im *importer) createRule(n *syntax.RuleStmt) {
	table := im.relation(namesOf(n.Relation), schema.AnyRelation, false)
	if n.Event == syntax.CMD_SELECT && table.Kind == schema.KindView {
		// Older dumps give a view in a cycle its real query this way.
		query := im.bind(pgsql.Query, 0, im.rest(im.ts.Find(0, "do", "instead")+2))
		im.replaceView(table, ops.ViewDef{Def: schema.View{Query: query, Storage: table.View().Storage}})
		return
	}
	if old := im.rule(table, n.Rulename, true); old != nil && n.Replace {
		im.do(ops.Dropping(old))
	}
	im.createVerbatim(ops.Birth{In: table.Parent, Name: n.Rulename}, "RULE", pgsql.Ident(n.Rulename)+" ON "+pgsql.Name(im.Catalog, table.ID), im.Text)
}

func (im *importer) createStatistics(n *syntax.CreateStatsStmt) {
	if len(n.Defnames) == 0 {
		im.needsObserve("the name of the statistics is chosen by the server")
	}
	im.createNamed("STATISTICS", syntax.Strings(n.Defnames), im.nameAfter("statistics"), "", n.IfNotExists)
}

// amend adds the statement to those that make a verbatim element.
func (im *importer) amend(e *schema.Element) { im.amendWith(e, im.withoutPassword()) }

func (im *importer) amendWith(e *schema.Element, statement string) {
	if statement != "" {
		im.do(im.amendment(e, statement))
	}
}

func (im *importer) amendment(e *schema.Element, statement string) *ops.AlterVerbatim {
	op := &ops.AlterVerbatim{On: e.ID, Statement: im.bind(pgsql.Statement, 0, statement)}
	op.Needs = slices.DeleteFunc(im.unbound(op.Statement, nil), func(id schema.ID) bool { return id == e.ID })
	return op
}

func (im *importer) renameVerbatim(e *schema.Element, name string) {
	op := im.amendment(e, im.Text)
	op.Name = name
	op.Identity = im.bind(pgsql.Identity, 0, renamedIdentity(pgsql.Render(im.Catalog, e.Verbatim().Identity), name))
	im.do(op)
}

// refuseUsedCollation refuses to drop a collation that a column or a domain has, since those hold only its name.
func (im *importer) refuseUsedCollation(e *schema.Element) {
	if users := ops.CollatedBy(im.Catalog, e); len(users) > 0 {
		im.needsObserve(im.Describe(users[0]) + " has the collation " + e.Name)
	}
}
