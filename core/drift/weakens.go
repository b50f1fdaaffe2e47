package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// The warnings about what converging takes away.
const (
	Weakens    diag.Code = "drift-weakens"
	KindAbsent diag.Code = "drift-kind-absent"
)

// protections are the kinds that reject bad rows or restrict access to rows.
const protections = schema.AnyConstraint | schema.KindPolicy | schema.KindTrigger

func isProtection(e *schema.Element) bool {
	return e.Kind.Is(protections) || e.Kind == schema.KindIndex && e.Index().Unique || e.IsOutwardKey()
}

// weakenedByDrop says what protection goes with an element that the source lacks.
func (m *comparison) weakenedByDrop(h *schema.Element) string {
	if m.enacted[h.ID] {
		return ""
	}
	if isProtection(h) {
		return m.log.Describe(h) + " goes"
	}
	if home := m.source.FindSchema(m.log.SchemaOf(h.ID).Name); h.Kind == schema.KindView && home != nil {
		successor := m.source.Find(home.ID, schema.AnyView, h.Name)
		if successor != nil && ops.LoosenedOptions(h, successor) != "" {
			return m.log.Describe(h) + " is replaced, and" + ops.LoosenedOptions(h, successor)
		}
	}
	return ""
}

// weakenedByAdding says what protection a new element loosens: a permissive policy opens more rows of a table that had row security.
func (m *comparison) weakenedByAdding(s *schema.Element) string {
	policy, table := s.Policy(), m.inLog(s.Parent)
	if policy == nil || policy.Restrictive || table == nil || !table.Table().RowSecurity {
		return ""
	}
	return "the new permissive " + m.source.Describe(s) + " opens more rows"
}

// weakenedBy says what protection a change loosens, or may.
func (m *comparison) weakenedBy(c changed, in aspect) string {
	h, s, what := c.h, c.s, m.log.Describe(c.h)
	switch {
	case in.has(inRowSecurity) && (h.Table().RowSecurity && !s.Table().RowSecurity || h.Table().ForceRowSecurity && !s.Table().ForceRowSecurity):
		return "row security on " + what + " is switched off or no longer forced"
	case in.has(inParents) && m.lostWithParent(h, s) != nil:
		return what + " is no longer subject to " + m.log.Describe(m.lostWithParent(h, s))
	case in.has(inFiring) && (s.Trigger().Firing == "disabled" || s.Trigger().Firing == "replica"):
		return what + " stops firing"
	case in.has(inFlags) && ops.LoosenedFlags(h, s) != "":
		return what + ops.LoosenedFlags(h, s)
	case in.has(inDefinition) && h.Kind == schema.KindIndex && h.Index().Unique && !s.Index().Unique:
		return what + " is no longer unique"
	case in.has(inDefinition) && isProtection(h) && !m.onlyGainsEvents(h, s):
		return what + " changes"
	case in.has(inDefinition) && ops.LoosenedDefiner(h, s, nil) != "":
		return what + ops.LoosenedDefiner(h, s, nil)
	case in.has(inType) && m.lostDomain(h, s) != nil:
		return what + " is no longer subject to " + m.log.Describe(m.lostDomain(h, s))
	case in.has(inOptions) && ops.LoosenedOptions(h, s) != "":
		return what + ops.LoosenedOptions(h, s)
	case in.has(inNotNull) && h.Column().NotNull && !s.Column().NotNull:
		return what + " is no longer NOT NULL"
	case in.has(inGrants) && ops.LoosenedGrants(m.grantsOf(h, s)) != "":
		return what + ops.LoosenedGrants(m.grantsOf(h, s))
	case in.has(inDefaultGrants) && ops.LoosenedDefaults(m.defaultGrantChanges(h, s)) != "":
		return what + ops.LoosenedDefaults(m.defaultGrantChanges(h, s))
	}
	return ""
}

// lostWithParent returns a foreign key or row trigger that reaches a partition from above, where the source has a plain table with none of the kind.
func (m *comparison) lostWithParent(h, s *schema.Element) *schema.Element {
	if h.Kind != schema.KindTable || s.Table().PartitionOf != 0 {
		return nil
	}
	for parent := m.log.Get(h.Table().PartitionOf); parent != nil; parent = m.log.Get(parent.Table().PartitionOf) {
		for _, e := range m.log.Children(parent.ID, schema.KindForeignKey|schema.KindTrigger) {
			if (e.Kind != schema.KindTrigger || e.Trigger().PerRow) && len(m.source.Children(s.ID, e.Kind)) == 0 {
				return e
			}
		}
	}
	return nil
}

// onlyGainsEvents reports whether a trigger fires as it did, and for more events.
func (m *comparison) onlyGainsEvents(h, s *schema.Element) bool {
	if h.Kind != schema.KindTrigger || slices.ContainsFunc(h.Trigger().Events, func(event string) bool { return !slices.Contains(s.Trigger().Events, event) }) {
		return false
	}
	widened := h.Clone()
	widened.Trigger().Events = s.Trigger().Events
	return m.sameDefinition(widened, s)
}

// lostDomain returns a domain with a check or NOT NULL that a column or domain is of in the log, and not in the source.
func (m *comparison) lostDomain(h, s *schema.Element) *schema.Element {
	kept := schema.IDs(ops.DomainsOf(m.source.Catalog, s))
	return first(ops.DomainsOf(m.log.Catalog, h), func(domain *schema.Element) bool {
		return ops.DomainGuards(m.log.Catalog, domain, s) && !slices.Contains(kept, m.log.partner[domain.ID])
	})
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
		if !slices.Equal(s.Grants, s.BuiltinGrants()) || s.Kind == schema.KindSchema && len(s.Schema().DefaultGrants) > 0 {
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
