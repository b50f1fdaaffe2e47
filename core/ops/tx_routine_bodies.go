package ops

import (
	"fmt"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// NameInBody is the code of the warning that a routine mentions a name that changes, in a place that cannot follow it.
const NameInBody diag.Code = "name-in-function-body"

// warnOfBodies names the routines and triggers that mention an element where its name cannot be bound, as in dynamic SQL.
// Where the element goes away, so it does those that read it through a *. It returns them as a list.
func (w *Script) warnOfBodies(e *schema.Element, goesAway bool) string {
	var users []string
	for _, use := range pgsql.RoutinesNaming(w.Catalog, e) {
		if (!use.Bound || use.ByPosition && goesAway) && !(goesAway && use.User.ID == e.ID) {
			users = append(users, w.Describe(use.User))
		}
	}
	if users == nil {
		return ""
	}
	w.advisories = append(w.advisories,
		diag.Warn(NameInBody, "%s may be used by %s, in a string, dynamic SQL, a JSON key or other code that cannot follow it", w.Describe(e), text.Some(users)).
			WithHint("where it is, change that code with retrofit edit"))
	return text.Some(users)
}

// breaksBodies adds those routines to what a step breaks.
func (w *Script) breaksBodies(step *Step, e *schema.Element, goesAway bool) {
	users := w.warnOfBodies(e, goesAway)
	if users == "" {
		return
	}
	if step.Breaks != "" {
		step.Breaks += ", and "
	}
	step.Breaks += fmt.Sprintf("perhaps %s, where %s cannot be followed", users, e.Name)
}
