package core

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

// Options say which project to open, and which of its schemas is meant.
type Options struct {
	// Dir is the working directory; the process's own when empty.
	Dir string
	// Schema is a name, and File the path of an oplog. With neither, the resolver chooses.
	Schema, File string
	All          bool
}

// projectState is a project's files, and what is made of them on demand.
type projectState struct {
	options Options
	// direct is the name of an oplog that is opened by itself, with no retrofit.toml.
	direct string
	files  store.Files
	config *project.Config
	logs   []*logFile // one for each of config.Schemas
	replay *replay
}

type logFile struct {
	name, path string
	text       func() string
	parse      func() (*oplog.Log, error)
}

// Open reads the project at or above a folder; where there is none, the folder is an empty project. A log that is
// forked or broken is not an error here.
func Open(ctx context.Context, options Options) (*Draft, error) {
	var err error
	options.Dir, err = filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	root, registered := project.FindRoot(options.Dir)
	s := &projectState{options: options}
	if !registered && options.File != "" {
		root, s.direct = filepath.Split(s.absolute(options.File))
		if _, err := filepath.EvalSymlinks(root + s.direct); err != nil {
			return nil, diag.Refuse(text.NotFound, "%s does not exist", options.File).WithHint("check the path")
		}
	}
	s.files = store.Open(filepath.Clean(root))
	err = store.View(ctx, root, func() error {
		s, err = s.reread()
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Draft{projectState: s, stored: s, selection: selection{options.Schema, options.All}}, nil
}

// reread returns the state that is on disk. The caller holds the lock.
func (s *projectState) reread() (*projectState, error) {
	next := *s
	next.files = store.Open(s.files.Root())
	var err error
	next.config, err = next.readConfig()
	if err != nil {
		return nil, err
	}
	for _, schema := range next.config.Schemas {
		// Data files are never rewritten, so knowing their names is enough to see one state.
		_, _ = next.files.List(schema.DataRoot) // whoever needs them meets the error again
	}
	return next.refreshed(), nil
}

func (s *projectState) readConfig() (*project.Config, error) {
	source, err := s.files.Read(project.File)
	if err != nil && !diag.Is(err, text.NotFound) {
		return nil, err
	}
	config, err := project.Parse(source)
	if err != nil || s.direct == "" {
		return config, err
	}
	content, err := s.files.Read(s.direct)
	if err != nil {
		return nil, err
	}
	return config.WithSchema(cmp.Or(firstSchemaName(content), strings.TrimSuffix(s.direct, ".oplog")), s.direct)
}

func firstSchemaName(content string) string {
	_, rest, _ := strings.Cut(content, "\nCreateSchema(")
	rest, _, _ = strings.Cut(rest, "\n")
	// Whatever is wrong with the line is reported when the log is parsed.
	line, _ := oplog.ParseLine("CreateSchema(" + strings.TrimSpace(rest))
	fields, _ := oplog.ParsePayload(line.Payload, nil)
	if i := slices.IndexFunc(fields, func(f oplog.Field) bool { return f.Name == "name" }); i >= 0 {
		return fields[i].Value.Text
	}
	return ""
}

// refreshed brings the logs in line with the config and the files. What has not changed is not parsed or replayed again.
func (s projectState) refreshed() *projectState {
	known := make(map[string]*logFile, len(s.logs))
	for _, log := range s.logs {
		known[log.path] = log
	}
	logs := make([]*logFile, len(s.config.Schemas))
	for i, schema := range s.config.Schemas {
		if log := known[schema.Path]; log != nil && log.name == schema.Name && s.holds(log) {
			logs[i] = log
			continue
		}
		content, err := s.files.Read(schema.Path)
		logs[i] = &logFile{schema.Name, schema.Path, func() string { return content }, sync.OnceValues(func() (*oplog.Log, error) {
			if diag.Is(err, text.NotFound) {
				return nil, diag.From(err).WithHint("restore it with git, or unregister it with retrofit schema remove %s", text.Command(schema.Name))
			} else if err != nil {
				return nil, err
			}
			return oplog.Parse(schema.Path, content)
		})}
	}
	s.logs = logs
	if s.replay == nil || !slices.Equal(logs, s.replay.logs) {
		s.replay = newReplay(logs, s.replay)
	}
	return &s
}

// holds reports whether the files still match a parsed log. Only SetLog changes a log's file, and it sets the parsed
// log too.
func (s *projectState) holds(log *logFile) bool {
	if s.files.RendersLazily(log.path) {
		return true
	}
	content, err := s.files.Read(log.path)
	return err == nil && content != "" && content == log.text()
}

func (s *projectState) logFile(name string) (*logFile, error) {
	schema, err := s.config.Schema(name)
	if err != nil {
		return nil, err
	}
	return s.logs[slices.IndexFunc(s.logs, func(log *logFile) bool { return log.path == schema.Path })], nil
}

// Log returns a schema's oplog, even one that a merge has forked.
func (d *Draft) Log(name string) (*oplog.Log, error) {
	log, err := d.logFile(name)
	if err != nil {
		return nil, err
	}
	return log.parse()
}

// Direct reports whether the draft is one oplog opened with -f, outside any project.
func (d *Draft) Direct() bool { return d.direct != "" }

func (s *projectState) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.options.Dir, path)
}

// readTyped reads a file that a user named, or standard input for "-".
func (s *projectState) readTyped(path string) (string, error) {
	if path == "-" {
		return text.Read(path)
	}
	return text.ReadAs(path, s.absolute(path))
}

// relative turns a path that a user typed into one from the project's root.
func (s *projectState) relative(path string) string {
	root, path := s.files.Root(), s.absolute(path)
	relative, _ := filepath.Rel(root, path) // both are absolute
	if !filepath.IsLocal(relative) {
		// The same folder may be reached through a symlink on one side only.
		realRoot, _ := filepath.EvalSymlinks(root)
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && realRoot != "" {
			relative, _ = filepath.Rel(realRoot, filepath.Join(folder, filepath.Base(path)))
		}
	}
	return relative
}
