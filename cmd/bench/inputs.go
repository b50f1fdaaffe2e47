package main

import (
	"fmt"
	"io"
)

// input is a schema to time the verbs on: a real source, or one that write generates.
type input struct {
	name   string
	source string
	// write gives the schema, or with changed the one that drift is to converge on.
	write func(w io.Writer, changed bool)
	// live inputs are also loaded into a server; peers are run on those where they finish in reasonable time.
	live, peers bool
	// thorough inputs get every job. The others get those whose time depends on the schema's shape.
	thorough bool
	// models is how many models the jobs on models are given.
	models int
}

const smallestInput = "20 tables"

func generated() []input {
	tablesOf := func(n int) func(io.Writer, bool) {
		return func(w io.Writer, changed bool) { tables(w, n, changed, 0) }
	}
	return []input{
		{name: smallestInput, write: tablesOf(20), live: true, peers: true, thorough: true, models: 20},
		{name: "200 tables", write: tablesOf(200), live: true, peers: true},
		{name: "2,000 tables", write: tablesOf(2000), live: true, peers: true, thorough: true, models: 500},
		{name: "20,000 tables", write: tablesOf(20_000), thorough: true},
		{name: "500 of 2,000 renamed", write: func(w io.Writer, changed bool) { tables(w, 2000, changed, 500) }},
		{name: "100,000 ops", write: func(w io.Writer, changed bool) { churn(w, 100_000, changed) }},
		{name: "1,000,000 ops", write: func(w io.Writer, changed bool) { churn(w, 1_000_000, changed) }},
		{name: "1,500 columns", write: wide},
		{name: "5,000 partitions", write: partitions},
		{name: "1,000 chained views", write: viewChain},
	}
}

// tables writes tables of ten columns with a primary key, two indexes, a foreign key and a check. When changed, one in
// a hundred has a further column and index, and the given number of the first tables have new names.
func tables(w io.Writer, n int, changed bool, renamed int) {
	name := func(i int) string {
		if changed && i < renamed {
			return fmt.Sprintf("moved_%d", i)
		}
		return fmt.Sprintf("table_%d", i)
	}
	for i := range n {
		extra := ""
		if changed && i%100 == 7 {
			extra = "\n    added text,"
		}
		fmt.Fprintf(w, `CREATE TABLE %[1]s (
    id bigint NOT NULL,
    parent_id bigint,
    name varchar(%[5]d) NOT NULL,
    note_%[2]d text,
    status integer NOT NULL DEFAULT 0,
    amount numeric(12,2),
    active boolean NOT NULL DEFAULT true,
    payload jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz,%[4]s
    CONSTRAINT t%[2]d_pkey PRIMARY KEY (id),
    CONSTRAINT t%[2]d_parent_fkey FOREIGN KEY (parent_id) REFERENCES %[3]s (id),
    CONSTRAINT t%[2]d_status_check CHECK (status >= 0 AND status < %[5]d)
);
CREATE INDEX t%[2]d_name_idx ON %[1]s (name);
CREATE INDEX t%[2]d_created_idx ON %[1]s (parent_id, created_at);
`, name(i), i, name(i/2), extra, 50+i)
		if extra != "" {
			fmt.Fprintf(w, "CREATE INDEX t%d_added_idx ON %s (added);\n", i, name(i))
		}
	}
}

// churn writes a history of about the given number of ops on 200 tables. With changed, it writes only the final
// schema, plus a small change.
func churn(w io.Writer, ops int, changed bool) {
	tables(w, 200, changed, 0)
	for i := 0; !changed && i < ops/4; i++ {
		fmt.Fprintf(w, `ALTER TABLE table_%[1]d ADD COLUMN trial_%[2]d integer;
ALTER TABLE table_%[1]d RENAME COLUMN trial_%[2]d TO kept_%[2]d;
ALTER TABLE table_%[1]d ALTER COLUMN kept_%[2]d SET NOT NULL;
ALTER TABLE table_%[1]d DROP COLUMN kept_%[2]d;
`, i%200, i)
	}
}

func wide(w io.Writer, changed bool) {
	fmt.Fprint(w, "CREATE TABLE wide (id bigint PRIMARY KEY")
	for i := range 1499 {
		if changed && i%100 == 7 {
			fmt.Fprintf(w, ",\n    renamed_%d integer DEFAULT %d", i, i)
		} else {
			fmt.Fprintf(w, ",\n    column_%d integer DEFAULT %d", i, i)
		}
	}
	fmt.Fprint(w, "\n);\nCREATE VIEW all_of_wide AS SELECT * FROM wide;\n")
}

func partitions(w io.Writer, changed bool) {
	fmt.Fprint(w, "CREATE TABLE events (id bigint, day integer, kind text, PRIMARY KEY (id, day)) PARTITION BY LIST (day);\nCREATE INDEX ON events (kind);\n")
	for i := range 5000 {
		fmt.Fprintf(w, "CREATE TABLE events_%[1]d PARTITION OF events FOR VALUES IN (%[1]d);\n", i)
	}
	if changed {
		fmt.Fprint(w, "ALTER TABLE events ADD COLUMN added text;\n")
	}
}

// viewChain's change is a cast under all the views.
func viewChain(w io.Writer, changed bool) {
	amount := "integer"
	if changed {
		amount = "bigint"
	}
	fmt.Fprintf(w, "CREATE TABLE link_0 (id bigint PRIMARY KEY, amount %s);\n", amount)
	for i := range 1000 {
		fmt.Fprintf(w, "CREATE VIEW link_%d AS SELECT id, amount FROM link_%d WHERE id > %d;\n", i+1, i, i)
	}
}

// plans writes the table that the jobs on ops, rows and models work on, whatever the input.
func plans(w io.Writer) {
	fmt.Fprint(w, "CREATE TABLE public.bench_plans (id bigint PRIMARY KEY, name text NOT NULL);\nALTER TABLE public.bench_plans ADD COLUMN note text;\n")
}

func planRows(n int) func(io.Writer) {
	return func(w io.Writer) {
		for i := range n {
			fmt.Fprintf(w, "INSERT INTO public.bench_plans (id, name) VALUES (%[1]d, 'plan %[1]d');\n", i)
		}
	}
}

// branch writes one side of a fork.
func branch(side string) func(io.Writer) {
	return func(w io.Writer) {
		for i := range 50 {
			fmt.Fprintf(w, "ALTER TABLE public.bench_plans ADD COLUMN %s_%d integer;\n", side, i)
		}
	}
}

// thousandSteps writes ten tables, and adds columns to them in turn, so that no two statements become one.
func thousandSteps(w io.Writer) {
	const tables = 10
	for i := range tables {
		fmt.Fprintf(w, "CREATE TABLE table_%d (id bigint);\n", i)
	}
	for i := range 1000 - tables {
		fmt.Fprintf(w, "ALTER TABLE table_%d ADD column_%d integer;\n", i%tables, i)
	}
}
