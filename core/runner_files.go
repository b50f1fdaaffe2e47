package core

import (
	"slices"
	"time"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/runner"
)

// RunnerOptions say where a migration's files go.
type RunnerOptions struct {
	Runner runner.Name
	Dir    string
	// Name is the words in the files' names; with none they come from the first op.
	Name string
}

// RunnerFiles is what WriteRunnerFiles wrote, and what the two scripts had to say.
type RunnerFiles struct {
	Paths      []string
	Advisories []diag.Advisory
}

// WriteRunnerFiles writes a window, up and down, as new files in a runner's folder. The runner decides the envelope.
func (d *Draft) WriteRunnerFiles(options MigrateOptions, out RunnerOptions) (*RunnerFiles, error) {
	format, err := runner.Find(out.Runner)
	if err != nil {
		return nil, err
	}
	h, window, err := d.Window(options.Bounds)
	if err != nil {
		return nil, err
	}
	options.Down, options.Envelope, options.Data.NoCopy = false, emit.Own, true
	up, err := d.MigrateWindow(h, window, options)
	if err != nil {
		return nil, err
	}
	options.Down, options.Online = true, false
	down, err := d.MigrateWindow(h, window, options)
	if diag.Is(err, ops.NoDown) {
		down = failingScript(diag.From(err))
	} else if err != nil {
		return nil, err
	}
	versions, err := runner.VersionsIn(out.Dir, time.Now())
	if err != nil {
		return nil, err
	}
	files, err := format.Files(up, down, out.Name, versions)
	if err != nil {
		return nil, err
	}
	written := &RunnerFiles{Advisories: up.Advisories}
	for _, advisory := range down.Advisories {
		if !slices.Contains(up.Advisories, advisory) {
			written.Advisories = append(written.Advisories, advisory)
		}
	}
	written.Paths, err = runner.Write(out.Dir, files)
	return written, err
}

// failingScript stands for a reverse that cannot be written, since a runner would take an empty one for a success.
func failingScript(why *diag.Refusal) *emit.Script {
	raise := ddl.Block("RAISE EXCEPTION USING MESSAGE = " + ddl.Literal(why.Message))
	warning := diag.Warn(why.Code, "%s; the down file stops with an error", why.Message).WithHint("%s", why.Hint)
	warning.Place = why.Place
	return &emit.Script{Title: "retrofit migrate --down", Envelope: emit.Own, Steps: []emit.Step{{SQL: string(raise) + ";"}}, Advisories: []diag.Advisory{warning}}
}
