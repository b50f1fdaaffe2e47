package runner

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

var (
	// flywayFile matches a versioned migration, a baseline or an undo.
	flywayFile       = text.Pattern(`(?:^|/)([VBU])(\d+(?:[._]\d+)*)(?:__[^/]*)?\.(?i:sql)$`)
	flywayRepeatable = text.Pattern(`(^|/)R__[^/]*\.(?i:sql)$`)
	flywayCallback   = text.Pattern(`(?:^|/)((?:before|after)(?:Each)?(?:Clean|Migrate|Undo|Validate|Baseline|Repair|Info|Connect|Repeatables|Versioned|CreateSchema)[A-Za-z]*|createSchema)(?:__[^/]*)?\.(?i:sql)$`)
	flywayLocation   = text.Pattern(`^(.*?/)??migrations?/`)
	flywaySetting    = text.Pattern(`(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$`)
	flywayCondition  = text.Pattern(`^([^=!&|()]*)(==|!=)([^=!&|()]*)$`)
)

func flywaySign(f *folder) string {
	return cmp.Or(first(f.matchingWith("R__", flywayRepeatable)), first(f.where(func(file string) bool {
		if !strings.ContainsAny(file, "VB") {
			return false
		}
		match := flywayFile().FindStringSubmatch(file)
		return match != nil && (match[1] == "V" || match[1] == "B" && strings.Contains(file, "__"))
	})))
}

// compareFlywayVersions takes 1.0 for 1.
func compareFlywayVersions(a, b string) int {
	parts := func(file string) []string {
		numbers := strings.FieldsFunc(flywayFile().FindStringSubmatch(file)[2], func(r rune) bool { return !isDigit(r) })
		for len(numbers) > 0 && strings.Trim(numbers[len(numbers)-1], "0") == "" {
			numbers = numbers[:len(numbers)-1]
		}
		return numbers
	}
	return slices.CompareFunc(parts(a), parts(b), compareNumbers)
}

func compareFlywayDescriptions(a, b string) int {
	description := func(file string) string {
		_, words, _ := strings.Cut(strings.TrimSuffix(path.Base(file), path.Ext(file)), "__")
		return strings.ReplaceAll(words, "_", " ")
	}
	return cmp.Compare(description(a), description(b))
}

// flywayFiles are those of a folder that would run, by their prefix or the event that they are a callback for.
type flywayFiles map[string][]string

func (f *folder) flywayFiles() (flywayFiles, error) {
	files := flywayFiles{}
	for _, file := range f.sql() {
		if !f.isInLocation(f.flyway.Locations, file) {
			continue
		}
		match := flywayFile().FindStringSubmatch(file)
		if match == nil {
			match = flywayCallback().FindStringSubmatch(file)
		}
		if flywayRepeatable().MatchString(file) {
			match = []string{file, "R"}
		}
		switch {
		case match == nil:
			return nil, diag.Refuse(BadFolder, "%s is among Flyway's migrations, and has no place in their order", f.show(file)).
				WithHint("leave it out with --exclude, as Flyway does, and name it as a source of its own if it is needed")
		case strings.HasSuffix(match[1], "MigrateStatement"):
			return nil, diag.Refuse(BadFolder, "%s runs around every statement, which import does not follow", f.show(file)).
				WithHint("leave it out with --exclude if it does not change the schema")
		}
		runs, err := f.flywayExecutes(file)
		if err != nil {
			return nil, err
		}
		f.markKnown(file)
		if runs {
			files[match[1]] = append(files[match[1]], file)
		}
	}
	for _, group := range files {
		slices.SortStableFunc(group, compareFlywayDescriptions)
	}
	return files, nil
}

// listFlyway starts from the newest baseline, and puts the callbacks of a migrate where Flyway runs them.
func listFlyway(f *folder) ([]entry, error) {
	if err := f.followFlywayConfig(); err != nil {
		return nil, err
	}
	files, err := f.flywayFiles()
	if err := cmp.Or(err, f.refuseSeveralLocations(files)); err != nil {
		return nil, err
	}
	versioned, err := f.inOrder(slices.Concat(files["V"], f.refineryUnversioned(files)), compareFlywayVersions)
	if err != nil {
		return nil, err
	}
	if len(files["B"]) > 0 {
		baseline := slices.MaxFunc(files["B"], compareFlywayVersions)
		later := slices.DeleteFunc(versioned, func(e entry) bool { return compareFlywayVersions(e.file, baseline) <= 0 })
		versioned = append([]entry{{file: baseline}}, later...)
	}
	// What a connection starts by setting holds for every migration.
	settings := slices.DeleteFunc(slices.Clone(files["afterConnect"]), func(file string) bool { return !onlySets(f.text(file)) })
	var listed []entry
	session := func(scripts ...string) {
		for i, file := range slices.Concat(settings, scripts) {
			listed = append(listed, entry{file: file, continues: i > 0})
		}
	}
	callbacks := func(events ...string) {
		for _, event := range events {
			for _, file := range files[event] {
				if !slices.Contains(settings, file) {
					session(file)
				}
			}
		}
	}
	migrate := func(migrations []entry) {
		for _, e := range migrations {
			session(slices.Concat(files["beforeEachMigrate"], []string{e.file}, files["afterEachMigrate"])...)
		}
	}
	callbacks("afterConnect", "beforeValidate", "afterValidate", "beforeMigrate")
	migrate(versioned)
	callbacks("afterVersioned")
	if len(files["R"]) > 0 {
		callbacks("beforeRepeatables")
	}
	migrate(entries(files["R"]))
	callbacks("afterMigrateApplied", "afterMigrate")
	return listed, nil
}

