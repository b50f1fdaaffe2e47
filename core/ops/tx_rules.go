package ops

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// The rules that replay enforces. Each is also the code of its refusal.
const (
	RuleExists       diag.Code = "rule-exists-and-alive"
	RuleUniqueName   diag.Code = "rule-unique-name-in"
	RuleFreshID      diag.Code = "rule-fresh-id"
	RuleNoDependents diag.Code = "rule-no-dependents"
	RuleOnePrimary   diag.Code = "rule-one-primary-key"
	RuleReferenced   diag.Code = "rule-references-a-key"
	RuleInherited    diag.Code = "rule-not-inherited"
	RuleEngine       diag.Code = "rule-engine-version"
	// RuleValid covers the other things that PostgreSQL would refuse, and what an operator cannot do.
	RuleValid diag.Code = "rule-valid-definition"
)

var ruleHints = map[diag.Code]string{
	RuleExists:       "name an element that exists at this point; retrofit log ELEMENT shows what became of one",
	RuleUniqueName:   "choose another name, or rename or drop the element that has it first",
	RuleFreshID:      "an id is minted once: remove this op and add it again",
	RuleNoDependents: "drop or change what depends on it first",
	RuleOnePrimary:   "use ChangePrimaryKey, or DropPrimaryKey first",
	RuleReferenced:   "add a primary key or unique constraint on the referenced columns first",
	RuleInherited:    "make the change on the parent table",
	RuleEngine:       "if the server is newer, say so with retrofit schema engine VERSION",
	RuleValid:        "retrofit op info KIND says what the operator applies to, and describes its slots",
}

// Violation is an op's breach of a rule.
type Violation struct {
	*diag.Refusal
	// Element is the element that blocks the op, or is missing. A conflict is reported against the op that last
	// changed it.
	Element schema.ID
}

func (v *Violation) Unwrap() error { return v.Refusal }

func violation(rule diag.Code, element schema.ID, format string, args ...any) error {
	return &Violation{diag.Refuse(rule, format, args...).WithHint("%s", ruleHints[rule]), element}
}

// invalid refuses with a message that starts with the element's name.
func (tx *Tx) invalid(e *schema.Element, format string, args ...any) error {
	return violation(RuleValid, e.ID, "%s "+format, append([]any{tx.Describe(e)}, args...)...)
}

// needsEngine refuses a feature, where it is used, that the schema's engine version lacks.
func (tx *Tx) needsEngine(used bool, version int, feature string) error {
	if used && tx.Engine < version {
		return violation(RuleEngine, 0, "%s needs PostgreSQL %d, and this schema's engine version is %d", feature, version, tx.Engine)
	}
	return nil
}

// notInherited refuses a change that can only be made on the parent table.
func (tx *Tx) notInherited(e *schema.Element) error {
	if origins := tx.Origins(e); len(origins) > 0 {
		return violation(RuleInherited, origins[0].ID, "%s comes from %s", tx.Describe(e), tx.Describe(origins[0]))
	}
	return nil
}

// notOfView refuses a change to a view's column that only a table's can take.
func (tx *Tx) notOfView(column *schema.Element) error {
	if tx.Get(column.Parent).Kind.Is(schema.AnyView) {
		return tx.invalid(column, "comes from its view's query, so replace the view")
	}
	return nil
}

func (tx *Tx) checkName(e *schema.Element) error {
	if len(e.Name) > schema.MaxNameBytes {
		return violation(RuleValid, e.ID, "the name %s is %d bytes long, and PostgreSQL keeps only %d", e.Name, len(e.Name), schema.MaxNameBytes)
	}
	if rival := tx.NameConflict(e); rival != nil {
		return violation(RuleUniqueName, rival.ID, "%s already exists", tx.Describe(rival))
	}
	return nil
}

// checkSlots enforces what the slots alone say, and mints the ids that a new op lacks.
func (tx *Tx) checkSlots(op Op, slots []Slot) error {
	for i := range slots {
		slot := &slots[i]
		switch {
		case slot.mints && slot.value.isZero():
			*slot.value.(*idValue) = idValue(schema.NewID())
		case slot.mints:
		case !slot.value.isZero():
			if err := tx.checkSlot(slot); err != nil {
				return err
			}
		case slot.Required || slot.isHome:
			return missing(op.About().Kind, slot)
		}
	}
	return nil
}

func (tx *Tx) checkSlot(slot *Slot) error {
	switch v := slot.value.(type) {
	case *choiceValue:
		return asViolation(slot, slot.allows(string(*v)))
	case *choicesValue:
		for _, word := range *v {
			if err := slot.allows(word); err != nil {
				return asViolation(slot, err)
			}
		}
	}
	tx.named = tx.named[:0]
	slot.value.walk(tx.collector)
	for _, id := range tx.named {
		switch e := tx.Get(id); {
		case e == nil && tx.Last(id) != nil:
			return violation(RuleExists, id, "%s has been dropped", tx.Describe(tx.Last(id)))
		case e == nil:
			return violation(RuleExists, id, "%s= names %s, which is no element at this point", slot.Name, id)
		case slot.Kinds == 0:
		case !e.Kind.Is(slot.Kinds):
			return violation(RuleExists, id, "%s= needs a %s, not %s", slot.Name, slot.Kinds, tx.Describe(e))
		case slot.within != nil && e.Parent != slot.Within(tx.Catalog):
			return violation(RuleExists, id, "%s is not in %s", tx.Describe(e), tx.Path(slot.Within(tx.Catalog)))
		}
	}
	return nil
}

func asViolation(slot *Slot, err error) error {
	if err == nil {
		return nil
	}
	return violation(RuleValid, 0, "%s=: %v", slot.Name, err)
}
