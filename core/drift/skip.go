package drift

import (
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// BadSkip refuses a kind that cannot be skipped.
const BadSkip diag.Code = "drift-skip-unknown"

// Skip names what a source does not describe, as an ORM's schema does not describe grants. The log keeps those as it has them.
type Skip []string

// The kinds that can be skipped.
const (
	skipGrants   = "grants"
	skipPolicies = "policies"
	skipTriggers = "triggers"
	skipRoutines = "routines"
	skipViews    = "views"
	skipComments = "comments"
)

// Skippable lists them all.
var Skippable = []string{skipGrants, skipPolicies, skipTriggers, skipRoutines, skipViews, skipComments}

// ParseSkip reads the values of --skip.
func ParseSkip(values []string) (skip Skip, err error) {
	for _, value := range values {
		kind := strings.ToLower(strings.TrimSpace(value))
		if !slices.Contains(Skippable, kind) {
			return nil, diag.Refuse(BadSkip, "--skip does not take %q", value).WithHint("%s", text.Suggest(kind, Skippable, "it takes "+strings.Join(Skippable, ", ")))
		}
		skip = append(skip, kind)
	}
	return skip, nil
}

func (s Skip) has(kind string) bool { return slices.Contains(s, kind) }

// skipKind returns the kind under which an element is skipped, or "".
func skipKind(e *schema.Element) string {
	switch {
	case e.Kind == schema.KindPolicy:
		return skipPolicies
	case e.Kind == schema.KindTrigger, e.Kind == schema.KindVerbatim && e.Verbatim().Class == "EVENT TRIGGER":
		return skipTriggers
	case e.Kind.Is(schema.AnyRoutine), e.Kind == schema.KindVerbatim && e.Verbatim().Class == "AGGREGATE":
		return skipRoutines
	case e.Kind.Is(schema.AnyView):
		return skipViews
	}
	return ""
}

// aspects are those that are not compared on the elements that are.
func (s Skip) aspects() aspect {
	return (inGrants | inDefaultGrants).when(s.has(skipGrants)) | inRowSecurity.when(s.has(skipPolicies)) | inComment.when(s.has(skipComments))
}

// ignoresRole reports whether a role's grants, policies and ownership are left out.
func (o Options) ignoresRole(role string) bool {
	return role != "" && slices.ContainsFunc(o.IgnoreRoles, func(pattern string) bool {
		matched, _ := path.Match(pattern, role) // the project has checked the pattern
		return matched && (role != schema.Public || pattern == role)
	})
}

func (o Options) withoutIgnoredRoles(roles []string) []string {
	if len(o.IgnoreRoles) == 0 {
		return roles
	}
	return slices.DeleteFunc(slices.Clone(roles), o.ignoresRole)
}

// onlyIgnoredRoles reports whether e is a policy that names roles, all of which are ignored.
func (o Options) onlyIgnoredRoles(e *schema.Element) bool {
	policy := e.Policy()
	return policy != nil && len(policy.Roles) > 0 && len(o.withoutIgnoredRoles(policy.Roles)) == 0
}

// losesEveryRole reports whether the source keeps a policy for ignored roles alone, of which the log's has none. For the log it is dropped.
func (o Options) losesEveryRole(h, s *schema.Element) bool {
	return o.onlyIgnoredRoles(s) && !slices.ContainsFunc(h.Policy().Roles, o.ignoresRole)
}

// skipped reports whether an element is of a kind that is skipped, or a policy for ignored roles alone.
func (o Options) skipped(e *schema.Element) bool {
	return o.onlyIgnoredRoles(e) || len(o.Skip) > 0 && o.Skip.has(skipKind(e))
}

// wantedPolicy is a source's policy for the log, in which the ignored roles stay as the log has them.
func (c *converger) wantedPolicy(s *schema.Element) schema.Policy {
	policy := *c.wanted(s).Policy()
	policy.Roles = c.withoutIgnoredRoles(policy.Roles)
	if h := c.inLog(s.ID); h != nil && len(s.Policy().Roles) > 0 {
		policy.Roles = append(policy.Roles, slices.DeleteFunc(slices.Clone(h.Policy().Roles), func(role string) bool { return !c.ignoresRole(role) })...)
	}
	return policy
}

// keepUncompared gives an element that was dropped and made again what the comparison leaves out of it.
func (c *converger) keepUncompared(s *schema.Element) {
	h, old := c.inLog(s.ID), c.former[s.ID]
	if h == nil || old == nil {
		return
	}
	delete(c.former, s.ID)
	if c.Skip.has(skipComments) && old.Comment != h.Comment {
		c.apply(ops.Commenting(h, old.Comment))
	}
	compared := func(g schema.Grant) bool { return !c.Skip.has(skipGrants) && !c.ignoresRole(g.Role) }
	c.apply(ops.Granting(h.ID, slices.DeleteFunc(slices.Clone(h.Grants), compared), slices.DeleteFunc(slices.Clone(old.Grants), compared))...)
}
