package core

import (
	"path/filepath"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/git"
)

// Outline is the selected schema's log at a glance, whatever state it is in.
type Outline struct {
	// Log is nil where no schema is selected or its file cannot be read.
	Log *oplog.Log
	// Entries are the indexes in History().Entries of the log's trunk, and Faults of those that do not replay.
	Entries, Faults []int
	// Drafted holds the ops that the decisions add, in any log.
	Drafted map[oplog.OpID]bool
	// ChainError is why the log is not one chain with unbroken seals, and Dirty why it is not also clean.
	ChainError, Dirty error
	// Unordered is set where a merge left ops of two schemas in no order, and the order matters.
	Unordered bool
}

// Outline replays the project and outlines the selected schema.
func (d *Draft) Outline() *Outline {
	o := &Outline{Drafted: map[oplog.OpID]bool{}}
	_, o.Dirty = d.ValidHistory()
	if o.Dirty != nil {
		_, o.ChainError = d.Linear()
	}
	o.Unordered = d.Crossing() != nil
	h := d.History()
	if len(d.decisions) > 0 {
		for _, op := range d.Added() {
			o.Drafted[op.ID] = true
		}
	}
	selected, err := d.LogIndex()
	if err != nil {
		return o
	}
	o.Log, _ = d.logs[selected].parse() // ChainError has the error
	for i := range h.Entries {
		if h.Entries[i].Log != selected {
			continue
		}
		o.Entries = append(o.Entries, i)
		if h.Entries[i].Fault != nil {
			o.Faults = append(o.Faults, i)
		}
	}
	return o
}

// SelectMostUrgent returns the draft with the schema selected that needs attention first: one that a merge has forked,
// or else the resolver's, or else the first. A schema that was asked for stays.
func (d *Draft) SelectMostUrgent() *Draft {
	if d.name+d.options.File != "" || len(d.logs) == 0 {
		return d
	}
	resolved, err := d.LogIndex()
	if err != nil {
		resolved = 0
	}
	for _, file := range append([]*logFile{d.logs[resolved]}, d.logs...) {
		if log, err := file.parse(); err == nil && !log.Linear() {
			return d.selecting(selection{file.name, d.all})
		}
	}
	return d.selecting(selection{d.logs[resolved].name, d.all})
}

// NeedsReconcile reports whether a merge has left the log in need of reconciling.
func (o *Outline) NeedsReconcile() bool { return o.Log != nil && !o.Log.Linear() }

// ScriptSince returns the migration through the ops that an earlier draft lacks.
func (d *Draft) ScriptSince(earlier *Draft) (*emit.Script, error) {
	since := Draft{projectState: d.projectState, stored: earlier.projectState}
	var window emit.Window
	for _, op := range since.Added() {
		window = append(window, op.Index)
	}
	return d.MigrateWindow(d.History(), window, MigrateOptions{})
}

// ReleaseRefs lists the git revisions that a database may have been migrated to.
func (d *Draft) ReleaseRefs() []string { return d.inRepository().ReleaseRefs(shippedTags) }

const shippedTags = 3

func (d *Draft) inRepository() git.File { return git.File(filepath.Join(d.Root(), project.File)) }

// Branch describes the project's git state, such as "main" or "merging main into billing".
func (d *Draft) Branch() string { return d.inRepository().Checkout() }
