package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// GuardsByCode maps each routine and view that a policy, a check or a unique index relies on, at any depth, to one of those.
// counts chooses among them.
func GuardsByCode(c *schema.Catalog, counts func(guard *schema.Element) bool) map[schema.ID]*schema.Element {
	guards := map[schema.ID]*schema.Element{}
	for guard := range c.Tree(0) {
		isGuard := guard.Kind.Is(schema.KindPolicy|schema.KindCheck|schema.KindExclusion) || guard.Kind == schema.KindIndex && guard.Index().Unique
		if !isGuard || !counts(guard) {
			continue
		}
		for _, e := range reachedFrom(c, guard.Uses(), func(e *schema.Element) bool { return guards[e.ID] == nil }) {
			if e.Kind.Is(schema.AnyRoutine|schema.AnyView) && guards[e.ID] == nil {
				guards[e.ID] = guard
			}
		}
	}
	return guards
}

// ComputesAlike reports whether two versions of a routine or a view differ only in layout, in what the planner
// is told, and in the names that have changed from one catalog to the other.
func ComputesAlike(then, now *schema.Catalog, old, is *schema.Element) bool {
	if old.Kind != is.Kind {
		return false
	}
	if old.View() != nil {
		requeried := old.Clone()
		requeried.View().Query = is.View().Query
		return Alike(old, requeried)
	}
	was, def := old.Routine(), is.Routine()
	return schema.Equality{AnyOutputNames: true}.SameDefinition(old, is, "Body", "Traits") &&
		slices.Equal(resultTraits(pgsql.FollowTraits(was.Traits, then, now)), resultTraits(def.Traits)) &&
		(was.Body == def.Body || follows(then, now, old, def.Body) || follows(now, then, is, was.Body))
}

func resultTraits(traits []string) []string {
	return slices.DeleteFunc(slices.Clone(traits), func(trait string) bool {
		word, _, _ := strings.Cut(trait, " ")
		return slices.Contains([]string{"COST", "ROWS", "PARALLEL"}, word)
	})
}

// follows reports whether a body is what a routine's becomes under another catalog's names.
func follows(from, to *schema.Catalog, routine *schema.Element, body string) bool {
	if language := strings.ToLower(routine.Routine().Language); language != "sql" && language != "plpgsql" {
		return false
	}
	code := pgsql.BindCode(from, pgsql.RoutineSites(from, routine)[0], routine.Routine().Body)
	// An earlier catalog has no name for what was made since.
	isUnknown := func(use pgsql.Use) bool { return to.Last(use.ID) == nil }
	if to.Last(routine.ID) == nil || slices.ContainsFunc(code.Uses(), isUnknown) {
		return false
	}
	text, _, ok := code.Follow(to)
	return ok && slices.EqualFunc(syntax.Tokenize(text).List, syntax.Tokenize(body).List, func(a, b syntax.Token) bool {
		return a.Text == b.Text || a.Kind == syntax.WordToken && strings.EqualFold(a.Text, b.Text)
	})
}
