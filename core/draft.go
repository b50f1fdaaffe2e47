// Package core is the engine: all that the command line and the terminal UI call.
//
// Every call starts from a Draft, and every change gives another Draft that can be previewed and then written.
package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

// Draft is a project as it was read, with decisions that are not written yet. It never changes, so any goroutine may
// use it, and undo is simply keeping the Draft from before a decision.
type Draft struct {
	*projectState
	// stored is the state before the decisions.
	stored *projectState
	selection
	decisions  []Decision
	advisories []diag.Advisory
	// written is set once the decisions are on disk.
	written bool
}

// Decision is one change to a project.
type Decision struct {
	// Command is the arguments of the command that does the same.
	Command []string
	// Apply makes the change. It runs again, on the fresh files, if they change before the draft
	// is written; so it reads the project through the Edit alone.
	Apply func(*Edit) error

	selection
}

// Root is the project's folder.
func (d *Draft) Root() string { return d.files.Root() }

// Config is the project's retrofit.toml.
func (d *Draft) Config() *project.Config { return d.config }

// Files gives the project's files, as the decisions leave them.
func (d *Draft) Files() store.Files { return d.files }

// Decisions lists what has been decided, oldest first.
func (d *Draft) Decisions() []Decision { return d.decisions }

// Advisories lists the notes and warnings of the decisions.
func (d *Draft) Advisories() []diag.Advisory { return d.advisories }

// Decide returns the draft after one more decision.
func (d *Draft) Decide(decision Decision) (*Draft, error) {
	decision.selection = d.pinned()
	return d.apply(decision)
}

func (d *Draft) apply(decision Decision) (*Draft, error) {
	next := *d
	if d.written {
		next = Draft{projectState: d.projectState, stored: d.projectState}
	}
	next.selection = decision.selection
	edit := &Edit{Draft: &next}
	if err := decision.Apply(edit); err != nil {
		return nil, err
	} else if edit.err != nil {
		return nil, edit.err
	}
	decided := *edit.Draft
	decided.decisions = append(slices.Clip(decided.decisions), decision)
	if decided.selection == decision.selection {
		decided.selection = d.selection
	}
	return &decided, nil
}

// Command is the shell command that does what the decisions do.
func (d *Draft) Command() string {
	var commands []string
	for _, decision := range d.decisions {
		if len(decision.Command) == 0 {
			continue
		}
		words := append([]string{"retrofit"}, decision.Command...)
		switch {
		case slices.Contains(words, "--schema") || slices.Contains(words, "--all-schemas") || words[1] == "schema":
		case d.direct != "":
			words = append(words, "-f", d.options.File)
		case decision.all && slices.Contains([]string{"import", "drift", "data"}, words[1]): // the others work on one schema
			words = append(words, "--all-schemas")
		case len(d.config.Schemas) > 1 && decision.name != "":
			words = append(words, "--schema", decision.name)
		}
		command := text.Command(words...)
		if words[1] != "op" && words[1] != "edit" { // their arguments go into the oplog, and may be SQL such as password = $1
			command = text.Redact(command)
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, " && ")
}
