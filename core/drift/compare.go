package drift

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// aspect is one way in which two partners can differ, or a set of them.
type aspect uint32

const (
	inName aspect = 1 << iota
	inSchema
	// inDefinition is all of an element that has no aspect of its own.
	inDefinition
	inType
	inNotNull
	inDefault
	inGenerated
	inIdentity
	inValueOrder
	inPartitionKey
	inParents
	inAttachment
	inUnlogged
	inOptions
	inStorage
	inRowSecurity
	inReplicaIdentity
	inCluster
	inFlags
	inFiring
	inCounting
	inOwningColumn
	inVersion
	inComment
	inOwner
	inGrants
	inDefaultGrants
	inAnnotations
)

func (a aspect) has(set aspect) bool { return a&set != 0 }

func (a aspect) when(differs bool) aspect {
	if differs {
		return a
	}
	return 0
}

// sameOwner treats a missing owner as equal to any, unless the missing one is known to be the role that runs the script.
func (m *comparison) sameOwner(h, s *schema.Element) bool {
	switch {
	case m.ByID || h.Owner == s.Owner:
		return h.Owner == s.Owner
	case m.ignoresRole(h.Owner) || m.ignoresRole(s.Owner):
		return true
	case h.Owner == "":
		return m.Runner == "" || s.Owner == m.Runner
	}
	return s.Owner == ""
}

// differ returns the aspects in which two partners differ.
func (m *comparison) differ(h, s *schema.Element) aspect {
	d := inName.when(h.Name != s.Name && (h.AttachedTo != 0 || !m.log.isCopy(h))) |
		inSchema.when(m.moved(h, s)) | inComment.when(!m.sameComment(h, s)) |
		inOwner.when(!m.sameOwner(h, s) && !isOwnedSequence(s)) |
		inGrants.when(!slices.Equal(m.grantsOf(h, s))) | inAnnotations.when(!m.sameAnnotations(h, s)) |
		inAttachment.when(!m.sameID(h.AttachedTo, s.AttachedTo)) | inDefinition.when(!m.sameDefinition(h, s))
	if a, b := h.Storage(), s.Storage(); a != nil {
		d |= inOptions.when(!sameOptions(a.Options, b.Options) && !m.differOnlyInLostOptions(h, s)) |
			inStorage.when(tablespace(a) != tablespace(b) || !h.Kind.Is(schema.AnyIndexed) && method(a) != method(b))
	}
	switch h.Kind {
	case schema.KindSchema:
		revoke, grant := m.defaultGrantChanges(h, s)
		d |= inDefaultGrants.when(len(revoke)+len(grant) > 0)
	case schema.KindExtension:
		a, b := h.Extension().Version, s.Extension().Version
		d |= inVersion.when(a != b && a != "" && b != "")
	case schema.KindEnum:
		d |= inValueOrder.when(!m.sameOrder(h.Enum().Values, s.Enum().Values))
	case schema.KindColumn, schema.KindDomain:
		d |= m.differColumn(h, s)
	case schema.KindTable:
		d |= m.differTable(h, s)
	case schema.KindSequence:
		a, b := *h.Sequence(), *s.Sequence()
		d |= inOwningColumn.when(!m.sameID(a.OwnedBy, b.OwnedBy)) | inUnlogged.when(!m.sameLogging(h, s))
		if a.Identity && b.Identity && !m.ByID {
			a.Type = b.Type // a dump shows only the limits of an identity's sequence
		}
		a.OwnedBy, a.Unlogged, a.Identity = b.OwnedBy, b.Unlogged, b.Identity
		d |= inCounting.when(a != b)
	case schema.KindTrigger:
		d |= inFiring.when(h.Trigger().Firing != s.Trigger().Firing)
	case schema.KindPrimaryKey, schema.KindUnique, schema.KindExclusion, schema.KindForeignKey, schema.KindCheck:
		d |= inFlags.when(!m.log.isCopy(h) && flagsOf(h) != flagsOf(s))
	default: // sameDefinition has compared all its fields
	}
	return d &^ m.Skip.aspects()
}

// sameLogging compares two sequences. One that a column owns follows its table unless it was set apart, which PostgreSQL 14 cannot do.
func (m *comparison) sameLogging(h, s *schema.Element) bool {
	apart := func(c *schema.Catalog, e *schema.Element) bool {
		table := c.Last(c.Last(e.Sequence().OwnedBy).Parent).Table()
		return e.Sequence().Unlogged != (table != nil && table.Unlogged)
	}
	switch {
	case !isOwnedSequence(s):
		return h.Sequence().Unlogged == s.Sequence().Unlogged
	case !isOwnedSequence(h), m.Engine != 0 && m.Engine < 15, m.log.SchemaOf(h.ID).Schema().LogsSequences:
		return true
	}
	return apart(m.log.Catalog, h) == apart(m.source.Catalog, s)
}

