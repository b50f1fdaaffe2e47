package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/pgsql/syntax"
)

// TestLayouts reads each folder of testdata/layouts.txtar. Its file want has options, as "var: a=b", "exclude: x",
// "runner: y" and "read: subfolder", and then what comes of it: the layout, the statements in order with their
// files and lines, and the warnings; or the refusal.
func TestLayouts(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/layouts.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	for _, file := range archive.Files {
		path := filepath.Join(root, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		// A line of the archive cannot look like the start of one of its files, so such a line is written with ~~.
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(string(file.Data), "~~", "--")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range archive.Files {
		if dir, name := filepath.Split(file.Name); strings.HasPrefix(name, "want") {
			t.Run(file.Name, func(t *testing.T) { checkLayout(t, filepath.Join(root, dir), string(file.Data)) })
		}
	}
}

func checkLayout(t *testing.T, dir, expectation string) {
	options, name, want := runner.ReadOptions{Vars: runner.Vars{}}, ".", ""
	for line := range strings.Lines(expectation) {
		switch word, value, _ := strings.Cut(strings.TrimSpace(line), ": "); word {
		case "var":
			variable, given, _ := strings.Cut(value, "=")
			options.Vars[variable] = given
		case "exclude":
			options.Exclude = append(options.Exclude, value)
		case "runner":
			options.Runner = runner.Name(value)
		case "read":
			name = value
		default:
			want += line
		}
	}
	read, err := runner.ReadFolder(name, filepath.Join(dir, name), options)
	if err != nil {
		if got := err.Error(); !strings.HasPrefix(want, string(diag.From(err).Code)) || !strings.HasPrefix(got, strings.TrimSpace(want)) || diag.From(err).Hint == "" {
			t.Errorf("got %s, want %s", got, want)
		}
		return
	}
	if diff := cmp.Diff(want, describe(t, read)); diff != "" {
		t.Error(diff)
	}
}

func describe(t *testing.T, read *runner.Migrations) string {
	got := string(read.Runner) + "\n"
	for _, script := range read.Scripts {
		stmts, err := syntax.Split(script.Text)
		if err != nil {
			t.Fatal(err)
		}
		for _, stmt := range stmts {
			if script.Continues {
				got += "+"
			}
			got += diag.Place{File: script.Name, Line: stmt.Line}.String() + " " + strings.NewReplacer("\n", `\n`, "\r", "").Replace(stmt.Text) + "\n"
		}
	}
	for _, advisory := range read.Advisories {
		if advisory.Level == diag.LevelWarning {
			got += "warning " + advisory.Message + "\n"
		}
	}
	return got
}

func TestTablesAreRecognizedByTheirColumns(t *testing.T) {
	for definition, want := range map[string]bool{
		"goose_db_version": true, "schema_version version": true, "schema_version version minor": false, "schema_version": false,
		"migrations id timestamp name": true, "migrations id species": false, "people id": false,
	} {
		if words := strings.Fields(definition); runner.OwnsTable(words[0], words[1:]) != want {
			t.Errorf("%s: want %v", definition, want)
		}
	}
}
