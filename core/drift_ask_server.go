package core

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/server/inspect"
)

const askServerTimeout = 10 * time.Second

// askServerOn returns a function that asks a server, once for each pair, whether two expressions are equal. That is rare, and a source
// outlives its connection, so each takes one of its own.
func askServerOn(config *pgx.ConnConfig) func(drift.Ambiguity) (same, known bool) {
	var lock sync.Mutex
	var unreachable bool
	verdicts := map[drift.Ambiguity][2]bool{}
	return func(ambiguity drift.Ambiguity) (same, known bool) {
		lock.Lock()
		defer lock.Unlock()
		if verdict, asked := verdicts[ambiguity]; asked || unreachable {
			return verdict[0], verdict[1]
		}
		ctx, stop := context.WithTimeout(context.Background(), askServerTimeout)
		defer stop()
		conn, err := pgx.ConnectConfig(ctx, config)
		unreachable = err != nil
		if unreachable {
			return false, false // it stays a question
		}
		defer conn.Close(ctx)
		same, known = askServer(ctx, conn, ambiguity)
		verdicts[ambiguity] = [2]bool{same, known}
		return same, known
	}
}

func askServer(ctx context.Context, conn *pgx.Conn, ambiguity drift.Ambiguity) (same, known bool) {
	rows := "pg_catalog.unnest(NULL::" + ambiguity.Table + "[])"
	var err error
	inQuery := func(before, after string) {
		same, err = inspect.SameQuery(ctx, conn, before+ambiguity.Log+after, before+ambiguity.Source+after)
	}
	switch clause := ambiguity.Clause; {
	case clause == pgsql.Query:
		inQuery("", "")
	case clause == pgsql.Default && ambiguity.Type != "":
		inQuery("SELECT (", ")::"+ambiguity.Type)
	case clause == pgsql.RowExpr, clause == pgsql.PolicyExpr:
		same, err = inspect.SameExpression(ctx, conn, ambiguity.Table, ambiguity.Log, ambiguity.Source)
	case clause == pgsql.TriggerWhen:
		inQuery("SELECT (", ") FROM "+rows+" AS old, "+rows+" AS new")
	case clause == pgsql.IndexKeys:
		inQuery("SELECT FROM "+rows+" AS subject ORDER BY ", "")
	default:
		return false, false
	}
	return same, err == nil
}
