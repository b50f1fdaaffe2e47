package runner

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// A migration that is not SQL cannot be read, and the schema would be wrong without it.

const codeExtensions = `go|js|cjs|mjs|ts|cts|mts|py|rb|exs|php|sh|rs|cs|java|kt|scala|groovy|clj|edn|fizz`

var (
	numberedCode = text.Pattern(`(^|/)\d+[_.-][^/]*\.(` + codeExtensions + `)$`)
	flywayCode   = text.Pattern(`(^|/)([VU]\d[\d._]*|R)__[^/]*\.(java|kt|scala|groovy|rs|sh|py)$`)
	// folderCode is the entry point of a migration that has a folder of its own.
	folderCode = text.Pattern(`^\d[^/]*/(up|migration|index|main|mod)\.(` + codeExtensions + `)$`)
	// hasuraSteps is a file that holds SQL, or only changes to Hasura's metadata.
	hasuraSteps  = text.Pattern(`^\d[^/]*/up\.yaml$`)
	numberedData = text.Pattern(`^\d+[_.-][^/]*\.(ya?ml|json|xml)$`)
	testFile     = text.Pattern(`(_test\.go|\.(test|spec|d)\.[cm]?[jt]s)$`)
)

func (f *folder) refuseCode(layout *Layout) error {
	file := first(f.where(func(file string) bool { return f.isCode(file, layout) }))
	if layout.Name == "flyway" {
		file = cmp.Or(file, f.flywayClass())
	}
	file = cmp.Or(file, f.programWithoutSQL())
	if file == "" {
		return nil
	}
	return diag.Refuse(BadFolder, "%s is a migration written in code, which cannot be read", f.show(file)).
		WithHint("import the database that the migrations built, by its URL or from its pg_dump; if the file changes no schema, --exclude leaves it out")
}

func (f *folder) isCode(file string, layout *Layout) bool {
	switch {
	case isSQL(file), testFile().MatchString(file):
		return false
	case folderCode().MatchString(file):
		return !slices.ContainsFunc(f.sql(), func(other string) bool { return path.Dir(other) == path.Dir(file) })
	case hasuraSteps().MatchString(file):
		return strings.Contains(f.text(file), "run_sql")
	case layout == &plain && f.options.Runner == "" && numberedData().MatchString(file):
		// It has a place of its own among numbered SQL files, so it is not just one's settings or rows.
		numbered := slices.DeleteFunc(f.topSQL(), func(other string) bool { return leadingNumber(other) == "" })
		return len(numbered) > 0 && !slices.ContainsFunc(numbered, func(other string) bool { return leadingNumber(other) == leadingNumber(file) })
	}
	return numberedCode().MatchString(file) || flywayCode().MatchString(file)
}

// flywayClass returns a migration among the sources that Maven or Gradle put on one class path with this folder's resources, or "".
func (f *folder) flywayClass() (found string) {
	inside := filepath.ToSlash(f.path(first(f.sql())))
	at := strings.LastIndex(inside, "/resources/")
	if at < 0 {
		return ""
	}
	for _, language := range []string{"java", "kotlin", "scala", "groovy"} {
		// Most projects lack some of these folders, and that is no error.
		_ = filepath.WalkDir(filepath.Join(inside[:at], language), func(name string, _ fs.DirEntry, _ error) error {
			file, err := filepath.Rel(f.dir, name)
			if err != nil || !flywayCode().MatchString(filepath.ToSlash(file)) || f.excludesWithFolders(file) {
				return nil
			}
			found = cmp.Or(found, file)
			return fs.SkipAll
		})
	}
	return found
}

// programWithoutSQL returns a migration of db-migrate's that has no file in this folder, or "".
// Those are programs in the folder above sqls, and one may do its work itself.
func (f *folder) programWithoutSQL() string {
	if filepath.Base(f.dir) != "sqls" {
		return ""
	}
	above, _ := os.ReadDir(f.path("..")) // what cannot be listed shows no program
	for _, item := range above {
		name := item.Name()
		up := strings.TrimSuffix(name, path.Ext(name)) + "-up.sql"
		if numberedCode().MatchString(name) && !testFile().MatchString(name) && !exists(f.path(up)) && !f.excludes("../"+name) {
			return "../" + name
		}
	}
	return ""
}

// excludesWithFolders is excludes for a file outside the folder, whose own folders were not tested on the way to it.
func (f *folder) excludesWithFolders(file string) bool {
	for ; filepath.Base(file) != ".." && file != "."; file = filepath.Dir(file) {
		if f.excludes(file) {
			return true
		}
	}
	return false
}
