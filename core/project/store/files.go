// Package store reads a project's files as one state, and replaces that state whole or not at all.
// Paths are relative to the project's root, with forward slashes.
package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Files is an immutable view of a project: each file as it was when first read, under the edits made since.
type Files struct {
	disk  *disk
	edits map[string]Edit
}

// Edit is a file's next state.
type Edit struct {
	Path string
	Text string
	// Render, if set, gives the Text when that is first wanted. A preview never needs a long log's.
	Render  func() string
	Removed bool
	// From is the path that the file had before a move. Its mode goes along, and a symlink stays one.
	From string

	link string
}

// Move returns the edits that give a file another path, and a text.
func Move(from, to, text string) []Edit {
	if from == to {
		return []Edit{{Path: to, Text: text}}
	}
	return []Edit{{Path: to, Text: text, From: from}, {Path: from, Removed: true}}
}

// disk remembers all that was read, so that it can tell when that no longer holds.
type disk struct {
	root     string
	mutex    sync.Mutex
	readings map[string]func() readFile
	stamps   map[string]stamp
	listings map[string][]string
}

type readFile struct {
	text string
	err  error
}

// Open starts a view of the files under root, an absolute path. It reads nothing yet.
func Open(root string) Files {
	return Files{disk: &disk{root: root, readings: map[string]func() readFile{}, stamps: map[string]stamp{}, listings: map[string][]string{}}}
}

// Root is the project's folder.
func (f Files) Root() string { return f.disk.root }

// Read returns a file's text. A file that is absent refuses with text.NotFound.
func (f Files) Read(name string) (string, error) {
	edit, edited := f.edits[name]
	switch {
	case edit.Removed:
		return "", diag.Refuse(text.NotFound, "%s does not exist", name)
	case edit.Render != nil:
		return edit.Render(), nil
	case edited:
		return edit.Text, nil
	}
	return f.ReadStored(name)
}

// RendersLazily reports whether a file's latest edit has a Render.
func (f Files) RendersLazily(name string) bool { return f.edits[name].Render != nil }

// ReadStored is Read without the edits.
func (f Files) ReadStored(name string) (string, error) {
	d := f.disk
	d.mutex.Lock()
	read := d.readings[name]
	if read == nil {
		d.stamps[name] = stampOf(d.path(name))
		read = sync.OnceValue(func() readFile { return d.read(name) })
		d.readings[name] = read
	}
	d.mutex.Unlock()
	r := read()
	return r.text, r.err
}

// Exists reports whether a file is there, readable or not.
func (f Files) Exists(name string) bool {
	_, err := f.Read(name)
	return !diag.Is(err, text.NotFound)
}

// List returns the paths of the files directly in a folder, sorted. A folder that is absent is empty.
func (f Files) List(folder string) ([]string, error) {
	d := f.disk
	d.mutex.Lock()
	defer d.mutex.Unlock()
	stored, listed := d.listings[folder]
	if !listed {
		var err error
		stored, err = d.list(folder)
		if err != nil {
			return nil, diag.Refuse(text.Unreadable, "cannot list %s: %v", folder, err).WithHint("check that it is a folder that you may read")
		}
		d.listings[folder] = stored
	}
	names := slices.DeleteFunc(slices.Clone(stored), func(name string) bool { _, edited := f.edits[name]; return edited })
	for name, edit := range f.edits {
		if !edit.Removed && path.Dir(name) == folder {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// With returns the view after some edits.
func (f Files) With(edits ...Edit) Files {
	next := Files{f.disk, make(map[string]Edit, len(f.edits)+len(edits))}
	maps.Copy(next.edits, f.edits)
	for _, edit := range edits {
		if !edit.Removed { // a file may be edited or moved again before it is written
			edit.From = cmp.Or(next.edits[cmp.Or(edit.From, edit.Path)].From, edit.From)
		}
		next.edits[edit.Path] = edit
	}
	return next
}

// Edits returns those that make a difference, in path order.
func (f Files) Edits() []Edit {
	var edits []Edit
	for _, name := range slices.Sorted(maps.Keys(f.edits)) {
		edit := f.edits[name]
		edit.Text, _ = f.Read(name)
		stored, err := f.ReadStored(name)
		if edit.Removed && !diag.Is(err, text.NotFound) || !edit.Removed && (err != nil || stored != edit.Text) {
			edits = append(edits, edit)
		}
	}
	return edits
}

// Stale reports whether anything that was read looks different on disk now. It reads no file.
func (f Files) Stale() bool {
	d := f.disk
	d.mutex.Lock()
	stamps, listings := maps.Clone(d.stamps), maps.Clone(d.listings)
	d.mutex.Unlock()
	for name, was := range stamps {
		if stampOf(d.path(name)) != was {
			return true
		}
	}
	for folder, was := range listings {
		if now, err := d.list(folder); err != nil || !slices.Equal(now, was) {
			return true
		}
	}
	return false
}

// Current reports whether the view may be written. Unlike Stale, it does not trust the clock
// for the files that would be replaced: two writes can fall within one tick.
func (f Files) Current() bool {
	for name := range f.edits {
		was, _ := f.ReadStored(name)
		if f.disk.read(name).text != was {
			return false
		}
	}
	return !f.Stale()
}

func (d *disk) path(name string) string { return filepath.Join(d.root, name) }

func (d *disk) read(name string) readFile {
	content, err := text.ReadAs(name, d.path(name))
	return readFile{content, err}
}

func (d *disk) list(folder string) ([]string, error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names, err
}

// stamp tells versions of a file apart without reading it. It is zero for a file that is absent.
type stamp struct {
	Inode          uint64
	Size, Modified int64
}

func stampOf(file string) stamp { return stampFrom(os.Stat(file)) }

func stampFrom(info fs.FileInfo, err error) stamp {
	if err != nil {
		return stamp{}
	}
	return stamp{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano()}
}
