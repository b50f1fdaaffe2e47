package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// A database holds objects that the project does not manage: a platform's, an extension's, or those of the project's prelude.
// A dump's statements on them are skipped. Hand-written ones are kept as text, and run as written.

// Prelude is what a project's prelude makes, which every database is taken to have.
type Prelude struct {
	SQL     string
	schemas map[string]bool
	// objects are by schema and name. Extensions and publications are in the schema "".
	objects map[[2]string]bool
}

var preludeKinds = []string{"schema", "extension", "publication", "table", "view", "sequence", "function", "procedure", "type", "domain"}

// ReadPrelude finds the names that a prelude creates. It need not be SQL that import can read.
func ReadPrelude(sql string) *Prelude {
	p := &Prelude{SQL: sql, schemas: map[string]bool{}, objects: map[[2]string]bool{}}
	for stmt := range syntax.Statements(sql) {
		ts := syntax.Tokenize(stmt.Text)
		kind := ts.Until(0, preludeKinds...)
		if !ts.Get(0).Is("create") || kind > 3 || ts.Until(0, "trigger") < kind {
			continue
		}
		at := kind + 1
		if ts.Match(at, "if", "not", "exists") {
			at += 3
		}
		switch names := append([]string{schema.Public}, ts.Names(at)...); {
		case ts.Get(kind).Is("schema"):
			p.schemas[last(names)] = last(names) != schema.Public
		case ts.Get(kind).IsAny("extension", "publication"):
			p.objects[[2]string{"", last(names)}] = true
		default:
			p.objects[[2]string(names[len(names)-2:])] = true
		}
	}
	return p
}

// Has reports whether the prelude makes an object or, with no name, a schema. A nil prelude makes nothing.
func (p *Prelude) Has(home, name string) bool {
	return p != nil && (name == "" && p.schemas[home] || p.objects[[2]string{home, name}])
}

// detectPlatform tells from the sources whether they are for Supabase, unless a log says so already.
func (im *importer) detectPlatform(sources []source.Source) {
	im.onSupabase = im.onSupabase || im.Options.Platform != "" || im.Catalog.Platform() != ""
	if im.onSupabase || im.Observed || im.platformChecked {
		return
	}
	var signs platform.Signs
	for _, src := range sources {
		signs.Look(src.Text)
		im.platformChecked = im.platformChecked || src.Live // its first part has the schemas
		im.onSupabase = im.onSupabase || src.Runner == platform.Supabase
	}
	ownsAuth := im.manages("auth") || im.manages("storage")
	im.onSupabase = im.onSupabase || signs.Whole && signs.Creates || signs.Refers && !signs.Creates && !ownsAuth
}

// markPlatform records in the log what detectPlatform found.
func (im *importer) markPlatform() {
	if im.onSupabase && im.Catalog.Platform() == "" {
		im.do(&ops.SetPlatform{In: im.defaultSchema(), Name: platform.Supabase})
		if !im.Compared {
			im.remark(onPlatform, platform.Supabase)
		}
	}
}

func (im *importer) manages(home string) bool {
	return home == im.Home || home == schema.Public || im.FindSchema(home) != nil || slices.Contains(im.Logged, home)
}

// providesSchema reports whether a schema is there without the project's making it.
func (im *importer) providesSchema(home string) bool {
	if im.manages(home) || im.outside[home] != nil {
		return false
	}
	return im.onSupabase && platform.HasSchema(home) || im.Prelude.Has(home, "") || im.isExtensionSchema(home)
}

// isExtensionSchema reports whether an extension makes a schema. A dump creates the schema before it comes to the extension.
func (im *importer) isExtensionSchema(home string) bool {
	maker := platform.MakerOf(home)
	return maker != "" && (im.Extension(maker) != nil || im.fromDump && strings.Contains(im.text, "CREATE EXTENSION IF NOT EXISTS "+maker+" "))
}

// provider returns the schema in which a name that is in no oplog stands for something provided, or "".
func (im *importer) provider(names []string) string {
	name := last(names)
	for _, home := range im.searched(names) {
		_, isKnown := platform.FindTable(home, name)
		if im.Prelude.Has(home, name) || im.extensionWith(home, name) != nil || (len(names) > 1 || isKnown) && im.providesSchema(home) {
			return home
		}
	}
	return ""
}

