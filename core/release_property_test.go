package core

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var (
	releases     = flag.Int("releases", 3, "how many random windows to expand, write through, give up and contract")
	firstRelease = flag.Int("first-release", 0, "the seed of the first of them")
)

var releaseRoles = []string{"release_app", "release_reader", "release_stranger"}

// releasing is one seeded window, with a database that goes through it.
type releasing struct {
	*testing.T
	random      *rand.Rand
	live, fresh *reusedDB
	draft       *Draft
	from        Bounds
	start, end  *schema.Catalog
	// scaled are the columns whose new values are a hundred times the old, and fills gives the column that each filled one copies.
	scaled map[schema.ID]bool
	fills  map[schema.ID]schema.ID
	// written has what each row should hold, in the old version's units. A column with no entry is not compared.
	written map[int]map[schema.ID]int
	story   []string
}

// version is the clients of one end of the window.
type version struct {
	*schema.Catalog
	path  string
	isNew bool
}

// Between the phases, each version reads what the other wrote and no role gains access. Giving up keeps every row,
// and contract ends in the snapshot.
func TestRandomWindowsServeBothVersions(t *testing.T) {
	live, fresh := pgtest.New(t), pgtest.New(t)
	dbs := [2]*reusedDB{{live, live.Conn()}, {fresh, fresh.Conn()}}
	live.Exec("CREATE ROLE " + strings.Join(releaseRoles, "; CREATE ROLE "))
	refused := 0
	for seed := *firstRelease; seed < *firstRelease+*releases; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := &releasing{T: t, random: rand.New(rand.NewPCG(uint64(seed), 23)), live: dbs[0], fresh: dbs[1],
				scaled: map[schema.ID]bool{}, fills: map[schema.ID]schema.ID{}, written: map[int]map[schema.ID]int{}}
			defer func() {
				if t.Failed() {
					t.Logf("after:\n%s", strings.Join(r.story, "\n"))
				}
			}()
			r.begin()
			for range 1 + r.random.IntN(7) {
				r.change()
			}
			r.end = r.draft.History().Catalog
			if _, err := r.draft.Migrate(r.options(Expand, false)); diag.Is(err, release.NoRollingForm) {
				t.Log(err)
				refused++
				return
			}
			r.roll()
		})
	}
	t.Logf("%d of %d windows had no rolling form", refused, *releases)
	if *releases > 5 && refused*2 > *releases {
		t.Error("most windows were refused")
	}
}

func (r *releasing) pick(choices ...string) string { return choices[r.random.IntN(len(choices))] }

func (r *releasing) run(db *reusedDB, script string) {
	r.Helper()
	for stmt := range syntax.Statements(script) {
		if _, err := db.conn.Exec(r.Context(), stmt.Text); err != nil {
			_, _ = db.conn.Exec(r.Context(), "ROLLBACK") // for the next seed
			r.Fatalf("%v\nin:\n%s", err, stmt.Text)
		}
	}
}

func (r *releasing) rows(query string) []string {
	r.Helper()
	rows, _ := r.live.conn.Query(r.Context(), query, pgx.QueryExecModeSimpleProtocol) // CollectRows reports the error
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		r.Fatalf("%v\nin:\n%s", err, query)
	}
	return found
}

const emptyDatabase = `RESET ALL; RESET ROLE; DROP SCHEMA IF EXISTS app, app_v2 CASCADE; ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM release_stranger;`

