package ddl

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// unit renders an element, and then the comments, grants and settings of all that is made along with it.
func (p *planner) unit(e *schema.Element, members []*schema.Element) Unit {
	unit := Unit{Element: e, Create: p.create(e)}
	for _, member := range members {
		unit.Create = append(unit.Create, p.followingStatements(member, member == e)...)
		for _, sequence := range p.separateSequences(member) {
			unit.Create = append(unit.Create, p.OwnedBy(sequence, member.ID))
			unit.Drop = append(unit.Drop, p.OwnedBy(sequence, 0))
		}
	}
	// An attached index goes with its parent's, and the public schema is the database's own.
	if !p.NoDrops && e.AttachedTo == 0 && !isPublic(e) && !e.IsMemberSetting() {
		unit.Drop = append(unit.Drop, p.Drop(e))
	}
	return unit
}

func isPublic(e *schema.Element) bool { return e.Kind == schema.KindSchema && e.Name == "public" }

// separateSequences returns the sequences that a column owns and that statements of their own make.
func (p *planner) separateSequences(e *schema.Element) []*schema.Element {
	if e.Kind != schema.KindColumn {
		return nil
	}
	return slices.DeleteFunc(p.Dependents(e.ID, schema.KindSequence), func(sequence *schema.Element) bool {
		return !p.has[sequence.ID] || p.madeWith(sequence) != nil
	})
}

func (p *planner) create(e *schema.Element) []Text {
	switch e.Kind {
	case schema.KindSchema:
		if isPublic(e) {
			return nil
		}
		return []Text{p.F("CREATE SCHEMA %v", e)}
	case schema.KindExtension:
		return []Text{p.extension(e)}
	case schema.KindEnum:
		return []Text{p.Enum(e)}
	case schema.KindDomain:
		checks := slices.DeleteFunc(p.Children(e.ID, schema.KindCheck), func(check *schema.Element) bool { return !p.inline(check) })
		return []Text{p.domain(e, columnStyle{withoutDefault: p.lateDefault(e)}, checks)}
	case schema.KindComposite:
		return []Text{p.composite(e)}
	case schema.KindRange:
		return []Text{p.rangeType(e)}
	case schema.KindFunction, schema.KindProcedure:
		return []Text{"CREATE " + p.Routine(e)}
	case schema.KindSequence:
		if column := e.Sequence().OwnedBy; column != 0 && !p.has[column] {
			return []Text{p.sequence(e), p.OwnedBy(e, column)}
		}
		return []Text{p.sequence(e)}
	case schema.KindTable:
		return p.table(e)
	case schema.KindColumn:
		return append([]Text{p.F("%v ADD %v %v", p.Alter(e.Parent), p.memberWord(e), p.column(e, p.styleOf(e)))}, p.overridesBelow(e)...)
	case schema.KindView, schema.KindMaterializedView:
		return []Text{"CREATE " + p.View(e)}
	case schema.KindTrigger:
		return p.trigger(e)
	case schema.KindPolicy:
		return []Text{p.policy(e)}
	case schema.KindVerbatim:
		return []Text{p.F("%v", e.Verbatim().Statement)}
	case schema.KindPrimaryKey, schema.KindUnique, schema.KindCheck, schema.KindExclusion, schema.KindIndex, schema.KindForeignKey:
		add := p.Add(e, e.Kind.Is(schema.AnyIndexed) && !p.isPlainFamily(e))
		if e.AttachedTo != 0 {
			return []Text{add, p.AttachIndex(e)}
		}
		return append(p.FreeName(e), add)
	case schema.KindEnumValue: // its enum's statement has it
	}
	panic("no statement creates a " + e.Kind.String())
}

// followingStatements are the statements for what CREATE cannot say about an element.
func (p *planner) followingStatements(e *schema.Element, leads bool) []Text {
	var statements []Text
	if column := e.Column(); column != nil && len(column.Settings) > 0 {
		statements = p.SetOptions(e, column.Settings, nil)
	}
	if e.Kind == schema.KindSequence && e.Sequence().Identity {
		statements = p.identityType(e)
	}
	if e.Kind.Is(schema.AnyIndexed) {
		if table := p.Last(e.Parent); table.Kind == schema.KindTable {
			if table.Table().ReplicaIndex == e.ID {
				statements = append(statements, p.ReplicaIdentity(table))
			}
			if table.Table().ClusterIndex == e.ID {
				statements = append(statements, p.Cluster(table))
			}
		}
	}
	if e.Comment != "" || isPublic(e) && e.Schema().Uncommented {
		statements = append(statements, p.Comment(e))
	}
	if key := e.Key(); key != nil && key.IndexComment != "" {
		statements = append(statements, p.IndexComment(e))
	}
	statements = append(statements, p.annotations(e)...)
	// A column's sequence takes the owner of its table.
	if e.Owner != "" && !p.NoOwner && leads && (e.Kind != schema.KindSequence || e.Sequence().OwnedBy == 0 || p.has[e.Sequence().OwnedBy]) {
		statements = append(statements, p.Owner(e))
	}
	if e.Owner == "" && !p.NoOwner && isPublic(e) && e.Schema().Anew {
		statements = append(statements, p.Owner(e))
	}
	if p.NoPrivileges {
		return statements
	}
	if p.fresh {
		return append(statements, p.Grants(e, e.BuiltinGrants(), e.Grants)...)
	}
	return append(statements, p.Grants(e, p.GrantsOnCreate(e), e.Grants)...)
}
