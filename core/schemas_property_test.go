package core

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/project/git/gittest"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var (
	deployments     = flag.Int("deployments", 2, "how many random projects of several schemas to deploy, merge and deploy again")
	firstDeployment = flag.Int("first-deployment", 0, "the seed of the first of them")
)

// deploying is one seeded project of several schemas, with a database that follows its main branch.
type deploying struct {
	merging
	live, fresh *reusedDB
	schemas     []string
	// values says what each column holds in the row with id 1, by identity. A view's column is named after that value.
	values map[schema.ID]int
	story  []string
}

// reusedDB spares each seed the making of a database.
type reusedDB struct {
	*pgtest.DB
	conn *pgx.Conn
}

// Two branches change several schemas at random. Main is deployed, the other is merged, and main is deployed again.
// Unless the merge is refused, the database must then be the snapshot, with every value in the column that it began in.
func TestRandomMergesAcrossSchemasDeploy(t *testing.T) {
	seen := map[string]int{}
	live, fresh := pgtest.New(t), pgtest.New(t)
	dbs := [2]*reusedDB{{live, live.Conn()}, {fresh, fresh.Conn()}}
	for seed := *firstDeployment; seed < *firstDeployment+*deployments; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := merging{t, rand.New(rand.NewPCG(uint64(seed), 16)), gittest.New(t), seen}
			p := &deploying{merging: m, live: dbs[0], fresh: dbs[1], values: map[schema.ID]int{}}
			defer func() {
				if t.Failed() {
					t.Logf("after:\n%s", strings.Join(p.story, "\n"))
				}
			}()
			p.adopt()
			for round := 0; round < 2 && p.branchAndMerge(round); round++ {
				p.judge()
			}
		})
	}
	t.Log(seen)
}

func (p *deploying) project() *Draft {
	return p.must(Open(p.Context(), Options{Dir: p.repo.Dir, All: true}))
}

func (p *deploying) exec(db *reusedDB, script string) {
	p.Helper()
	if _, err := db.conn.Exec(p.Context(), script); err != nil {
		_, _ = db.conn.Exec(p.Context(), "ROLLBACK") // for the next seed
		p.Fatalf("%v\nin:\n%s", err, script)
	}
}

func (p *deploying) empty(db *reusedDB) {
	p.exec(db, "RESET ALL; DROP SCHEMA IF EXISTS a, b, c CASCADE")
}

func (p *deploying) commit(d *Draft) {
	p.must(d.Write(p.Context()))
	p.repo.Commit("README", "")
}

func (p *deploying) adopt() {
	p.schemas = []string{"a", "b", "c"}[:2+p.IntN(2)]
	p.Shuffle(len(p.schemas), func(i, j int) { p.schemas[i], p.schemas[j] = p.schemas[j], p.schemas[i] })
	var ddl, rows string
	for n, name := range p.schemas {
		references := ""
		if n > 0 && p.IntN(2) == 0 {
			references = " REFERENCES " + p.schemas[n-1] + ".t"
		}
		ddl += fmt.Sprintf("CREATE SCHEMA %s; CREATE TABLE %[1]s.t (id int PRIMARY KEY%s, x int, %[1]s int);\n", name, references)
		rows += fmt.Sprintf("INSERT INTO %s.t VALUES (1, %d, %d), (2, 0, 0);\n", name, 2*n+1, 2*n+2)
	}
	p.story = append(p.story, ddl)
	p.must(nil, os.WriteFile(p.repo.Path("start.sql"), []byte(ddl), 0o600))
	d := p.must(p.project().Import(p.Context(), ImportRequest{Sources: []string{"start.sql"}}))
	c := d.History().Catalog
	for n, name := range p.schemas {
		columns := c.Columns(c.Find(c.FindSchema(name).ID, schema.KindTable, "t").ID)
		p.values[columns[1].ID], p.values[columns[2].ID] = 2*n+1, 2*n+2
	}
	p.commit(d)
	p.empty(p.live)
	p.exec(p.live, ddl+rows)
	p.repo.Git("tag", "deployed")
}

