package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/syntax"
)

// deploy runs migrate --target for the target that is named as a database is, in lower case, and applies the script.
func deploy(ts script, args []string) error {
	if err := ts.Exec("retrofit", append([]string{"migrate", "--target", strings.ToLower(args[0])}, args[1:]...)...); err != nil {
		return err
	}
	sql, remarks := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	_, err := database(ts, args[0]).Psql(context.Background(), sql)
	fmt.Fprint(ts.Stdout(), sql)
	fmt.Fprint(ts.Stderr(), remarks)
	if err != nil {
		fmt.Fprintln(ts.Stderr(), err)
	}
	return err
}

// deployLoop deploys to one database many times, each from the state that a file of SQL gives it.
type deployLoop struct {
	ts             script
	draft          *core.Draft
	target, url    string
	setup, outcome string
	options        core.DeployOptions
}

// newDeployLoop takes DB SETUP OUTCOME [--online] [--independent] [--repair] [--phase PHASE --release NAME] [--down [OPID]].
// OUTCOME is a file with a query.
func newDeployLoop(ts script, args []string) *deployLoop {
	ts.Check(os.WriteFile(ts.MkAbs("retrofit.toml"), []byte(strings.ReplaceAll(ts.ReadFile("retrofit.toml"), "${"+args[0]+"}", ts.Getenv(args[0]))), 0o644))
	draft, err := core.Open(context.Background(), core.Options{Dir: ts.MkAbs(".")})
	ts.Check(err)
	t := &deployLoop{ts: ts, draft: draft.SelectAll(), target: strings.ToLower(args[0]), url: ts.Getenv(args[0]), setup: ts.ReadFile(args[1]), outcome: ts.ReadFile(args[2])}
	t.options.Online = slices.Contains(args, "--online")
	t.options.Repair = slices.Contains(args, "--repair")
	if slices.Contains(args, "--independent") {
		t.options.Envelope = emit.Independent
	}
	if at := slices.Index(args, "--down"); at >= 0 {
		t.options.Down, t.options.From = true, args[at+1:min(at+2, len(args))]
	}
	if at := slices.Index(args, "--phase"); at >= 0 {
		t.options.Phase, t.options.Release = core.Phase(args[at+1]), args[at+3]
	}
	return t
}

// run sends statements one by one, and then drops the connection. It returns the last one's first value.
func (t *deployLoop) run(statements ...string) (value string, _ error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, t.url)
	t.ts.Check(err)
	defer conn.Close(ctx)
	// The server may take a moment to end the transaction of a connection that is gone.
	defer conn.Exec(ctx, "ROLLBACK") //nolint:errcheck // there may be none
	for _, sql := range statements {
		results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
		if err != nil {
			return "", fmt.Errorf("%w\n%s", err, sql)
		}
		if last := results[len(results)-1]; len(last.Rows) > 0 {
			value = string(last.Rows[0][0])
		}
	}
	return value, nil
}

func (t *deployLoop) must(statements ...string) string {
	value, err := t.run(statements...)
	t.ts.Check(err)
	return value
}

func (t *deployLoop) script() (statements []string) {
	deployment, err := t.draft.MigrateTarget(context.Background(), t.target, t.options)
	t.ts.Check(err)
	return t.split(deployment.Script.Text())
}

func (t *deployLoop) split(sql string) (statements []string) {
	start := 0
	for stmt, err := range syntax.Statements(sql) {
		t.ts.Check(err)
		statements, start = append(statements, sql[start:stmt.End]), stmt.End
	}
	return statements
}

func (t *deployLoop) reset() {
	t.must(append([]string{"DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC"}, t.split(t.setup)...)...)
}

// footprint is what a script has committed: its ledger, and every relation and constraint.
const footprint = `SELECT concat((SELECT string_agg(relname || ' ' || coalesce(indisvalid::text, ''), ', ' ORDER BY relname) FROM pg_class LEFT JOIN pg_index ON indexrelid = oid
    WHERE relnamespace = 'public'::regnamespace), (SELECT string_agg(conname || ' ' || convalidated, ', ' ORDER BY conname) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace AND contype <> 'n'))`

// finish deploys what is left, and describes the end.
func (t *deployLoop) finish() string {
	t.must(t.script()...)
	if left := t.script(); left != nil {
		t.ts.Fatalf("a finished deploy has more to run:\n%s", strings.Join(left, ""))
	}
	return t.must(footprint) + "\n" + t.must(t.outcome)
}

var killStride = flag.Int("kill-stride", 11, "kill a deploy at one in this many of its points; 1 tries them all")

// killEach stops a deploy after its statements in turn, and requires that the same command then ends as an unbroken deploy does.
func killEach(ts script, args []string) error {
	t := newDeployLoop(ts, args)
	t.reset()
	whole := t.script()
	want, open, point := t.finish(), false, 0
	for n, sql := range whole {
		open = strings.HasSuffix(sql, "\nBEGIN;") || open && !strings.HasSuffix(sql, "\nCOMMIT;")
		// A kill inside a transaction is one before it, so the last statement there stands for them all.
		if open && !strings.HasSuffix(whole[n+1], "\nCOMMIT;") {
			continue
		}
		point++
		if point%*killStride != 0 {
			continue
		}
		t.reset()
		t.must(whole[:n+1]...)
		if got := t.finish(); got != want {
			return fmt.Errorf("killed after:\n%s\nit ends with\n%s\nand unbroken with\n%s", sql, got, want)
		}
	}
	fmt.Fprintln(ts.Stdout(), want)
	return nil
}

// race runs one script three times at once, and requires that the next deploy ends as a lone one does.
func race(ts script, args []string) error {
	t := newDeployLoop(ts, args)
	t.reset()
	want := t.finish()
	for range 3 {
		t.reset()
		whole := t.script()
		var deploys sync.WaitGroup
		failures := make([]error, 3)
		for i := range failures {
			deploys.Go(func() { _, failures[i] = t.run(whole...) })
		}
		deploys.Wait()
		if through := slices.DeleteFunc(failures, func(err error) bool { return err != nil }); len(through) > 1 {
			return fmt.Errorf("%d deploys ran to their end", len(through))
		}
		if got := t.finish(); got != want {
			return fmt.Errorf("deploys at once end with\n%s\nand one alone with\n%s", got, want)
		}
	}
	fmt.Fprintln(ts.Stdout(), want)
	return nil
}
