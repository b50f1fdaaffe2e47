package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) createRoutine(n *syntax.CreateFunctionStmt) {
	names := syntax.Strings(n.Funcname)
	if names[0] == tempSchema {
		im.tempBodies[last(names)] = constant(option(n.Options, "as").GetArg())
	}
	newName := im.newName(names)
	im.refuseLiteralPassword()
	def := schema.Routine{Language: "sql", Params: im.params(n)}
	if language := option(n.Options, "language"); language != nil {
		def.Language = strings.ToLower(constant(language.Arg))
	}
	hasMode := func(modes ...string) bool {
		return slices.ContainsFunc(def.Params, func(p schema.Param) bool { return slices.Contains(modes, p.Mode) })
	}
	if n.ReturnType != nil && !hasMode("table") && (n.ReturnType.Setof || !hasMode("out", "inout")) {
		def.Returns, def.ReturnsSet = im.typeOf(n.ReturnType), n.ReturnType.Setof
	}
	var err error
	def.Traits, err = pgsql.TraitsOf(nil, n.Options)
	im.check(err)
	def.Traits = im.withCurrentValues(def.Traits)
	if as := option(n.Options, "as"); as != nil {
		parts := append(syntax.Strings(as.Arg.GetList().Items), "")
		def.Body, def.Symbol = parts[0], parts[1]
	}
	if def.Language == "sql" || def.Language == "plpgsql" {
		im.checkBody(def.Body)
	}
	if n.SqlBody != nil {
		start := im.ts.Until(im.ts.Find(0, "("), "return", "atomic")
		if im.ts.Get(start).Is("atomic") {
			start--
		}
		def.SQLBody = im.bindAt(pgsql.Site{Clause: pgsql.RoutineBody, Params: def.Params, Type: def.Returns}, im.rest(start), nil)
	}
	for _, old := range im.FindAll(newName.In, schema.AnyRoutine, newName.Name) {
		if n.Replace && old.Routine().HasSignature(def.Signature()) {
			for _, a := range im.AnnotationsInForce(old) {
				if a.Kind == schema.ExtensionDependency { // CREATE OR REPLACE unties it
					im.do(&ops.SetExtensionDependency{On: old.ID, Extension: a.Key})
				}
			}
			im.do(&ops.ReplaceFunction{On: old.ID, Def: def})
			return
		}
	}
	im.keepingCalls(newName.In, newName.Name, func() { im.create(&ops.CreateFunction{Procedure: n.IsProcedure, Birth: newName, Def: def}) })
}

func (im *importer) params(n *syntax.CreateFunctionStmt) []schema.Param {
	open := im.ts.Find(0, "(")
	var parts []string
	if written := im.ts.Inside(open); written != "" {
		parts = append(parts, written)
	}
	if at := im.ts.Next(open); im.ts.Match(at, "returns", "table") && n.ReturnType != nil {
		for _, item := range im.ts.Items(at+3, im.ts.Next(at+2)-1) {
			parts = append(parts, "TABLE "+im.ts.Cut(item[0], item[1]))
		}
	}
	params, err := im.binder().Params(strings.Join(parts, ", "))
	im.check(err)
	return params
}

func literals(values []string) string {
	quoted := []string{"''"}
	for i, value := range values {
		quoted = append(quoted[:i], pgsql.Literal(value))
	}
	return strings.Join(quoted, ", ")
}

func (im *importer) alterRoutine(n *syntax.AlterFunctionStmt) {
	e := im.routine(n.Func, schema.AnyRoutine)
	if e == nil {
		im.unmanaged(schema.AnyRoutine, syntax.Strings(n.Func.Objname))
	}
	def := *e.Routine()
	traits, err := pgsql.TraitsOf(def.Traits, n.Actions)
	im.check(err)
	def.Traits = im.withCurrentValues(traits)
	if !slices.Equal(def.Traits, e.Routine().Traits) {
		im.do(&ops.ReplaceFunction{On: e.ID, Def: def})
	}
}

// routine returns the function, procedure or aggregate that a statement changes, or nil.
func (im *importer) routine(n *syntax.ObjectWithArgs, kinds schema.Kind) *schema.Element {
	names := syntax.Strings(n.Objname)
	var signature []schema.Type
	for _, arg := range n.Objargs {
		signature = append(signature, im.typeOf(arg.GetTypeName()))
	}
	fits := func(e *schema.Element) bool {
		if e.Kind == schema.KindVerbatim {
			return e.Verbatim().Class == "AGGREGATE" && (n.ArgsUnspecified || im.hasArguments(e, im.arguments(n.Objargs)))
		}
		return n.ArgsUnspecified || e.Routine().HasSignature(signature) || e.Kind == schema.KindProcedure &&
			slices.EqualFunc(e.Routine().Params, signature, func(p schema.Param, t schema.Type) bool { return p.Type.SameBase(t) })
	}
	e := im.search(names, kinds, fits)
	if e != nil && n.ArgsUnspecified && slices.ContainsFunc(im.FindAll(e.Parent, kinds, e.Name), func(other *schema.Element) bool { return other != e && fits(other) }) {
		im.fail(diag.Refuse(ops.RuleValid, "more than one routine is named %s", e.Name).WithHint("add the types of its parameters"))
	}
	return e
}