// randomChange draws from few names, so that one branch often gives another's old name to something new.
func (p *deploying) randomChange(c *schema.Catalog) (home string, words []string, value int) {
	var tables, columns, views []*schema.Element
	for e := range c.Tree(0) {
		switch {
		case e.Kind == schema.KindTable:
			tables = append(tables, e)
		case e.Kind == schema.KindView:
			views = append(views, e)
		case p.values[e.ID] != 0:
			columns = append(columns, e)
		}
	}
	table, column := pick(p.merging, tables...), pick(p.merging, append(columns, c.Columns(tables[0].ID)[0])...)
	view, name := pick(p.merging, append(views, table)...), pick(p.merging, "x", "x", "y", "a", "b")
	path := func(e *schema.Element) string { return pgsql.Name(c, e.ID) }
	of, value := c.Get(column.Parent), 100+len(p.story)
	on, in := "on="+path(of)+"."+column.Name, c.SchemaOf(column.ID).Name
	query := fmt.Sprintf("query=SELECT id, %s AS is_%d FROM %s", column.Name, p.values[column.ID], path(of))
	replaced := view
	if of.Kind == schema.KindView {
		// A view that is replaced reads a table, so that no two come to read each other.
		query, replaced = fmt.Sprintf("query=SELECT id, %s FROM %s", column.Name, path(of)), table
	}
	anywhere, tableName := pick(p.merging, p.schemas...), pick(p.merging, "t", "u", "w")
	words = pick(p.merging,
		[]string{in, "RenameColumn", on, "name=" + name}, []string{in, "RenameColumn", on, "name=" + name},
		[]string{anywhere, "AddColumn", "in=" + path(table), "name=" + name, "type=integer", fmt.Sprint("default=", value)},
		[]string{anywhere, "AddColumn", "in=" + path(table), "name=x", "type=integer", fmt.Sprint("default=", value)},
		[]string{anywhere, "CreateView", "name=" + pick(p.merging, "v1", "v2", "v3"), query},
		[]string{anywhere, "CreateView", "name=" + pick(p.merging, "v1", "v2", "v3"), query},
		[]string{anywhere, "CreateView", "name=outer_view", "query=SELECT * FROM " + path(view)},
		[]string{anywhere, "ReplaceView", "on=" + path(replaced), query}, []string{anywhere, "DropView", "on=" + path(view)},
		[]string{anywhere, "RenameView", "on=" + path(view), "name=" + pick(p.merging, "v1", "v2", "v3")},
		[]string{in, "DropColumn", on}, []string{in, "CastColumn", on, "type=" + pick(p.merging, "bigint", "numeric")},
		[]string{in, "SetDefault", on, "expr=" + pick(p.merging, "1", "2")}, []string{in, "CopyColumn", on, "name=" + name},
		[]string{in, "MoveColumn", on, "to=" + path(table)}, []string{in, "CreateIndex", "in=" + path(of), "columns=" + column.Name},
		[]string{anywhere, "RenameTable", "on=" + path(table), "name=" + tableName}, []string{anywhere, "CopyTable", "on=" + path(table), "name=" + tableName},
		[]string{anywhere, "SetSchema", "on=" + path(table), "to=" + anywhere},
		[]string{anywhere, "AddForeignKey", "in=" + path(table), "columns=id", "references=" + path(of)},
	)
	return words[0], words[1:], value
}

// change commits some random ops that the engine accepts.
func (p *deploying) change(branch string, count int) {
	p.story = append(p.story, "-- on "+branch)
	d := p.project()
	for count > 0 {
		c := d.History().Catalog
		home, words, value := p.randomChange(c)
		args, _ := ops.ParseArgs(words[1:]) // each has its =
		if len(args) > 0 && strings.HasSuffix(args[0].Text, ".id") {
			continue
		}
		next, err := d.Select(home).AddOp(words[0], args)
		if err != nil {
			continue
		}
		p.story = append(p.story, home+": "+strings.Join(words, " "))
		p.noteValues(c, next, words[0], value)
		d, count = next, count-1
	}
	p.commit(d)
}

// noteValues says what the columns that the last op made are to hold.
func (p *deploying) noteValues(before *schema.Catalog, d *Draft, kind string, value int) {
	h := d.History()
	entry := &h.Entries[len(h.Entries)-1]
	for _, change := range entry.Changes {
		e := change.After
		if change.Before != nil || e.Kind != schema.KindColumn {
			continue
		}
		source := ops.Reads(entry.Op())[0]
		switch kind {
		case "AddColumn":
			p.values[e.ID] = value
		case "CopyColumn":
			p.values[e.ID] = p.values[source]
		case "CopyTable":
			p.values[e.ID] = p.values[before.Child(source, schema.KindColumn, e.Name).ID]
		default:
			var named int
			if _, err := fmt.Sscanf(e.Name, "is_%d", &named); err == nil {
				p.values[e.ID] = named
			}
		}
	}
}

