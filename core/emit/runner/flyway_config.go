package runner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
)

// flywayConfig is what a project's configuration says about where migrations run.
type flywayConfig struct {
	DefaultSchema, InitSQL, Environment string
	Schemas                             []string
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
		return flywayConfig{DefaultSchema: given["defaultSchema"], InitSQL: given["initSql"], Schemas: strings.Split(given["schemas"], ",")}, nil
	}
	var whole struct {
		Flyway       flywayConfig
		Environments map[string]flywayConfig
	}
	if toml.Unmarshal([]byte(f.text(file)), &whole) != nil { // its message may quote a password
		return config, diag.Refuse(BadFolder, "%s cannot be read as Flyway's TOML", f.show(file)).WithHint("correct it, or leave it out with --exclude")
	}
	config = whole.Flyway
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
