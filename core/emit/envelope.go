package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
)

// Envelope says who opens the transaction around a script.
type Envelope string

// The envelopes.
const (
	Own         Envelope = "own"
	Caller      Envelope = "caller"
	Independent Envelope = "independent"
)

// The codes of this package's refusals and advisories.
const (
	BadOption         diag.Code = "emit-option-invalid"
	OnlineInCaller    diag.Code = "online-needs-commits"
	BoundaryOmitted   diag.Code = "envelope-boundary-omitted"
	LosesRows         diag.Code = "step-loses-rows"
	ImposesRule       diag.Code = "step-imposes-rule"
	WeakensProtection diag.Code = "step-weakens-protection"
	CommitLeavesGap   diag.Code = "commit-leaves-gap"
	ManyLocks         diag.Code = "transaction-holds-many-locks"
	NoOnlineForm                = ops.NoOnlineForm
)

var obligations = map[Envelope]string{
	Own:         "this script begins and commits its own transactions; run it outside any other, and stop at the first error",
	Caller:      "run this script inside one transaction that you open and commit",
	Independent: "run each statement on its own, outside any transaction, and stop at the first error",
}

func (e Envelope) check() error {
	if obligations[e] == "" {
		return diag.Refuse(BadOption, "there is no envelope %q", string(e)).WithHint("use own, caller or independent")
	}
	return nil
}

// Parts splits a script into one script for each transaction, and one for each step that cannot run in a transaction.
func (s *Script) Parts() []*Script {
	var parts []*Script
	for _, script := range s.chained {
		parts = append(parts, script.Parts()...)
	}
	if s.chained != nil {
		for _, part := range parts {
			part.Title = s.Title
		}
		return parts
	}
	var inherited []Setting
	for _, run := range transactions(s.Steps) {
		parts = append(parts, &Script{Title: s.Title, Envelope: s.Envelope, Settings: s.Settings, Steps: run, inherited: inherited, migration: s.migration})
		inherited = leftInForce(inherited, run)
	}
	return parts
}

// WithoutSettings returns a one-statement part without its SET statements, for a session that already has those
// settings.
func (s *Script) WithoutSettings() *Script {
	return &Script{Title: s.Title, Envelope: Independent, Steps: s.Steps}
}

// transactions cuts steps into the runs that commit together. A step that runs alone is a run of its own.
func transactions(steps []Step) [][]Step {
	var runs [][]Step
	for len(steps) > 0 {
		end := 1
		for end < len(steps) && !steps[end-1].CommitAfter && !steps[end-1].Alone && !steps[end].Alone {
			end++
		}
		runs, steps = append(runs, steps[:end]), steps[end:]
	}
	return runs
}

// lockAdvice warns when one transaction may need more locks than a server has room for by default. Each table takes
// several, for its indexes, sequences and TOAST.
func (s *Script) lockAdvice() []diag.Advisory {
	const manyTables = 1000
	for _, run := range transactions(s.Steps) {
		tables := 0
		for i := range run {
			if strings.HasPrefix(run[i].SQL, "CREATE TABLE") || strings.HasPrefix(run[i].SQL, "DROP TABLE") {
				tables++
			}
		}
		if tables > manyTables && s.Envelope != Independent {
			return []diag.Advisory{diag.Note(ManyLocks, "one transaction makes or drops %d tables, and may fail with \"out of shared memory\"", tables).
				WithHint("raise the server's max_locks_per_transaction, or use --envelope independent")}
		}
	}
	return nil
}

// boundaryAdvice warns when a step needs a commit that the envelope does not let the script write.
func (s *Script) boundaryAdvice() []diag.Advisory {
	at := slices.IndexFunc(s.Steps, func(step Step) bool { return step.Alone })
	if s.Envelope == Caller && at >= 0 {
		return []diag.Advisory{diag.Warn(BoundaryOmitted, "%s commits by itself, and fails inside the caller's transaction", s.Steps[at].Title).
			WithHint("use --envelope own, or --runner, which gives it a file of its own")}
	}
	at = slices.IndexFunc(s.Steps, func(step Step) bool { return step.CommitAfter && step.action.newValue != nil })
	if s.Envelope == Own || at < 0 || at == len(s.Steps)-1 {
		return nil
	}
	step := s.Steps[at]
	if s.Envelope == Independent {
		return []diag.Advisory{diag.Note(BoundaryOmitted, "%s must commit before the next step; the script has no COMMIT, since each statement commits by itself", step.Title)}
	}
	return []diag.Advisory{diag.Warn(BoundaryOmitted, "%s must commit before its effect is used, and the caller envelope allows no COMMIT", step.Title).
		WithHint("make two migrations, with --to %[1]s and --from %[1]s, or use --envelope own", step.Op)}
}
