package core

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/project/store"
)

// ExportFailed refuses a path that a script cannot be saved at.
const ExportFailed diag.Code = "export-failed"

// Destination is what an export to some path would write.
type Destination int

// A path that ends in .sql is a script's file, and any other a runner's folder.
const (
	NewScript Destination = iota
	ExistingScript
	RunnerFolder
)

// CheckExport says what a path is for, and refuses one that is not suitable for a migration.
func (d *Draft) CheckExport(path string) (Destination, error) {
	info, missing := os.Stat(d.absolute(path))
	script := strings.EqualFold(filepath.Ext(path), ".sql")
	switch {
	case missing == nil && info.IsDir(), missing != nil && filepath.Ext(path) == "":
		return RunnerFolder, nil
	case script && missing != nil:
		return NewScript, nil
	case script && info.Mode().IsRegular():
		return ExistingScript, nil
	}
	return 0, diag.Refuse(ExportFailed, "%s is neither a .sql file nor a folder", path).WithHint("name a file such as migration.sql, or a folder such as migrations/")
}

// Export saves a script, whole or not at all.
func (d *Draft) Export(ctx context.Context, path string, script *emit.Script) error {
	if _, err := d.CheckExport(path); err != nil {
		return err
	}
	return d.writeInto(ctx, filepath.Dir(path), func() ([]store.Edit, error) {
		return []store.Edit{{Path: filepath.Base(path), Text: script.Text()}}, nil
	})
}

// ExportToRunner is WriteRunnerFiles for a folder as the user typed it. The paths come back as they would be typed.
func (d *Draft) ExportToRunner(ctx context.Context, options MigrateOptions, name runner.Name, folder string) (*RunnerFiles, error) {
	written, err := d.WriteRunnerFiles(ctx, options, RunnerOptions{Runner: name, Dir: d.absolute(folder)})
	if err != nil {
		return nil, err
	}
	for i, path := range written.Paths {
		written.Paths[i] = filepath.Join(folder, filepath.Base(path))
	}
	return written, nil
}

// MigrateCommand is the shell command that prints the migration.
func (d *Draft) MigrateCommand(options MigrateOptions) string {
	words := []string{"retrofit", "migrate"}
	schema, err := d.Schema()
	if d.Direct() {
		words = append(words, "-f", d.options.File)
	} else if d.all && len(d.logs) > 1 {
		words = append(words, "--all-schemas")
	} else if err == nil && len(d.logs) > 1 {
		words = append(words, "--schema", schema.Name)
	}
	for _, from := range options.From {
		words = append(words, "--from", from)
	}
	if options.Since != "" {
		words = append(words, "--since", options.Since)
	}
	if options.Phase != "" {
		words = append(words, "--phase", string(options.Phase), "--release", options.Release)
	}
	if options.Down {
		words = append(words, "--down")
	}
	if options.Online {
		words = append(words, "--online")
	}
	return text.Command(words...)
}
