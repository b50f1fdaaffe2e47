package ingest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

func TestSessionsStartAsTheSourceHasSetThem(t *testing.T) {
	const database = "CREATE SCHEMA app; ALTER DATABASE d SET search_path = app;"
	for _, c := range []struct {
		// files has a bar between files.
		files  string
		runner runner.Name
		want   string
	}{
		{database + "CREATE TABLE a ()|CREATE TABLE b (); SET search_path = public; RESET search_path; CREATE TABLE c ()", "", "app.b app.c public.a"},
		{database + "\n\\connect d\nCREATE TABLE b ()", "", "app.b"},
		{database + "\n\\connect other\nCREATE TABLE b ()", "", "public.b"},
		{database + "ALTER DATABASE d RESET ALL|CREATE TABLE b ()", "", "public.b"},
		{"BEGIN;" + database + "ROLLBACK|CREATE TABLE b ()", "", "public.b"},
		{"ALTER ROLE CURRENT_USER SET search_path = public;" + database + "|CREATE TABLE b ()", "", "public.b"},
		{database + "|CREATE TABLE b ()", "goose", "import-unsupported"},
		{database + "|CREATE TABLE app.b (); SET search_path = public; CREATE TABLE c ()", "goose", "app.b public.c"},
		{"CREATE SCHEMA app; ALTER ROLE x SET search_path = app|CREATE TABLE b ()", "", "import-unsupported"},
		{"CREATE SCHEMA app; ALTER ROLE x SET search_path = public, app|CREATE TABLE b ()", "", "public.b"},
		{"CREATE SCHEMA app; ALTER ROLE x SET search_path = app;\n\\c d x\nCREATE TABLE b ()", "", "app.b"},
		{"\\set AUTOCOMMIT off\nCREATE TABLE a (); ROLLBACK; CREATE TABLE b (); COMMIT; CREATE TABLE c (); ROLLBACK|CREATE TABLE d (); ROLLBACK", "", "public.b public.d"},
		{"\\set AUTOCOMMIT off\n\\set AUTOCOMMIT on\nCREATE TABLE a (); ROLLBACK", "", "public.a"},
		{"BEGIN; CREATE TABLE a ();\n\\c d\nCREATE TABLE b ()", "", "public.b"},
		{"CREATE FUNCTION f() RETURNS int SET work_mem FROM CURRENT RETURN 1", "", "import-unsupported"},
		{"SET work_mem = 99; SELECT set_config('work_mem', '88', false); CREATE FUNCTION f() RETURNS int SET work_mem FROM CURRENT RETURN 1", "", "import-unsupported"},
	} {
		var sources []source.Source
		for text := range strings.SplitSeq(c.files, "|") {
			sources = append(sources, source.Source{Name: "case.sql", Text: text, Runner: c.runner})
		}
		var got []string
		if catalog, _, err := ingest.Catalog(context.Background(), sources, ingest.Options{}); err != nil {
			got = append(got, string(diag.From(err).Code))
		} else {
			for _, name := range []string{"app", schema.Public} {
				if home := catalog.FindSchema(name); home != nil {
					for _, table := range catalog.Children(home.ID, schema.KindTable) {
						got = append(got, name+"."+table.Name)
					}
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.files, got, c.want)
		}
	}
}

// scriptKeeper keeps the raw scripts that an import stores. What they do plays no part here.
type scriptKeeper struct{ stored string }

func (k *scriptKeeper) Observe(_ []ingest.Step, _ ingest.Step, author *history.Author, _ oplog.OpID) error {
	k.stored += author.Added()[len(author.Added())-1].Op().(*ops.RunRawScript).SQL
	return nil
}

func TestPasswordsAreNeitherStoredNorShown(t *testing.T) {
	const setter = "CREATE FUNCTION setter(p text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('ALTER ROLE x PASSWORD %L', p); END $$;\n"
	for sql, stored := range map[string]string{
		"DO $$ BEGIN CREATE ROLE x LOGIN ENCRYPTED PASSWORD 'hunter2'; PERFORM builds(); END $$":               "CREATE ROLE x LOGIN ;",
		"DO $$ BEGIN EXECUTE 'ALTER USER x PASSWORD ''hunter2'' LOGIN'; PERFORM builds(); END $$":              "ALTER USER x  LOGIN",
		"DO 'BEGIN ALTER ROLE x Password $p$hunter2$p$; PERFORM builds(); END'":                                "ALTER ROLE x ;",
		"DO $$ BEGIN EXECUTE format('ALTER ROLE x PASSWORD ''%s''', 'hunter2'); PERFORM builds(); END $$":      "",
		"DO $$ DECLARE p text := 'hunter2';\nBEGIN EXECUTE 'ALTER ROLE x PASSWORD ' || p; DROP VIEW v; END $$": "",
		"DO $$ BEGIN CREATE USER MAPPING FOR x SERVER s OPTIONS (password 'hunter2'); LOOP END LOOP; END $$":   "",
		"DO $$ BEGIN PERFORM dblink_exec('host=h password=hunter2', ''); END $$":                               "",
		"CREATE PROCEDURE p() LANGUAGE sql AS $$ ALTER ROLE x PASSWORD 'hunter2' $$":                           "",
		"CREATE VIEW w AS SELECT 'postgres://u:hunter2@h/d' AS url":                                            "",
		"CREATE ROLE x PASSWORD hunter2":       "",
		"CREATE ROLE x PASSWORD 'hunter2' 'x'": "",
		"CREATE ROLE x PASSWORD 'hunter2":      "",
		setter + "SELECT setter('hunter2')":    "",
	} {
		keeper := &scriptKeeper{}
		for _, options := range []ingest.Options{{}, {Observer: keeper}} {
			_, report, err := run(options, sql)
			said := fmt.Sprint(report)
			if err != nil {
				said = fmt.Sprintf("%#v", diag.From(err))
			}
			if isTaken := options.Observer != nil && stored != ""; strings.Contains(said+keeper.stored, "hunter2") || isTaken != (err == nil) {
				t.Errorf("%s: said %s and stored %s", sql, said, keeper.stored)
			}
		}
		if !strings.Contains(keeper.stored, stored) {
			t.Errorf("%s: stored %s", sql, keeper.stored)
		}
	}
}
