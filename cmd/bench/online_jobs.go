package main

// The table that is rewritten has three indexes. Each write adds one to the sum of touches, so a lost one shows.
const (
	peopleSchema = `
CREATE TABLE people (id integer PRIMARY KEY, email text NOT NULL, city text, score integer, joined timestamptz DEFAULT now(), touches integer NOT NULL DEFAULT 0);
CREATE INDEX ON people (email);
CREATE INDEX ON people (joined);`
	peopleRows = `
INSERT INTO people SELECT n, 'p' || n || '@example.com', 'city ' || n % 1000, n % 100, timestamptz '2020-01-01' + n * interval '1s' FROM generate_series(1, $rows) n;`

	// pgrollCast is the first job, as pgroll takes it.
	pgrollCast = `{"operations": [{"alter_column": {"table": "people", "column": "score", "type": "bigint", "up": "score::bigint", "down": "score::integer"}}]}`
)

// rewriteJob is an op that is timed while clients write.
type rewriteJob struct {
	name string
	// first is an op that prepares the tables, and is not timed. Words are separated by |.
	first, op string
	// before and after are the tables that hold the people, where that is not people. New ones go to the last.
	before, after []string
	// schema and rows add to the tables.
	schema, rows string
}

const (
	extract   = "ExtractTable|on=people|--into|addresses=city"
	split     = "SplitTable|on=people|--into|early=id <= $half|--into|late"
	partition = "PartitionTable|on=people|by=RANGE (id)|--into|early=FOR VALUES FROM (0) TO ($half)|--into|late"
)

var rewriteJobs = []rewriteJob{
	{name: "cast", op: "CastColumn|on=people.score|type=bigint"},
	{name: "cast of a referenced key", op: "CastColumn|on=people.id|type=bigint",
		schema: "CREATE TABLE orders (buyer integer REFERENCES people);", rows: "INSERT INTO orders SELECT generate_series(1, $rows, 10);"},
	{name: "volatile default", op: "AddColumn|in=people|name=token|type=uuid|default=gen_random_uuid()"},
	{name: "stored expression", op: "AddColumn|in=people|name=twice|type=integer|generated=score * 2"},
	{name: "ChangePrimaryKey", op: "ChangePrimaryKey|on=people|columns=email"},
	{name: "ExtractTable", op: extract},
	{name: "JoinTable", first: extract, op: "JoinTable|on=people|with=addresses|optional=true"},
	{name: "MoveColumn", first: extract, op: "MoveColumn|on=people.score|to=addresses"},
	{name: "SplitTable", op: split, after: []string{"early", "late"}},
	{name: "MergeTable", first: split, op: "MergeTable|on=early,late|name=people", before: []string{"early", "late"}},
	{name: "CopyTable", op: "CopyTable|on=people|name=people_copy"},
	{name: "PartitionTable", op: partition},
	{name: "DepartitionTable", first: partition, op: "DepartitionTable|on=people"},
}

func orPeople(tables []string) []string {
	if tables == nil {
		return []string{"people"}
	}
	return tables
}