func (m *comparison) differColumn(h, s *schema.Element) aspect {
	a, b := h.Column(), s.Column()
	d := inType.when(!m.sameType(a.Type, b.Type) || a.Collation != b.Collation) |
		inNotNull.when(a.NotNull != b.NotNull || a.NotNullName != b.NotNullName && a.NotNullName != "" && b.NotNullName != "") |
		inIdentity.when(a.Identity != b.Identity) | inOptions.when(!sameOptions(settingsOf(m.log.Catalog, a), settingsOf(m.source.Catalog, b)))
	if !a.Default.IsZero() || !b.Default.IsZero() {
		ours := a.Default
		if ours.IsZero() && h.Kind == schema.KindDomain {
			ours = m.log.BaseDefault(a.Type)
		}
		if d.has(inType) {
			ours.Canon = schema.Canon{} // it holds only for the type that it was assigned to
		}
		d |= inDefault.when(!m.sameSQL(h, s, pgsql.Site{Clause: pgsql.Default, Type: m.source.TypeOf(s)}, ours, b.Default))
	}
	return d | inGenerated.when(!m.sameSQL(h, s, pgsql.Site{Clause: pgsql.RowExpr, On: s.Parent, Type: b.Type}, a.Generated, b.Generated))
}

func (m *comparison) differTable(h, s *schema.Element) aspect {
	a, b := h.Table(), s.Table()
	return inPartitionKey.when(m.repartitions(h)) |
		inParents.when(!m.samePartitionOf(h, s) || !m.sameIDs(a.Inherits, b.Inherits)) |
		inUnlogged.when(a.Unlogged != b.Unlogged) |
		inRowSecurity.when(a.RowSecurity != b.RowSecurity || a.ForceRowSecurity != b.ForceRowSecurity) |
		inReplicaIdentity.when(a.ReplicaIdentity != b.ReplicaIdentity || !m.sameID(a.ReplicaIndex, b.ReplicaIndex)) |
		inCluster.when(!m.sameID(a.ClusterIndex, b.ClusterIndex))
}

func (m *comparison) samePartitionOf(h, s *schema.Element) bool {
	a, b := h.Table(), s.Table()
	return m.sameID(a.PartitionOf, b.PartitionOf) && m.sameSQL(h, s, pgsql.Site{Clause: pgsql.PartitionBound, On: b.PartitionOf}, a.Bound, b.Bound)
}

// moved reports whether an element is in another schema, other than along with its table.
func (m *comparison) moved(h, s *schema.Element) bool {
	if h.Kind == schema.KindExtension {
		return m.log.ExtensionHome(h) != m.source.ExtensionHome(s) && (h.Extension().Home+s.Extension().Home != "" || !m.sameID(h.Parent, s.Parent))
	}
	return !m.sameID(h.Parent, s.Parent) && h.Kind != schema.KindVerbatim && !isOwnedSequence(h)
}

func isOwnedSequence(e *schema.Element) bool {
	return e.Kind == schema.KindSequence && e.Sequence().OwnedBy != 0
}

func (m *comparison) sameComment(h, s *schema.Element) bool {
	// An extension comes with a comment, which only a dump writes out.
	if h.Kind == schema.KindExtension && !m.ByID && (s.Comment == "" || h.Comment == "" && m.Dumped) {
		return true
	}
	return sameLines(h.Comment, s.Comment) && (h.Key() == nil || sameLines(h.Key().IndexComment, s.Key().IndexComment))
}

// sameOrder reports whether the elements that both lists have come in one order.
func (m *comparison) sameOrder(logIDs, sourceIDs []schema.ID) bool {
	shared := func(side *side, ids []schema.ID) []schema.ID {
		return slices.DeleteFunc(slices.Clone(ids), func(id schema.ID) bool { return !side.paired(id) })
	}
	return m.sameIDs(shared(&m.log, logIDs), shared(&m.source, sourceIDs))
}

func (m *comparison) sameType(a, b schema.Type) bool {
	a, b = m.comparableTypes(a, b)
	return a.Same(b)
}

func (m *comparison) sameBaseType(a, b schema.Type) bool {
	a, b = m.comparableTypes(a, b)
	return a == b || a.SameBase(b)
}

// comparableTypes gives the log's type the source's id. A type that only one side can bind goes by its name.
func (m *comparison) comparableTypes(a, b schema.Type) (schema.Type, schema.Type) {
	switch {
	case a.Element == 0 && b.Element == 0:
	case m.log.paired(a.Element):
		a.Element = m.log.partner[a.Element]
	case m.foreign(&m.log, a.Element) || m.foreign(&m.source, b.Element):
		a, b = schema.Type{Text: pgsql.TypeName(m.log.Catalog, a)}, schema.Type{Text: pgsql.TypeName(m.source.Catalog, b)}
	}
	return a, b
}

type flags struct {
	schema.Deferral
	schema.Validity
	noInherit bool
}

func flagsOf(e *schema.Element) (f flags) {
	if deferral := e.Deferral(); deferral != nil {
		f.Deferral = *deferral
	}
	if validity := e.Validity(); validity != nil {
		f.Validity = *validity
		f.NotValid = f.NotValid && !f.NotEnforced
	}
	f.noInherit = e.Kind == schema.KindCheck && e.Check().NoInherit
	return f
}
