// Package reconcile turns the log that a merge left into one chain again.
//
// It first repairs the file (conflict markers, duplicate opids, missing prevs), and then closes each fork
// two blocks at a time, replaying both orders to see which is clean.
package reconcile

import (
	"strconv"

	"example.com/retrofit/core/base/diag"
)

// The refusals and advisories of this package.
const (
	CodeNoClean          diag.Code = "fork-no-clean"
	CodeNested           diag.Code = "fork-nested"
	CodeSelectorUnknown  diag.Code = "fork-selector-unknown"
	CodeSelectorRequired diag.Code = "fork-selector-required"
	CodeSealForcesOrder  diag.Code = "seal-forces-order"
	CodeConcurrentSeals  diag.Code = "fork-concurrent-seals"
	CodeStraddlesSeal    diag.Code = "fork-straddles-seal"
	CodeNotApplicable    diag.Code = "flag-not-applicable"
	CodeOrdersDiffer     diag.Code = "fork-orders-differ"

	CodeTextMerged     diag.Code = "fork-text-merged"
	CodeSchemasOrdered diag.Code = "schemas-ordered"
	CodeOtherOrder     diag.Code = "fork-other-order"
	CodeAheadOfDefault diag.Code = "fork-ahead-of-default"
	CodeDropsWork      diag.Code = "fork-drops-work"
	CodeDropsLanded    diag.Code = "fork-drops-default"
	CodeSealRemoved    diag.Code = "seal-removed"
	CodeRepaired       diag.Code = "oplog-mended"
	CodeRevived        diag.Code = "op-revived"
)

// Bias says which of two blocks should go first.
type Bias string

// The biases. With none, a block that is on the default branch goes first, and otherwise the first-seen.
const (
	NoBias Bias = ""
	Keep   Bias = "keep"
	Swap   Bias = "swap"
)

// Other is the opposite order.
func (b Bias) Other() Bias {
	if b == Swap {
		return Keep
	}
	return Swap
}

// Strictness says what a run may write.
type Strictness string

// The strictnesses.
const (
	// Report judges every fork as Clean would, for a caller that writes nothing.
	Report       Strictness = ""
	ReplaysWhole Strictness = "clean"
	// AcceptDirty writes the requested order where none is clean.
	AcceptDirty Strictness = "accept-dirty"
	// RepairChain repairs and drops as far as it can, and leaves the forks open.
	RepairChain Strictness = "untangle"
)

// Request is the decisions for one run. Opids are as a user typed them.
type Request struct {
	// Selector names a fork by its base or by any op in it. A lone fork needs none.
	Selector   string
	All        bool
	Bias       Bias
	Strictness Strictness
	// Drop lists ops to leave out, and DropRepeats adds every op that repeats an earlier block's.
	Drop        []string
	DropRepeats bool
	// Copies says which copy of a duplicate opid stays, counting from 1 in the file's order.
	Copies []CopyChoice
	// Rechain lets an op whose prev is missing follow the line above it, and drops the needs for missing ops.
	Rechain bool
	// AllowSealedRewrite names the Seals that may be removed.
	AllowSealedRewrite []string
}

// CopyChoice picks one copy of a duplicate opid.
type CopyChoice struct {
	Opid string
	Copy int
}

// Command gives the arguments of the command that makes the request.
func (r Request) Command() []string {
	words := []string{"reconcile"}
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	add(r.Selector != "", r.Selector)
	add(r.All, "--all")
	for _, choice := range r.Copies {
		add(true, "--copy", choice.Opid+"="+strconv.Itoa(choice.Copy))
	}
	add(r.Rechain, "--rechain")
	for _, id := range r.Drop {
		add(true, "--drop", id)
	}
	add(r.DropRepeats, "--drop-repeats")
	add(r.Bias != NoBias, "--"+string(r.Bias))
	add(r.Strictness != Report, "--"+string(r.Strictness))
	for _, id := range r.AllowSealedRewrite {
		add(true, AllowSealedRewrite+"="+id)
	}
	return words
}
