package rowcheck

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
)

// Counted is a table's rows, or with a Column its values other than NULL. Both names are SQL.
type Counted struct{ Table, Column string }

// Count reads each table once.
func Count(ctx context.Context, conn *pgx.Conn, wanted []Counted, timeout time.Duration) (map[Counted]int64, error) {
	sources, checks := map[string]*source{}, make([]*check, len(wanted))
	for i, w := range wanted {
		if sources[w.Table] == nil {
			sources[w.Table] = &source{from: w.Table, name: w.Table}
		}
		checks[i] = &check{RowFinding: emit.RowFinding{IsLoss: true}, source: sources[w.Table], condition: "true"}
		if w.Column != "" {
			checks[i].condition = combine("NOT %s", value{sql: rowAlias + "." + w.Column}.isNull()).sql
		}
	}
	if err := (reader{conn: conn, timeout: timeout}).answer(ctx, checks); err != nil {
		return nil, err
	}
	counts := map[Counted]int64{}
	for i, c := range checks {
		if c.Unknown != "" {
			return nil, diag.Refuse(Unreadable, "the rows of %s could not be counted: %s", c.source.name, c.Unknown).WithHint("read the source again")
		}
		counts[wanted[i]] = c.Count
	}
	return counts, nil
}
