package ingest

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"example.com/retrofit/core/text"
)

// Read reads files, standard input for "-", and folders of migrations, of which it keeps the up parts.
// Relative paths start from dir.
func Read(dir string, paths ...string) ([]Source, error) {
	var sources []Source
	for _, name := range paths {
		if name == "-" {
			content, err := text.Read(name)
			if err != nil {
				return nil, err
			}
			sources = append(sources, Source{Name: "standard input", Text: upPart(content)})
			continue
		}
		path, files := name, []string{""}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, name)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if files, err = migrationsIn(os.DirFS(path), name); err != nil {
				return nil, err
			}
		}
		for _, file := range files {
			content, err := text.ReadAs(filepath.Join(name, file), filepath.Join(path, file))
			if err != nil {
				return nil, err
			}
			sources = append(sources, Source{Name: filepath.Join(name, file), Text: upPart(content)})
		}
	}
	return sources, nil
}

var dumpVersion = regexp.MustCompile(`-- Dumped from database version (\d+)`)

func (s Source) head() string { return s.Text[:min(len(s.Text), 400)] }

// IsDump reports whether pg_dump wrote the source.
func (s Source) IsDump() bool { return strings.Contains(s.head(), "-- PostgreSQL database dump") }

// DumpedFrom returns the major version of the server that a dump is of, and 0 for another source.
func (s Source) DumpedFrom() int {
	match := dumpVersion.FindStringSubmatch(s.head())
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi(match[1]) // too many digits give the greatest number
	return version
}
