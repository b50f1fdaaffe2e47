package core

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/git"
)

// SchemaCreated is the code of the note that a schema was registered.
const SchemaCreated diag.Code = "schema-created"

const attributes = ".gitattributes"

// EnsureSchema registers a schema unless it is registered, and gives it an empty log.
func (e *Edit) EnsureSchema(name string) error {
	if e.config.Has(name) {
		return nil
	}
	return e.register(name, project.DefaultPath(name), 0)
}

// register adopts an oplog that is already at the path, and otherwise starts one.
func (e *Edit) register(name, file string, engine int) error {
	config, err := e.config.WithSchema(name, file)
	if err != nil {
		return err
	}
	note := diag.Note(SchemaCreated, "%s is registered, with its oplog at %s", name, file)
	if hint := text.Suggest(name, e.config.SchemaNames(), ""); hint != "" {
		note = note.WithHint("%s If so, undo this with retrofit schema remove %s", hint, text.Command(name))
	}
	if !e.files.Exists(file) {
		e.SetFile(file, oplog.New(cmp.Or(engine, e.engine())).String())
	}
	e.SetConfig(config)
	if _, err := e.Log(name); err != nil {
		return err
	}
	e.Advise(note)
	return cmp.Or(e.err, e.mergeByUnion(file))
}

// engine is the version that a new log gets: that of the logs beside it.
func (d *Draft) engine() int {
	for _, file := range d.logs {
		if log, err := file.parse(); err == nil {
			return log.Engine()
		}
	}
	return history.DefaultEngine
}

// mergeByUnion makes git keep both sides' ops when two branches append to an oplog.
func (e *Edit) mergeByUnion(file string) error {
	rules, err := e.files.Read(attributes)
	if err != nil && !diag.Is(err, text.NotFound) {
		return err
	}
	pattern := git.Pattern(file)
	for line := range strings.Lines(rules) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == pattern && slices.Contains(words, "merge=union") {
			return nil
		}
	}
	if rules != "" && !strings.HasSuffix(rules, "\n") {
		rules += "\n"
	}
	e.SetFile(attributes, rules+pattern+" merge=union\n")
	return nil
}