func (r *releasing) begin() {
	ddl := "CREATE SCHEMA app; GRANT USAGE ON SCHEMA app TO PUBLIC;\n"
	for _, table := range []string{"a", "b"} {
		ddl += "CREATE TABLE app." + table + " (id int PRIMARY KEY"
		for n := range 4 {
			ddl += fmt.Sprintf(", c%d int %s %s", n, r.pick("", "NOT NULL"), r.pick("", "", "DEFAULT 7", "UNIQUE", fmt.Sprintf("CHECK (c%d > 0)", n)))
		}
		ddl += strings.ReplaceAll("); GRANT SELECT, INSERT, UPDATE ON T TO release_app;"+r.pick("", "GRANT SELECT (id, c1), UPDATE (c2) ON T TO release_reader;",
			"GRANT SELECT ON T TO release_reader; ALTER TABLE T ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON T TO release_app USING (c0 > 0 OR true);"), " T ", " app."+table+" ") + "\n"
	}
	ddl += r.pick("", "CREATE VIEW app.v AS SELECT id, c0, c1 FROM app.a; GRANT SELECT ON app.v TO release_app;\n")
	ddl += r.pick("", `CREATE FUNCTION app.peek() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM c1 FROM b WHERE id = NEW.c2; RETURN NEW; END $$;
CREATE TRIGGER peek BEFORE INSERT OR UPDATE ON app.a FOR EACH ROW EXECUTE FUNCTION app.peek();`)
	r.story = []string{ddl}
	ok, dir := drafted(r), r.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "app.sql"), []byte(ddl), 0o600); err != nil {
		r.Fatal(err)
	}
	r.draft = ok(ok(Open(r.Context(), Options{Dir: dir, Schema: "app"})).Import(r.Context(), ImportRequest{Sources: []string{"app.sql"}}))
	r.draft = ok(r.draft.SetEngine(min(pgtest.Cluster(r).Major, 17)))
	h := r.draft.History()
	r.start, r.from = h.Catalog, Bounds{From: []string{h.Entries[len(h.Entries)-1].ID.String()}}
	r.run(r.live, emptyDatabase+ddl+"; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO release_stranger")
}

func tablesOf(c *schema.Catalog) []*schema.Element {
	return c.Children(c.FindSchema("app").ID, schema.KindTable)
}

// change adds a few ops that go together, or none if the oplog refuses them.
func (r *releasing) change() {
	c := r.draft.History().Catalog
	table := tablesOf(c)[r.random.IntN(2)]
	columns := c.Columns(table.ID)[1:]
	if len(columns) < 2 {
		return
	}
	column, other := columns[r.random.IntN(len(columns))], columns[r.random.IntN(len(columns))]
	isOld, name := r.start.Get(column.ID) != nil, "n"+strconv.Itoa(len(r.story))
	const scale, fill = "CastColumn on=$T.$C type=bigint using=$C*100 down=$C/100", "AddColumn in=$T name=$N type=int; FillColumn on=$T.$N expr=$C"
	chosen := r.pick("RenameColumn on=$T.$C name=$N", "RenameColumn on=$T.$C name=$N", "RenameTable on=$T name=$N", "DropColumn on=$T.$C", scale, scale, fill,
		"RenameColumn on=$T.$C name=$N; RenameColumn on=$T.$O name=$C; RenameColumn on=$T.$N name=$O", "RenameColumn on=$T.id name=$N",
		"AddColumn in=$T name=$N type=int", "AddColumn in=$T name=$N type=int not_null=true default=3; DropDefault on=$T.$N",
		"CastColumn on=$T.$C type=bigint", "DropNotNull on=$T.$C", "SetDefault on=$T.$C expr=900", "CreateIndex in=$T name=$N columns=$C,$O",
		"AddCheck in=$T name=$N expr=$C<>0", "Grant on=$T.$C privileges=select role=release_reader", "Revoke on=$T privileges=select role=release_reader",
		"Grant on=$T privileges=select role=release_reader; SetRowLevelSecurity on=$T enabled=true; CreatePolicy in=$T name=$N roles=release_app using=true")
	if (chosen == scale || chosen == fill) && (!isOld || r.scaled[column.ID]) {
		return
	}
	commands := strings.NewReplacer("$T", table.Name, "$C", column.Name, "$O", other.Name, "$N", name).Replace(chosen)
	next, err := withOps(r.draft, strings.Split(commands, "; ")...)
	if err != nil {
		return
	}
	r.draft, r.story = next, append(r.story, commands)
	r.scaled[column.ID] = r.scaled[column.ID] || chosen == scale
	if chosen == fill {
		r.fills[next.History().Catalog.Child(table.ID, schema.KindColumn, name).ID] = column.ID
	}
}