func (p *deploying) deploy() error {
	script, err := p.project().Migrate(MigrateOptions{Bounds: Bounds{Since: "deployed"}})
	if err != nil {
		return err
	}
	p.exec(p.live, script.Text())
	p.repo.Git("tag", "-f", "deployed")
	return nil
}

// branchAndMerge reports whether the merge was deployed. If not, a refusal or a warning must have said why.
func (p *deploying) branchAndMerge(round int) bool {
	topic := fmt.Sprint("topic", round)
	p.repo.Git("checkout", "-q", "-b", topic)
	p.change(topic, 1+p.IntN(4))
	p.repo.Git("checkout", "-q", "main")
	p.change("main", 1+p.IntN(4))
	p.must(nil, p.deploy())
	// Either branch may be the one that merges, which decides the order in the files.
	if p.IntN(2) == 0 {
		p.repo.Git("merge", "-q", topic)
	} else {
		p.repo.Git("checkout", "-q", topic)
		p.repo.Git("merge", "-q", "main")
	}
	if why := p.reconcileAll(); why != "" {
		p.seen[why]++
		return false
	}
	p.repo.Commit("README", "")
	p.repo.Git("checkout", "-q", "-B", "main")
	// What is left to refuse is an op that cannot run after main's.
	if err := p.deploy(); diag.Is(err, reconcile.CodeOrdersDiffer) && strings.Contains(err.Error(), "cannot run") {
		p.seen["cannot run after main"]++
		return false
	} else if err != nil {
		p.Fatal(err)
	}
	p.seen["deployed"]++
	return true
}

// reconcileAll closes every fork and crossing by putting main's ops first, or says why that cannot be done.
func (p *deploying) reconcileAll() string {
	for _, name := range append(slices.Clone(p.schemas), p.schemas[0], p.schemas[0]) {
		d, request := p.project().Select(name), reconcile.Request{Strictness: reconcile.ReplaysWhole}
		next, result, err := d.Reconcile(request)
		if diag.Is(err, reconcile.CodeOrdersDiffer) {
			p.seen["order chosen"]++
			if len(result.Forks) > 0 {
				request.Bias = result.Forks[0].ResultBias()
			} else {
				request.Bias = result.Crossings[len(result.Crossings)-1].Preferred
			}
			next, _, err = d.Reconcile(request)
		}
		if diag.Is(err, reconcile.CodeNoClean) {
			return "no clean order"
		}
		p.story = append(p.story, request.String()+" --schema "+name)
		if slices.ContainsFunc(p.must(next, err).Advisories(), func(a diag.Advisory) bool { return a.Code == reconcile.CodeAheadOfDefault }) {
			return "only clean with main last"
		}
		p.must(next.Write(p.Context()))
	}
	if _, err := p.project().ValidHistory(); err != nil {
		return "dirty"
	}
	return ""
}

func (p *deploying) judge() {
	d := p.project()
	snapshot, err := d.Snapshot(SnapshotOptions{})
	p.must(nil, err)
	p.empty(p.fresh)
	p.exec(p.fresh, snapshot.Text())
	if want, got := rehearse.AnyColumnOrder(p.fresh.Dump()), rehearse.AnyColumnOrder(p.live.Dump()); want != got {
		p.Fatal(udiff.Unified("snapshot", "deployed", want, got))
	}
	c := d.History().Catalog
	for e := range c.Tree(0) {
		if p.values[e.ID] == 0 {
			continue
		}
		var got int
		query := fmt.Sprintf("SELECT %s::int FROM %s WHERE id = 1", pgsql.Ident(e.Name), pgsql.Name(c, e.Parent))
		if err := p.live.conn.QueryRow(p.Context(), query, pgx.QueryExecModeSimpleProtocol).Scan(&got); err != nil || got != p.values[e.ID] {
			p.Errorf("%s gives %d, not %d (%v)", query, got, p.values[e.ID], err)
		}
	}
}
