package ops

import "example.com/retrofit/core/schema"

// An op that is already in a log must keep its meaning. So new behavior is a slot that Complete sets on new ops, and
// new refusals are checked when an op is added, not in replay.

// completer is an op that takes a slot by default when a person adds it.
type completer interface{ complete(c *schema.Catalog) }

// admitter is an op that can break a rule which replay does not enforce.
type admitter interface{ admit(scope Scope) error }

// Complete sets the slots that an op takes when a person adds it, and refuses one whose SQL can never run.
// Import and drift record what their source says instead.
func (scope Scope) Complete(op Op) error {
	if op, ok := op.(completer); ok {
		op.complete(scope.Catalog)
	}
	return scope.Admit(op)
}

// Admit refuses an op whose SQL can never run. Its slots must have been filled in this scope.
func (scope Scope) Admit(op Op) error {
	// Replay reports its own refusals.
	if rules, has := op.(admitter); has && NewTx(scope.Catalog, 0).checkSlots(op, SlotsOf(Copy(op))) == nil {
		return rules.admit(scope)
	}
	return nil
}

// KeepsAccess is the slot by which a row-moving operator keeps the rows in their publications, and exposes them to no
// new role.
type KeepsAccess struct{ Keeps bool }

func (k *KeepsAccess) slots(s *Slots) {
	s.Flag("keeps_access", &k.Keeps, "the rows stay in their publications, and no role gains access to them").internal()
}

func (k *KeepsAccess) complete(*schema.Catalog) { k.Keeps = true }
