package core

import (
	"context"
	"os"
	"path/filepath"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/store"
	"example.com/retrofit/core/text"
)

// ExportFailed refuses a path that a script cannot be saved at.
const ExportFailed diag.Code = "export-failed"

// CheckExport refuses a path that is no place for a script, and reports whether a file is there already.
func (d *Draft) CheckExport(path string) (exists bool, err error) {
	info, missing := os.Stat(d.absolute(path))
	switch {
	case filepath.Ext(path) != ".sql":
		return false, diag.Refuse(ExportFailed, "%s does not end in .sql", path).WithHint("name a file such as migration.sql")
	case missing == nil && !info.Mode().IsRegular():
		return false, diag.Refuse(ExportFailed, "%s is not a file", path).WithHint("choose another name")
	}
	return missing == nil, nil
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

// MigrateCommand is the shell command that prints the migration.
func (d *Draft) MigrateCommand(options MigrateOptions) string {
	words := []string{"retrofit", "migrate"}
	if schema, err := d.Schema(); err == nil && len(d.logs) > 1 {
		words = append(words, "--schema", schema.Name)
	}
	for _, from := range options.From {
		words = append(words, "--from", from)
	}
	if options.Since != "" {
		words = append(words, "--since", options.Since)
	}
	if options.Down {
		words = append(words, "--down")
	}
	if options.Online {
		words = append(words, "--online")
	}
	return text.Command(words...)
}
