package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// stage is a project that jobs start from. It is made from a copy of another, when a job first needs it.
type stage struct {
	name string
	from *stage
	make func(t *workspace, dir string) error
}

var (
	empty    = &stage{name: "empty"}
	imported = &stage{"imported", empty, func(t *workspace, dir string) error {
		return errors.Join(t.do(dir, "$retrofit import --all-schemas $source"), t.noteHead(dir, "base"))
	}}
	// loaded has a target that holds the schema, if the input is live.
	loaded = &stage{"loaded", imported, func(t *workspace, dir string) error {
		if !t.in.live {
			return nil
		}
		return errors.Join(t.addTarget(dir, "url"), t.do(dir, "$pg/psql -Xq -v ON_ERROR_STOP=1 $url -f $script"))
	}}
	converged = &stage{"converged", loaded, doing("$retrofit drift $changed")}
	// deployed gives the target a ledger that holds the whole import.
	deployed = &stage{"deployed", converged, func(t *workspace, dir string) error {
		return errors.Join(t.save(dir, "$retrofit migrate --target bench --to $base", "first.sql"), t.do(dir, "$pg/psql -Xq -v ON_ERROR_STOP=1 $url -f first.sql"))
	}}
	// smallSteps has the scripts of a thousand steps for an empty database, with and without a ledger.
	smallSteps = &stage{"small-steps", empty, func(t *workspace, dir string) error {
		return errors.Join(t.emptySpare(), t.generate("steps", thousandSteps), t.do(dir, "$retrofit import --schema public $steps"), t.addTarget(dir, "spare"),
			t.save(dir, "$retrofit migrate", "plain.sql"), t.save(dir, "$retrofit migrate --envelope independent", "plain-independent.sql"),
			t.save(dir, "$retrofit migrate --target bench", "ledger.sql"), t.save(dir, "$retrofit migrate --target bench --envelope independent", "ledger-independent.sql"))
	}}

	// extended has a few more ops, which make the table bench_plans.
	extended = &stage{"extended", imported, func(t *workspace, dir string) error {
		return errors.Join(t.do(dir, "$retrofit import $plans"), t.noteHead(dir, "last"))
	}}
	sealed     = &stage{"sealed", extended, doing("$retrofit op seal")}
	reopened   = &stage{"reopened", imported, doing("$retrofit op seal", "$retrofit import $plans")}
	captured   = &stage{"captured", extended, doing("$retrofit data capture $rows --label dev", "$retrofit op add RenameColumn on=bench_plans.name name=title")}
	configured = &stage{"configured", extended, doing(
		"$retrofit schema create bench_schema", "$retrofit schema scope add schema", "$retrofit schema ref-tables add bench_plans")}

	branched = &stage{"branched", extended, doing(
		"git init -q -b main", "git config user.name bench", "git config user.email bench@example.com", "git config gc.auto 0",
		"git add .", "git commit -qm base", "git branch feature", "$retrofit import $ours", "git commit -qam ours")}
	forked = &stage{"forked", branched, doing("git switch -q feature", "$retrofit import $theirs", "git commit -qam theirs", "git merge -q --no-edit main")}

	withQueries       = &stage{"queries", extended, writeQueries}
	withBrokenQueries = &stage{"broken-queries", withQueries, doing("$retrofit op add RenameColumn on=bench_plans.name name=title")}

	withOneModel = &stage{"one-model", extended, func(t *workspace, dir string) error {
		return errors.Join(t.addTarget(dir, "spare"), writeModels(dir, 1))
	}}
	withModels       = &stage{"models", withOneModel, func(t *workspace, dir string) error { return writeModels(dir, t.in.models) }}
	withBrokenModels = &stage{"broken-models", withModels, doing("$retrofit op add RenameColumn on=bench_plans.name name=title")}
	// onlyModels has no oplog, so that a plan of it is all models.
	onlyModels = &stage{"only-models", empty, func(t *workspace, dir string) error {
		return errors.Join(t.addTarget(dir, "spare"), writeModels(dir, 2*t.in.models))
	}}
)

