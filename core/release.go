package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/history"
)

// Phase is one half of a rolling deploy.
type Phase string

// The phases.
const (
	Expand   Phase = "expand"
	Contract Phase = "contract"
)

// The refusals of a release that is not where a command expects it.
const (
	ReleaseOpen    diag.Code = "release-open"
	ReleaseNotOpen diag.Code = "release-not-open"
	ReleaseChanged diag.Code = "release-changed"
)

func (o MigrateOptions) checkPhase() error {
	switch {
	case o.Phase == "" && o.Release == "":
	case o.Phase != Expand && o.Phase != Contract:
		return diag.Refuse(emit.BadOption, "a release needs a phase").WithHint("add --phase expand or --phase contract")
	case o.Release == "":
		return diag.Refuse(emit.BadOption, "a phase needs a release, whose name ends that of the new clients' schema").WithHint("add --release NAME, as in v42")
	case o.Phase == Contract && o.Down:
		return diag.Refuse(emit.BadOption, "contract has no reverse that keeps clients working").
			WithHint("before contract, give the release up with --phase expand --down; after it, go --down with no --phase")
	}
	return nil
}

// split returns a window as a release, with the data records that its script would run.
func (d *Draft) split(h *history.History, window emit.Window, options MigrateOptions) (*release.Release, error) {
	options.Down = false
	plan, err := d.windowData(h, window, options)
	if err != nil {
		return nil, err
	}
	var records []release.DataRecord
	for _, o := range plan.Outcomes {
		if o.Verdict != data.Omitted {
			records = append(records, release.DataRecord{Anchor: o.Anchor, Body: o.Body, Computes: o.Purpose == data.Transition || o.Purpose == data.Unclassified})
		}
	}
	return d.splitWith(h, window, options.Release, records)
}

func (d *Draft) splitWith(h *history.History, window emit.Window, name string, records []release.DataRecord) (*release.Release, error) {
	r, err := release.Split(h, window, name, records)
	if err == nil {
		r.DefaultSchema = d.config.DefaultSchema
	}
	return r, err
}

// migratePhase is MigrateWindow for a phase, on a database that is taken to stand where that begins.
func (d *Draft) migratePhase(h *history.History, window emit.Window, options MigrateOptions) (*emit.Script, error) {
	r, err := d.split(h, window, options)
	if err != nil {
		return nil, err
	}
	progress := r.Assumed(release.Expanded)
	if options.Phase == Expand && !options.Down {
		progress = r.Assumed("")
	}
	script, err := d.phaseScript(r, progress, options, nil)
	if err == nil {
		script.Title += ": " + spansOf(h, window)
	}
	return script, err
}

// phaseScript writes what is left of a phase. prepare, if set, fits each piece's options to one database.
func (d *Draft) phaseScript(r *release.Release, progress release.Progress, options MigrateOptions, prepare func(release.Piece, *MigrateOptions)) (*emit.Script, error) {
	var pieces []release.Piece
	switch {
	case options.Down:
		pieces = r.GiveUp(progress, options.LockTimeout)
	case options.Phase == Expand:
		pieces = r.Expand(progress, options.LockTimeout)
	default:
		pieces = r.Contract(progress)
	}
	var scripts []*emit.Script
	for _, piece := range pieces {
		own := options
		own.Phase, own.Release, own.Online, own.work = "", "", true, piece.Work
		if prepare != nil {
			prepare(piece, &own)
		}
		var script *emit.Script
		var err error
		if piece.Work != nil && len(piece.Window) == 0 {
			script, err = emit.Migrate(progress.History, nil, d.emitOptions(own))
		} else {
			script, err = d.migratePiece(progress.History, piece.Window, own)
		}
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, script)
	}
	title := "retrofit migrate --phase " + string(options.Phase) + " --release " + r.Name
	if options.Down {
		title += " --down"
	}
	script := emit.Chain(title, d.envelope(options.Envelope), scripts)
	if options.Phase == Expand && !options.Down && len(r.Ops) > 0 {
		path := diag.Note(release.ClientPath, "after this script, new clients work with search_path = %s", r.SearchPath()).
			WithHint("once the old ones are gone: --phase contract --release %s", r.Name)
		script.Advisories = slices.Concat(script.Advisories, r.Advisories, []diag.Advisory{path})
	}
	return script, nil
}

// migratePiece goes down in blocking steps where there is no online way, since nothing else could close the release.
func (d *Draft) migratePiece(h *history.History, window emit.Window, options MigrateOptions) (*emit.Script, error) {
	script, refusal := d.MigrateWindow(h, window, options)
	if !options.Down || !diag.Is(refusal, emit.NoOnlineForm) {
		return script, refusal
	}
	options.Online = false
	script, err := d.MigrateWindow(h, window, options)
	if err == nil {
		script.Advisories = append(script.Advisories, diag.Warn(emit.NoOnlineForm, "giving up blocks clients while it runs: %s", diag.From(refusal).Message))
	}
	return script, err
}

// CheckReleaseName refuses a name that no release can have.
func CheckReleaseName(name string) error { return release.CheckName(name) }

// Phases is a window as a rolling deploy.
type Phases struct {
	Release string
	// State is that of a target's open release, or empty.
	State release.State
	// SearchPath is the one that new clients set.
	SearchPath string
	// ExpandOps and ContractOps are the titles of each phase's ops.
	ExpandOps, ContractOps []string
	// Expand and Contract keep no ledger. For an open release they hold what is left.
	Expand, Contract *emit.Script
	// Remarks say what new clients cannot count on until contract.
	Remarks []diag.Advisory
}

// PhasesOf splits a resolved window. It ignores the options' Bounds, Phase and Down.
func (d *Draft) PhasesOf(h *history.History, window emit.Window, options MigrateOptions) (*Phases, error) {
	r, err := d.split(h, window, options)
	if err != nil {
		return nil, err
	}
	phases, err := d.phases(r, r.Assumed(""), r.Assumed(release.Expanded), options)
	if err == nil {
		phases.Expand.Title += ": " + spansOf(h, window)
		phases.Contract.Title += ": " + spansOf(h, window)
	}
	return phases, err
}

func (d *Draft) phases(r *release.Release, beforeExpand, beforeContract release.Progress, options MigrateOptions) (_ *Phases, err error) {
	phases := &Phases{Release: r.Name, State: beforeExpand.State, SearchPath: r.SearchPath(), Remarks: r.Advisories}
	phases.ExpandOps, phases.ContractOps = r.Titles()
	options.Release, options.Phase, options.Down = r.Name, Expand, false
	phases.Expand, err = d.phaseScript(r, beforeExpand, options, nil)
	if err != nil {
		return nil, err
	}
	options.Phase = Contract
	phases.Contract, err = d.phaseScript(r, beforeContract, options, nil)
	return phases, err
}

func phaseCommand(target string, phase Phase, name string, more ...string) string {
	return strings.Join(append([]string{"retrofit migrate --target", target, "--phase", string(phase), "--release", name}, more...), " ")
}
