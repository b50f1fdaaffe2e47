package state

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// Description is what a query would return, or why it does not compile.
type Description struct {
	Columns Columns
	Err     error
	origins []origin // one for each column
}

// origin is the table column that a query's column selects unchanged, or zero.
type origin struct {
	table  uint32
	column uint16
}

// Describe compiles the queries without running them, in one round trip. Failures take another, and so do types that are new to the transaction.
func Describe(tx *Tx, queries ...string) []Description {
	all := tryEach(tx, queries, func(pipeline *pgconn.Pipeline, query string) { pipeline.SendPrepare("", query, nil) })
	nameTypes(tx, all)
	return all
}

// Runnable has the server plan the queries, which also checks privileges and constant expressions, and gives each one's error.
func Runnable(tx *Tx, queries ...string) []error {
	faults := make([]error, len(queries))
	for i, d := range tryEach(tx, queries, func(pipeline *pgconn.Pipeline, query string) {
		pipeline.SendQueryParams("EXPLAIN (COSTS OFF) "+query, nil, nil, nil, nil)
	}) {
		faults[i] = d.Err
	}
	return faults
}

// groupSize is how many queries share a sync and a rollback, which cost more than a simple query's compiling.
const groupSize = 32

// tryEach sends one message for each query in one round trip. It takes another if any fail, to try the rest of their groups alone.
func tryEach(tx *Tx, queries []string, send func(*pgconn.Pipeline, string)) []Description {
	all, pending := make([]Description, len(queries)), make([]int, len(queries))
	for i := range pending {
		pending[i] = i
	}
	for _, size := range []int{groupSize, 1} {
		if tx.OK() && len(pending) > 0 {
			pending = tryGroups(tx, slices.Collect(slices.Chunk(pending, size)), all, func(pipeline *pgconn.Pipeline, i int) { send(pipeline, queries[i]) })
		}
	}
	return all
}

// tryGroups describes the queries that the groups number. It returns those that an error in a group of several leaves undecided.
func tryGroups(tx *Tx, groups [][]int, into []Description, send func(*pgconn.Pipeline, int)) (undecided []int) {
	pipeline := tx.conn.PgConn().StartPipeline(tx.ctx)
	pipeline.SendQueryParams("SAVEPOINT describing", nil, nil, nil, nil)
	pipeline.SendPipelineSync()
	for n, group := range groups {
		for _, i := range group {
			send(pipeline, i)
		}
		pipeline.SendPipelineSync()
		pipeline.SendQueryParams("ROLLBACK TO describing", nil, nil, nil, nil) // recovers from an error, and frees the locks
		if n == len(groups)-1 {
			pipeline.SendQueryParams("RELEASE describing", nil, nil, nil, nil)
		}
		pipeline.SendPipelineSync()
	}
	tx.Fail(pipeline.Flush())
	_, err := readToSync(tx, pipeline)
	tx.Fail(err)
	for _, group := range groups {
		described, err := readToSync(tx, pipeline)
		for at, d := range described {
			into[group[at]] = d
		}
		if err != nil && len(group) == 1 {
			into[group[0]].Err = err
		} else if err != nil {
			undecided = append(undecided, group[len(described):]...)
		}
		_, err = readToSync(tx, pipeline)
		tx.Fail(err)
	}
	tx.Fail(pipeline.Close())
	return undecided
}

// readToSync returns the results before a pipeline's next sync, and the server's error if that cut them short.
func readToSync(tx *Tx, pipeline *pgconn.Pipeline) (described []Description, failure error) {
	for tx.OK() {
		result, err := pipeline.GetResults()
		if reader, ok := result.(*pgconn.ResultReader); ok && err == nil {
			_, err = reader.Close()
		}
		if _, ok := errors.AsType[*pgconn.PgError](err); ok {
			failure = err
			continue
		}
		tx.Fail(err)
		switch result := result.(type) {
		case *pgconn.StatementDescription:
			described = append(described, descriptionOf(result))
		case *pgconn.ResultReader:
			described = append(described, Description{})
		case *pgconn.PipelineSync:
			return described, failure
		case nil:
			tx.Fail(errors.New("the server stopped answering"))
		}
	}
	return nil, nil
}

func descriptionOf(statement *pgconn.StatementDescription) (d Description) {
	if len(statement.ParamOIDs) > 0 {
		d.Err = errors.New("a model's query cannot have a parameter such as $1")
	}
	for _, field := range statement.Fields {
		d.Columns = append(d.Columns, Column{Name: field.Name, Type: Type{OID: field.DataTypeOID, Modifier: field.TypeModifier}})
		d.origins = append(d.origins, origin{field.TableOID, field.TableAttributeNumber})
	}
	return d
}

func nameTypes(tx *Tx, all []Description) {
	users := map[Type][]*Column{}
	var oids []uint32
	var modifiers []int32
	for _, d := range all {
		for i, c := range d.Columns {
			if named, ok := tx.types[c.Type]; ok {
				d.Columns[i].Type = named
				continue
			}
			if users[c.Type] == nil {
				oids, modifiers = append(oids, c.OID), append(modifiers, c.Modifier)
			}
			users[c.Type] = append(users[c.Type], &d.Columns[i])
		}
	}
	if oids == nil {
		return
	}
	var t Type
	tx.Scan([]any{&t.OID, &t.Modifier, &t.Category, &t.SQL}, func() {
		tx.types[Type{OID: t.OID, Modifier: t.Modifier}] = t
		for _, c := range users[Type{OID: t.OID, Modifier: t.Modifier}] {
			c.Type = t
		}
	}, `SELECT oid, modifier, typcategory::text, format_type(oid, modifier)
		FROM unnest($1::oid[], $2::int[]) wanted (oid, modifier) JOIN pg_type USING (oid)`, oids, modifiers)
}

// Source gives the table and the attribute number of the column that the i-th selects unchanged, or zeros.
func (d Description) Source(i int) (table uint32, attribute uint16) {
	return d.origins[i].table, d.origins[i].column
}

// PrimaryKey names the columns that carry a whole primary key unchanged, where all the columns
// that are taken from a table are taken from that one. Otherwise it returns nil.
func (d Description) PrimaryKey(tx *Tx) (names []string) {
	var table uint32
	for _, o := range d.origins {
		if table == 0 {
			table = o.table
		} else if o.table != 0 && o.table != table {
			return nil
		}
	}
	if table == 0 {
		return nil
	}
	// The primary key of an inheritance parent does not cover the rows of its child tables.
	for _, column := range Value[[]int16](tx, `SELECT conkey FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
		WHERE conrelid = $1 AND contype = 'p' AND (relkind = 'p' OR NOT relhassubclass)`, table) {
		i := slices.Index(d.origins, origin{table, uint16(column)})
		if i < 0 {
			return nil
		}
		names = append(names, d.Columns[i].Name)
	}
	return names
}

// Cost is the planner's estimate for reading all that a query reads.
func Cost(tx *Tx, query string) float64 {
	type node struct {
		Cost  float64 `json:"Total Cost"`
		Plans []node
	}
	var greatest func(n node) float64
	greatest = func(n node) float64 { // below an EXISTS or a LIMIT, a node may cost more than the whole
		for _, child := range n.Plans {
			n.Cost = max(n.Cost, greatest(child))
		}
		return n.Cost
	}
	for _, explained := range Value[[]struct{ Plan node }](tx, "EXPLAIN (FORMAT JSON) "+query) {
		return greatest(explained.Plan)
	}
	return 0
}
