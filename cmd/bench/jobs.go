package main

// job is one row of the table. In its command lines, $name stands for one of the workspace's values.
type job struct {
	name string
	// on picks the inputs that the job is run on.
	on func(input) bool
	// at is the project that each run starts from.
	at *stage
	// verb is retrofit's arguments.
	verb string
	// line is the whole command, where that is not retrofit.
	line string
	// writes gives each run a copy of the project.
	writes bool
	// before prepares each run, and is not timed.
	before func(*workspace) error
	peers  []peer
}

// peer is the same work in another program, or in another way.
type peer struct {
	// name stands in the table in place of the program's.
	name   string
	on     func(input) bool
	line   string
	before func(*workspace) error
}

func all(input) bool            { return true }
func live(in input) bool        { return in.live }
func thorough(in input) bool    { return in.thorough }
func modelled(in input) bool    { return in.models > 0 }
func rehearsed(in input) bool   { return in.live && in.thorough }
func smallest(in input) bool    { return in.name == smallestInput }
func withPeers(in input) bool   { return in.peers }
func fromOutside(in input) bool { return in.write == nil }

const applying = "$pg/psql -Xq -v ON_ERROR_STOP=1 $spare -f "

var (
	ourPlan     = peer{name: "retrofit plan", on: all, line: "$retrofit plan"}
	psql        = peer{on: live, line: applying + "$script", before: (*workspace).emptySpare}
	pgDump      = peer{on: live, line: "$pg/pg_dump --schema-only $url"}
	psqldefFile = peer{on: withPeers, line: "psqldef $source -f $changed --enable-drop"}
	psqldef     = peer{on: withPeers, line: "psqldef -h $host -p $port -U $user $database --dry-run --enable-drop -f $changed"}
	pgschema    = peer{on: withPeers, line: "pgschema plan --host $host --port $port --user $user --db $database --file $changed " +
		"--plan-host $host --plan-port $port --plan-user $user --plan-db postgres"}
)

func withoutLedger(script string) []peer {
	return []peer{{name: "with no ledger", on: all, line: applying + script, before: (*workspace).emptySpare}}
}

