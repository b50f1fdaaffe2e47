package state

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
)

// The refusals of this package.
const (
	ServerError    diag.Code = "server-error"
	TargetReadOnly diag.Code = "target-read-only"
)

// Explain formats an error from a transaction for a user.
func Explain(err error) string {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return diag.From(err).Message
	case failure.Code == "55P03":
		return "another session held a lock for longer than the lock timeout"
	case failure.Detail != "":
		return failure.Message + " (" + failure.Detail + ")"
	}
	return failure.Message
}

// Hint is the next step after an error from a transaction. It returns otherwise where the error suggests none.
func Hint(err error, otherwise string) string {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return otherwise
	case failure.Code == "42501":
		return "grant the target's role that privilege, or connect as one that has it"
	case failure.Code == "57014" || failure.Code == "25P04":
		return "raise the role's statement_timeout or transaction_timeout, if one of them ran out"
	case strings.Contains(failure.Message, "statement pooling"):
		return "connect through a pool in transaction or session mode"
	case strings.Contains(failure.Message, "query_wait_timeout"):
		return "the pooler had no server connection free; a build or the janitor needs two at once"
	}
	return cmp.Or(failure.Hint, otherwise)
}

// Refusal turns an error that the server sent into a refusal, and leaves any other as it is.
func Refusal(err error, doing string) error {
	if _, ok := errors.AsType[*pgconn.PgError](err); !ok {
		return err
	}
	return diag.Refuse(ServerError, "cannot %s: %s", doing, Explain(err)).WithHint("%s", Hint(err, "fix the cause and run the command again"))
}
