package pgsql

import "example.com/retrofit/core/base/diag"

// The codes of the binder's refusals.
const (
	BadName diag.Code = "bad-name"
	// NeedsObserve is SQL whose meaning depends on something that the catalog does not hold.
	NeedsObserve diag.Code = "needs-observe"
	// Unresolved is a name that nothing, or more than one thing, has.
	Unresolved diag.Code = "rule-exists-and-alive"
)

func unresolved(format string, args ...any) *diag.Refusal {
	return diag.Refuse(Unresolved, format, args...)
}

func needsServer(what string) *diag.Refusal {
	return diag.Refuse(NeedsObserve, "%s cannot be known without a server", what)
}
