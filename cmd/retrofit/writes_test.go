package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// writingVerbs has a run of every verb that writes files. @Kind stands for the opid of the last op of that kind.
var writingVerbs = []string{
	"import --all-schemas more.sql", "import --force base.sql --allow-sealed-rewrite @Seal", "data capture rows.sql", "drift next.sql --assume likely",
	"op add CreateTable name=c", "op add CreateSchema name=added", "op revert @AddColumn", "op revise @AddColumn name=other", "op revise -i",
	"op remove @AddColumn", "op seal", "op unseal", "op truncate", "reconcile --clean",
	"schema create other db/other.log --scope src", "schema remove spare", "schema move db/deep/public.log", "schema move spare db",
	"schema engine 16", "schema set-default spare", "schema scope add app", "schema scope remove lib",
	"schema ref-tables add b", "schema ref-tables remove a", "model rename linked moved", "model rename plain moved", "model rewrite",
	"migrate --runner golang-migrate --out migrations", "migrate --from @Seal --online --runner flyway --out migrations",
}

const projectFiles = `
-- base.sql --
CREATE TABLE a (n int); CREATE TABLE b (old int);
-- next.sql --
CREATE TABLE a (n int, extra int); CREATE TABLE b (n int); CREATE TABLE d (n int);
-- more.sql --
CREATE SCHEMA x; CREATE TABLE x.t (n int); CREATE TABLE c (n int); INSERT INTO x.t VALUES (1);
-- rows.sql --
INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO a VALUES (3);
-- real/linked.sql --
MODEL (materialized incremental, cursor old); SELECT old FROM __source("public.b")
-- models/plain.sql --
MODEL (); SELECT old FROM __source("public.b")
-- models/reader.sql --
MODEL (); TABLE __ref("linked") UNION TABLE __ref("plain")
`

// projectScript leaves an oplog and a model behind symlinks, and a mode that no umask gives.
const projectScript = `set -e
retrofit import --schema public base.sql; retrofit op seal
retrofit op add RenameColumn on=b.old name=n; retrofit op add CreateIndex in=b columns=n; retrofit op add AddColumn in=a name=extra type=int
retrofit schema ref-tables add a; retrofit schema create spare --scope lib
mv schema/public.oplog real/log; ln -s ../real/log schema/public.oplog; ln -s ../real/linked.sql models/linked.sql
chmod 604 retrofit.toml .gitattributes real/* schema/* models/*`

const forkScript = `set -e
cp real/log base; retrofit op add CreateTable name=one; tail -n 1 real/log > one
cat base > real/log; retrofit op add CreateTable name=two; cat one >> real/log`

// write is one run of a verb, with the project's contents before and after it.
type write struct{ base, line, before, after string }

func writes(t *testing.T) (all []*write) {
	base := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(projectFiles)), base); err != nil {
		t.Fatal(err)
	}
	shell(t, base, projectScript)
	log, _ := os.ReadFile(filepath.Join(base, "real/log")) // contents has read it
	for _, line := range writingVerbs {
		if kind := regexp.MustCompile(`@\w+`).FindString(line); kind != "" {
			_, rest, _ := strings.Cut(string(log[strings.LastIndex(string(log), "\n"+kind[1:]+"("):]), "(")
			line = strings.Replace(line, kind, rest[:12], 1)
		}
		w := &write{base: base, line: line}
		if strings.HasPrefix(line, "reconcile") {
			w.base = w.fresh(t, t.TempDir())
			shell(t, w.base, forkScript)
		}
		w.before = contents(t, w.base)
		dir := w.fresh(t, t.TempDir())
		mustSucceed(t, w.command(dir))
		w.after = contents(t, dir)
		if w.after == w.before {
			t.Fatalf("%s writes nothing", line)
		}
		for _, kept := range []string{" L", " -rw----r--"} {
			if lost := strings.Count(w.before, kept) - strings.Count(w.after, kept); lost > 0 && line != "schema remove spare" {
				t.Errorf("%s loses a link or a mode:\n%s", line, w.after)
			}
		}
		all = append(all, w)
	}
	return all
}

// fresh copies the project to a folder.
func (w *write) fresh(t *testing.T, dir string) string {
	mustSucceed(t, exec.Command("cp", "-RPp", w.base+"/.", dir))
	return dir
}

func (w *write) command(dir string) *exec.Cmd {
	cmd := retrofitIn(dir, w.line)
	cmd.Env = append(os.Environ(), "VISUAL=sed -i.bak s/extra/edited/", "TMPDIR="+filepath.Dir(w.base))
	return cmd
}

// outcome is "old" or "new", as the next command finds the project.
func (w *write) outcome(t *testing.T, dir string) string {
	mustSucceed(t, retrofitIn(dir, "schema list"))
	got := contents(t, dir)
	if got == w.before {
		return "old"
	} else if got != w.after {
		t.Fatalf("%s left:\n%s", w.line, got)
	}
	return "new"
}

func shell(t *testing.T, dir, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	mustSucceed(t, cmd)
}

func mustSucceed(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, said)
	}
}
