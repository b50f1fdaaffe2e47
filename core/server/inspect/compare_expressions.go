package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// SameQuery asks the server whether two queries are equivalent, by comparing their plans. Nothing is run.
// An error means that it cannot tell.
func SameQuery(ctx context.Context, conn *pgx.Conn, a, b string) (bool, error) {
	var plans [2][]string
	err := inSnapshot(ctx, conn, func() error {
		// Names that no oplog holds, such as an extension's, are as their authors wrote them.
		if _, err := conn.Exec(ctx, "SET LOCAL search_path TO DEFAULT"); err != nil {
			return err
		}
		for i, sql := range []string{a, b} {
			rows, _ := conn.Query(ctx, "EXPLAIN (VERBOSE, COSTS OFF) "+sql)
			var err error
			plans[i], err = pgx.CollectRows(rows, pgx.RowTo[string])
			if err != nil {
				return err
			}
			// A policy that hides every row, or a table with no partitions, leaves nothing of the conditions.
			if slices.ContainsFunc(plans[i], func(line string) bool { return strings.HasSuffix(line, "One-Time Filter: false") }) {
				return errors.New("the planner left a part of the query out")
			}
		}
		return nil
	})
	return err == nil && slices.Equal(plans[0], plans[1]), err
}

// SameExpression is SameQuery for expressions on a row of a table, which is a qualified SQL name or "" for none.
// It reads the table's row type, so it needs no right to the table.
func SameExpression(ctx context.Context, conn *pgx.Conn, table, a, b string) (bool, error) {
	from := ""
	if table != "" {
		from = " FROM pg_catalog.unnest(NULL::" + table + "[]) AS subject"
	}
	return SameQuery(ctx, conn, "SELECT ("+a+")"+from, "SELECT ("+b+")"+from)
}