// refineryUnversioned returns the U files if they are refinery's, which names its files as Flyway does and runs those too.
// Elsewhere it warns of a U file that undoes no migration.
func (f *folder) refineryUnversioned(files flywayFiles) []string {
	migrations := f.where(func(file string) bool { return flywayFile().MatchString(file) && !slices.Contains(files["U"], file) })
	alone := slices.DeleteFunc(slices.Clone(files["U"]), func(undo string) bool {
		return slices.ContainsFunc(migrations, func(file string) bool { return compareFlywayVersions(file, undo) == 0 })
	})
	if len(alone) > 0 && len(alone) == len(files["U"]) && f.inProjectOf("Cargo.toml", "pom.xml") && f.flywayConfigFile(alone[0]) == "" {
		return alone
	}
	for _, file := range alone {
		delete(f.known, file)
	}
	return nil
}

// refuseSeveralLocations refuses files under more than one folder of resources, such as an application's and its tests', or both inside
// and outside a folder such as db/migration. Only the application's configuration says which of those run.
func (f *folder) refuseSeveralLocations(files flywayFiles) error {
	location := func(file string) string {
		if dir := flywayLocation().FindString(file); dir != "" && len(f.flyway.Locations) == 0 {
			return dir
		}
		return file[:strings.Index(file, "/resources/")+1]
	}
	var running []string
	for _, kind := range slices.Sorted(maps.Keys(files)) {
		if kind != "U" {
			running = append(running, files[kind]...)
		}
	}
	other := slices.IndexFunc(running, func(file string) bool { return location(file) != location(running[0]) })
	if other < 0 || f.options.Runner != "" {
		return nil
	}
	return diag.Refuse(BadFolder, "%s and %s may not run in one database", f.show(running[0]), f.show(running[other])).
		WithHint("name the folder of those that do; if all do, say so with --runner flyway")
}

func onlySets(sql string) bool {
	stmts, err := syntax.Split(sql)
	return err == nil && !slices.ContainsFunc(stmts, func(s syntax.Stmt) bool { return !syntax.Tokenize(s.Text).Get(0).Is("set") })
}

// flywayConf returns a setting of the .conf file that goes with a script, or "".
func (f *folder) flywayConf(file, name string) string {
	for _, match := range flywaySetting().FindAllStringSubmatch(f.optionalText(file+".conf"), -1) {
		if match[1] == name {
			return match[2]
		}
	}
	return ""
}

// flywayExecutes answers a script's shouldExecute.
func (f *folder) flywayExecutes(file string) (bool, error) {
	condition := &script{Script: Script{Name: f.show(file + ".conf"), Text: cmp.Or(f.flywayConf(file, "shouldExecute"), "true")}, folder: f}
	if err := condition.fillEverywhere(f.flywayValues(file)); err != nil {
		return false, err
	}
	if match := flywayCondition().FindStringSubmatch(condition.Text); match != nil {
		return (strings.TrimSpace(match[1]) == strings.TrimSpace(match[3])) == (match[2] == "=="), nil
	}
	if answer := strings.ToLower(condition.Text); answer == "true" || answer == "false" {
		return answer == "true", nil
	}
	return false, diag.Refuse(BadFolder, "%s has a shouldExecute that is more than one comparison", condition.Name).
		WithHint("write true or false there, or leave %s out with --exclude", path.Base(file))
}

func (f *folder) flywayValues(file string) Vars {
	values := Vars{"flyway:defaultschema": cmp.Or(f.defaultSchema, f.options.Schema, "public"), "flyway:filename": path.Base(file), "flyway:table": "flyway_schema_history"}
	maps.Copy(values, f.options.Vars.folded())
	return values
}

func flywayUp(s *script) error {
	own, project := s.folder.flywayConf(s.file, "placeholderReplacement"), s.folder.flyway.PlaceholderReplacement
	if strings.EqualFold(own, "false") || own == "" && project != nil && !*project {
		return nil
	}
	return s.fillEverywhere(s.folder.flywayValues(s.file))
}
