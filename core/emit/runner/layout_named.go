package runner

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// The layouts that are recognized by file names alone.

var (
	// golang-migrate runs a file of any extension, but only SQL's are a sign of it.
	golangMigrateFile = text.Pattern(`^\d+_[^/]*\.(up|down)\.[^/]*$`)
	reversibleFile    = text.Pattern(`^\d+_[^/]*\.(up|down)\.(sql|pgsql|psql)$`)
	numberedFile      = text.Pattern(`^\d+_[^/]*\.sql$`)
	dieselFile        = text.Pattern(`^[^/]+/(up|down)\.sql$`)
	dieselUp          = text.Pattern(`^[^/]+/up\.sql$`)
	prismaFile        = text.Pattern(`^[^/]+/migration\.sql$`)
	postgratorFile    = text.Pattern(`^\d+\.(do|undo)(\.[^/]*)?\.sql$`)
	pairedFile        = text.Pattern(`(?i)^(.*)[._-](up|down)\.sql$`)
	prismaProvider    = text.Pattern(`(?m)^provider\s*=\s*"(\w+)"`)
	// The Supabase CLI skips the first file that its early versions wrote.
	supabaseInit = text.Pattern(`^(\d{14})_init\.sql$`)
)

// ups returns the matching files, except those whose first group is the word down. It marks them all as known.
func (f *folder) ups(pattern matcher, down string) []string {
	files := f.matching(pattern)
	f.markKnown(files...)
	return slices.DeleteFunc(files, func(file string) bool { return pattern().FindStringSubmatch(file)[1] == down })
}

// isSqlx tells sqlx's folder from golang-migrate's: only sqlx also runs numbered files that have no direction.
func (f *folder) isSqlx() bool {
	if !slices.ContainsFunc(f.matching(numberedFile), func(file string) bool { return !reversibleFile().MatchString(file) }) {
		return f.inProjectOf("Cargo.toml", "go.mod")
	}
	return !f.inProjectOf("go.mod", "Cargo.toml")
}

// inProjectOf reports whether the nearest folder, from this one up, that has one of two files has the first.
func (f *folder) inProjectOf(wanted, other string) bool {
	for dir := f.dir; !exists(filepath.Join(dir, other)) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, wanted)) {
			return true
		}
	}
	return false
}

func (f *folder) firstReversible() string {
	return cmp.Or(first(f.matchingWith(".up.", reversibleFile)), first(f.matchingWith(".down.", reversibleFile)))
}

func golangMigrateSign(f *folder) string {
	if file := f.firstReversible(); file != "" && !f.isSqlx() {
		return file
	}
	return ""
}

func sqlxSign(f *folder) string {
	if file := f.firstReversible(); file != "" && f.isSqlx() {
		return file
	}
	return ""
}

// refuseWrongCase refuses a name such as 1_a.UP.sql, which some runners skip, and sqlx runs even if it is a down.
func (f *folder) refuseWrongCase() error {
	for _, file := range f.files {
		if lower := strings.ToLower(file); lower != file && reversibleFile().MatchString(lower) && !reversibleFile().MatchString(file) {
			return diag.Refuse(BadFolder, "%s is named like a migration, and its runner knows .up.sql and .down.sql only in lower case", f.show(file)).
				WithHint("rename it, or leave it out with --exclude")
		}
	}
	return nil
}

func listGolangMigrate(f *folder) ([]entry, error) {
	if err := f.refuseWrongCase(); err != nil {
		return nil, err
	}
	return f.byUniqueNumber(f.ups(golangMigrateFile, "down"))
}

func listSqlx(f *folder) ([]entry, error) {
	if err := f.refuseWrongCase(); err != nil {
		return nil, err
	}
	files := f.matching(numberedFile)
	f.markKnown(files...)
	return f.byUniqueNumber(slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, ".down.sql") }))
}

func listPostgrator(f *folder) ([]entry, error) {
	return f.byUniqueNumber(f.ups(postgratorFile, "undo"))
}

// listDiesel goes by the text before the first underscore, without its dashes.
func listDiesel(f *folder) ([]entry, error) {
	version := func(file string) string {
		before, _, _ := strings.Cut(path.Dir(file), "_")
		return strings.ReplaceAll(before, "-", "")
	}
	files := f.ups(dieselFile, "down")
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(version(a), version(b)) })
	return entries(files), nil
}

func prismaSign(f *folder) string { return first(f.matchingWith("/migration.", prismaFile)) }

