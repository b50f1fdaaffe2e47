package ops

import (
	"cmp"

	"example.com/retrofit/core/schema"
)

// ValidateConstraint checks the existing rows against a constraint that was added NOT VALID.
type ValidateConstraint struct{ On schema.ID }

func (*ValidateConstraint) About() About {
	return About{"ValidateConstraint", CategoryConstraint, "Checks the existing rows against a check or foreign key that was added NOT VALID."}
}

func (*ValidateConstraint) Rolling() Rolling { return inContract("").slow() }

func (o *ValidateConstraint) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindCheck|schema.KindForeignKey, "the constraint")
}

func (o *ValidateConstraint) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if !e.Validity().NotValid {
		return nil
	}
	for _, member := range tx.WithCopies(e) {
		tx.edit(member.ID, func(e *schema.Element) { e.Validity().NotValid = false })
	}
	tx.write(func(w *Script) { w.validate(e) })
	tx.inverse(&SetConstraintFlag{flag: validFlag, On: o.On})
	return nil
}

// SetConstraintFlag changes one attribute of a constraint. It is the family SetConstraintDeferrable and so on.
type SetConstraintFlag struct {
	flag  *constraintFlag
	On    schema.ID
	Value bool
}

type constraintFlag struct {
	title, slot, summary string
	kinds                schema.Kind
	engine               int
	get                  func(e *schema.Element) bool
	set                  func(e *schema.Element, value bool)
}

const deferrableKinds = schema.AnyKey | schema.KindExclusion | schema.KindForeignKey

var (
	deferrableFlag = &constraintFlag{
		"Deferrable", "deferrable", "Says whether a transaction may put a constraint's check off.", deferrableKinds, 0,
		func(e *schema.Element) bool { return e.Deferral().Deferrable },
		func(e *schema.Element, on bool) {
			*e.Deferral() = schema.Deferral{Deferrable: on, InitiallyDeferred: on && e.Deferral().InitiallyDeferred}
		},
	}
	initiallyDeferredFlag = &constraintFlag{
		"InitiallyDeferred", "initially_deferred", "Says whether a constraint's check is put off by default.", deferrableKinds, 0,
		func(e *schema.Element) bool { return e.Deferral().InitiallyDeferred },
		func(e *schema.Element, on bool) {
			*e.Deferral() = schema.Deferral{Deferrable: on || e.Deferral().Deferrable, InitiallyDeferred: on}
		},
	}
	enforcedFlag = &constraintFlag{
		"Enforced", "enforced", "Says whether a check or foreign key is enforced (PostgreSQL 18).", schema.KindCheck | schema.KindForeignKey, 18,
		func(e *schema.Element) bool { return !e.Validity().NotEnforced },
		func(e *schema.Element, on bool) { *e.Validity() = schema.Validity{NotEnforced: !on} },
	}
	inheritFlag = &constraintFlag{
		"Inherit", "inherit", "Says whether a check holds for the tables that inherit from its own.", schema.KindCheck, 0,
		func(e *schema.Element) bool { return !e.Check().NoInherit },
		func(e *schema.Element, on bool) { e.Check().NoInherit = !on },
	}
	validFlag = &constraintFlag{
		"Valid", "valid", "Says whether existing rows are known to meet a constraint. Turning it off adds the constraint again, NOT VALID.", schema.KindCheck | schema.KindForeignKey, 0,
		func(e *schema.Element) bool { return !e.Validity().NotValid },
		func(e *schema.Element, on bool) { e.Validity().NotValid = !on },
	}
)

func constraintFlagOp(flag *constraintFlag) func() Op {
	return func() Op { return &SetConstraintFlag{flag: flag} }
}

// ChangingFlags returns the ops that give a constraint the deferral, validity and inheritance of another version of it.
func ChangingFlags(have, want *schema.Element) []Op {
	var changes []Op
	have = have.Clone()
	for _, flag := range []*constraintFlag{initiallyDeferredFlag, deferrableFlag, enforcedFlag, inheritFlag, validFlag} {
		if !have.Kind.Is(flag.kinds) || flag.get(have) == flag.get(want) {
			continue
		}
		flag.set(have, flag.get(want))
		if flag == validFlag && flag.get(want) {
			changes = append(changes, &ValidateConstraint{have.ID})
		} else {
			changes = append(changes, &SetConstraintFlag{flag, have.ID, flag.get(want)})
		}
	}
	return changes
}

func (o *SetConstraintFlag) About() About {
	return About{"SetConstraint" + o.flag.title, CategoryConstraint, o.flag.summary}
}

func (*SetConstraintFlag) Rolling() Rolling { return inContract("").slow() }

func (o *SetConstraintFlag) Slots(s *Slots) {
	s.Element("on", &o.On, o.flag.kinds, "the constraint")
	s.Flag(o.flag.slot, &o.Value, "the new setting")
}

func (o *SetConstraintFlag) Run(tx *Tx) error {
	old := tx.Get(o.On)
	if err := cmp.Or(tx.notInherited(old), tx.needsEngine(true, o.flag.engine, "NOT ENFORCED")); err != nil {
		return err
	}
	if o.flag == inheritFlag && len(tx.ChildTables(old.Parent)) > 0 {
		return tx.invalid(old, "is on a table with child tables: drop it and add it again")
	}
	if o.flag == inheritFlag && !takesNoInherit(tx.Get(old.Parent)) {
		return tx.invalid(old, "is on a domain or a partitioned table, and is always inherited")
	}
	if o.flag == enforcedFlag && tx.Get(old.Parent).Kind == schema.KindDomain {
		return tx.invalid(old, "is on a domain, and is always enforced")
	}
	if users := tx.Dependents(o.On, schema.KindForeignKey); o.Value && len(users) > 0 {
		return violation(RuleNoDependents, users[0].ID, "%s depends on %s, which therefore cannot be deferrable", tx.Describe(users[0]), tx.Describe(old))
	}
	// Only a foreign key's deferral changes in place.
	inPlace := old.Kind == schema.KindForeignKey && o.flag.kinds == deferrableKinds
	var obstacles []*schema.Element
	if !inPlace {
		obstacles = append(obstacles, old)
		defer tx.addsAgain(old, o.On)()
	}
	change := func(e *schema.Element) { o.flag.set(e, o.Value) }
	return tx.rebuildingIn(rebuildSet{redefined: edited(old, change)}, obstacles, func() error {
		for _, member := range tx.WithCopies(old) {
			tx.edit(member.ID, change)
		}
		tx.write(func(w *Script) {
			e := tx.Get(o.On)
			tx.inverse(ChangingFlags(e, old)...)
			if inPlace {
				w.step(e, w.F("%v ALTER CONSTRAINT %v%v%v", w.Alter(e.Parent), e, w.Deferral(*e.Deferral()), w.If(!e.Deferral().Deferrable, " NOT DEFERRABLE")))
			}
		})
		return nil
	})
}
