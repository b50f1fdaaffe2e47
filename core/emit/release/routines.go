package release

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// changedNamesIn lists the elements that earlier ops of the window change, and that a routine's body names or may name.
func changedNamesIn(c *schema.Catalog, earlier []*member, routine *schema.Element) (named []schema.ID) {
	body := routine.Routine().Body
	var codes []*pgsql.Code
	for _, m := range earlier {
		for _, change := range m.Changes {
			e := c.Get(change.Element().ID)
			if e == nil || e.ID == routine.ID || slices.Contains(named, e.ID) || !pgsql.NewNameFilter(c, e).PassesRoutine(routine) {
				continue
			}
			if codes == nil {
				for _, site := range pgsql.RoutineSites(c, routine) {
					codes = append(codes, pgsql.BindCode(c, site, body))
				}
			}
			if slices.ContainsFunc(codes, func(code *pgsql.Code) bool { return mayUse(code, e) }) {
				named = append(named, e.ID)
			}
		}
	}
	return named
}

func mayUse(code *pgsql.Code, e *schema.Element) bool {
	_, uses := code.FirstUse(e.ID)
	_, mentions := code.Mention(e)
	return uses || mentions || code.Site.NeverRuns()
}

// keepOverloadsApart holds a new routine back until contract has taken its name from an old one. A call could otherwise fit both.
func (s *splitter) keepOverloadsApart() (moved bool) {
	takesName := func(e *schema.Element) bool {
		return e.Routine() != nil && slices.ContainsFunc(s.start.Children(e.Parent, schema.AnyRoutine), func(old *schema.Element) bool {
			return old.Name == e.Name && !s.keepsName(old)
		})
	}
	for _, m := range s.members {
		if m.makes(takesName) {
			moved = m.raise(ops.Switching) || moved
		}
	}
	return moved
}

func (s *splitter) keepsName(e *schema.Element) bool {
	final := s.end.Get(e.ID)
	return final != nil && final.Name == e.Name && final.Parent == e.Parent
}

// needsCopy reports whether new clients expect another routine than the one that stands between the phases.
func (s *splitter) needsCopy(e, now *schema.Element) bool {
	if ops.ReturnsTrigger(e) {
		if now != nil && !s.onlyFollowsRenames(now, e) {
			s.Advisories = append(s.Advisories, diag.Warn(Deferred, "the new body of %s needs contract, so its triggers run the old one until then", s.end.Describe(e)))
		}
		return false
	}
	return s.differing[e.ID] || now.Name != e.Name || now.Parent != e.Parent || s.passesViewedRows(e)
}

// losesCalls reports whether PostgreSQL could prefer an outgoing routine with another body to a routine's copy.
// The search path decides only between two that take a call's arguments as the same types.
func (s *splitter) losesCalls(e *schema.Element) bool {
	def := e.Routine()
	return slices.ContainsFunc(s.mid.Children(e.Parent, schema.AnyRoutine), func(old *schema.Element) bool {
		was := old.Routine()
		if old.Name != e.Name || old.ID != e.ID && s.keepsName(old) || was.Body == def.Body && was.SQLBody.Same(def.SQLBody) {
			return false
		}
		n := min(len(was.Signature()), len(def.Signature()))
		return n >= max(requiredArguments(was), requiredArguments(def)) && !slices.EqualFunc(was.Signature()[:n], def.Signature()[:n], schema.Type.SameBase)
	})
}

func requiredArguments(def *schema.Routine) int {
	return len(slices.DeleteFunc(slices.Clone(def.Params), func(p schema.Param) bool { return !p.IsInput() || !p.Default.IsZero() }))
}

// passesViewedRows reports whether a routine takes or returns the rows of a relation that has a stand-in.
func (s *splitter) passesViewedRows(routine *schema.Element) bool {
	isViewed := func(t schema.Type) bool { return s.standInFor(t.Element) != nil }
	return isViewed(routine.Routine().Returns) || slices.ContainsFunc(routine.Routine().Params, func(p schema.Param) bool { return isViewed(p.Type) })
}