// extensionWith returns the installed extension that is known to have a table, or nil.
func (im *importer) extensionWith(home, table string) *schema.Element {
	for name, x := range platform.Extensions {
		if x.Tables[table] == "" {
			continue
		}
		if e := im.Extension(name); e != nil && im.ExtensionHome(e) == home {
			return e
		}
	}
	return nil
}

// leaveProvided abandons a statement on something provided, and keeps it as data, keeps it as text or skips it.
func (im *importer) leaveProvided(home, name string) {
	panic(diversion(func() {
		tree := im.Stmt.Tree
		takesPolicies := platform.TakesPolicies(home) || im.Prelude.Has(home, name)
		switch {
		case rowsTarget(tree) != nil || tree.GetSelectStmt() != nil:
			if !im.fromDump || im.extensionWith(home, name) != nil {
				im.keepRows()
			}
		case takesPolicies && im.onProvidedTable(home, name):
		case im.fromDump && !im.createsOwnFunction(home, name):
			im.remark(providedLeft, im.providedName(home, name))
		default:
			im.keepSetting(im.needsFor(home, name)...)
		}
	}))
}

// createsOwnFunction reports whether a dump's statement makes a function that the project has put into one of
// Supabase's schemas. Its owner, further down the dump, shows that.
func (im *importer) createsOwnFunction(home, name string) bool {
	isKnown := slices.ContainsFunc(platform.Functions, func(f platform.Function) bool { return f.Schema == home && f.Name == name })
	if im.Compared || isKnown || !platform.TakesPolicies(home) || im.Stmt.Tree.GetCreateFunctionStmt() == nil {
		return false
	}
	_, after, _ := strings.Cut(im.text, "\nALTER FUNCTION "+home+"."+pgsql.Ident(name)+"(")
	line, _, _ := strings.Cut(after, "\n")
	return strings.HasSuffix(line, " OWNER TO postgres;")
}

func (im *importer) providedName(home, name string) string {
	if home != "" && im.providesSchema(home) {
		return "schema " + home
	}
	return name
}

func (im *importer) needsFor(home, name string) []schema.ID {
	for _, e := range []*schema.Element{im.extensionWith(home, name), im.Extension(platform.MakerOf(home))} {
		if e != nil {
			return []schema.ID{e.ID}
		}
	}
	return nil
}

// createsProvidedSchema reports whether a CREATE SCHEMA only repeats what is there already. Any other makes the schema the project's.
func (im *importer) createsProvidedSchema(name string, ifMissing bool) bool {
	return im.providesSchema(name) && (im.fromDump || ifMissing && (name == platform.ExtensionsSchema || im.runner == platform.Supabase || im.Prelude.Has(name, "")))
}

// skipPlatformEventTrigger abandons a dump's statement on an event trigger that is the platform's.
func (im *importer) skipPlatformEventTrigger(n *syntax.CreateEventTrigStmt) {
	if names := syntax.Strings(n.Funcname); im.fromDump && len(names) > 1 && im.providesSchema(names[0]) {
		im.leaveProvided(names[0], n.Trigname)
	}
}

// qualifiedRelation returns the statement with a schema before the name of its table, so that it needs no search path.
func (im *importer) qualifiedRelation(r *syntax.RangeVar, home string) string {
	if r.Schemaname != "" {
		return im.Text
	}
	return im.Text[:r.Location] + pgsql.Ident(home) + "." + im.Text[r.Location:]
}

func onTable(name, home, table string) string {
	return pgsql.Ident(name) + " ON " + pgsql.Ident(home) + "." + pgsql.Ident(table)
}

