package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/schema"
)

// The warnings about what converging takes away.
const (
	Weakens    diag.Code = "drift-weakens"
	KindAbsent diag.Code = "drift-kind-absent"
)

// protections are the kinds that keep bad rows out, or rows from the wrong eyes.
const protections = schema.AnyConstraint | schema.KindPolicy | schema.KindTrigger

// weakenedByDrop says what protection goes with an element that the source lacks.
func (m *comparison) weakenedByDrop(h *schema.Element) string {
	if m.enacted[h.ID] {
		return ""
	}
	if h.Kind.Is(protections) || h.Kind == schema.KindIndex && h.Index().Unique || h.IsOutwardKey() {
		return m.log.Describe(h) + " goes"
	}
	return ""
}

// weakenedBy says what protection a change loosens, or may.
func (m *comparison) weakenedBy(c changed, in aspect) string {
	h, s, what := c.h, c.s, m.log.Describe(c.h)
	switch {
	case in.has(inRowSecurity) && (h.Table().RowSecurity && !s.Table().RowSecurity || h.Table().ForceRowSecurity && !s.Table().ForceRowSecurity):
		return "row security on " + what + " is switched off or no longer forced"
	case in.has(inFiring) && (s.Trigger().Firing == "disabled" || s.Trigger().Firing == "replica"):
		return what + " stops firing"
	case in.has(inDefinition) && h.Kind == schema.KindPolicy:
		return what + " changes"
	case in.has(inFlags) && flagsOf(s).NotEnforced && !flagsOf(h).NotEnforced:
		return what + " is no longer enforced"
	case in.has(inOptions) && h.Kind == schema.KindView:
		for _, option := range []string{"security_invoker", "security_barrier", "check_option"} {
			was, had := h.View().Options.Get(option)
			if is, _ := s.View().Options.Get(option); had && is != was && was != "false" {
				return what + " loses its " + option
			}
		}
	case in.has(inGrants):
		_, gained := schema.DiffGrants(m.grantsOf(h, s))
		if slices.ContainsFunc(gained, func(g schema.Grant) bool { return g.Role == schema.Public }) {
			return what + " is opened to PUBLIC"
		}
	}
	return ""
}

// absentKinds lists the skippable kinds that the differences take from the log, and of which the source has none at all.
func (m *comparison) absentKinds(f findings) (absent []string) {
	taken := map[string]bool{}
	for _, h := range f.gone {
		taken[skipKind(h)] = taken[skipKind(h)] || !m.implied(&m.log, h)
	}
	for _, c := range f.changed {
		taken[skipGrants] = taken[skipGrants] || c.in.has(inGrants|inDefaultGrants)
		taken[skipComments] = taken[skipComments] || c.in.has(inComment)
	}
	if !slices.ContainsFunc(Skippable, func(kind string) bool { return taken[kind] }) {
		return nil
	}
	for s := range m.source.Tree(0) {
		delete(taken, skipKind(s))
		if !slices.Equal(s.Grants, s.BirthGrants()) || s.Kind == schema.KindSchema && len(s.Schema().DefaultGrants) > 0 {
			delete(taken, skipGrants)
		}
		if s.Comment != "" {
			delete(taken, skipComments)
		}
	}
	return slices.DeleteFunc(slices.Clone(Skippable), func(kind string) bool { return !taken[kind] })
}

// Warnings say which protections converging takes away, and where the source may just not describe a kind.
func (r Result) Warnings() (warnings []diag.Advisory) {
	for _, difference := range r.Differences {
		if difference.Weakens != "" {
			warnings = append(warnings, diag.Warn(Weakens, "this weakens a protection: %s", difference.Weakens))
		}
	}
	if len(r.Absent) > 0 {
		warnings = append(warnings, diag.Warn(KindAbsent, "the source has no %s at all, so those of the oplog are taken away", strings.Join(r.Absent, " or ")).
			WithHint("if it does not describe them, as an ORM's schema does not, pass --skip %s", strings.Join(r.Absent, ",")))
	}
	return warnings
}
