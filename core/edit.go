package core

import (
	"slices"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

// NoProject refuses a change that needs a retrofit.toml where there is none.
const NoProject diag.Code = "project-required"

// Edit is a decision that is being applied. Its Draft shows what it has changed so far.
type Edit struct {
	*Draft
	// err is the first change that could not be made. It fails the decision.
	err error
}

func (e *Edit) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// change switches to a new Draft, since a reader may still hold the old one.
func (e *Edit) change(alter func(*projectState), edits ...store.Edit) {
	s, next := *e.projectState, *e.Draft
	s.files = s.files.With(edits...)
	if alter != nil {
		alter(&s)
	}
	next.projectState = s.refreshed()
	e.Draft = &next
}

// SetFile writes a file. The path is from the project's root.
func (e *Edit) SetFile(path, text string) { e.SetFiles(store.Edit{Path: path, Text: text}) }

// RemoveFile deletes a file.
func (e *Edit) RemoveFile(path string) { e.SetFiles(store.Edit{Path: path, Removed: true}) }

// SetFiles writes or deletes many files at once.
func (e *Edit) SetFiles(edits ...store.Edit) {
	for _, edit := range edits {
		if !store.Inside(edit.Path) {
			e.fail(diag.Refuse(project.PathOutside, "%s is outside the project", edit.Path).WithHint("choose a path under %s", e.Root()))
		}
	}
	e.change(nil, edits...)
}

// SetConfig replaces retrofit.toml.
func (e *Edit) SetConfig(config *project.Config) {
	if e.Direct() {
		e.fail(diag.Refuse(NoProject, "%s is opened by itself, with no %s to change", e.options.File, project.File).
			WithHint("register it with retrofit schema create NAME %s", e.options.File))
	}
	e.change(func(s *projectState) { s.config = config }, store.Edit{Path: project.File, Text: config.Text()})
}

// SetLog replaces a schema's oplog with any other, linear or not.
func (e *Edit) SetLog(name string, log *oplog.Log) {
	old, err := e.logFile(name)
	if err != nil {
		e.fail(err)
		return
	}
	if was, _ := old.parse(); was == log {
		return
	}
	file := &logFile{old.name, old.path, sync.OnceValue(log.String), sync.OnceValues(func() (*oplog.Log, error) { return log, nil })}
	e.change(func(s *projectState) {
		s.logs = slices.Clone(s.logs)
		s.logs[slices.Index(s.logs, old)] = file
	}, store.Edit{Path: file.path, Render: file.text})
}

// Advise adds remarks to the draft.
func (e *Edit) Advise(advisories ...diag.Advisory) {
	next := *e.Draft
	next.advisories = append(slices.Clip(next.advisories), advisories...)
	e.Draft = &next
}
