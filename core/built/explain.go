package built

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/diag"
)

// Explain words an error from a transaction for a user.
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
