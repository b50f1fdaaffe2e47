package core

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
)

// ConsentClass is the kind of fact that a consent accepts.
type ConsentClass string

// The classes. An outside row clears a refusal or answers a warning, but accepts no fact of either kind.
const (
	ApplyContext  ConsentClass = "apply context"
	SealedHistory ConsentClass = "sealed history"
	Outside       ConsentClass = "outside"
)

// Consent is an input that clears a refusal. One with no spelling is the command itself.
type Consent struct {
	Spelling string
	Verbs    []string
	Class    ConsentClass
	Clears   []diag.Code
	Fact     string
}

// Consents is every consent and every outside row.
var Consents = []Consent{
	{reconcile.AllowSealedRewrite, []string{"reconcile", "import"}, SealedHistory, []diag.Code{oplog.CodeSealRemoval}, "The Seal with this opid may be removed."},
	{"", []string{"op unseal"}, SealedHistory, []diag.Code{oplog.CodeSealed}, "The Seal, and each later one, may be removed."},
	{"", []string{"op truncate --drop-seals"}, SealedHistory, []diag.Code{oplog.CodeSealRemoval}, "The Seals after the op, and their ops, may be removed."},
	{"", []string{"schema remove"}, SealedHistory, nil, "The oplog may be deleted, unless `--keep-oplog` is given."},
	{"--accept-dirty", []string{"reconcile", "op revise", "op remove"}, Outside, []diag.Code{reconcile.CodeNoClean}, "Write a tail whose ops fail in replay, and exit 2 with `" + string(tail.CodeDirty) + "`."},
	{"--rechain", []string{"reconcile"}, Outside, []diag.Code{oplog.CodePrevMissing, reconcile.CodeNeedMissing}, "The missing op was removed on purpose."},
	{"--copy", []string{"reconcile"}, Outside, []diag.Code{oplog.CodeDuplicateOpid}, "This version of the op stays."},
	{"--allow-forks", []string{"validate"}, Outside, []diag.Code{oplog.CodeForked}, "A fork is only a warning."},
	{"--allow-stale-dml", []string{"migrate", "snapshot", "rehearse", "diff"}, Outside, []diag.Code{data.Stale}, "The stale records are right as emitted."},
	{"--allow-unnamed-label", []string{"migrate", "snapshot", "rehearse", "diff"}, Outside, []diag.Code{data.LabelUnnamed}, "The rows of other labels are left out on purpose."},
	{"--answer", []string{"drift"}, Outside, []diag.Code{drift.QuestionsOpen}, "One question has this answer."},
	{"--assume", []string{"drift"}, Outside, []diag.Code{drift.QuestionsOpen}, "The other questions are answered by this rule."},
	{"--observe", []string{"import", "drift"}, Outside, []diag.Code{pgsql.NeedsObserve}, "The source may run on a throwaway server."},
	{"--yes", []string{"janitor"}, Outside, nil, "The listed drops need no prompt."},
}
