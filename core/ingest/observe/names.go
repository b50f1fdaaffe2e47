package observe

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// numbered is a relation or a column, with the numbers that PostgreSQL keeps across a rename.
type numbered struct {
	OID                    uint32
	Number                 int16
	Home, Relation, Column string
}

// Relations come before columns, so a column is looked for under its table's new name.
const namesQuery = `
SELECT c.oid, a.attnum, n.nspname, c.relname, a.attname
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (
	SELECT 0::int2, ''::name
	UNION ALL
	SELECT attnum, attname FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND c.relkind IN ('r', 'p')
) a (attnum, attname)
WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY a.attnum, c.oid`

func readNames(ctx context.Context, conn *pgx.Conn) ([]numbered, error) {
	rows, err := conn.Query(ctx, namesQuery)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[numbered])
}

// followNames records the renames among relations and columns, which a comparison would take for drops and adds.
// One that cannot be recorded by itself, as in a swap, is left to the comparison.
func followNames(before, after []numbered, author *history.Author, script oplog.OpID, schemas []string) {
	type key struct {
		oid    uint32
		number int16
	}
	old := make(map[key]numbered, len(before))
	for _, n := range before {
		old[key{n.OID, n.Number}] = n
	}
	c := author.Catalog
	for _, now := range after {
		was, existed := old[key{now.OID, now.Number}]
		home := c.FindSchema(now.Home)
		if !existed || was == now || was.Home != now.Home || home == nil || schemas != nil && !slices.Contains(schemas, now.Home) {
			continue
		}
		e, name := c.Find(home.ID, schema.ClassNames, was.Relation), now.Relation
		if now.Number > 0 {
			e, name = c.Find(home.ID, schema.KindTable, now.Relation), now.Column
			if e != nil {
				e = c.Child(e.ID, schema.KindColumn, was.Column)
			}
		}
		if e != nil && e.Name != name {
			_, _ = author.AppendAct(ops.Act{Op: ops.Renaming(e, name), EffectOf: script})
		}
	}
}
