package core

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/pgsql/syntax"
)

// prelude returns the SQL of the file that [project] prelude names, or "" if it names none.
func (d *Draft) prelude() (string, error) {
	name := d.config.Project.Prelude
	if name == "" {
		return "", nil
	}
	sql, err := text.ReadAs(name, filepath.Join(d.Root(), name))
	if err != nil {
		return "", diag.From(err).WithHint("prelude in retrofit.toml names it, from the project's root")
	}
	return syntax.WithLineFeeds(sql) + "\n", nil
}

// addPlatformAndPrelude tells an import about the platform and the prelude.
// It waits for the replay only if a log names a platform.
func (d *Draft) addPlatformAndPrelude(options *ingest.Options) error {
	if slices.ContainsFunc(d.logs, func(file *logFile) bool { return strings.Contains(file.text(), "\nSetPlatform(") }) {
		options.Platform = d.History().Catalog.Platform()
	}
	options.Logged = d.config.SchemaNames()
	sql, err := d.prelude()
	if sql != "" {
		options.Prelude = ingest.ReadPrelude(sql)
	}
	return err
}
