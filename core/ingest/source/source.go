// Package source gathers the SQL that an import reads: files, standard input, folders of migrations, and what psql would include.
package source

import (
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/runner"
)

// Source is SQL that runs in one session.
type Source struct {
	Name, Text string
	// Live marks the DDL that describes a server's catalog.
	Live bool
	// Runner is the one that applies it, if that is known.
	Runner runner.Name
	// MayBeDown says that it is from a folder whose runner is not known.
	MayBeDown bool
	// Continues keeps the session of the source before, as an included file does.
	Continues bool
	// Inherits, InTransaction and CommitLines are as in runner.Script.
	Inherits      runner.Carryover
	InTransaction bool
	CommitLines   []int
	// Await, if set, waits for a Text that is still being fetched. The sources before it are read meanwhile.
	Await func() string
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