// onlyFollowsRenames reports whether a routine will do after contract what it does before.
func (s *splitter) onlyFollowsRenames(now, e *schema.Element) bool {
	if !(schema.Equality{}).SameDefinition(now, e, "Body") {
		return false
	}
	return now.Routine().Body == e.Routine().Body || slices.ContainsFunc(pgsql.RoutineSites(s.mid, now), func(site pgsql.CodeSite) bool {
		followed, _, ok := pgsql.BindCode(s.mid, site, now.Routine().Body).Follow(s.end)
		return ok && followed == e.Routine().Body
	})
}

// findPinned lists the routines whose bodies could meet a stand-in through a new client's path.
func (s *splitter) findPinned() *fault {
	for _, routine := range pgsql.StringRoutines(s.mid) {
		body := routine.Routine().Body
		has := func(word string) bool { return pgsql.HasWord(body, word) }
		meets := slices.IndexFunc(s.standIns, func(in standIn) bool {
			return in.ID != routine.ID && (has(in.Name) || in.now != nil && has(in.now.Name) || ops.ReturnsTrigger(routine) && has("execute"))
		})
		if meets < 0 || pgsql.RoutineSites(s.mid, routine)[0].PathIsSet || mayCommit(s.mid, routine, nil) {
			continue
		}
		if name := s.ambiguousName(routine); name != "" {
			return s.faultAt(s.standIns[meets].ID, s.mid.Describe(routine)+" must keep to one search_path, and several schemas have its "+name+"; give it a SET search_path first")
		}
		s.pinned = append(s.pinned, routine)
	}
	return nil
}

// mayCommit reports whether a procedure may end its transaction, itself or in one that it calls. Pinning its path would forbid that.
func mayCommit(c *schema.Catalog, routine *schema.Element, callers []schema.ID) bool {
	def := routine.Routine()
	if routine.Kind != schema.KindProcedure || def.Language == "sql" || slices.Contains(callers, routine.ID) {
		return false
	}
	ends := func(code string) bool {
		return pgsql.HasWord(code, "commit") || pgsql.HasWord(code, "rollback")
	}
	if def.Language != "plpgsql" {
		return ends(def.Body)
	}
	ts := syntax.Tokenize(def.Body)
	for i, t := range ts.List {
		switch {
		case t.IsAny("commit", "rollback") && !ts.Get(i-1).Is("on"), t.Is("do") && ends(ts.Cut(i, ts.Until(i, ";"))):
			return true
		case t.Is("call") && ts.Get(i+1).IsName() && ts.Get(ts.NameEnd(i+1)).Is("("):
			name := ts.Get(ts.NameEnd(i+1) - 1).Name()
			called := slices.DeleteFunc(pgsql.StringRoutines(c), func(e *schema.Element) bool { return e.Name != name })
			// One that the catalog lacks is an extension's, and may.
			if len(called) == 0 || slices.ContainsFunc(called, func(e *schema.Element) bool { return mayCommit(c, e, append(callers, routine.ID)) }) {
				return true
			}
		}
	}
	return false
}

// copyUnpinnable copies each procedure that cannot be pinned, and whose old body would meet a stand-in through a new client's path.
func (s *splitter) copyUnpinnable() {
	for _, now := range pgsql.StringRoutines(s.mid) {
		e := s.end.Get(now.ID)
		if e == nil || !mayCommit(s.mid, now, nil) || s.standInFor(e.ID) != nil {
			continue
		}
		ts := syntax.Tokenize(now.Routine().Body)
		if slices.ContainsFunc(s.standIns, func(in standIn) bool { return holdsBare(ts, in.Name) }) {
			s.standIns = append(s.standIns, standIn{Element: e, now: now, isCopy: true})
		}
	}
}

// holdsBare reports whether some code has a name with no schema before it, or in a string.
func holdsBare(ts syntax.Tokens, name string) bool {
	for i, t := range ts.List {
		if !ts.Get(i-1).Is(".") && pgsql.HasWord(t.Text, name) {
			return true
		}
	}
	return false
}

