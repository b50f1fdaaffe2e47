package core

import (
	"context"
	"os"
	"path"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/project/store"
)

// Stale reports whether the project has changed on disk since it was read. It only asks for file
// sizes and times, so it can be polled. A draft that was written is stale: Reload it to go on.
func (d *Draft) Stale() bool { return d.written || d.files.Stale() }

// Reload returns the draft as it would be on the files that are on disk now.
// It refuses if one of the decisions can no longer be made.
func (d *Draft) Reload(ctx context.Context) (*Draft, error) {
	from := d.stored
	if d.written {
		from = d.projectState
	}
	var fresh *projectState
	err := store.View(ctx, d.Root(), func() (err error) {
		fresh, err = from.reread()
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.replayedOn(fresh)
}

// Discard returns the draft without its decisions.
func (d *Draft) Discard() *Draft {
	if d.written {
		return &Draft{projectState: d.projectState, stored: d.projectState, selection: d.selection}
	}
	return &Draft{projectState: d.stored, stored: d.stored, selection: d.selection}
}

func (d *Draft) replayedOn(fresh *projectState) (next *Draft, err error) {
	next = &Draft{projectState: fresh, stored: fresh, selection: d.selection}
	if d.written {
		return next, nil
	}
	for _, decision := range d.decisions {
		next, err = next.apply(decision)
		if err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Write puts the decisions on disk, all or none. If the files have changed since they were read, the
// decisions are made again on the new ones. It returns the draft that was written, to report from.
func (d *Draft) Write(ctx context.Context) (*Draft, error) {
	if d.written {
		return d, nil
	}
	written := *d
	err := store.Update(ctx, d.Root(), func() ([]store.Edit, error) {
		if !d.files.Current() {
			fresh, err := d.stored.reread()
			if err != nil {
				return nil, err
			}
			replayed, err := d.replayedOn(fresh)
			if err != nil {
				return nil, err
			}
			written = *replayed
		}
		return written.files.Edits(), nil
	})
	if err != nil {
		return nil, err
	}
	written.written = true
	written.advisories = slices.Concat(written.advisories, written.ensureDrivers())
	return &written, nil
}

// writeInto puts files, all or none, into a folder that a user named. Their paths start from that folder.
// Within the project, any later command completes a write that was cut short; outside it, the next write to the folder does.
func (d *Draft) writeInto(ctx context.Context, dir string, decide func() ([]store.Edit, error)) error {
	root, folder := d.Root(), d.relative(dir)
	if !store.Inside(folder) {
		root, folder = d.absolute(dir), "."
		if err := os.MkdirAll(root, 0o777); err != nil {
			return diag.Refuse(store.WriteFailed, "%v", err).WithHint("name a folder that you may write to")
		}
	}
	return store.Update(ctx, root, func() ([]store.Edit, error) {
		edits, err := decide()
		for i := range edits {
			edits[i].Path = path.Join(folder, edits[i].Path)
		}
		return edits, err
	})
}