// onProvidedTable handles the statements on the project's own triggers and policies on a table that is provided.
func (im *importer) onProvidedTable(home, table string) bool {
	find := func(class, name string) *schema.Element { return im.globalVerbatim(class, onTable(name, home, table)) }
	create := func(class, name, sql string) {
		im.createVerbatim(ops.Birth{In: im.defaultSchema(), Name: name}, class, onTable(name, home, table), sql)
	}
	partClasses := map[syntax.ObjectType]string{syntax.OBJECT_TRIGGER: "TRIGGER", syntax.OBJECT_POLICY: "POLICY"}
	switch n := unwrap(im.Stmt.Tree).(type) {
	case *syntax.CreatePolicyStmt:
		create("POLICY", n.PolicyName, im.qualifiedRelation(n.Table, home))
	case *syntax.CreateTrigStmt:
		if im.fromDump && !im.Compared && im.find(syntax.Strings(n.Funcname), schema.KindFunction) == nil {
			return false
		}
		if old := find("TRIGGER", n.Trigname); old != nil && n.Replace {
			im.do(ops.Dropping(old))
		}
		create("TRIGGER", n.Trigname, im.qualifiedRelation(n.Relation, home))
	case *syntax.AlterPolicyStmt:
		old := find("POLICY", n.PolicyName)
		if old == nil {
			return false
		}
		im.replaceProvided(old, old.Name, changedPolicy(syntax.Tokenize(pgsql.Render(im.Catalog, old.Verbatim().Statement)), im.ts), create)
	case *syntax.RenameStmt:
		old := find(partClasses[n.RenameType], n.Subname)
		if old == nil {
			return false
		}
		ts := syntax.Tokenize(pgsql.Render(im.Catalog, old.Verbatim().Statement))
		sql := ts.Text
		for i, t := range slices.Backward(ts.List) {
			if ts.Get(i-1).IsAny("trigger", "policy") && t.Name() == old.Name {
				sql = sql[:t.At] + pgsql.Ident(n.Newname) + sql[t.End():]
			}
		}
		im.replaceProvided(old, n.Newname, sql, create)
	case *syntax.DropStmt:
		old := find(partClasses[n.RemoveType], last(namesIn(n.Objects[0])))
		if old != nil {
			im.do(ops.Dropping(old))
		}
		return old != nil || n.MissingOk && partClasses[n.RemoveType] != ""
	case *syntax.CommentStmt:
		old := find(partClasses[n.Objtype], last(namesIn(n.Object)))
		if old != nil {
			im.do(ops.Commenting(old, n.Comment))
		}
		return old != nil
	case *syntax.AlterTableStmt:
		command := n.Cmds[0].GetAlterTableCmd()
		old := find("TRIGGER", command.Name)
		if _, setsFiring := firings[command.Subtype]; !setsFiring || old == nil || len(n.Cmds) > 1 {
			return false
		}
		// Only the last state is kept, as in a dump.
		ts := syntax.Tokenize(pgsql.Render(im.Catalog, old.Verbatim().Statement))
		sql := ts.Cut(0, ts.Until(0, ";"))
		if command.Subtype != syntax.AT_EnableTrig {
			sql += ";\nALTER TABLE " + pgsql.Ident(home) + "." + pgsql.Ident(table) + " " + im.rest(im.after(n.Relation))
		}
		im.replaceProvided(old, old.Name, sql, create)
	default:
		return false
	}
	return true
}

func (im *importer) replaceProvided(old *schema.Element, name, sql string, create func(class, name, sql string)) {
	im.do(ops.Dropping(old))
	create(old.Verbatim().Class, name, sql)
	if old.Comment != "" {
		im.do(ops.Commenting(last(im.author.Added()).Changes[0].After, old.Comment))
	}
}

// changedPolicy returns a CREATE POLICY with the clauses of an ALTER POLICY in the place of its own.
func changedPolicy(create, alter syntax.Tokens) string {
	starts := []string{"to", "using", "with"}
	clauses := func(ts syntax.Tokens) (head string, found [3]string) {
		at := ts.Until(ts.NameEnd(ts.Find(0, "on")+1), starts...)
		head = ts.Cut(0, at)
		for i, word := range starts {
			if ts.Get(at).Is(word) {
				end := ts.Until(at+1, starts[i+1:]...)
				found[i], at = " "+ts.Cut(at, end), end
			}
		}
		return head, found
	}
	head, kept := clauses(create)
	_, given := clauses(alter)
	for i, clause := range given {
		if clause != "" {
			kept[i] = clause
		}
	}
	return head + strings.Join(kept[:], "")
}
