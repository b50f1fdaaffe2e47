package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// sameDefinition compares the definitions of two elements of one kind, apart from the fields that differ reports by themselves.
// Each case names those fields, and the ones that need more than schema.Equality, such as SQL. Every other field, and every
// field of a kind with no case, goes to schema.Equality. SQL is compared last, since that may raise a question.
func (m *comparison) sameDefinition(h, s *schema.Element) bool {
	sameExcept := func(fields ...string) bool { return schema.Equality{SameID: m.sameID}.SameDefinition(h, s, fields...) }
	same := func(clause pgsql.Clause, a, b schema.SQL) bool {
		site := pgsql.Site{Clause: clause}
		if h.Kind.Is(constraintsAndIndexes | schema.KindTrigger | schema.KindPolicy) {
			site.On = s.Parent
		}
		return m.sameSQL(h, s, site, a, b)
	}
	switch h.Kind {
	case schema.KindSchema:
		return sameExcept("DefaultGrants", "Uncommented", "Anew", "OpenByDefault", "LogsSequences", "Platform")
	case schema.KindExtension:
		return sameExcept("Version", "Home")
	case schema.KindEnum:
		return sameExcept("Values")
	case schema.KindSequence:
		return true // differ compares the whole struct
	case schema.KindTable:
		return sameExcept("Unlogged", "Method", "Options", "Tablespace", "PartitionBy", "PartitionOf", "Bound", "Inherits",
			"RowSecurity", "ForceRowSecurity", "ReplicaIdentity", "ReplicaIndex", "ClusterIndex", "ReferenceData")
	case schema.KindColumn, schema.KindDomain:
		a, b := h.Column(), s.Column()
		return (a.Virtual == b.Virtual || b.Generated.IsZero() && !a.Virtual) &&
			sameExcept("Type", "Collation", "NotNull", "NotNullName", "Default", "Generated", "Virtual", "Identity", "Settings")
	case schema.KindPrimaryKey, schema.KindUnique:
		return sameExcept("Deferrable", "InitiallyDeferred", "Method", "Options", "Tablespace", "IndexComment")
	case schema.KindForeignKey:
		return sameExcept("Table", "Key", "Deferrable", "InitiallyDeferred", "NotValid", "NotEnforced")
	case schema.KindCheck:
		return m.bothCopies(h, s) || sameExcept("Expr", "NoInherit", "NotValid", "NotEnforced") && same(pgsql.RowExpr, h.Check().Expr, s.Check().Expr)
	case schema.KindIndex, schema.KindExclusion:
		a, b, keys := h.Index(), s.Index(), pgsql.IndexKeys
		if h.Kind == schema.KindExclusion {
			keys = pgsql.ExclusionKeys
		}
		return m.bothCopies(h, s) || sameExcept("Keys", "Where", "Options", "Tablespace", "Deferrable", "InitiallyDeferred") &&
			a.Where.IsZero() == b.Where.IsZero() && same(keys, a.Keys, b.Keys) && same(pgsql.RowExpr, a.Where, b.Where)
	case schema.KindView, schema.KindMaterializedView:
		return sameExcept("Query", "Method", "Options", "Tablespace", "NoData") &&
			m.sameIDs(schema.IDs(m.log.Columns(h.ID)), schema.IDs(m.source.Columns(s.ID))) && same(pgsql.Query, h.View().Query, s.View().Query)
	case schema.KindFunction, schema.KindProcedure:
		return sameExcept("Params", "Returns", "Body", "SQLBody") && m.sameRoutine(h, s)
	case schema.KindTrigger:
		a, b := h.Trigger(), s.Trigger()
		return sameExcept("Call", "When", "Firing") && same(pgsql.TriggerCall, a.Call, b.Call) && same(pgsql.TriggerWhen, a.When, b.When)
	case schema.KindPolicy:
		a, b := h.Policy(), s.Policy()
		return sameExcept("Roles", "Using", "Check") && m.sameRoles(a.Roles, b.Roles) &&
			same(pgsql.PolicyExpr, a.Using, b.Using) && same(pgsql.PolicyExpr, a.Check, b.Check)
	case schema.KindComposite:
		return sameExcept() && m.attributesFit(h, s)
	case schema.KindRange:
		return sameExcept("Subtype", "Options", "MultirangeIn", "MultirangeName") && m.sameType(h.Range().Subtype, s.Range().Subtype) && same(pgsql.RangeOptions, chosenOptions(h), chosenOptions(s))
	case schema.KindVerbatim:
		if alike, known := m.sameOutcome(h, s); known {
			return alike
		}
		return sameExcept("Identity", "Statement", "Needs") && same(pgsql.Statement, sinceReplaced(h), sinceReplaced(s))
	default:
		return sameExcept()
	}
}