func (r *releasing) options(phase Phase, down bool) MigrateOptions {
	return MigrateOptions{Bounds: r.from, Phase: phase, Release: "v2", Down: down, Envelope: emit.Envelope(r.pick("own", "independent"))}
}

func (r *releasing) apply(phase Phase, down bool) {
	r.Helper()
	r.story = append(r.story, fmt.Sprint("-- ", phase, " ", down))
	script, err := r.draft.Migrate(r.options(phase, down))
	if err != nil {
		r.Fatal(err)
	}
	r.run(r.live, "RESET search_path; "+script.Text())
}

func (r *releasing) roll() {
	old, now := version{r.start, "app", false}, version{r.end, "app_v2, app", true}
	r.write(old, 1)
	before, allowed := r.dump(r.live), r.access(old)
	r.apply(Expand, false)
	r.write(old, 2)
	r.write(now, 3)
	r.write(now, 2)
	r.write(old, 3)
	r.read(old, now)
	between := slices.Concat(r.access(old), r.access(now))
	r.checkPlaced()
	if r.random.IntN(2) == 0 {
		r.apply(Expand, true)
		r.read(old)
		r.sameDump(before, r.dump(r.live))
		for _, row := range r.written {
			maps.DeleteFunc(row, func(column schema.ID, _ int) bool { return r.start.Get(column) == nil })
		}
		r.apply(Expand, false)
	}
	r.write(now, 4)
	r.read(old, now)
	shapes := r.shapes()
	r.apply(Contract, false)
	r.write(now, 5)
	r.read(now)
	if after := r.shapes(); !slices.Equal(shapes, after) {
		r.Errorf("SELECT * gave %v between the phases, and gives %v", shapes, after)
	}
	allowed = append(allowed, r.access(now)...)
	for _, right := range between {
		// A grant on a table reaches its new columns.
		id, _ := schema.ParseID(right[:strings.IndexByte(right, ' ')])
		if !slices.Contains(allowed, right) && (r.start.Get(id) != nil && r.end.Get(id) != nil || strings.Contains(right, "stranger")) {
			r.Errorf("only between the phases, %s has the privilege %s", r.end.Path(id), right)
		}
	}
	snapshot, err := emit.Snapshot(r.end, emit.SnapshotOptions{})
	if err != nil {
		r.Fatal(err)
	}
	r.run(r.fresh, emptyDatabase+snapshot.Text())
	r.sameDump(r.dump(r.fresh), r.dump(r.live))
}

func (r *releasing) dump(db *reusedDB) string {
	return rehearse.AnyColumnOrder(rehearse.AnyNotNullName(rehearse.AnyGrantOrder(db.Dump("--schema-only", "--schema=app*"))))
}

func (r *releasing) sameDump(want, got string) {
	r.Helper()
	if diff := udiff.Unified("wanted", "migrated", want, got); diff != "" {
		r.Fatal(diff)
	}
}

// write inserts a row of each table, or updates it if it is there, as the application's role.
func (r *releasing) write(v version, id int) {
	r.Helper()
	isInsert := r.written[id] == nil
	if isInsert {
		r.written[id] = map[schema.ID]int{}
	}
	row := r.written[id]
	for _, table := range tablesOf(v.Catalog) {
		columns := v.Columns(table.ID)
		names, values := []string{columns[0].Name}, []string{strconv.Itoa(id)}
		for _, column := range columns[1:] {
			value := 1 + r.random.IntN(1e7)
			row[column.ID] = value
			if v.isNew && r.scaled[column.ID] {
				value *= 100
			}
			names, values = append(names, column.Name), append(values, strconv.Itoa(value))
		}
		sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table.Name, strings.Join(names, ", "), strings.Join(values, ", "))
		if !isInsert {
			sql = fmt.Sprintf("UPDATE %s SET (%s) = ROW(%s) WHERE %s = %d", table.Name, strings.Join(names, ", "), strings.Join(values, ", "), names[0], id)
		}
		r.story = append(r.story, v.path+": "+sql)
		r.run(r.live, "SET search_path = "+v.path+"; SET ROLE release_app; "+sql+"; RESET ROLE")
	}
	for filled, source := range r.fills {
		if !v.isNew && (isInsert || r.end.Get(source) == nil) {
			row[filled] = row[source]
		}
	}
}

