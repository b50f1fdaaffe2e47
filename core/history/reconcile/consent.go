package reconcile

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
)

// AllowSealedRewrite is the one spelling of the consent to remove a Seal as a side effect.
const AllowSealedRewrite = "--allow-sealed-rewrite"

// Consent is the Seals that a user has allowed to be removed.
type Consent map[oplog.OpID]bool

// ParseConsent reads the values of --allow-sealed-rewrite. Each must be a Seal of one of the logs.
func ParseConsent(values []string, logs ...*oplog.Log) (Consent, error) {
	consent := Consent{}
	for _, value := range values {
		for typed := range strings.SplitSeq(value, ",") {
			found := false
			for _, log := range logs {
				if at, err := log.Find(strings.TrimSpace(typed)); err == nil && log.Lines()[at].IsSeal() {
					consent[log.Lines()[at].ID], found = true, true
				}
			}
			if !found {
				return nil, diag.Refuse(oplog.CodeSealUnknown, "%s names %q, which is no Seal of the oplog", AllowSealedRewrite, typed).
					WithHint("run the command without it: the refusal names each Seal that needs it")
			}
		}
	}
	return consent, nil
}

// Check refuses the removal of any Seal that the user has not allowed.
func (c Consent) Check(seals []oplog.OpID) *diag.Refusal {
	var unnamed []string
	for _, id := range seals {
		if !c[id] {
			unnamed = append(unnamed, id.String())
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	return diag.Refuse(oplog.CodeSealRemoval, "this would remove Seal %s, and rewrite ops that a database may have applied", strings.Join(unnamed, " and Seal ")).
		WithHint("if none has, or you will bring it in line yourself, add %s=%s", AllowSealedRewrite, strings.Join(unnamed, ","))
}
