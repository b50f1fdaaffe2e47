package build

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
)

var seeds = flag.Int("seeds", 1, "how many random refactorings to try")

// Each build of a project that is refactored at random either stops with nothing changed, or leaves
// the rows that a twin has which is never renamed.
func TestRefactoringKeepsHistory(t *testing.T) {
	var passed, stopped atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d builds went through, and %d stopped", passed.Load(), stopped.Load())
		if *seeds > 1 && passed.Load() < stopped.Load() {
			t.Error("most builds stop, so little is compared")
		}
	})
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRefactoring(t, uint64(seed))
			for range 40 {
				r.step()
			}
			r.compare(r.targets[0])
			r.compare(r.targets[1])
			passed.Add(r.passed)
			stopped.Add(r.stopped)
		})
	}
}

type refactoring struct {
	*fixture
	random  *rand.Rand
	twin    map[string]string
	earlier []map[string]string
	targets []model.Target
	day     int
	log     []string

	passed, stopped int64
}

func newRefactoring(t *testing.T, seed uint64) *refactoring {
	r := &refactoring{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 18))}
	r.exec("CREATE TABLE events (id serial PRIMARY KEY, at date, tier text, amount int)")
	incremental := func() string {
		return "materialized incremental, " + pick(r, "cursor at", "cursor at, lookback 1d", "cursor id",
			"incremental_strategy merge, unique_key id, cursor at", "incremental_strategy delete_insert, cursor at",
			"incremental_strategy append, unique_key id, cursor at") +
			pick(r, "", ", replay_on_change full") + pick(r, "", ", on_schema_change sync_all_columns", ", on_schema_change fail")
	}
	// The comment says which model a file is, whatever it is called.
	r.only(
		"staged", `MODEL (); /* staged */ SELECT id, at, lower(tier) AS tier, amount FROM __source("public.events")`,
		"facts", "MODEL ("+incremental()+"); /* facts */ "+pick(r, `SELECT * FROM __ref("staged")`,
			`WITH s AS (SELECT * FROM __ref("staged")) SELECT id, at, tier, amount * 2 AS amount FROM s`),
		"large", "MODEL (schema marts, "+incremental()+`); /* large */ SELECT e.id, e.at, e.tier, e.amount FROM events e WHERE amount > 3`,
		"small", "MODEL ("+incremental()+`); /* small */ SELECT id, at, tier, amount FROM events WHERE amount <= 5`,
		"versions", "MODEL (materialized snapshot, unique_key id, "+pick(r, "updated_at at", "check_columns [*]", "check_columns [tier]")+
			`); /* versions */ SELECT id, at, tier FROM __ref("staged")`,
		"totals", `MODEL (materialized table, audits [unique(tier)]); /* totals */ SELECT tier, sum(amount) AS amount FROM __ref("facts") GROUP BY tier`)
	r.twin = maps.Clone(r.models)
	r.targets = []model.Target{prod, {Name: "dev", Schema: "dev", Schemas: map[string]string{"marts": "dev_marts"}}}
	r.load()
	r.compare(prod)
	return r
}

func pick[T any](r *refactoring, choices ...T) T { return choices[r.random.IntN(len(choices))] }

func (r *refactoring) note(format string, args ...any) {
	r.log = append(r.log, fmt.Sprintf(format, args...))
}

func (r *refactoring) step() {
	target := pick(r, r.targets...)
	n := r.random.IntN(20)
	switch {
	case n < 4:
		r.load()
	case n < 7:
		r.renameModel()
	case n < 10:
		r.renameColumn()
	case n < 11 && len(r.earlier) > 0:
		back := 1 + r.random.IntN(min(3, len(r.earlier)))
		r.note("revert %d", back)
		r.models, r.earlier = r.earlier[len(r.earlier)-back], r.earlier[:len(r.earlier)-back]
	case n < 13:
		retention := pick(r, -time.Minute, time.Hour)
		r.note("janitor on %s after %s: %v", target.Name, retention, r.sweep(target, retention))
	case n < 14:
		target.Schemas = nil
		r.note("without its mapping:")
		r.compare(target)
	default:
		r.compare(target)
	}
}

// load adds and changes rows, and the source forgets its oldest.
func (r *refactoring) load() {
	r.day++
	r.exec(fmt.Sprintf(`DELETE FROM events WHERE at < date '2026-01-01' + %[1]d - %[2]d;
		UPDATE events SET tier = tier || '+', at = date '2026-01-01' + %[1]d WHERE id %% 4 = %[3]d;
		INSERT INTO events (at, tier, amount) SELECT date '2026-01-01' + %[1]d, 'T' || n %% 2, (n * 3 + %[3]d) %% 9 FROM generate_series(1, 3) n`,
		r.day, r.random.IntN(3), r.random.IntN(4)))
}

var declarations = regexp.MustCompile(`(, )?(migrate_from|renamed_columns|keeps_fingerprint) (\[[^\]]*\]|[\w.]+)`)