var jobs = []job{
	{name: "import", on: all, at: empty, verb: "import --all-schemas $source", writes: true, peers: []peer{psql}},
	{name: "snapshot", on: all, at: loaded, verb: "snapshot --all-schemas", peers: []peer{pgDump}},
	{name: "validate", on: all, at: imported, verb: "validate"},
	{name: "status", on: all, at: imported, verb: "status"},

	{name: "drift FILE --dry-run", on: all, at: imported, verb: "drift --all-schemas --dry-run --assume likely $changed", peers: []peer{psqldefFile}},
	{name: "drift FILE", on: thorough, at: imported, verb: "drift --all-schemas --assume likely $changed", writes: true},
	{name: "drift --check URL", on: live, at: loaded, verb: "drift --all-schemas --check $url", peers: []peer{pgDump}},
	{name: "plan", on: withPeers, at: converged, verb: "plan", peers: []peer{pgDump, psqldef, pgschema}},
	{name: "plan --check-rows", on: withPeers, at: converged, verb: "plan --check-rows"},
	// A real history may end in data records, which leave no trace, so the target's place is given.
	{name: "plan", on: fromOutside, at: loaded, verb: "plan --from $base", peers: []peer{pgDump}},

	{name: "migrate --target, first deploy", on: withPeers, at: converged, verb: "migrate --target bench", peers: []peer{ourPlan}},
	{name: "migrate --target, with a ledger", on: withPeers, at: deployed, verb: "migrate --target bench", peers: []peer{ourPlan}},
	{name: "applying 1,000 steps", on: smallest, at: smallSteps, line: applying + "ledger.sql", before: (*workspace).emptySpare, peers: withoutLedger("plain.sql")},
	{name: "applying 1,000 steps, each committed", on: smallest, at: smallSteps, line: applying + "ledger-independent.sql",
		before: (*workspace).emptySpare, peers: withoutLedger("plain-independent.sql")},

	{name: "migrate, whole log", on: all, at: imported, verb: "migrate --all-schemas"},
	{name: "migrate, short window", on: all, at: extended, verb: "migrate --from $base"},
	{name: "migrate --down, short window", on: thorough, at: extended, verb: "migrate --from $base --down"},
	{name: "migrate --out, short window", on: thorough, at: extended, verb: "migrate --from $base --runner goose --out migrations", writes: true},
	{name: "migrate --since", on: thorough, at: branched, verb: "migrate --since main~1"},
	{name: "rehearse, short window", on: rehearsed, at: extended, verb: "rehearse --from $base"},

	{name: "op add", on: all, at: imported, verb: "op add CreateTable name=bench_added", writes: true},
	{name: "rename, 2,000 query files", on: thorough, at: withQueries, verb: "op add RenameColumn on=bench_plans.name name=title", writes: true},
	{name: "validate, 2,000 query files", on: thorough, at: withQueries, verb: "validate"},
	{name: "query rewrite, 2,000 files", on: thorough, at: withBrokenQueries, verb: "query rewrite", writes: true},
	{name: "routine rewrite", on: thorough, at: withBrokenQueries, verb: "routine rewrite", writes: true},
	{name: "edit", on: thorough, at: extended, verb: "edit bench_plans --sql $edited", writes: true},
	{name: "diff, short window", on: thorough, at: extended, verb: "diff --from $base"},
	{name: "op list", on: all, at: imported, verb: "op list"},
	{name: "op show", on: all, at: extended, verb: "op show $last"},
	{name: "op info", on: smallest, at: empty, verb: "op info ExtractTable"},
	{name: "op revise", on: all, at: extended, verb: "op revise $last name=revised", writes: true},
	{name: "op revise -i, short tail", on: thorough, at: reopened, verb: "op revise -i", writes: true},
	{name: "op remove", on: thorough, at: extended, verb: "op remove $last", writes: true},
	{name: "op revert", on: thorough, at: extended, verb: "op revert $last", writes: true},
	{name: "op truncate", on: thorough, at: extended, verb: "op truncate $base", writes: true},
	{name: "op seal", on: all, at: extended, verb: "op seal", writes: true},
	{name: "op unseal", on: thorough, at: sealed, verb: "op unseal", writes: true},
	{name: "validate, sealed", on: thorough, at: sealed, verb: "validate"},
	{name: "log", on: all, at: extended, verb: "log bench_plans.name"},

	{name: "reconcile", on: thorough, at: forked, verb: "reconcile"},
	{name: "reconcile --clean", on: thorough, at: forked, verb: "reconcile --clean", writes: true},

	{name: "git install", on: thorough, at: branched, verb: "git install", writes: true},
	{name: "git merge", on: thorough, at: branched, verb: "git merge schema/public.oplog schema/public.oplog schema/public.oplog", writes: true},
	{name: "git show", on: thorough, at: extended, verb: "git show schema/public.oplog"},

	{name: "data capture", on: thorough, at: extended, verb: "data capture $rows --label dev", writes: true},
	{name: "data list", on: thorough, at: captured, verb: "data list"},

	{name: "schema create", on: thorough, at: imported, verb: "schema create bench_schema", writes: true},
	{name: "schema list", on: thorough, at: imported, verb: "schema list"},
	{name: "schema engine", on: thorough, at: imported, verb: "schema engine 18", writes: true},
	{name: "schema move", on: thorough, at: imported, verb: "schema move public db/public.oplog", writes: true},
	{name: "schema remove", on: thorough, at: configured, verb: "schema remove bench_schema", writes: true},
	{name: "schema set-default", on: thorough, at: configured, verb: "schema set-default bench_schema", writes: true},
	{name: "schema scope add", on: thorough, at: imported, verb: "schema scope add schema", writes: true},
	{name: "schema scope remove", on: thorough, at: configured, verb: "schema scope remove schema", writes: true},
	{name: "schema ref-tables add", on: thorough, at: extended, verb: "schema ref-tables add bench_plans", writes: true},
	{name: "schema ref-tables list", on: thorough, at: configured, verb: "schema ref-tables list"},
	{name: "schema ref-tables remove", on: thorough, at: configured, verb: "schema ref-tables remove bench_plans", writes: true},

	{name: "build", on: modelled, at: withModels, verb: "build", before: (*workspace).loadPlans},
	{name: "build, again", on: modelled, at: withModels, verb: "build", before: building(withModels)},
	{name: "plan, twice the models, none built", on: modelled, at: onlyModels, verb: "plan", before: (*workspace).loadPlans},
	{name: "plan, twice the models, all built", on: modelled, at: onlyModels, verb: "plan", before: building(onlyModels)},
	{name: "janitor", on: modelled, at: withOneModel, verb: "janitor --yes", before: building(withModels)},
	{name: "model rename", on: modelled, at: withModels, verb: "model rename model_0 first_model", writes: true},
	{name: "model rename-column", on: modelled, at: withModels, verb: "model rename-column model_0 name title", writes: true},
	{name: "model rewrite", on: modelled, at: withBrokenModels, verb: "model rewrite", writes: true},

	{name: "--help", on: smallest, at: empty, verb: "--help"},
	{name: "completion bash", on: smallest, at: empty, verb: "completion bash"},
	{name: "completing a verb", on: smallest, at: imported, verb: "__complete op s"},
	{name: "completing an element", on: thorough, at: extended, verb: "__complete op add RenameColumn on=bench_"},
	{name: "completing an opid", on: thorough, at: extended, verb: "__complete op revise a"},
}
