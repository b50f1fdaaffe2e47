package emit_test

import (
	"flag"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
)

// A file in testdata holds schema.sql, rows.sql, and then cases that each start from those. A case is ops,
// written as for op add, among lines that start with one of these words:
//
//	first: SQL           run before the migration
//	then: SQL => a|b, c  holds after it
//	refused: TEXT        the last op is refused with this in its message
//	aborts: TEXT         the script fails with this, and changes nothing
//	loses: up, down      the directions that must declare a loss of the rows that were there
//	warns: TEXT          the migration has an advisory that says this
//	counters: move       a sequence need not come back to where it stood
//	views: same          every view gives the same rows afterwards
//	also: online         the migration is also run with this option; or independent
//	not-null: any name   the names that PostgreSQL 18 generates may differ from the snapshot's
//	engine: 18           the least version of PostgreSQL
type scenario struct {
	name  string
	ops   []string
	lines map[string][]string
}

func (c scenario) says(word string) string { return strings.Join(c.lines[word], "\n") }

var everyShadow = flag.Bool("shadows", false, "also run online each case that has a shadow table there")

type suite struct {
	name, schema, rows string
	cases              []scenario
}

func suites(t *testing.T) []suite {
	paths, _ := filepath.Glob("testdata/*.txtar")
	var all []suite
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		s := suite{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), schema: string(archive.Files[0].Data), rows: string(archive.Files[1].Data)}
		for _, file := range archive.Files[2:] {
			c := scenario{name: file.Name, lines: map[string][]string{}}
			for line := range strings.Lines(string(file.Data)) {
				first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
				if word, isDirective := strings.CutSuffix(first, ":"); isDirective {
					c.lines[word] = append(c.lines[word], rest)
				} else if first != "" {
					c.ops = append(c.ops, strings.TrimSpace(line))
				}
			}
			s.cases = append(s.cases, c)
		}
		all = append(all, s)
	}
	return all
}

func TestEveryOperatorHasACase(t *testing.T) {
	// These write no SQL.
	covered := map[string]bool{"MarkData": true, "MarkEquivalent": true, "Respell": true, "Seal": true, "SetPlatform": true}
	// A server takes a label only from a provider, and PostgreSQL ships none that runs everywhere.
	covered["SetSecurityLabel"] = true
	for _, s := range suites(t) {
		for _, c := range s.cases {
			for _, line := range c.ops {
				kind := strings.Fields(line)[0]
				covered[kind] = covered[kind] || c.says("refused")+c.says("aborts") == ""
			}
		}
	}
	for _, op := range ops.All() {
		if !covered[op.About().Kind] {
			t.Errorf("no case in core/emit/testdata applies %s", op.About().Kind)
		}
	}
}

func TestOperatorsUpAndDown(t *testing.T) {
	for _, s := range suites(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			db := newServer(t)
			base := imported(t, db.engine(), s.schema)
			db.build(base)
			before := rehearse.AnyColumnOrder(db.dump())
			for _, c := range s.cases {
				t.Run(c.name, func(t *testing.T) {
					if least, _ := strconv.Atoi(c.says("engine")); least > db.engine() {
						t.Skipf("needs PostgreSQL %d", least)
					}
					if c.says("refused") != "" {
						c.refuse(t, base)
						return
					}
					db := db.with(t)
					db.build(base)
					db.exec(s.rows + c.says("first"))
					c.run(t, db, base, s.rows+c.says("first"), before)
				})
			}
		})
	}
}

func (c scenario) refuse(t *testing.T, base *history.History) {
	h, _ := extended(t, base, c.ops[:len(c.ops)-1]...)
	err := author(h.Author(), c.ops[len(c.ops)-1])
	if err == nil || !strings.Contains(err.Error(), c.says("refused")) || diag.From(err).Hint == "" {
		t.Fatalf("got %v, want a refusal with a hint that says %q", err, c.says("refused"))
	}
}

