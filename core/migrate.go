package core

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/model"
)

// MigrateOptions are the choices of the migrate verb.
type MigrateOptions struct {
	Bounds
	Down, Online bool
	// Envelope overrides the project's.
	Envelope    emit.Envelope
	LockTimeout string
	Data        data.EmitOptions
	// Phase and Release ask for one half of a rolling deploy, which is always online.
	Phase   Phase
	Release string

	forRunner bool
	deploy    *emit.Deploy
	work      *emit.Work
}

// Migrate returns the script that takes a database through a window of the selected logs, or back.
func (d *Draft) Migrate(options MigrateOptions) (*emit.Script, error) {
	h, window, err := d.Window(options.Bounds)
	if err != nil {
		return nil, err
	}
	return d.MigrateWindow(h, window, options)
}

// MigrateWindow is Migrate for a window that is resolved already. It ignores the options' Bounds.
func (d *Draft) MigrateWindow(h *history.History, window emit.Window, options MigrateOptions) (*emit.Script, error) {
	if err := options.checkPhase(); err != nil {
		return nil, err
	} else if options.Phase != "" {
		return d.migratePhase(h, window, options)
	}
	plan, err := d.windowData(h, window, options)
	if err != nil {
		return nil, err
	}
	if options.deploy != nil {
		options.deploy.Excluded = plan.ExcludedAnchors()
	}
	shape := d.emitOptions(options)
	shape.Title, shape.Data = migrationTitle(h, window, options.Down), plan.Pieces
	script, err := plan.Into(emit.Migrate(h, window, shape))
	if err == nil && !options.Down {
		script.Advisories = append(script.Advisories, routineWarnings(h, window)...)
	}
	return script, err
}

func (d *Draft) emitOptions(options MigrateOptions) emit.Options {
	return emit.Options{
		Down: options.Down, Online: options.Online, Envelope: d.envelope(options.Envelope), LockTimeout: options.LockTimeout,
		ForRunner: options.forRunner, ModelStateTable: d.modelStateTable(), Deploy: options.deploy, Work: options.work,
	}
}

// modelStateTable is empty for a project with no folder of models, whose scripts need not look for their views.
func (d *Draft) modelStateTable() string {
	if _, err := os.Stat(filepath.Join(d.Root(), modelsFolder)); err != nil || d.Direct() {
		return ""
	}
	return model.FingerprintsTable
}

func migrationTitle(h *history.History, window emit.Window, down bool) string {
	if down {
		return "retrofit migrate --down: " + spansOf(h, window)
	}
	return "retrofit migrate: " + spansOf(h, window)
}

// spansOf names each log's part of a window, as in "public (4f0c…, 9a1e…]".
func spansOf(h *history.History, window emit.Window) string {
	first, last := map[int]int{}, map[int]int{}
	for _, i := range window {
		log := h.Entries[i].Log
		if _, seen := first[log]; !seen {
			first[log] = i
		}
		last[log] = i
	}
	var spans []string
	for log := range h.Logs {
		if i, seen := first[log]; seen {
			spans = append(spans, fmt.Sprintf("%s (%s, %s]", h.Logs[log].Name, h.Line(i).Prev, h.Entries[last[log]].ID))
		}
	}
	return strings.Join(spans, ", ")
}
