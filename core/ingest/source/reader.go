package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/runner"
)

// Reader gathers sources from files, standard input and folders of migrations, as their runners would apply them.
type Reader struct {
	// Dir is where relative paths start.
	Dir     string
	Options runner.ReadOptions

	Sources    []Source
	Advisories []diag.Advisory

	// files are those that were named one by one, and variables psql's, in the session that is being read.
	files     []string
	variables runner.Vars
	// includedFiles are the paths that \i and \ir have named.
	includedFiles []string
}

func (r *Reader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// Read adds a file, a folder, or standard input for "-".
func (r *Reader) Read(name string) error {
	if err := r.Options.Check(); err != nil {
		return err
	}
	read, err := r.migrations(name)
	if err != nil {
		return err
	}
	r.Advisories = append(r.Advisories, read.Advisories...)
	before, includedBefore := len(r.Sources), len(r.includedFiles)
	if err := r.addAll(read, read.Scripts); err != nil || read.Runner != runner.Plain {
		return err
	}
	// In a folder of plain files, one that another includes runs only there.
	included := r.includedFiles[includedBefore:]
	own := slices.DeleteFunc(slices.Clone(read.Scripts), func(script runner.Script) bool { return slices.Contains(included, r.path(script.Name)) })
	if len(own) == len(read.Scripts) {
		return nil
	}
	r.Sources = r.Sources[:before]
	return r.addAll(read, own)
}

func (r *Reader) addAll(read *runner.Migrations, scripts []runner.Script) error {
	for _, script := range scripts {
		if !script.Continues {
			r.variables = nil
		}
		source := Source{
			Name: script.Name, Text: script.Text, Runner: read.Runner, MayBeDown: read.MayHoldDowns,
			Continues: script.Continues, Inherits: script.Inherits, InTransaction: script.InTransaction, CommitLines: script.CommitLines,
		}
		if err := r.add(source, nil); err != nil {
			return err
		}
	}
	return nil
}

// Check refuses what is wrong with the sources taken together.
func (r *Reader) Check() error { return runner.RefuseDowns(r.files, r.Options) }

func (r *Reader) migrations(name string) (*runner.Migrations, error) {
	if name == "-" {
		content, err := text.Read(name)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(content) == "" { // read as an empty schema, it would drift to dropping everything
			return nil, diag.Refuse(text.Unreadable, "standard input is empty").WithHint("see whether the command before the pipe has failed")
		}
		return runner.ReadFile("standard input", r.path("-"), content, r.Options)
	}
	if info, err := os.Stat(r.path(name)); err == nil && info.IsDir() {
		return runner.ReadFolder(name, r.path(name), r.Options)
	}
	if r.Options.Excludes(name) {
		return &runner.Migrations{}, nil
	}
	r.files = append(r.files, filepath.ToSlash(name))
	content, err := text.ReadAs(name, r.path(name))
	if err != nil {
		return nil, err
	}
	return runner.ReadFile(name, r.path(name), content, r.Options)
}
