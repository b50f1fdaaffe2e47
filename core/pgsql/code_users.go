package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// StringRoutines lists the routines whose body is a string of source code, in any language.
func StringRoutines(c *schema.Catalog) (routines []*schema.Element) {
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.AnyRoutine) {
			if r := e.Routine(); r.Body != "" && r.Language != "c" && r.Language != "internal" {
				routines = append(routines, e)
			}
		}
	}
	return routines
}

// RoutineUse is a routine, a trigger or other SQL whose text names an element.
type RoutineUse struct {
	User *schema.Element
	// At is the first offset in the routine's body that does.
	At int
	// Bound is false for a mention in dynamic SQL, a string, a JSON key or another language, which may mean something else.
	Bound bool
	// ByPosition says that it reads the column through a * alone.
	ByPosition bool
}

// NameFilter tells whether code is worth binding to see if it uses an element.
type NameFilter struct {
	name string
	// rowSources give the rows of a column's relation.
	rowSources []string
	keys       KeyFilter
}

// NewNameFilter returns the filter for an element.
func NewNameFilter(c *schema.Catalog, e *schema.Element) NameFilter {
	if e.Kind != schema.KindColumn {
		return NameFilter{name: e.Name}
	}
	return NameFilter{e.Name, RowHolders(c, e.Parent), NewKeyFilter(c)}
}

// Passes is false only for a text that is sure not to use the element.
func (f NameFilter) Passes(text string) bool {
	return HasWord(text, f.name) || holdsAny(text, f.rowSources) && (strings.Contains(text, "*") || holdsAny(text, []string{"create", "table"}) || f.keys.Passes(text))
}

// PassesRoutine is Passes for a body, which may get its rows as a parameter.
func (f NameFilter) PassesRoutine(routine *schema.Element) bool {
	body := routine.Routine().Body
	if ShowsRecord(routine.Routine()) && holdsAny(routine.Name+" "+body, f.rowSources) {
		return true
	}
	return f.Passes(body) || slices.Contains(f.rowSources, routine.Name) && f.Passes(routine.Name+" "+body)
}

// sitesNaming returns the sites at which a routine's body is worth binding to see if it uses an element.
func sitesNaming(c *schema.Catalog, routine, e *schema.Element, filter NameFilter) []CodeSite {
	if filter.PassesRoutine(routine) {
		return RoutineSites(c, routine)
	}
	if e.Kind != schema.KindColumn || !returnsTrigger(routine) || !filter.keys.Passes(routine.Routine().Body) {
		return nil
	}
	// to_jsonb(NEW) names neither the column nor its table.
	return slices.DeleteFunc(RoutineSites(c, routine), func(site CodeSite) bool {
		return c.Get(site.On) == nil || !slices.Contains(filter.rowSources, c.Get(site.On).Name)
	})
}

// FirstUse returns the first offset at which the code uses an element.
func (c *Code) FirstUse(id schema.ID) (at int, found bool) {
	for _, use := range c.Uses() {
		if use.ID == id && (!found || use.At < at) {
			at, found = use.At, true
		}
	}
	return at, found
}

// RoutinesNaming lists the string bodies and the triggers' arguments that name an element, or may, and the SQL that has an enum value as text.
// A routine that does both is listed twice. Only bodies that hold the name are parsed.
func RoutinesNaming(c *schema.Catalog, e *schema.Element) (found []RoutineUse) {
	filter := NewNameFilter(c, e)
	for _, routine := range StringRoutines(c) {
		var bound, unbound *RoutineUse
		for _, site := range sitesNaming(c, routine, e, filter) {
			code := BindCode(c, site, routine.Routine().Body)
			if at, uses := code.FirstUse(e.ID); uses && bound == nil {
				needed := slices.ContainsFunc(code.Uses(), func(use Use) bool { return use.ID == e.ID && use.Needed })
				bound = &RoutineUse{User: routine, At: at, Bound: true, ByPosition: !needed}
			}
			if at, mentions := code.Mention(e); mentions && unbound == nil {
				unbound = &RoutineUse{User: routine, At: at}
			}
		}
		for _, use := range []*RoutineUse{bound, unbound} {
			if use != nil {
				found = append(found, *use)
			}
		}
	}
	return slices.Concat(found, triggersNaming(c, e), comparingAsText(c, e))
}

// comparingAsText lists the views, checks, policies and other stored SQL that use an enum, and may hold one of its values as text.
// PostgreSQL leaves the string in status::text = 'paid' as it is when the value is renamed.
func comparingAsText(c *schema.Catalog, value *schema.Element) (found []RoutineUse) {
	if value.Kind != schema.KindEnumValue {
		return nil
	}
	seen := map[schema.ID]bool{}
	for sources := []schema.ID{value.Parent}; len(sources) > 0; sources = sources[1:] {
		for _, user := range c.Dependents(sources[0], schema.AnyKind) {
			if seen[user.ID] {
				continue
			}
			seen[user.ID] = true
			if user.Kind.Is(schema.KindColumn | schema.KindDomain | schema.AnyRoutine) {
				sources = append(sources, user.ID)
			}
			if user.View() != nil {
				for _, column := range c.Columns(user.ID) {
					if c.TypeOf(column).Element != 0 {
						sources = append(sources, column.ID)
					}
				}
			}
			holds := false
			user.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { holds = holds || holdsAsText(sql, value.Name) }})
			if holds && !user.Inherited {
				found = append(found, RoutineUse{User: user})
			}
		}
	}
	return found
}

// holdsAsText reports whether SQL names a string type, and has a word in a string that is not bound.
func holdsAsText(sql *schema.SQL, word string) bool {
	if !holdsAny(sql.Text, []string{"text", "varchar", "character", "citext"}) {
		return false
	}
	for t := range syntax.Scan(sql.Text) {
		covers := func(ref schema.Ref) bool { return ref.At <= t.At && t.At < ref.At+ref.Len }
		if t.Kind == syntax.StringToken && HasWord(t.Text, word) && !slices.ContainsFunc(sql.Refs, covers) {
			return true
		}
	}
	return false
}

// triggersNaming looks for an element among the arguments of triggers.
func triggersNaming(c *schema.Catalog, e *schema.Element) (found []RoutineUse) {
	for _, trigger := range c.TriggersWithArguments() {
		if use, names := triggerNaming(c, trigger, e); names {
			found = append(found, use)
		}
	}
	return found
}

// triggerNaming looks at one trigger. Another table's column counts only if the arguments or the function name that table too.
func triggerNaming(c *schema.Catalog, trigger, e *schema.Element) (use RoutineUse, names bool) {
	call := trigger.Trigger().Call
	if !HasWord(call.Text, e.Name) {
		return use, false
	}
	isOwn := e.Kind == schema.KindColumn && e.Parent == trigger.Parent
	if e.Kind == schema.KindColumn && !isOwn {
		table := c.Last(e.Parent).Name
		inBody := func(ref schema.Ref) bool {
			function := c.Last(ref.Target)
			return function.Routine() != nil && HasWord(function.Routine().Body, table)
		}
		if !HasWord(call.Text, table) && !slices.ContainsFunc(call.Refs, inBody) {
			return use, false
		}
	}
	for _, argument := range TriggerArguments(c, trigger) {
		if HasWord(argument.Value, e.Name) && (isOwn || !argument.IsColumn) {
			return RoutineUse{User: trigger, Bound: argument.IsColumn}, true
		}
	}
	return use, false
}
