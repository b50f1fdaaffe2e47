package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"example.com/retrofit/core/server/scratch"
	"example.com/retrofit/core/server/scratch/pgtest"
)

type script = *testscript.TestScript

// scriptDatabases finds a *scratch.Database by its URL.
var scriptDatabases sync.Map

// scriptCommands are what scenarios have besides testscript's own. A FILE may be stdout or stderr.
var scriptCommands = map[string]func(script, bool, []string){
	"exits":    command(2, "exits CODE PROGRAM [ARG...]", exits),
	"git":      command(1, "git ARG...", func(ts script, args []string) error { return ts.Exec("git", args...) }),
	"db":       command(1, "db NAME...", newDatabases),
	"psql":     command(2, "psql DB FILE... | psql DB -c SQL", psql),
	"deploy":   command(1, "deploy DB [FLAG...]", deploy),
	"killeach": command(3, "killeach DB SETUP OUTCOME [FLAG...]", killEach),
	"race":     command(3, "race DB SETUP OUTCOME [FLAG...]", race),
	"rows":     command(2, "rows DB SQL [ROW...]", rows),
	"pgdump":   command(1, "pgdump DB [FLAG...]", pgdump),
	"samedump": command(2, "samedump DB DB [FLAG...]", samedump),
	"capture":  command(2, "capture VAR REGEXP [FILE]", capture),
	"opid":     command(1, "opid VAR [REGEXP [FILE]]", opid),
	"replace":  command(3, "replace FILE REGEXP TEXT", replace),
	"resave":   command(2, "resave FILE crlf|cr|bom|utf16|unterminated...", resave),
}

func command(least int, usage string, run func(script, []string) error) func(script, bool, []string) {
	return func(ts script, negated bool, args []string) {
		if len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		err := run(ts, args)
		if !negated {
			ts.Check(err)
		} else if err == nil {
			ts.Fatalf("unexpected success")
		}
	}
}

func exits(ts script, args []string) error {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = failure.ExitCode(), nil
	}
	if err == nil && strconv.Itoa(code) != args[0] {
		err = fmt.Errorf("exit code %d, want %s", code, args[0])
	}
	return err
}

// newDatabases makes empty databases, and puts each one's URL in the variable of its name.
func newDatabases(ts script, names []string) error {
	cluster, err := pgtest.Shared()
	ts.Check(err)
	for _, name := range names {
		db, err := cluster.NewDatabase(context.Background())
		ts.Check(err)
		ts.Setenv(name, db.URL)
		scriptDatabases.Store(db.URL, db)
	}
	return nil
}

func database(ts script, name string) *scratch.Database {
	db, found := scriptDatabases.Load(ts.Getenv(name))
	if !found {
		ts.Fatalf("no database %s: make it with db %[1]s", name)
	}
	return db.(*scratch.Database)
}

func psql(ts script, args []string) error {
	var sql []string
	if args[1] == "-c" {
		sql = args[2:]
	} else {
		for _, file := range args[1:] {
			sql = append(sql, ts.ReadFile(file))
		}
	}
	selected, err := database(ts, args[0]).Psql(context.Background(), strings.Join(sql, "\n"))
	fmt.Fprint(ts.Stdout(), selected)
	if err != nil {
		fmt.Fprintln(ts.Stderr(), err)
	}
	return err
}

// rows requires that a query gives exactly these rows, with | between columns.
func rows(ts script, args []string) error {
	selected, err := database(ts, args[0]).Psql(context.Background(), args[1])
	ts.Check(err)
	if got, want := strings.TrimSuffix(selected, "\n"), strings.Join(args[2:], "\n"); got != want {
		return fmt.Errorf("got rows:\n%s\nwant:\n%s", got, want)
	}
	return nil
}

func dump(ts script, name string, flags []string) string {
	if len(flags) == 0 {
		flags = []string{"--schema-only"}
	}
	dumped, err := database(ts, name).Dump(context.Background(), flags...)
	ts.Check(err)
	return dumped
}

func pgdump(ts script, args []string) error {
	_, err := fmt.Fprint(ts.Stdout(), dump(ts, args[0], args[1:]))
	return err
}

// generatedNotNull is a name that PostgreSQL 18 chooses and keeps across renames. The scenarios' logs are for 17, which has none.
var generatedNotNull = regexp.MustCompile(`CONSTRAINT \w+_not_null NOT NULL`)

func samedump(ts script, args []string) error {
	of := func(name string) string {
		return generatedNotNull.ReplaceAllString(dump(ts, name, args[2:]), "NOT NULL")
	}
	if diff := udiff.Unified(args[0], args[1], of(args[0]), of(args[1])); diff != "" {
		return errors.New(diff)
	}
	return nil
}

// capture sets a variable to the first group of the last match.
func capture(ts script, args []string) error {
	file := append(args, "stdout")[2]
	matches := regexp.MustCompile("(?m)"+args[1]).FindAllStringSubmatch(ts.ReadFile(file), -1)
	if matches == nil {
		return fmt.Errorf("no match for %#q in %s", args[1], file)
	}
	last := matches[len(matches)-1]
	ts.Setenv(args[0], last[min(1, len(last)-1)])
	return nil
}

// opid sets a variable to the id of the last op whose line matches.
func opid(ts script, args []string) error {
	args = append(args, []string{"", "", "schema/public.oplog"}[len(args):]...)
	wanted, head := regexp.MustCompile(args[1]), regexp.MustCompile(`^\w+\(([0-9a-f]{12})`)
	err := fmt.Errorf("no op matches %#q in %s", args[1], args[2])
	for line := range strings.Lines(ts.ReadFile(args[2])) {
		if id := head.FindStringSubmatch(line); id != nil && wanted.MatchString(line) {
			ts.Setenv(args[0], id[1])
			err = nil
		}
	}
	return err
}

// replace edits a file. In TEXT, \n is a line end and $1 a group.
func replace(ts script, args []string) error {
	pattern, content := regexp.MustCompile("(?m)"+args[1]), ts.ReadFile(args[0])
	if !pattern.MatchString(content) {
		return fmt.Errorf("no match for %#q in %s", args[1], args[0])
	}
	return os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(content, strings.ReplaceAll(args[2], `\n`, "\n"))), 0o666)
}

// resave writes a file again as other editors would.
func resave(ts script, args []string) (err error) {
	content := ts.ReadFile(args[0])
	for _, form := range args[1:] {
		switch form {
		case "crlf":
			content = strings.ReplaceAll(content, "\n", "\r\n")
		case "cr":
			content = strings.ReplaceAll(content, "\n", "\r")
		case "bom":
			content = "\ufeff" + content
		case "unterminated":
			content = strings.TrimRight(content, "\r\n")
		case "utf16":
			content, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
			ts.Check(err)
		default:
			ts.Fatalf("unknown form %s", form)
		}
	}
	return os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o666)
}