// ambiguousName returns a relation's name in a body that only the caller's path decides the meaning of.
func (s *splitter) ambiguousName(routine *schema.Element) string {
	ts := syntax.Tokenize(routine.Routine().Body)
	for i, t := range ts.List {
		if !t.IsName() || ts.Get(i-1).Is(".") || s.mid.Find(routine.Parent, schema.AnyRelation, t.Name()) != nil {
			continue
		}
		found := 0
		for _, home := range s.mid.Children(0, schema.KindSchema) {
			if s.mid.Find(home.ID, schema.AnyRelation, t.Name()) != nil {
				found++
			}
		}
		if found > 1 {
			return t.Name()
		}
	}
	return ""
}

// pinMark ends each path that expand sets. No schema has the name.
const pinMark = "_retrofit_pinned"

// pin sets the routines' paths: their own schema, the project's others, and then the deploying role's default path.
func (r *Release) pin() ddl.Text {
	if len(r.pinned) == 0 {
		return ""
	}
	w := ddl.Writer{Catalog: r.mid}
	rows := ddl.List(r.pinned, func(e *schema.Element) ddl.Text {
		return w.F("(%v, %v)", ddl.Literal(signature(w, e)), ddl.Literal(string(w.F("%v", pgsql.CallerPath(r.mid, r.mid.Get(e.Parent).Name, schema.Public)))))
	})
	return ddl.Housekeeping("statement text;", w.F(`
    FOR statement IN SELECT format('ALTER ROUTINE %%s SET search_path = %%s', signature, concat_ws(', ', path, nullif(nullif(reset_val, '""'), ''), '`+pinMark+`'))
        FROM (VALUES %v) pinned (signature, path), pg_settings
        WHERE name = 'search_path' AND NOT EXISTS (SELECT FROM pg_proc, unnest(proconfig) item WHERE oid = to_regprocedure(signature) AND item LIKE 'search_path=%%')
    LOOP EXECUTE statement; END LOOP`, rows))
}

var unpin = ddl.Housekeeping("pinned regprocedure;", `
    FOR pinned IN SELECT oid FROM pg_proc, unnest(proconfig) item WHERE item LIKE 'search_path=%`+pinMark+`'
    LOOP EXECUTE format('ALTER ROUTINE %s RESET search_path', pinned); END LOOP`)

func signature(w ddl.Writer, routine *schema.Element) string {
	_, text, _ := strings.Cut(string(w.Target(routine)), " ")
	return text
}

// copyOf returns a routine whose body finds the stand-ins, also under its own path and where it names their schemas.
func (r *Release) copyOf(routine *schema.Element) *schema.Element {
	routine = routine.Clone()
	def := routine.Routine()
	if ts := syntax.Tokenize(def.Body); def.Language == "sql" || def.Language == "plpgsql" {
		for i, t := range slices.Backward(ts.List) {
			isNamed := func(in standIn) bool { return in.Name == ts.Get(i+2).Name() && r.end.Get(in.Parent).Name == t.Name() }
			if t.IsName() && ts.Get(i+1).Is(".") && !ts.Get(i-1).Is(".") && slices.ContainsFunc(r.standIns, isNamed) {
				def.Body = def.Body[:t.At] + pgsql.Ident(r.schemaFor(r.end.FindSchema(t.Name()))) + def.Body[t.End():]
			}
		}
	}
	if site := pgsql.RoutineSites(r.end, routine)[0]; site.PathIsSet {
		var path []string
		for _, name := range site.Path {
			if at := slices.IndexFunc(r.homes, func(home *schema.Element) bool { return home.Name == name }); at >= 0 {
				path = append(path, pgsql.Literal(r.schemaFor(r.homes[at])))
			}
			path = append(path, pgsql.Literal(name))
		}
		def.Traits = append(slices.DeleteFunc(slices.Clone(def.Traits), setsPath), "SET search_path TO "+strings.Join(path, ", "))
	}
	return routine
}

func setsPath(trait string) bool { return strings.HasPrefix(trait, "SET search_path ") }
