package inspect

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/text"
)

// Size is how big a table is, with its partitions and indexes.
type Size struct {
	// Rows is the planner's estimate.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// Sizes measures tables by their qualified SQL names. One that the database lacks is not in the result.
func Sizes(ctx context.Context, conn *pgx.Conn, tables []string) (map[string]Size, error) {
	sizes := map[string]Size{}
	if len(tables) == 0 {
		return sizes, nil
	}
	err := inSnapshot(ctx, conn, func() error {
		rows, _ := conn.Query(ctx, query("sizes"), tables)
		var name string
		var size Size
		_, err := pgx.ForEachRow(rows, []any{&name, &size.Rows, &size.Bytes}, func() error {
			sizes[name] = size
			return nil
		})
		return err
	})
	if err != nil {
		return nil, readRefusal(ctx, conn, err)
	}
	return sizes, nil
}

// inSnapshot runs work in a read-only transaction with the settings of Read.
func inSnapshot(ctx context.Context, conn *pgx.Conn, work func() error) error {
	if _, err := conn.PgConn().Exec(ctx, query("begin")).ReadAll(); err != nil {
		return err
	}
	defer func() { _, _ = conn.Exec(ctx, "ROLLBACK") }()
	return work()
}

// String gives the size as people read it, such as "about 1200 rows, 88 KiB".
func (s Size) String() string {
	return "about " + text.Count(int(s.Rows), "row") + ", " + FormatBytes(s.Bytes)
}

// FormatBytes writes a size in the largest unit that fits.
func FormatBytes(size int64) string {
	bytes, units := float64(size)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for ; bytes >= 1024 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return fmt.Sprintf("%.0f %s", bytes, units[0])
}
