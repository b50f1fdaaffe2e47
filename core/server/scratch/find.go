package scratch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// The codes of this package's refusals.
const (
	NoServer     diag.Code = "no-postgres-server"
	Unreachable  diag.Code = "postgres-unreachable"
	StartFailed  diag.Code = "postgres-start-failed"
	ScriptFailed diag.Code = "script-failed"
)

// Installation is a set of PostgreSQL programs on this machine.
type Installation struct {
	Bin   string
	Major int
}

const oldest = 14

// packagedBins are where packages put servers, most of them off PATH.
var packagedBins = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// Find returns the installation that PG_BIN names, or else the newest one.
func Find() (Installation, error) {
	if named := os.Getenv("PG_BIN"); named != "" {
		if found, ok := examine(named); ok {
			return found, nil
		}
		return Installation{}, diag.Refuse(NoServer, "PG_BIN names %q, which holds no working server of PostgreSQL %d or later", named, oldest).
			WithHint("set PG_BIN to the folder that holds initdb, postgres, psql and pg_dump")
	}
	var newest Installation
	for _, bin := range candidates() {
		if found, ok := examine(bin); ok && found.Major > newest.Major {
			newest = found
		}
	}
	if newest.Bin == "" {
		return newest, diag.Refuse(NoServer, "this needs a server of PostgreSQL %d or later, and none is installed", oldest).
			WithHint("install one (apt install postgresql, brew install postgresql@17), or set PG_BIN to the folder that holds initdb")
	}
	return newest, nil
}

func candidates() []string {
	var bins []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		if err == nil {
			bins = append(bins, filepath.Dir(initdb))
		}
	}
	for _, pattern := range packagedBins {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		bins = append(bins, matches...)
	}
	if home, err := os.UserHomeDir(); err == nil {
		bins = append(bins, filepath.Join(home, ".cache/retrofit/postgres/bin")) // where the Makefile installs one
	}
	slices.Sort(bins)
	return slices.Compact(bins)
}

var majorVersion = text.Pattern(`\(PostgreSQL\) (\d+)`)

func examine(bin string) (Installation, bool) {
	initdb, err := filepath.EvalSymlinks(filepath.Join(bin, "initdb"))
	if err != nil {
		return Installation{}, false
	}
	bin, err = filepath.Abs(filepath.Dir(initdb))
	if err != nil {
		return Installation{}, false
	}
	banner, err := exec.Command(filepath.Join(bin, "postgres"), "--version").Output()
	match := majorVersion().FindSubmatch(banner)
	if err != nil || match == nil {
		return Installation{}, false
	}
	major, err := strconv.Atoi(string(match[1]))
	return Installation{Bin: bin, Major: major}, err == nil && major >= oldest
}
