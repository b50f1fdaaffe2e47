package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// GuardsByCode maps each routine, view, operator and generated column that a policy, a check or a unique key relies on, at any depth, to one of those.
// counts chooses among them.
func GuardsByCode(c *schema.Catalog, counts func(guard *schema.Element) bool) map[schema.ID]*schema.Element {
	guards := map[schema.ID]*schema.Element{}
	for guard := range c.Tree(0) {
		isGuard := guard.Kind.Is(schema.KindPolicy|schema.KindCheck|schema.KindExclusion|schema.KindUnique|schema.KindPrimaryKey) || guard.Kind == schema.KindIndex && guard.Index().Unique
		if !isGuard || !counts(guard) {
			continue
		}
		for used := guard.Uses(); len(used) > 0; {
			reached := ReachedFrom(c, used, func(e *schema.Element) bool { return guards[e.ID] == nil })
			used = nil
			for _, e := range reached {
				// An operator or an aggregate calls routines too, and so does a generated column.
				calls := e.Kind == schema.KindVerbatim || e.Kind == schema.KindColumn && !e.Column().Generated.IsZero()
				if guards[e.ID] != nil || !calls && !e.Kind.Is(schema.AnyRoutine|schema.AnyView) {
					continue
				}
				guards[e.ID] = guard
				if calls {
					used = append(used, e.Uses()...)
				}
			}
		}
	}
	return guards
}

// TakenOver lists the new elements that a routine's unchanged body names in place of others that are still there, or of its parameters.
func TakenOver(then, now *schema.Catalog, routine *schema.Element) (takers []schema.ID) {
	old := then.Get(routine.ID)
	if old == nil || old.Routine() == nil || old.Routine().Body == "" || old.Routine().Body != routine.Routine().Body {
		return nil
	}
	was := pgsql.BindCode(then, pgsql.RoutineSites(then, old)[0], old.Routine().Body)
	if slices.ContainsFunc(was.Uses(), func(use pgsql.Use) bool { return use.Needed && now.Get(use.ID) == nil }) {
		return nil
	}
	for _, use := range was.Rebound(now, was.Text).Uses() {
		wasLacking := slices.ContainsFunc(was.Unresolved, func(word pgsql.Word) bool { return word.Text == now.Last(use.ID).Name })
		if use.Needed && then.Get(use.ID) == nil && !wasLacking {
			takers = union(takers, use.ID)
		}
	}
	return takers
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
