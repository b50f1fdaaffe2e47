package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// CallerPath guesses at the search path of a session: some schemas, and then the others, which a role's settings may add.
func CallerPath(c *schema.Catalog, first ...string) (path []string) {
	for _, home := range c.Children(0, schema.KindSchema) {
		first = append(slices.Clip(first), home.Name)
	}
	for _, name := range first {
		if !slices.Contains(path, name) {
			path = append(path, name)
		}
	}
	return path
}

const searchPathTrait = "SET search_path TO "

// OwnPath returns the search_path that a routine sets, if it does.
func OwnPath(routine *schema.Element) (path []string, isSet bool) {
	for _, trait := range routine.Routine().Traits {
		if list, found := strings.CutPrefix(trait, searchPathTrait); found {
			return schemasIn(syntax.Tokenize(list), 0), true
		}
	}
	return nil, false
}

// RoutineSites returns where a routine's body runs: for a trigger function, once for each relation that fires it.
func RoutineSites(c *schema.Catalog, routine *schema.Element) []CodeSite {
	site := CodeSite{Routine: routine, Path: CallerPath(c, schema.Public, c.Last(routine.Parent).Name)}
	if path, isSet := OwnPath(routine); isSet {
		site.Path, site.PathIsSet = path, true
	}
	triggers := map[schema.ID][]*schema.Element{}
	for _, user := range c.Dependents(routine.ID, schema.KindTrigger|schema.KindVerbatim) {
		on := user.Parent
		if user.Kind == schema.KindVerbatim {
			on = 0
		}
		if user.Kind == schema.KindTrigger && user.Trigger().Call.Mentions(routine.ID) || user.Kind == schema.KindVerbatim && user.Verbatim().Class == "TRIGGER" {
			if triggers[on] == nil {
				site.Fired = append(site.Fired, on)
			}
			triggers[on] = append(triggers[on], user)
		}
	}
	if len(site.Fired) == 0 || !returnsTrigger(routine) {
		return []CodeSite{site}
	}
	sites := make([]CodeSite, len(site.Fired))
	for i, on := range site.Fired {
		sites[i] = site
		sites[i].On, sites[i].Triggers = on, triggers[on]
	}
	return sites
}

func returnsTrigger(routine *schema.Element) bool {
	return routine != nil && routine.Routine().Returns.Parts().Base == "trigger"
}

// NeverRuns reports whether the site is that of a trigger function which no trigger calls.
func (s CodeSite) NeverRuns() bool { return returnsTrigger(s.Routine) && len(s.Triggers) == 0 }

// schemasIn reads the value of search_path, which starts at a token.
func schemasIn(ts syntax.Tokens, from int) (path []string) {
	for _, item := range ts.Items(from, ts.Len()) {
		path = append(path, wordOf(ts.Get(item[0])))
	}
	return path
}

// wordOf returns the value of a name or of a plain string.
func wordOf(t syntax.Token) string {
	if t.Kind == syntax.StringToken && t.Text[0] == '\'' {
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], "''", "'")
	}
	return t.Name()
}

// pathIn gives the schemas of a path the names that they have in another catalog.
func pathIn(path []string, then, now *schema.Catalog) []string {
	renamed := slices.Clone(path)
	for i, name := range path {
		if home := then.FindSchema(name); home != nil && now.Get(home.ID) != nil {
			renamed[i] = now.Get(home.ID).Name
		}
	}
	return renamed
}

// FollowTraits returns a routine's clauses, with the schemas in its search_path under the names that they have now.
func FollowTraits(traits []string, then, now *schema.Catalog) []string {
	traits = slices.Clone(traits)
	for i, trait := range traits {
		list, found := strings.CutPrefix(trait, searchPathTrait)
		if !found {
			continue
		}
		was := schemasIn(syntax.Tokenize(list), 0)
		if path := pathIn(was, then, now); !slices.Equal(path, was) {
			for n, name := range path {
				path[n] = Literal(name)
			}
			traits[i] = searchPathTrait + strings.Join(path, ", ")
		}
	}
	return traits
}
