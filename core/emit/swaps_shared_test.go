package emit_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/syntax"
)

// invariant is a change, and a condition that holds at both of its ends.
type invariant struct{ change, holds string }

// clientProbes act as a client would, and undo what they write.
const clientProbes = `
CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE statement;
	RAISE '%', (SELECT count(*) || ' audited' FROM public.audit);
EXCEPTION
	WHEN integrity_constraint_violation THEN RETURN 'refused';
	WHEN raise_exception THEN RETURN SQLERRM;
END $$;
CREATE FUNCTION seen(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE n bigint;
BEGIN
	SET LOCAL ROLE reader;
	EXECUTE 'SELECT count(*) FROM ' || query INTO n;
	RETURN n;
EXCEPTION WHEN insufficient_privilege THEN RETURN 0;
END $$;
GRANT USAGE ON SCHEMA public TO reader;
CREATE TABLE audit (id integer);`

// requireAtEveryCommit asks after each commit of the scripts, up and down, with and without --online.
func requireAtEveryCommit(t *testing.T, schema, rows string, cases map[string]invariant) {
	t.Helper()
	db := newServer(t)
	base := imported(t, db.engine(), clientProbes+schema)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			db := db.with(t)
			h, window := extendedBySQL(t, base, c.change)
			db.build(base)
			db.exec(rows + "; TRUNCATE audit")
			for _, options := range []emit.Options{{Envelope: emit.Independent}, {Envelope: emit.Independent, Down: true}, {Online: true}, {Online: true, Down: true}} {
				script := migration(t, h, window, options).Text()
				for statement := range syntax.Statements(script) {
					db.exec(statement.Text)
					if db.conn.PgConn().TxStatus() == 'I' && db.rows("SELECT " + c.holds)[0] != "t" {
						t.Fatalf("%s is false after\n%s\nof:\n%s", c.holds, statement.Text, script)
					}
				}
			}
		})
	}
}

func TestAJobThatIsSplitOrMergedLeavesNoGap(t *testing.T) {
	t.Parallel()
	const (
		audited = ` FOR EACH ROW EXECUTE FUNCTION audited();`
		schema  = `
		CREATE FUNCTION audited() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.audit VALUES (1); RETURN NULL; END';
		CREATE TABLE plans (name text PRIMARY KEY);
		CREATE TABLE users (id integer PRIMARY KEY, code integer NOT NULL, age integer, plan text,
			CONSTRAINT sane CHECK (code > 0 AND age > 0), CONSTRAINT planned CHECK (plan IS NOT NULL AND plan = 'free'));
		CREATE TRIGGER written AFTER INSERT OR UPDATE ON users` + audited + `
		CREATE TRIGGER added AFTER INSERT ON plans` + audited + `
		CREATE TRIGGER changed AFTER UPDATE ON plans` + audited
	)
	refuses := func(statement string) string { return "public.outcome($$" + statement + "$$) = 'refused'" }
	auditedOnce := func(statement string) string { return "public.outcome($$" + statement + "$$) = '1 audited'" }
	requireAtEveryCommit(t, schema, "INSERT INTO plans VALUES ('free'); INSERT INTO users VALUES (1, 1, 1, 'free')", map[string]invariant{
		"a check becomes a domain's": {
			`ALTER TABLE users DROP CONSTRAINT sane; CREATE DOMAIN positive AS integer CHECK (VALUE > 0); CREATE INDEX ON plans (name); ALTER TABLE users ALTER age TYPE positive`,
			refuses("UPDATE public.users SET age = 0"),
		},
		"a trigger is split": {
			`DROP TRIGGER written ON users; CREATE TRIGGER added AFTER INSERT ON users` + audited + `CREATE TRIGGER changed AFTER UPDATE ON users` + audited,
			auditedOnce("UPDATE public.users SET age = 2"),
		},
		"two triggers are merged under the name of one": {
			`DROP TRIGGER changed ON plans; DROP TRIGGER added ON plans; CREATE TRIGGER added AFTER INSERT OR UPDATE ON plans` + audited,
			auditedOnce("UPDATE public.plans SET name = name"),
		},
		"a trigger is redefined to cover another": {
			`DROP TRIGGER changed ON plans; CREATE OR REPLACE TRIGGER added AFTER INSERT OR UPDATE ON plans` + audited,
			auditedOnce("UPDATE public.plans SET name = name"),
		},
		"a trigger's successor opens the window": {
			`CREATE TRIGGER changed AFTER UPDATE ON users` + audited + `DROP TRIGGER written ON users`,
			auditedOnce("UPDATE public.users SET age = 2"),
		},
		"a check is split": {
			`ALTER TABLE users DROP CONSTRAINT sane; ALTER TABLE users ADD CHECK (code > 0); ALTER TABLE users ADD CHECK (age > 0)`,
			refuses("UPDATE public.users SET age = 0"),
		},
		"an old primary key stays unique": {
			`ALTER TABLE users DROP CONSTRAINT users_pkey; ALTER TABLE users ADD PRIMARY KEY (code); ALTER TABLE users ADD UNIQUE (id)`,
			refuses("INSERT INTO public.users VALUES (1, 2, 2, 'free')"),
		},
		"NOT NULL becomes a check": {
			`ALTER TABLE users ALTER code DROP NOT NULL; ALTER TABLE users ADD CHECK (code IS NOT NULL OR age < 1)`,
			refuses("UPDATE public.users SET code = NULL"),
		},
		"a check becomes NOT NULL": {
			`ALTER TABLE users DROP CONSTRAINT planned; ALTER TABLE users ALTER plan SET NOT NULL`,
			refuses("UPDATE public.users SET plan = NULL"),
		},
		"a check becomes a foreign key": {
			`ALTER TABLE users DROP CONSTRAINT planned; ALTER TABLE users ADD FOREIGN KEY (plan) REFERENCES plans`,
			refuses("UPDATE public.users SET plan = 'gold'"),
		},
	})
}

func TestAFillKeepsItsPlaceInASwap(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
		CREATE DOMAIN word AS text CONSTRAINT short CHECK (length(VALUE) < 3);
		CREATE TABLE users (id integer PRIMARY KEY, age integer CONSTRAINT adult CHECK (age > 17), nick word);`)
	for _, lines := range [][]string{
		{"DropCheck on=users.adult", "FillColumn on=users.age expr=0", "AddCheck in=users name=adult expr='age >= 0'"},
		{"DropCheck on=users.adult", "FillColumn on=users.age expr=0", "AddNotNull on=users.age"},
		{"DropCheck on=word.short", "FillColumn on=users.nick expr='''long'''", "AddCheck in=word name=short expr='length(VALUE) < 9'"},
	} {
		h, window := extended(t, base, lines...)
		for _, options := range []emit.Options{{Envelope: emit.Independent}, {Online: true}} {
			db.build(base)
			db.exec("INSERT INTO users VALUES (1)")
			script := migration(t, h, window, options)
			db.psql(script)
			warns := slices.ContainsFunc(script.Advisories, func(a diag.Advisory) bool {
				return a.Code == emit.NoOnlineForm && strings.HasPrefix(a.Message, "FillColumn")
			})
			if warns != options.Online {
				t.Errorf("a warning that the fill blocks is %v for:\n%s", warns, script.Text())
			}
		}
	}
}
