package code

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Repair is the ops that bring routines and triggers along with a Delta.
type Repair struct {
	Ops        []ops.Op
	Advisories []diag.Advisory
	// Refusals are for the routines and triggers that cannot follow.
	Refusals []*diag.Refusal
	// copies holds the names that its copies of trigger functions have taken.
	copies map[string]bool
}

// Routines works out the Repair of every routine and trigger whose text is the same in both catalogs.
func (d *Delta) Routines() *Repair {
	r := &Repair{copies: map[string]bool{}}
	if d.IsEmpty() {
		return r
	}
	for _, routine := range pgsql.StringRoutines(d.Then) {
		if now := d.Now.Get(routine.ID); now != nil && now.Routine().Body == routine.Routine().Body && d.concernsRoutine(routine) {
			d.repairRoutine(r, routine)
		}
	}
	repaired := map[schema.ID]bool{}
	for _, e := range d.changed {
		if e.Kind == schema.KindColumn && !repaired[e.Parent] {
			repaired[e.Parent] = true
			for _, trigger := range d.Then.Children(e.Parent, schema.KindTrigger) {
				d.repairTrigger(r, trigger)
			}
		}
	}
	return r
}

// version is a body's text, and the sites that need it so.
type version struct {
	text  string
	sites []pgsql.CodeSite
}

// versions rewrites a body for each site. There are several only for a trigger function whose tables now disagree on a name.
func (d *Delta) versions(sites []pgsql.CodeSite, body string) ([]version, *Break) {
	var versions []version
	codes := make([]*pgsql.Code, len(sites))
	for i, site := range sites {
		codes[i] = pgsql.BindCode(d.Then, site, body)
		text, broken := d.follow(codes[i])
		if broken != nil {
			return nil, broken
		}
		at := slices.IndexFunc(versions, func(v version) bool { return v.text == text })
		if at < 0 {
			at, versions = len(versions), append(versions, version{text: text})
		}
		versions[at].sites = append(versions[at].sites, site)
	}
	for _, v := range versions {
		// Where only one table has the column, the body reads it only for that table.
		if len(versions) > 1 && !slices.ContainsFunc(codes, func(code *pgsql.Code) bool { return !code.MeansTheSame(d.Now, v.text) }) {
			return []version{{v.text, sites}}, nil
		}
	}
	return versions, nil
}

func (d *Delta) repairRoutine(r *Repair, routine *schema.Element) {
	body := routine.Routine().Body
	sites := slices.DeleteFunc(pgsql.RoutineSites(d.Then, routine), func(site pgsql.CodeSite) bool {
		return len(site.Triggers) > 0 && !slices.ContainsFunc(site.Triggers, func(e *schema.Element) bool { return d.Now.Get(e.ID) != nil })
	})
	if len(sites) == 0 {
		return
	}
	versions, broken := d.versions(sites, body)
	if broken != nil {
		if !sites[0].NeverRuns() {
			r.Refusals = append(r.Refusals, d.refusal(routine, *broken))
		}
		return
	}
	// The function stays with the triggers that cannot be given another, or else with those that need no change.
	kept := slices.IndexFunc(versions, func(v version) bool {
		return slices.ContainsFunc(v.sites, func(s pgsql.CodeSite) bool { return s.On == 0 })
	})
	if kept < 0 {
		kept = max(slices.IndexFunc(versions, func(v version) bool { return v.text == body }), 0)
	}
	for i, v := range versions {
		def := *d.Now.Get(routine.ID).Routine()
		def.Body, def.Traits = v.text, pgsql.FollowTraits(def.Traits, d.Then, d.Now)
		if i != kept {
			d.copyFunction(r, d.Now.Get(routine.ID), def, v.sites)
		} else if def.Body != body || !slices.Equal(def.Traits, routine.Routine().Traits) {
			r.Ops = append(r.Ops, &ops.ReplaceFunction{On: routine.ID, Def: def})
		}
	}
}

func (d *Delta) refusal(routine *schema.Element, broken Break) *diag.Refusal {
	name, code := d.Then.Describe(routine), BreaksRoutine
	if broken.Change == "is dropped" {
		code = ops.RuleNoDependents
	}
	return diag.Refuse(code, "%s depends on %s", name, broken).At(bodyPlace(d.Then, routine, broken.At)).
		WithHint("first change its body with retrofit edit %s, or drop it", Reference(d.Then, routine))
}

// bodyPlace is a line of a routine's body.
func bodyPlace(c *schema.Catalog, routine *schema.Element, at int) diag.Place {
	place := LineAt(routine.Routine().Body, at)
	place.File = "the body of " + c.PathOf(routine)
	return place
}
