package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// These say how a change in place loosens a protection, in words that follow the element's name, or give "".
// Drift's warning and a step's hazard both use them, so that a gate on the one stops what the other warns of.

// LoosenedFlags is for a constraint that holds for fewer rows, or later.
func LoosenedFlags(old, now *schema.Element) string {
	if was, is := old.Validity(), now.Validity(); was != nil && is != nil {
		switch {
		case is.NotEnforced && !was.NotEnforced:
			return " is no longer enforced"
		case is.NotValid && !is.NotEnforced && !was.NotValid && !was.NotEnforced:
			return " becomes NOT VALID"
		}
	}
	if old.Kind == schema.KindCheck && now.Kind == schema.KindCheck && now.Check().NoInherit && !old.Check().NoInherit {
		return " becomes NO INHERIT"
	}
	if was, is := old.Deferral(), now.Deferral(); was != nil && is != nil && (is.Deferrable && !was.Deferrable || is.InitiallyDeferred && !was.InitiallyDeferred) {
		return " may be checked later"
	}
	return ""
}

// LoosenedDefiner is for a routine that becomes less safe as SECURITY DEFINER. renamed gives the new names of schemas.
func LoosenedDefiner(old, now *schema.Element, renamed map[string]string) string {
	const definer = "SECURITY DEFINER"
	if old.Routine() == nil || now.Routine() == nil || !slices.Contains(now.Routine().Traits, definer) {
		return ""
	}
	if !slices.Contains(old.Routine().Traits, definer) {
		return " becomes SECURITY DEFINER"
	}
	was, wasSet := pgsql.OwnPath(old)
	is, isSet := pgsql.OwnPath(now)
	if wasSet && (!isSet || !slices.EqualFunc(was, is, func(a, b string) bool { return a == b || renamed[a] == b })) {
		return " is SECURITY DEFINER, and loses its search_path"
	}
	return ""
}

// LoosenedGrants is for an element on which PUBLIC gains a privilege.
func LoosenedGrants(old, now []schema.Grant) string {
	if _, gained := schema.DiffGrants(old, now); slices.ContainsFunc(gained, func(g schema.Grant) bool { return g.Role == schema.Public }) {
		return " is opened to PUBLIC"
	}
	return ""
}

// LoosenedDefaults is for a schema whose new objects give PUBLIC a privilege that they did not.
func LoosenedDefaults(old, now []schema.DefaultGrant) string {
	opens := func(d schema.DefaultGrant) bool {
		return d.Role == schema.Public && slices.Contains(old, d) == d.Revoked && slices.Contains(now, d) != d.Revoked
	}
	if slices.ContainsFunc(slices.Concat(old, now), opens) {
		return " opens its new objects to PUBLIC"
	}
	return ""
}

// LoosenedOptions is for a view that no longer checks its caller's rights, hides its rows from functions or checks what is written.
func LoosenedOptions(old, now *schema.Element) string {
	if old.Kind != schema.KindView || !now.Kind.Is(schema.AnyView) {
		return ""
	}
	for _, option := range []string{"security_invoker", "security_barrier", "check_option"} {
		was, had := old.View().Options.Get(option)
		is, has := now.View().Options.Get(option)
		if had && !pgsql.IsOff(was) && (!has || pgsql.IsOff(is) || was == "cascaded" && is == "local") {
			return " loses its " + option
		}
	}
	return ""
}

// DomainsOf lists the domains that a column or a domain is of, nearest first.
func DomainsOf(c *schema.Catalog, e *schema.Element) (found []*schema.Element) {
	for e = c.Get(e.Column().Type.Element); e != nil && e.Kind == schema.KindDomain; e = c.Get(e.Column().Type.Element) {
		found = append(found, e)
	}
	return found
}

// DomainGuards reports whether a domain has a check, or a NOT NULL that a column lacks.
func DomainGuards(c *schema.Catalog, domain, column *schema.Element) bool {
	return domain.Column().NotNull && !column.Column().NotNull || len(c.Children(domain.ID, schema.KindCheck)) > 0
}
