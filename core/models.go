package core

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

const modelsFolder = "models"

// Models reads the project's models, as the decisions leave them.
func (d *Draft) Models() (*model.Set, error) {
	var files []model.File
	if !d.Direct() {
		if err := d.readModels(modelsFolder, &files); err != nil {
			return nil, err
		}
	}
	return model.NewSet(files, d.modelHomes())
}

// modelHomes leaves out a schema that comes from the environment, so that a query means the same everywhere. It also leaves
// out the default of a target that states none while others do, since that target may be for migrations alone.
func (d *Draft) modelHomes() (homes model.Homes) {
	targets := slices.Collect(maps.Values(d.config.Targets))
	anyStated := slices.ContainsFunc(targets, func(t project.Target) bool { return t.Schema != "" })
	for _, target := range targets {
		schema, _ := target.ModelSchema() // only a variable can fail
		if target.SchemaVaries() || anyStated && target.Schema == "" {
			homes.Partial = true
		} else if !slices.Contains(homes.Schemas, schema) {
			homes.Schemas = append(homes.Schemas, schema)
		}
	}
	return homes
}

// readModels follows links to folders, since models that it skipped would seem to have been deleted.
func (d *Draft) readModels(folder string, into *[]model.File) error {
	names, err := d.files.List(folder)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(path.Ext(name), ".sql") })
	parallel.Split(names, func(part []string) {
		for _, name := range part {
			_, _ = d.files.Read(name) // the files keep the answer for below
		}
	})
	for _, name := range names {
		content, err := d.files.Read(name)
		if err != nil {
			return err
		}
		*into = append(*into, model.File{Path: name, Text: content})
	}
	entries, _ := os.ReadDir(filepath.Join(d.Root(), folder)) // List has just done the same
	for _, entry := range entries {
		inner := path.Join(folder, entry.Name())
		if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(filepath.Join(d.Root(), inner)); err == nil && info.IsDir() {
			if err := d.readModels(inner, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// RenameModel moves a model's file, updates the references to it, and adds migrate_from where it holds history.
func (d *Draft) RenameModel(from, to string) (*Draft, error) {
	return d.Decide(Decision{Command: []string{"model", "rename", from, to}, Apply: func(e *Edit) error {
		set, err := e.Models()
		if err != nil {
			return err
		}
		edits, err := set.Rename(from, to)
		e.editModels(edits)
		return err
	}})
}

// RenameModelColumn renames a column in a model's query and header, declares that in renamed_columns, and
// repairs the models that read it. It asks the target, read-only, only for the columns behind a * over a source.
func (d *Draft) RenameModelColumn(ctx context.Context, target, name, from, to string) (*Draft, error) {
	command := []string{"model", "rename-column", name, from, to}
	if target != "" {
		command = append(command, "--target", target)
	}
	// The decision may be made again later, when the context has ended, so what the target said is kept.
	var listed sync.Map
	return d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		set, err := e.Models()
		if err != nil {
			return err
		}
		edits, err := set.RenameColumn(name, from, to, func(m *model.Model) ([]string, error) {
			if names, ok := listed.Load(m.Name); ok {
				return names.([]string), nil
			}
			names, err := e.ModelColumns(ctx, target, m.Name)
			if err == nil {
				listed.Store(m.Name, names)
			}
			return names, err
		})
		e.editModels(edits)
		return err
	}})
}

// ModelColumns names the columns of a model's query: from its text, or else as it compiles on a target.
func (d *Draft) ModelColumns(ctx context.Context, target, name string) ([]string, error) {
	set, err := d.Models()
	if err != nil {
		return nil, err
	}
	m, err := set.Find(name)
	if err != nil {
		return nil, err
	}
	if names := m.KnownColumns(); names != nil {
		return names, nil
	}
	plan, err := d.PlanModels(ctx, target, "", build.Options{Select: []string{"+" + name}})
	var names []string
	if err == nil {
		names, err = plan.QueryColumns(name)
	}
	if err != nil {
		return nil, diag.Refuse(model.UnknownColumn, "the text of %s does not list its columns, and no target can tell them: %s", name, diag.From(err).Message).
			At(diag.Place{File: m.File()}).WithHint("list its columns in place of the *, or name a target on which it compiles with --target")
	}
	return names, nil
}

// ValidateModels checks the models' headers and references, with no database, and counts the models.
func (d *Draft) ValidateModels() (count int, problems []*diag.Refusal) {
	set, err := d.Models()
	if err != nil {
		return 0, []*diag.Refusal{diag.From(err)}
	}
	return len(set.Models), set.Problems()
}

func (e *Edit) editModels(edits []model.Edit) {
	var files []store.Edit
	for _, edit := range edits {
		files = append(files, store.Move(edit.Before.Path, edit.After.Path, edit.After.Text)...)
	}
	e.SetFiles(files...)
}

func modelTarget(target project.Target) (model.Target, error) {
	schema, schemaErr := target.ModelSchema()
	mapping, mappingErr := target.SchemaMapping()
	zone, zoneErr := target.ModelTimeZone()
	return model.Target{Name: target.Name, Schema: schema, SchemaVaries: target.SchemaVaries(), Schemas: mapping, TimeZone: zone},
		cmp.Or(schemaErr, mappingErr, zoneErr)
}

func (d *Draft) projectMarks() model.Marks {
	var firstOps []string
	for _, file := range d.logs {
		if log, err := file.parse(); err == nil && log.Len() > 0 {
			firstOps = append(firstOps, log.Lines()[0].ID.String())
		}
	}
	return model.NewMarks(d.config.Project.Name, d.Root(), firstOps)
}

// modelTargets lists the targets whose schema can be known here: one may need a variable that is unset.
func (d *Draft) modelTargets() (targets []model.Target) {
	for _, name := range d.config.TargetNames() {
		if target, err := modelTarget(d.config.Targets[name]); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

// BelongsToModels returns the test for relations that belong to no oplog: the models of any target, their state tables
// and their archives. Given a connection, it also knows the models that have left the project and that the janitor has
// yet to archive.
func (d *Draft) BelongsToModels(ctx context.Context, conn *pgx.Conn) (func(schema, relation string) bool, error) {
	set, err := d.Models()
	if err != nil {
		return nil, err
	}
	names := map[model.Name]bool{}
	var schemas []string
	for _, target := range d.modelTargets() {
		for name := range set.Relations(target) {
			names[name] = true
		}
		schemas = append(schemas, set.Schemas(target)...)
	}
	if conn != nil && len(schemas) > 0 {
		slices.Sort(schemas)
		err = state.ReadOnly(ctx, conn, func(tx *state.Tx) {
			for _, name := range state.Relations(tx, slices.Compact(schemas)) {
				names[name] = true
			}
		})
	}
	return func(schema, relation string) bool {
		return model.Internal(relation) || names[model.Name{Schema: schema, Name: relation}]
	}, err
}
