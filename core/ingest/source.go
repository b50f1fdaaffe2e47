package ingest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/text"
)

// Read reads files, standard input for "-", and folders of migrations, of which it keeps the up parts.
// Relative paths start from dir.
func Read(dir string, names ...string) ([]Source, error) {
	r := &reader{dir: dir}
	for _, name := range names {
		if err := r.read(name); err != nil {
			return nil, err
		}
	}
	return r.sources, nil
}

func (r *reader) read(name string) error {
	if name == "-" {
		content, err := text.Read(name)
		if err != nil {
			return err
		}
		if strings.TrimSpace(content) == "" { // read as an empty schema, it would drift to dropping everything
			return diag.Refuse(text.Unreadable, "standard input is empty").WithHint("see whether the command before the pipe has failed")
		}
		return r.add(Source{Name: "standard input", Text: content}, nil)
	}
	if info, err := os.Stat(r.path(name)); err != nil || !info.IsDir() {
		return r.file(name, nil)
	}
	files, err := migrationsIn(os.DirFS(r.path(name)), name)
	for ; err == nil && len(files) > 0; files = files[1:] {
		err = r.file(filepath.Join(name, files[0]), nil)
	}
	return err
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