func listPrisma(f *folder) ([]entry, error) {
	const lock = "migration_lock.toml"
	if match := prismaProvider().FindStringSubmatch(f.optionalText(lock)); match != nil && !isPostgres(match[1]) {
		return nil, f.otherDialect(lock, match[1])
	}
	f.markKnown(f.matching(dieselFile)...) // down.sql, which Prisma's manual suggests keeping there
	return entries(f.matching(prismaFile)), nil
}

func supabaseSign(f *folder) string {
	if filepath.Base(f.dir) == "migrations" && (filepath.Base(filepath.Dir(f.dir)) == "supabase" || strings.Contains(f.optionalText("../config.toml"), "project_id")) {
		return first(f.matching(numberedFile))
	}
	return ""
}

func listSupabase(f *folder) ([]entry, error) {
	files := f.matching(numberedFile)
	if match := supabaseInit().FindStringSubmatch(first(files)); match != nil && match[1] < "20211209000000" {
		files = files[1:]
	}
	return entries(files), f.refuseDownFiles(files)
}

// pairedSign finds a folder in which every file is named NAME.up.sql or NAME.down.sql, or so with _ or -, and no down lacks its up.
func pairedSign(f *folder) string {
	files, ups := f.topSQL(), map[string]bool{}
	var downs []string
	for _, file := range files {
		switch match := pairedFile().FindStringSubmatch(file); {
		case match == nil:
			return ""
		case strings.EqualFold(match[2], "up"):
			ups[match[1]] = true
		default:
			downs = append(downs, match[1])
		}
	}
	if len(downs) == 0 || slices.ContainsFunc(downs, func(name string) bool { return !ups[name] }) {
		return ""
	}
	return files[0]
}

func listPaired(f *folder) ([]entry, error) {
	files := slices.DeleteFunc(f.topSQL(), func(file string) bool { return !pairedFile().MatchString(file) })
	f.markKnown(files...)
	return f.inPlainOrder(slices.DeleteFunc(files, func(file string) bool { return strings.EqualFold(pairedFile().FindStringSubmatch(file)[2], "down") }))
}

// pairedUp ends a statement at the line with which Migratus separates them.
func pairedUp(s *script) error {
	s.Text = strings.ReplaceAll(s.Text, "\n--;;\n", "\n;\n")
	return nil
}

func listPlain(f *folder) ([]entry, error) {
	files := f.sql()
	if f.options.Runner != "" {
		listed, _ := f.inPlainOrder(files) // naming the runner resolves any ambiguity
		return listed, nil
	}
	if err := cmp.Or(f.refuseChangelogAbove(), f.refuseDownFiles(files), f.refuseBesideMigrations(files), f.refuseArchive(files), f.refuseYearLast(files)); err != nil {
		return nil, err
	}
	listed, err := f.inPlainOrder(files)
	return listed, cmp.Or(err, f.refuseInnerNumbers(listed), f.refuseLaterDependency(listed))
}

// refuseBesideMigrations refuses a folder that has numbered files in a subfolder named migrations, and other SQL outside it.
func (f *folder) refuseBesideMigrations(files []string) error {
	isMigration := func(file string) bool {
		return path.Base(path.Dir(file)) == "migrations" && leadingNumber(path.Base(file)) != ""
	}
	inside := slices.IndexFunc(files, isMigration)
	if inside < 0 {
		return nil
	}
	dir := path.Dir(files[inside])
	if outside := slices.IndexFunc(files, func(file string) bool { return !strings.HasPrefix(file, dir+"/") }); outside >= 0 {
		return diag.Refuse(BadFolder, "%s lies outside %s, and has no place in the order of its migrations", f.show(files[outside]), f.show(dir)).
			WithHint("name %s as the source, with any other files before or after it", f.show(dir))
	}
	return nil
}

var archiveFolder = text.Pattern(`(?i)(?:^|/)(_*(?:archived?|archives|old|backups?|bak|legacy|deprecated|obsolete|squashed|unused|disabled|drafts?)(?:[_-]migrations)?)/`)

// refuseArchive refuses a subfolder of files that were set aside, which would otherwise run among or after those that replaced them.
func (f *folder) refuseArchive(files []string) error {
	for _, file := range files {
		if match := archiveFolder().FindStringSubmatch(file); match != nil {
			return diag.Refuse(BadFolder, "%s is in a folder whose files seem to be set aside", f.show(file)).
				WithHint("leave them out with --exclude %s; if they run, name the folders as sources in order, or say --runner none to go by name", match[1])
		}
	}
	return nil
}
