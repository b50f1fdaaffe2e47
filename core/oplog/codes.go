package oplog

import "example.com/retrofit/core/base/diag"

// The refusals of this package.
const (
	CodeMalformed       diag.Code = "oplog-malformed"
	CodeFormatNewer     diag.Code = "oplog-format-newer"
	CodeConflictMarkers diag.Code = "conflict-markers"
	CodeDuplicateOpid   diag.Code = "duplicate-opid"
	CodePrevMissing     diag.Code = "prev-missing"
	CodeForked          diag.Code = "oplog-forked"
	CodeOpidUnknown     diag.Code = "opid-unknown"
	CodeOpidAmbiguous   diag.Code = "opid-ambiguous"
	CodeSealBroken      diag.Code = "seal-broken"
	CodeSealed          diag.Code = "op-sealed"
	CodeNothingToSeal   diag.Code = "nothing-to-seal"
	CodeSealUnknown     diag.Code = "seal-unknown"
	CodeSealRemoval     diag.Code = "seal-removal-refused"
)
