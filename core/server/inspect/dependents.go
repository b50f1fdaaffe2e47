package inspect

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Dependent is an object that PostgreSQL will not drop or convert by itself when what it depends on changes.
type Dependent struct {
	// Type, Names and Arguments are as pg_identify_object_as_address gives them. A view stands as its rule _RETURN.
	Type             string
	Names, Arguments []string
	// Description names it for people, and On what it depends on.
	Description, On string
	// Direct is false for an object that depends on that only through views.
	Direct bool
}

// Dependents finds those of some objects, which are given as rows of a catalog, an OID and a column's name or an empty one.
func Dependents(ctx context.Context, conn *pgx.Conn, objects string) (found []Dependent, err error) {
	if objects == "" {
		return nil, nil
	}
	err = inSnapshot(ctx, conn, func() (err error) {
		rows, _ := conn.Query(ctx, strings.Replace(query("dependents"), "$OBJECTS", objects, 1), pgx.QueryExecModeExec)
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Dependent])
		return err
	})
	if err != nil {
		return nil, readRefusal(ctx, conn, err)
	}
	return found, nil
}
