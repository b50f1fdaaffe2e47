package core

import (
	"os"
	"path"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

// The codes of the schema verbs.
const (
	EngineUnsupported diag.Code = "engine-unsupported"
	PathTaken         diag.Code = "path-taken"
	ScopeTaken        diag.Code = "scope-taken"
	ScopeUnknown      diag.Code = "scope-unknown"
)

// SchemaEntry is one registered schema.
type SchemaEntry struct {
	Name    string   `json:"name"`
	Path    string   `json:"path"`
	Default bool     `json:"default"`
	Scopes  []string `json:"scopes"`
	Engine  int      `json:"engine,omitempty"`
	Ops     int      `json:"ops"`
	// Problem is why the oplog cannot be read.
	Problem string `json:"problem,omitempty"`
}

// Schemas lists the registered schemas.
func (d *Draft) Schemas() []SchemaEntry {
	entries := make([]SchemaEntry, len(d.logs))
	for i, file := range d.logs {
		entries[i] = SchemaEntry{
			Name: file.name, Path: file.path, Default: strings.EqualFold(file.name, d.config.DefaultSchema),
			Scopes: append([]string{}, d.config.Scopes(file.name)...),
		}
		if log, err := file.parse(); err != nil {
			entries[i].Problem = err.Error()
		} else {
			entries[i].Engine, entries[i].Ops = log.Engine(), log.Len()
		}
	}
	return entries
}

// decideOnSchema makes a decision about the selected schema.
func (d *Draft) decideOnSchema(command []string, apply func(*Edit, project.Schema) error) (*Draft, error) {
	schema, err := d.Schema()
	if err != nil {
		return nil, err
	}
	return d.Decide(Decision{Command: append(command, "--schema", schema.Name), Apply: func(e *Edit) error {
		schema, err := e.Schema()
		if err != nil {
			return err
		}
		return apply(e, schema)
	}})
}

func (e *Edit) configure(config *project.Config, err error) error {
	if err == nil {
		e.SetConfig(config)
	}
	return err
}

// SetDefaultSchema pins the selected schema as default_schema.
func (d *Draft) SetDefaultSchema() (*Draft, error) {
	return d.decideOnSchema([]string{"schema", "set-default"}, func(e *Edit, s project.Schema) error {
		return e.configure(e.config.WithDefault(s.Name))
	})
}

// AddScopes makes folders resolve to the selected schema.
func (d *Draft) AddScopes(dirs []string) (*Draft, error) {
	return d.decideOnSchema(append([]string{"schema", "scope", "add"}, dirs...), func(e *Edit, s project.Schema) error {
		return e.addScopes(s.Name, dirs)
	})
}

func (e *Edit) addScopes(name string, dirs []string) error {
	for _, typed := range dirs {
		dir, err := e.inside(typed)
		if err != nil {
			return err
		}
		if _, parent := e.config.Scope(dir); strings.EqualFold(parent, name) {
			continue
		} else if parent != "" {
			return diag.Refuse(ScopeTaken, "%s is in the scope of schema %s", dir, parent).WithHint("free it with retrofit schema scope remove %s", typed)
		}
		if err := e.configure(e.config.WithScope(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// RemoveScopes takes folders out of [directory_scope].
func (d *Draft) RemoveScopes(dirs []string) (*Draft, error) {
	return d.Decide(Decision{Command: append([]string{"schema", "scope", "remove"}, dirs...), Apply: func(e *Edit) error {
		for _, dir := range dirs {
			written, parent := e.config.Scope(e.relative(dir))
			if parent == "" {
				return diag.Refuse(ScopeUnknown, "%s is in no schema's scope", dir).WithHint("see retrofit schema list")
			}
			if err := e.configure(e.config.WithoutScope(written)); err != nil {
				return err
			}
		}
		return nil
	}})
}

// MoveSchema moves the selected schema's oplog to a file, or into a folder.
func (d *Draft) MoveSchema(location string) (*Draft, error) {
	return d.decideOnSchema([]string{"schema", "move", location}, func(e *Edit, s project.Schema) error {
		to, err := e.oplogPath(location, path.Base(s.Path))
		if err != nil || to == s.Path {
			return err
		}
		content, err := e.files.Read(s.Path)
		switch gone, taken := !e.files.Exists(s.Path), e.files.Exists(to); {
		case gone && taken: // it was moved by hand
		case taken:
			return diag.Refuse(PathTaken, "%s exists", to).WithHint("choose another location")
		case err != nil:
			return err
		default:
			e.SetFiles(store.Move(s.Path, to, content)...)
		}
		if err := e.configure(e.config.WithPath(s.Name, to)); err != nil {
			return err
		}
		return e.mergeByUnion(to)
	})
}

func (s *projectState) inside(typed string) (string, error) {
	relative := s.relative(strings.ReplaceAll(typed, `\`, "/")) // as retrofit.toml will read it
	if !store.Inside(relative) {
		return "", diag.Refuse(project.PathOutside, "%s is outside the project", typed).WithHint("choose a path under %s", s.files.Root())
	}
	return relative, nil
}

// oplogPath reads a location: a file if it has an extension, and otherwise a folder for a file of the given name.
func (s *projectState) oplogPath(location, name string) (string, error) {
	relative, err := s.inside(location)
	if info, _ := os.Stat(s.absolute(location)); info != nil && info.IsDir() || info == nil && (path.Ext(location) == "") {
		relative = path.Join(relative, name)
	}
	return relative, err
}

// ParseEngine reads a version of PostgreSQL, such as 17 or 17.2, as its major version.
func ParseEngine(typed string) (int, error) {
	major, _, _ := strings.Cut(typed, ".")
	engine, err := strconv.Atoi(major)
	if err != nil || engine < oplog.OldestEngine || engine > oplog.NewestEngine {
		return 0, diag.Refuse(EngineUnsupported, "%q is not a supported version of PostgreSQL", typed).
			WithHint("give a major version from %d to %d", oplog.OldestEngine, oplog.NewestEngine)
	}
	return engine, nil
}