func doing(lines ...string) func(*workspace, string) error {
	return func(t *workspace, dir string) error { return t.do(dir, lines...) }
}

// reach returns the folder of a stage.
func (t *workspace) reach(s *stage) (string, error) {
	dir := filepath.Join(t.folder, s.name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if s.from == nil {
		return dir, os.Mkdir(dir, 0o750)
	}
	from, err := t.reach(s.from)
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(from))
	}
	if err == nil {
		err = s.make(t, dir)
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir)) // a later job must not use a half-made stage
	}
	return dir, nil
}

var lastOpID = regexp.MustCompile(`\n\w+\((\w{12})[^\n]*\n$`)

// noteHead names the last opid. It reads only the end of the log, which may be large.
func (t *workspace) noteHead(dir, name string) error {
	file, err := os.Open(filepath.Join(dir, "schema", "public.oplog"))
	if err != nil {
		return err
	}
	defer file.Close()
	_, _ = file.Seek(-1<<20, io.SeekEnd) // a shorter file is read whole
	tail, err := io.ReadAll(file)
	match := lastOpID.FindSubmatch(tail)
	if match == nil {
		return errors.Join(err, errors.New("the log ends in no op"))
	}
	t.values[name] = string(match[1])
	return err
}

func (t *workspace) addTarget(dir, value string) error {
	config, err := os.OpenFile(filepath.Join(dir, "retrofit.toml"), os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(config, "\n[targets.bench]\nurl = %q\n", t.values[value])
	return errors.Join(err, config.Close())
}

// writeModels writes models of three kinds, of which one in ten reads bench_plans and the others the one before.
func writeModels(dir string, n int) error {
	headers := []string{"materialized incremental, incremental_strategy merge, unique_key id", "materialized table", "materialized view"}
	err := os.MkdirAll(filepath.Join(dir, "models"), 0o750)
	for i := 0; i < n && err == nil; i++ {
		from := fmt.Sprintf(`__ref("model_%d")`, i-1)
		if i%10 == 0 {
			from = `__source("public.bench_plans")`
		}
		model := fmt.Sprintf("MODEL (%s);\nSELECT id, name FROM %s WHERE id <> %d\n", headers[i%len(headers)], from, i)
		err = os.WriteFile(filepath.Join(dir, "models", fmt.Sprintf("model_%d.sql", i)), []byte(model), 0o600)
	}
	return err
}

// writeQueries writes a function and 2,000 query files. All hold the name of the column that is renamed, and one in four means that column.
func writeQueries(t *workspace, dir string) error {
	queries := []string{
		"SELECT id, name, note FROM bench_plans WHERE name = @name AND id > %d ORDER BY name",
		"SELECT p.id, count(*) AS name FROM bench_plans p JOIN bench_plans q ON q.id = p.id + %d GROUP BY p.id",
		"UPDATE bench_plans SET note = sqlc.arg(name) WHERE id = %d RETURNING id",
		"WITH chosen AS (SELECT id, note AS name FROM bench_plans WHERE id <> %d) SELECT name FROM chosen LIMIT $1",
	}
	path := filepath.Join(dir, "retrofit.toml")
	config, err := os.ReadFile(path)
	setting := "[project]\nqueries = [\"queries/**/*.sql\"]\n"
	edited := strings.Replace(string(config), "[project]\n", setting, 1)
	if edited == string(config) {
		edited += "\n" + setting
	}
	err = errors.Join(err, os.WriteFile(path, []byte(edited), 0o600), os.Mkdir(filepath.Join(dir, "queries"), 0o750))
	for i := 0; i < 2000 && err == nil; i++ {
		query := fmt.Sprintf("-- name: Query%d :many\n"+queries[i%len(queries)]+";\n", i, i)
		err = os.WriteFile(filepath.Join(dir, "queries", fmt.Sprintf("query_%d.sql", i)), []byte(query), 0o600)
	}
	return errors.Join(err, t.do(dir, "$retrofit op add CreateFunction name=plan_name returns=text language=sql body=$body"))
}
