package core

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/schema"
)

// SnapshotOptions are the choices of the snapshot verb.
type SnapshotOptions struct {
	// At is the opid at which to take it; "" means the head.
	At                    string
	NoOwner, NoPrivileges bool
	IncludeDrop           emit.DropScope
	// Envelope overrides the project's.
	Envelope emit.Envelope
	Data     data.EmitOptions
}

// Snapshot returns the script that builds the selected schemas from nothing.
func (d *Draft) Snapshot(options SnapshotOptions) (*emit.Script, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, err
	}
	selected, _ := d.Selected() // ValidHistory has checked it
	catalog, at := h.Catalog, len(h.Entries)
	if options.At != "" {
		name, position, err := d.findIn(selected, options.At)
		if err != nil {
			return nil, err
		}
		at, _ = h.Find(h.Logs[d.indexOf(name)].Lines[position].ID)
		at++
		catalog = h.CursorAt(at).Seek(at)
	}
	var roots []schema.ID
	var names []string
	for _, s := range selected {
		roots, names = append(roots, h.Root(d.indexOf(s.Name))), append(names, s.Name)
	}
	plan, err := d.snapshotData(h, at, options.Data)
	if err != nil {
		return nil, err
	}
	return plan.Into(emit.Snapshot(catalog, emit.SnapshotOptions{
		Title: "retrofit snapshot of " + strings.Join(names, ", "), Schemas: roots, Data: plan.Pieces,
		NoOwner: options.NoOwner, NoPrivileges: options.NoPrivileges, IncludeDrop: options.IncludeDrop, Envelope: d.envelope(options.Envelope),
	}))
}

func (d *Draft) envelope(asked emit.Envelope) emit.Envelope {
	return cmp.Or(asked, emit.Envelope(d.config.Project.Envelope))
}