func (r *releasing) read(versions ...version) {
	r.Helper()
	for _, v := range versions {
		r.run(r.live, "SET search_path = "+v.path+"; SET ROLE release_app")
		for _, relation := range v.Children(v.FindSchema("app").ID, schema.AnyRelation) {
			columns := v.Columns(relation.ID)
			for n, column := range columns[1:] {
				stored := column.ID
				if relation.Kind == schema.KindView {
					stored = relation.View().Query.Outputs[n+1].Source
				}
				got := r.rows(fmt.Sprintf("SELECT concat(%s) FROM %s ORDER BY %s", column.Name, relation.Name, columns[0].Name))
				if len(got) != len(r.written) {
					r.Fatalf("%s shows %d rows of %d in %s", v.path, len(got), len(r.written), relation.Name)
				}
				for i, value := range got {
					want, known := r.written[i+1][stored]
					if v.isNew && r.scaled[stored] {
						want *= 100
					}
					if known && value != strconv.Itoa(want) {
						r.Errorf("%s reads %q in row %d of %s, want %d", v.path, value, i+1, v.PathOf(column), want)
					}
				}
			}
		}
		r.run(r.live, "RESET ROLE")
	}
}

// access lists each role's privileges on the columns that a version finds, by their identity. "rows" says that it reads any row.
func (r *releasing) access(v version) (rights []string) {
	r.run(r.live, "SET search_path = "+v.path)
	for _, table := range tablesOf(v.Catalog) {
		for _, column := range v.Columns(table.ID) {
			rights = append(rights, r.rows(fmt.Sprintf(`SELECT concat_ws(' ', '%s', privilege, role) FROM unnest('{%s}'::text[]) role, unnest('{select,insert,update}'::text[]) privilege
				WHERE has_column_privilege(role, %s, %s, privilege)`, column.ID, strings.Join(releaseRoles, ","), pgsql.Literal(table.Name), pgsql.Literal(column.Name)))...)
		}
		for _, role := range releaseRoles {
			tag, err := r.live.conn.Exec(r.Context(), "SET LOCAL ROLE "+role+"; SELECT FROM "+table.Name)
			if err == nil && tag.RowsAffected() > 0 {
				rights = append(rights, table.ID.String()+" rows "+role)
			}
		}
	}
	return rights
}

// shapes are the columns of the relations that new clients find, in order and with their types.
func (r *releasing) shapes() (shapes []string) {
	r.run(r.live, "SET search_path = app_v2, app")
	for _, relation := range r.end.Children(r.end.FindSchema("app").ID, schema.AnyRelation) {
		shapes = append(shapes, r.rows("SELECT concat_ws(' ', attname, atttypid::regtype) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = "+
			pgsql.Literal(relation.Name)+"::regclass ORDER BY attnum")...)
	}
	return shapes
}

// checkPlaced requires that plan sees no drift between the phases.
func (r *releasing) checkPlaced() {
	r.run(r.live, "RESET search_path; ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM release_stranger")
	source, err := r.draft.ReadDatabase(r.Context(), "live", r.live.conn)
	if err != nil {
		r.Fatal(err)
	}
	p, err := r.draft.place(r.Context(), source, nil)
	if err != nil {
		r.Fatal(err)
	}
	if differences := p.logs[0].differences; len(differences) > 0 {
		r.Errorf("plan finds drift between the phases: %v", differences)
	}
	r.run(r.live, "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO release_stranger")
}
