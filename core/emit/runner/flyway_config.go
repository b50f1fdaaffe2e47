package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
)

// flywayConfig is what a project's configuration says about which migrations run, and where.
type flywayConfig struct {
	DefaultSchema, InitSQL, Environment  string
	Schemas, Locations                   []string
	SQLMigrationSuffixes                 []string
	PlaceholderPrefix, PlaceholderSuffix string
	PlaceholderReplacement               *bool
	// unfollowed names a setting that changes which files run in a way that import does not follow.
	unfollowed string
}

// flywayDefaults are the only values of these settings that import follows.
var flywayDefaults = map[string]string{
	"sqlMigrationPrefix": "V", "repeatableSqlMigrationPrefix": "R", "baselineMigrationPrefix": "B", "undoSqlMigrationPrefix": "U",
	"sqlMigrationSeparator": "__", "target": "latest", "cherryPick": "", "skipDefaultCallbacks": "false",
}

// unfollowedIn returns the first such setting that has another value, or "".
func unfollowedIn[T any](given map[string]T) string {
	for _, name := range slices.Sorted(maps.Keys(flywayDefaults)) {
		if value, isSet := given[name]; isSet && !slices.Contains([]string{flywayDefaults[name], "", "[]"}, fmt.Sprint(value)) {
			return name
		}
	}
	return ""
}

var flywayProperty = text.Pattern(`(?m)^[ \t]*flyway\.(\w+)[ \t]*[=:][ \t]*(.*?)[ \t\r]*$`)

// flywayConfigFile returns the one nearest to a migration, in its folder or above it in the repository; "" if there is none.
func (f *folder) flywayConfigFile(migration string) string {
	for dir := filepath.Dir(migration); ; dir = filepath.Join(dir, "..") {
		for _, name := range []string{"flyway.toml", "flyway.conf", "conf/flyway.toml", "conf/flyway.conf"} {
			if file := filepath.Join(dir, name); exists(f.path(file)) && !f.excludes(file) {
				return file
			}
		}
		if at := f.path(dir); exists(filepath.Join(at, ".git")) || filepath.Dir(at) == at {
			return ""
		}
	}
}

func (f *folder) readFlywayConfig(file string) (config flywayConfig, err error) {
	if filepath.Ext(file) == ".conf" {
		given := map[string]string{}
		for _, match := range flywayProperty().FindAllStringSubmatch(strings.ReplaceAll(f.text(file), "\\\n", ""), -1) {
			given[match[1]] = match[2]
		}
		replaces := !strings.EqualFold(given["placeholderReplacement"], "false")
		return flywayConfig{
			DefaultSchema: given["defaultSchema"], InitSQL: given["initSql"], Schemas: strings.Split(given["schemas"], ","), Locations: strings.Split(given["locations"], ","),
			PlaceholderPrefix: given["placeholderPrefix"], PlaceholderSuffix: given["placeholderSuffix"], PlaceholderReplacement: &replaces, unfollowed: unfollowedIn(given),
			SQLMigrationSuffixes: strings.Fields(strings.ReplaceAll(cmp.Or(given["sqlMigrationSuffixes"], given["sqlMigrationSuffix"]), ",", " ")),
		}, nil
	}
	var whole struct {
		Flyway       flywayConfig
		Environments map[string]flywayConfig
	}
	if toml.Unmarshal([]byte(f.text(file)), &whole) != nil { // its message may quote a password
		return config, diag.Refuse(BadFolder, "%s cannot be read as Flyway's TOML", f.show(file)).WithHint("correct it, or leave it out with --exclude")
	}
	var all struct{ Flyway map[string]any }
	_ = toml.Unmarshal([]byte(f.text(file)), &all) // it has been read once already
	config = whole.Flyway
	config.unfollowed = unfollowedIn(all.Flyway)
	environment := whole.Environments[cmp.Or(config.Environment, "default")]
	config.InitSQL = cmp.Or(environment.InitSQL, config.InitSQL)
	if environment.Schemas != nil {
		config.Schemas = environment.Schemas
	}
	return config, nil
}

