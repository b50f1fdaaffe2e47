package ingest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/schema"
)

// Reader gathers sources from files, standard input and folders of migrations, as their runners would apply them.
type Reader struct {
	// Dir is where relative paths start.
	Dir     string
	Options runner.ReadOptions

	Sources    []Source
	Advisories []diag.Advisory

	// files are those that were named one by one, and variables psql's, in the session that is being read.
	files     []string
	variables runner.Vars
}

func (r *Reader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// Read adds a file, a folder, or standard input for "-".
func (r *Reader) Read(name string) error {
	if err := r.Options.Check(); err != nil {
		return err
	}
	read, err := r.migrations(name)
	if err != nil {
		return err
	}
	r.Advisories = append(r.Advisories, read.Advisories...)
	for _, script := range read.Scripts {
		if !script.Continues {
			r.variables = nil
		}
		if err := r.add(Source{Name: script.Name, Text: script.Text, Continues: script.Continues, Runner: read.Runner, MayBeDown: read.MayHoldDowns}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Check refuses what is wrong with the sources taken together.
func (r *Reader) Check() error { return runner.RefuseDowns(r.files, r.Options) }

func (r *Reader) migrations(name string) (*runner.Migrations, error) {
	if name == "-" {
		content, err := text.Read(name)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(content) == "" { // read as an empty schema, it would drift to dropping everything
			return nil, diag.Refuse(text.Unreadable, "standard input is empty").WithHint("see whether the command before the pipe has failed")
		}
		return runner.ReadFile("standard input", r.path("-"), content, r.Options)
	}
	if info, err := os.Stat(r.path(name)); err == nil && info.IsDir() {
		return runner.ReadFolder(name, r.path(name), r.Options)
	}
	if r.Options.Excludes(name) {
		return &runner.Migrations{}, nil
	}
	r.files = append(r.files, filepath.ToSlash(name))
	content, err := text.ReadAs(name, r.path(name))
	if err != nil {
		return nil, err
	}
	return runner.ReadFile(name, r.path(name), content, r.Options)
}

var dumpVersion = text.Pattern(`-- Dumped from database version (\d+)`)

func (s Source) head() string { return s.Text[:min(len(s.Text), 400)] }

// IsDump reports whether pg_dump wrote the source.
func (s Source) IsDump() bool { return strings.Contains(s.head(), "-- PostgreSQL database dump") }

// DumpedFrom returns the major version of the server that a dump is of, and 0 for another source.
func (s Source) DumpedFrom() int {
	match := dumpVersion().FindStringSubmatch(s.head())
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi(match[1]) // too many digits give the greatest number
	return version
}

// refuseEmptied refuses a folder of an unknown runner that ends with every table dropped, as it would if its downs had run too.
func (im *importer) refuseEmptied() {
	hasTables := func(home *schema.Element) bool { return len(im.Children(home.ID, schema.KindTable)) > 0 }
	if im.doubtfulDrop.File == "" || slices.ContainsFunc(im.Children(0, schema.KindSchema), hasTables) {
		return
	}
	panic(failure{diag.Refuse(runner.BadFolder, "the folder's files drop every table that they make, so some of them seem to take migrations back").At(im.doubtfulDrop).
		WithHint("leave those out with --exclude; if they are meant to run, say so with --runner none")})
}
