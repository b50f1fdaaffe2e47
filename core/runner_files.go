package core

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project/store"
)

// RunnerOptions say where a migration's files go.
type RunnerOptions struct {
	Runner runner.Name
	Dir    string
	// Name is the words in the files' names; with none they come from the first op.
	Name string
}

// RunnerFiles is what WriteRunnerFiles wrote, and the two scripts' advisories.
type RunnerFiles struct {
	Paths      []string
	Advisories []diag.Advisory
}

// WriteRunnerFiles writes a window, up and down, as new files in a runner's folder. The runner decides the envelope.
func (d *Draft) WriteRunnerFiles(ctx context.Context, options MigrateOptions, out RunnerOptions) (*RunnerFiles, error) {
	format, err := runner.Find(out.Runner)
	if err != nil {
		return nil, err
	}
	folder, err := format.WindowsIn(d.absolute(out.Dir))
	if err != nil {
		return nil, err
	}
	options.Down, options.Envelope, options.Data.NoCopy, options.forRunner = false, emit.Own, true, true
	h, window, err := d.runnerWindow(options, folder)
	if err != nil {
		return nil, err
	}
	digests, edited, err := d.checkWrittenOps(h, window, folder, len(options.From) > 0)
	if err != nil {
		return nil, err
	}
	up, err := d.MigrateWindow(h, window, options)
	if err != nil {
		return nil, err
	}
	// Reversing the whole window gives every advisory that the reverses of its parts would.
	options.Down, options.Online, options.forRunner = true, false, false
	down := &emit.Script{}
	if options.Phase != Contract {
		down, err = d.MigrateWindow(h, window, options)
	}
	if diag.Is(err, ops.NoDown) {
		down = &emit.Script{Advisories: []diag.Advisory{downFails(diag.From(err))}}
	} else if err != nil {
		return nil, err
	}
	written := &RunnerFiles{Advisories: slices.Concat(edited, up.Advisories, format.Advisories(up))}
	for _, advisory := range down.Advisories {
		if !slices.Contains(up.Advisories, advisory) {
			written.Advisories = append(written.Advisories, advisory)
		}
	}
	return written, d.writeInto(ctx, out.Dir, func() (edits []store.Edit, err error) {
		versions, err := format.VersionsIn(d.absolute(out.Dir), time.Now())
		if err != nil {
			return nil, err
		}
		files, err := format.Files(up, out.Name, versions, digests)
		for _, file := range files {
			edits = append(edits, store.Edit{Path: file.Name, Text: file.Text})
			written.Paths = append(written.Paths, filepath.Join(out.Dir, file.Name))
		}
		return edits, err
	})
}

func downFails(why *diag.Refusal) diag.Advisory {
	warning := diag.Warn(why.Code, "%s; the down file stops with an error", why.Message).WithHint("%s", why.Hint)
	warning.Place = why.Place
	return warning
}