// bothCopies reports whether two elements are inherited from a matched pair, which is compared instead.
func (m *comparison) bothCopies(h, s *schema.Element) bool {
	ours, theirs := m.log.Origins(h), m.source.Origins(s)
	return len(ours) > 0 && len(theirs) > 0 && m.sameID(ours[0].ID, theirs[0].ID)
}

func (m *comparison) sameRoutine(h, s *schema.Element) bool {
	a, b := h.Routine(), s.Routine()
	sameParam := func(a, b schema.Param) bool {
		return a.Mode == b.Mode && a.Name == b.Name && m.sameBaseType(a.Type, b.Type) &&
			m.sameSQL(h, s, pgsql.Site{Clause: pgsql.Default, Type: b.Type}, a.Default, b.Default)
	}
	return sameLines(a.Body, b.Body) && m.sameBaseType(a.Returns, b.Returns) && slices.EqualFunc(a.Params, b.Params, sameParam) &&
		m.sameSQL(h, s, pgsql.Site{Clause: pgsql.RoutineBody, Params: b.Params}, a.SQLBody, b.SQLBody)
}

// sameLines overlooks line ends, which git and editors change by themselves.
func sameLines(a, b string) bool {
	return a == b || strings.ReplaceAll(a, "\r\n", "\n") == strings.ReplaceAll(b, "\r\n", "\n")
}

// sameRoles lets CURRENT_USER match any one role of a dump, since only a server knows its name.
func (m *comparison) sameRoles(a, b []string) bool {
	unmatched := func(of, in []string) []string {
		return slices.DeleteFunc(slices.Clone(of), func(role string) bool { return slices.Contains(in, role) })
	}
	if (len(a) == 0) != (len(b) == 0) { // no roles means PUBLIC, which a list of ignored roles is not
		return false
	}
	a, b = m.withoutIgnoredRoles(a), m.withoutIgnoredRoles(b)
	ours, theirs := unmatched(a, b), unmatched(b, a)
	return len(ours)+len(theirs) == 0 || m.Dumped && len(theirs) == 1 && slices.Equal(ours, []string{"current_user"})
}

// attributesFit reports whether adding attributes at the end, and dropping some, gives a composite type the source's order.
func (m *comparison) attributesFit(h, s *schema.Element) bool {
	theirs := m.source.Columns(s.ID)
	for i := 1; i < len(theirs); i++ {
		if m.source.paired(theirs[i].ID) && !m.source.paired(theirs[i-1].ID) {
			return false
		}
	}
	return m.sameOrder(schema.IDs(m.log.Columns(h.ID)), schema.IDs(theirs))
}

var madeUpMultirange = text.Pattern(`(?i)^multirange_type_name\s*=[^,]*multirange[^,]*$`)

// chosenOptions are none for a range whose only option is the name that PostgreSQL makes up, which dumps write out.
func chosenOptions(e *schema.Element) schema.SQL {
	if options := e.Range().Options; !madeUpMultirange().MatchString(options.Text) {
		return options
	}
	return schema.SQL{}
}