// apply makes the edits of a command. By hand, the headers get no declarations.
func (r *refactoring) apply(edits []model.Edit, byHand bool) {
	r.earlier, r.models = append(r.earlier, r.models), maps.Clone(r.models)
	for _, edit := range edits {
		delete(r.models, modelName(edit.Before))
		if byHand {
			edit.After.Text = declarations.ReplaceAllString(edit.After.Text, "")
		}
		r.models[modelName(edit.After)] = edit.After.Text
	}
}

func modelName(file model.File) string { return strings.TrimSuffix(path.Base(file.Path), ".sql") }

func (r *refactoring) renameModel() {
	set := r.set()
	from, to := pick(r, set.Names()...), pick(r, "a", "b", "c", "d", "e", "f", "g", "h", "facts", "small", "large", "versions")
	if r.models[to] != "" {
		return
	}
	edits, err := set.Rename(from, to)
	r.ok(err)
	byHand := r.random.IntN(3) == 0
	r.note("rename %s to %s, by hand: %v", from, to, byHand)
	r.apply(edits, byHand)
}

func (r *refactoring) renameColumn() {
	set := r.set()
	m := pick(r, set.Models...)
	from, to := pick(r, m.KnownColumns()...), pick(r, "id", "at", "tier", "amount", "w", "x", "y", "z")
	if slices.Contains(m.KnownColumns(), to) {
		return
	}
	edits, err := set.RenameColumn(m.Name, from, to, nil)
	r.ok(err)
	byHand := r.random.IntN(3) == 0
	r.note("rename %s.%s to %s, by hand: %v", m.Name, from, to, byHand)
	r.apply(edits, byHand)
}

// everything is the catalog and the rows of all tables.
func (r *refactoring) everything() string {
	return r.query(`SELECT md5(string_agg(concat(oid, relname, CASE relkind WHEN 'r' THEN query_to_xml('TABLE ' || oid::regclass, true, false, '')::text END), '' ORDER BY oid))
		FROM pg_class WHERE relnamespace::regnamespace::text IN ('dev', 'prod', 'marts', 'dev_marts')`)
}

var (
	modelMark  = regexp.MustCompile(`/\* (\w+) \*/`)
	hintedMove = regexp.MustCompile(`set migrate_from ([\w.]+)(, or|;)`)
)

func (r *refactoring) compare(target model.Target) {
	r.Helper()
	plan, err := Preview(r.Context(), r.conn, r.set(), Options{Target: target})
	r.ok(err)
	planned, before := !slices.ContainsFunc(plan.Steps, func(s *Step) bool { return s.Problem() != nil }), ""
	if !planned {
		before = r.everything()
	}
	_, err = r.run(Options{Target: target})
	r.note("build %s: %v", target.Name, err)
	fail := func(format string, args ...any) {
		r.Helper()
		r.Fatalf("%s\n%s\n%q", strings.Join(r.log, "\n"), fmt.Sprintf(format, args...), r.models)
	}
	if planned != (err == nil) {
		fail("the plan says otherwise")
	}
	if err != nil {
		r.stopped++
		if r.everything() != before {
			fail("the build stopped, and changed something")
		}
		r.followHint(diag.From(err), target)
		return
	}
	r.passed++
	twin := &fixture{TB: r.TB, db: r.db, conn: r.conn, models: r.twin}
	twinTarget := model.Target{Name: "twin_" + target.Name, Schema: "twin_" + target.Name, Schemas: map[string]string{"marts": "twin_" + target.Name}}
	twin.buildWith(Options{Target: twinTarget})
	for _, m := range r.set().Models {
		original := modelMark.FindStringSubmatch(r.models[m.Name])[1]
		got, want := r.history(m.In(target)), r.history(model.Name{Schema: twinTarget.Schema, Name: original})
		if got != want {
			fail("%s, once %s, has\n%s\nand its twin\n%s", m.In(target), original, got, want)
		}
	}
}

var buildTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:[\d:.+-]+`)

// history leaves out the names of the columns, and the times of builds.
func (r *refactoring) history(relation model.Name) string {
	rows := strings.Split(buildTime.ReplaceAllString(r.query("SELECT _row::text || '|' FROM "+relation.SQL()+" _row"), "then"), "|")
	for i := range rows {
		rows[i] = strings.TrimSpace(rows[i])
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

// followHint does what a refusal says keeps the rows, so that the history goes on.
func (r *refactoring) followHint(refusal *diag.Refusal, target model.Target) {
	match := hintedMove.FindStringSubmatch(refusal.Hint)
	if match == nil {
		return
	}
	name := modelName(model.File{Path: refusal.File})
	r.note("as hinted, %s gets migrate_from %s", name, match[1])
	text := regexp.MustCompile(`, migrate_from (\[[^\]]*\]|[\w.]+)`).ReplaceAllString(r.models[name], "")
	hinted := r.models
	r.models = maps.Clone(r.models)
	r.models[name] = strings.Replace(text, ");", ", migrate_from "+match[1]+");", 1)
	if r.models[name] != hinted[name] {
		r.compare(target)
	}
	r.models = hinted
}