// followFlywayConfig has each session start as Flyway's does: with its schemas made, and the default one first on the path.
func (f *folder) followFlywayConfig() error {
	file := f.flywayConfigFile(first(f.sql()))
	if file == "" {
		return nil
	}
	config, err := f.readFlywayConfig(file)
	if err != nil {
		return err
	}
	if f.suffixesMatter(config.SQLMigrationSuffixes) {
		config.unfollowed = "sqlMigrationSuffixes"
	}
	if config.unfollowed != "" {
		return diag.Refuse(BadFolder, "%s sets %s, which import does not follow", f.show(file), config.unfollowed).
			WithHint("import the database that the migrations built; or leave out that file, and those that do not run, with --exclude")
	}
	f.flyway = config
	f.flyway.Locations = f.flywayLocations(file)
	if prefix, suffix := cmp.Or(config.PlaceholderPrefix, "${"), cmp.Or(config.PlaceholderSuffix, "}"); prefix+suffix != "${}" {
		f.placeholder = text.Pattern(regexp.QuoteMeta(prefix) + `([^\n]+?)` + regexp.QuoteMeta(suffix))
	}
	filled := &script{Script: Script{Name: f.show(file), Text: strings.Join(append([]string{config.DefaultSchema}, config.Schemas...), ",")}, folder: f}
	if err := filled.fillEverywhere(f.options.Vars.folded()); err != nil {
		return err
	}
	var sql, names []string
	for name := range strings.SplitSeq(filled.Text, ",") {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(names, name) {
			names, sql = append(names, name), append(sql, "CREATE SCHEMA IF NOT EXISTS "+pgsql.Ident(name)+";")
		}
	}
	if config.InitSQL != "" {
		sql = append(sql, terminated(config.InitSQL))
	}
	f.defaultSchema = first(names)
	if f.defaultSchema != "" {
		sql = append(sql, "SET search_path TO "+strings.Join(slices.Compact([]string{pgsql.Ident(f.defaultSchema), "public"}), ", ")+";")
		f.advisories = append(f.advisories, diag.Note(LayoutRead, "migrations start in schema %s, as %s says", f.defaultSchema, f.show(file)))
	}
	f.opening = Script{Name: f.show(file), Text: strings.Join(sql, " ")}
	return nil
}

// suffixesMatter reports whether configured suffixes select other files than .sql does.
func (f *folder) suffixesMatter(suffixes []string) bool {
	return len(suffixes) > 0 && slices.ContainsFunc(f.files, func(file string) bool {
		return isSQL(file) != slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(file), strings.ToLower(suffix)) })
	})
}

// flywayLocations returns the configured locations as patterns for a file's path. It returns none if they
// match no file, as when they are paths inside a container.
func (f *folder) flywayLocations(configFile string) (patterns []string) {
	base := filepath.Dir(f.path(configFile))
	if filepath.Base(base) == "conf" {
		base = filepath.Dir(base)
	}
	for _, location := range f.flyway.Locations {
		written, isFile := strings.CutPrefix(strings.TrimSpace(location), "filesystem:")
		written = strings.TrimPrefix(written, "classpath:")
		switch dir := filepath.Join(base, written); {
		case written == "":
		case isFile && exists(dir):
			patterns = append(patterns, filepath.ToSlash(dir))
			if !strings.HasPrefix(dir+"/", f.dir+"/") && !strings.HasPrefix(f.dir, dir+"/") {
				warning := diag.Warn(PassedOver, "%s also has the location %s, which is outside %s and is not read", f.show(configFile), written, f.name)
				f.advisories = append(f.advisories, warning.WithHint("name a folder that holds all the locations, with --runner flyway"))
			}
		default:
			patterns = append(patterns, path.Join("**", written))
		}
	}
	if !slices.ContainsFunc(f.sql(), func(file string) bool { return f.isInLocation(patterns, file) }) {
		return nil
	}
	return patterns
}

func (f *folder) isInLocation(patterns []string, file string) bool {
	at := filepath.ToSlash(f.path(file))
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.HasPrefix(at, pattern+"/") || matchParts(strings.Split(pattern+"/**", "/"), strings.Split(at, "/"))
	})
}