func (c scenario) run(t *testing.T, db *server, base *history.History, rowsSQL, before string) {
	h, window := extended(t, base, c.ops...)
	kept := tablesAndCounters
	if c.says("counters") == "move" {
		kept = tables
	}
	rows, seen := db.contents(kept), db.contents(views)
	if want := c.says("aborts"); want != "" {
		// With no transaction around it, the script is at its weakest.
		script := migration(t, h, window, emit.Options{Envelope: emit.Independent})
		if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an error that says %q from:\n%s", err, want, script.Text())
		}
		requireSame(t, "rows", rows, db.contents(kept), script)
		if online := migrationIfOnline(t, h, window, emit.Options{Online: true}); *everyShadow && len(c.ops) == 1 && usesShadow(online) {
			if db.Try(online.Text()) == nil {
				t.Fatalf("it does not stop online:\n%s", online.Text())
			}
			db.abandonCopies()
			requireSame(t, "rows", rows, db.contents(kept), online)
		}
		return
	}

	var after string
	roundTrip := func(options emit.Options) {
		up := onlineIfPossible(t, h, window, options)
		db.psql(up)
		dump := db.dump()
		if after == "" {
			after = dump
		} else {
			requireSame(t, "the schema, compared with the plain migration's", rehearse.AnyColumnOrder(after), rehearse.AnyColumnOrder(dump), up)
		}
		c.checkResult(t, db, up, seen)
		options.Down = true
		down := onlineIfPossible(t, h, window, options)
		db.psql(down)
		requireSame(t, "the schema on the way back", before, rehearse.AnyColumnOrder(db.dump()), down)
		for way, script := range map[string]*emit.Script{"up": up, "down": down} {
			if must := strings.Contains(c.says("loses"), way); must && script.Count(emit.Loss) == 0 || !must && way == "up" && script.Count(emit.Loss) > 0 {
				t.Fatalf("%s declares %d losses:\n%s", way, script.Count(emit.Loss), script.Text())
			}
		}
		if c.says("loses") == "" {
			requireSame(t, "the rows on the way back", rows, db.contents(kept), down)
		}
	}
	roundTrip(emit.Options{})
	shadows := func(down bool) bool {
		return usesShadow(migrationIfOnline(t, h, window, emit.Options{Online: true, Down: down}))
	}
	if slices.Contains(c.lines["also"], "online") {
		roundTrip(emit.Options{Online: true})
	} else if *everyShadow && (shadows(false) || shadows(true)) {
		db.build(base)
		db.exec(rowsSQL)
		roundTrip(emit.Options{Online: true})
	}
	if slices.Contains(c.lines["also"], "independent") {
		roundTrip(emit.Options{Envelope: emit.Independent})
	}
	checkHazards(t, db, h, window)
	db.build(h)
	snapshot := db.dump()
	if c.says("not-null") == "any name" {
		snapshot, after = rehearse.AnyNotNullName(snapshot), rehearse.AnyNotNullName(after)
	}
	requireSame(t, "the schema, compared with the snapshot's", snapshot, after, migration(t, h, window, emit.Options{}))
}

func (c scenario) checkResult(t *testing.T, db *server, up *emit.Script, seen string) {
	if want := c.says("warns"); want != "" && !slices.ContainsFunc(up.Advisories, func(a diag.Advisory) bool { return strings.Contains(a.Message, want) }) {
		t.Errorf("no advisory says %q in %v", want, up.Advisories)
	}
	if c.says("views") == "same" {
		requireSame(t, "the views' rows", seen, db.contents(views), up)
	}
	for _, line := range c.lines["then"] {
		query, want, _ := strings.Cut(line, " => ")
		requireSame(t, query, want+"\n", strings.TrimSpace(strings.Join(db.rows("BEGIN; "+query+"; ROLLBACK"), ", "))+"\n", up)
	}
}
