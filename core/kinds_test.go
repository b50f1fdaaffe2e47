package core

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// kindExamples make one element of each kind, and then change its definition under the same name. Each may use those before it.
var kindExamples = map[schema.Kind]struct{ create, change string }{
	schema.KindSchema:           {"CREATE SCHEMA s", "ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT ON TABLES TO PUBLIC"},
	schema.KindExtension:        {"CREATE EXTENSION citext VERSION '1.5'", "ALTER EXTENSION citext SET SCHEMA s"},
	schema.KindEnum:             {"CREATE TYPE mood AS ENUM ('a', 'b')", "DROP TYPE mood; CREATE TYPE mood AS ENUM ('b', 'a')"},
	schema.KindEnumValue:        {"ALTER TYPE mood ADD VALUE 'c'", "DROP TYPE mood; CREATE TYPE mood AS ENUM ('c', 'b', 'a')"},
	schema.KindDomain:           {"CREATE DOMAIN d AS integer", "ALTER DOMAIN d SET DEFAULT 1"},
	schema.KindComposite:        {"CREATE TYPE pair AS (a integer, b integer)", "DROP TYPE pair; CREATE TYPE pair AS (b integer, a integer)"},
	schema.KindRange:            {"CREATE TYPE span AS RANGE (subtype = integer)", "DROP TYPE span; CREATE TYPE span AS RANGE (subtype = bigint)"},
	schema.KindFunction:         {"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'", "ALTER FUNCTION f() SECURITY DEFINER"},
	schema.KindProcedure:        {"CREATE PROCEDURE p() LANGUAGE sql AS 'SELECT 1'", "CREATE OR REPLACE PROCEDURE p() LANGUAGE sql AS 'SELECT 2'"},
	schema.KindSequence:         {"CREATE SEQUENCE q", "ALTER SEQUENCE q INCREMENT 2"},
	schema.KindTable:            {"CREATE TABLE t (a integer NOT NULL, b integer NOT NULL, r int4range)", "ALTER TABLE t REPLICA IDENTITY FULL"},
	schema.KindColumn:           {"ALTER TABLE t ADD c integer", "ALTER TABLE t ALTER c SET DEFAULT 1"},
	schema.KindPrimaryKey:       {"ALTER TABLE t ADD CONSTRAINT pk PRIMARY KEY (a)", "ALTER TABLE t DROP CONSTRAINT pk CASCADE, ADD CONSTRAINT pk PRIMARY KEY (a) INCLUDE (b), ADD CONSTRAINT fk FOREIGN KEY (c) REFERENCES t"},
	schema.KindUnique:           {"ALTER TABLE t ADD CONSTRAINT u UNIQUE (c)", "ALTER TABLE t DROP CONSTRAINT u, ADD CONSTRAINT u UNIQUE (c, a)"},
	schema.KindCheck:            {"ALTER TABLE t ADD CONSTRAINT k CHECK (a > 0)", "ALTER TABLE t DROP CONSTRAINT k, ADD CONSTRAINT k CHECK (a > 1)"},
	schema.KindExclusion:        {"ALTER TABLE t ADD CONSTRAINT x EXCLUDE USING gist (r WITH &&)", "ALTER TABLE t DROP CONSTRAINT x, ADD CONSTRAINT x EXCLUDE USING gist (r WITH =)"},
	schema.KindIndex:            {"CREATE INDEX i ON t (c)", "DROP INDEX i; CREATE INDEX i ON t (c DESC)"},
	schema.KindView:             {"CREATE VIEW v AS SELECT a FROM t", "CREATE OR REPLACE VIEW v AS SELECT a FROM t WHERE b > 0"},
	schema.KindMaterializedView: {"CREATE MATERIALIZED VIEW m AS SELECT a FROM t", "DROP MATERIALIZED VIEW m; CREATE MATERIALIZED VIEW m AS SELECT a FROM t WHERE b > 0"},
	schema.KindForeignKey:       {"ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (c) REFERENCES t", "ALTER TABLE t DROP CONSTRAINT fk, ADD CONSTRAINT fk FOREIGN KEY (c) REFERENCES t ON DELETE CASCADE"},
	schema.KindTrigger:          {"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()", "CREATE OR REPLACE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()"},
	schema.KindPolicy:           {"CREATE POLICY y ON t USING (a > 0)", "ALTER POLICY y ON t USING (a > 1)"},
	schema.KindVerbatim:         {"CREATE AGGREGATE total (integer) (sfunc = int4pl, stype = integer)", "CREATE OR REPLACE AGGREGATE total (integer) (sfunc = int4mi, stype = integer)"},
}

// TestEveryKind takes an element of each kind, and a change to it, through import, position, drift and snapshot.
func TestEveryKind(t *testing.T) {
	ok, ctx, db := drafted(t), t.Context(), pgtest.New(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	project := func() *Draft {
		dir := t.TempDir()
		check(os.WriteFile(filepath.Join(dir, "retrofit.toml"), fmt.Appendf(nil, "default_target = \"db\"\n[targets.db]\nurl = %q\n", db.URL), 0o666))
		d := ok(withOps(ok(Open(ctx, Options{Dir: dir})), "CreateSchema public"))
		return ok(d.SetEngine(pgtest.Cluster(t).Major)).SelectAll()
	}
	imported, drifted := project(), project()
	pending := func() (ops int) {
		plan, err := imported.PlanTarget(ctx, PlanOptions{})
		check(err)
		if plan.Drifted() {
			t.Fatalf("the database has no position: %+v", plan.Positions)
		}
		return len(plan.Window)
	}
	requireSnapshots := func() {
		for name, d := range map[string]*Draft{"imported": imported, "drifted": drifted} {
			snapshot, err := d.Snapshot(SnapshotOptions{})
			check(err)
			built := pgtest.New(t)
			built.Exec(snapshot.Text())
			if diff := cmp.Diff(db.Dump(), built.Dump()); diff != "" {
				t.Errorf("the %s project's snapshot differs:\n%s", name, diff)
			}
		}
	}
	for _, changing := range []bool{false, true} {
		for kind := schema.Kind(1); kind.Is(schema.AnyKind); kind <<= 1 {
			example, has := kindExamples[kind]
			if !has {
				t.Fatalf("kindExamples has no %s", kind)
			}
			sql := example.create + ";"
			if changing {
				sql = example.change + ";"
			}
			t.Log(sql)
			check(os.WriteFile(filepath.Join(imported.Root(), "step.sql"), []byte(sql), 0o666))
			imported = ok(imported.Import(ctx, ImportRequest{Sources: []string{"step.sql"}}))
			if pending() == 0 {
				t.Fatal("the database is placed after ops that it lacks")
			}
			db.Exec(sql)
			if n := pending(); n != 0 {
				t.Fatalf("%d ops are still pending", n)
			}
			source, err := drifted.ReadSource(ctx, "db")
			check(err)
			// The database has every op. A change that brings back an earlier state would otherwise be taken for pending ops.
			next, result, err := drifted.Resolve(ctx, source.AgainstHead(), drift.Answers{Assume: drift.AssumeDropAdd})
			check(err)
			if result.InSync() {
				t.Fatal("drift sees no difference")
			}
			drifted = next
			for _, d := range []*Draft{imported, drifted} {
				if !slices.ContainsFunc(slices.Collect(d.History().Catalog.Tree(0)), func(e *schema.Element) bool { return e.Kind == kind }) {
					t.Fatalf("there is no %s in the catalog", kind)
				}
			}
		}
		requireSnapshots()
	}
}
