package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// modelOutput is a named item of any select list in the query.
type modelOutput struct {
	name     string
	volatile bool
	reads    []string
}

var volatileFunctions = []string{
	"now", "transaction_timestamp", "statement_timestamp", "clock_timestamp", "timeofday", "random", "random_normal",
	"gen_random_uuid", "uuidv4", "uuidv7", "uuid_generate_v1", "uuid_generate_v4", "nextval", "txid_current", "pg_current_xact_id",
}

func readModelOutput(target *pg.ResTarget) modelOutput {
	out := modelOutput{name: target.Name}
	syntax.Walk(target.Val, func(t syntax.Tree) bool {
		switch n := t.(type) {
		case *pg.SQLValueFunction:
			out.volatile = true
		case *pg.FuncCall:
			out.volatile = out.volatile || slices.Contains(volatileFunctions, last(syntax.Strings(n.Funcname)))
		case *pg.ColumnRef:
			out.reads = append(out.reads, last(syntax.Strings(n.Fields)))
		}
		return true
	})
	return out
}

// VolatileColumns names the columns that hold the time or a random value, or are made from one that
// does. Those of the models upstream are given. It goes by names, so it may name too many.
func (q *ModelQuery) VolatileColumns(upstream []string) []string {
	names := slices.Compact(slices.Sorted(slices.Values(upstream)))
	known := func(name string) bool { return slices.Contains(names, name) }
	for count := -1; count < len(names); {
		count = len(names)
		for _, out := range q.outputs {
			if !known(out.name) && (out.volatile || slices.ContainsFunc(out.reads, known)) {
				names = append(names, out.name)
			}
		}
	}
	return names
}
