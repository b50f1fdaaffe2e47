// Package build plans and runs the build of a project's models on one target.
package build

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/move"
)

// The codes of this package's refusals and advisories.
const (
	NotBuiltHere    diag.Code = "model-not-built-here"
	UpstreamMissing diag.Code = "model-upstream-missing"
	SnapshotKept    diag.Code = "snapshot-not-rebuilt"
	SchemaChanged   diag.Code = "model-schema-changed"
	DuplicateKey    diag.Code = "model-duplicate-key"
	QueryFailed     diag.Code = "model-failed"
	MaybeEdited     diag.Code = "model-rows-may-be-edited"
)

// Options say what to build.
type Options struct {
	Target model.Target
	Select []string
	// FullRefresh rebuilds the selected incremental models. A snapshot is rebuilt only by name.
	FullRefresh      bool
	RebuildSnapshots []string
	// Jobs is how many models build side by side. It and LockTimeout have defaults.
	Jobs        int
	LockTimeout time.Duration
	// Progress, if any, is called from one goroutine at a time.
	Progress func(Progress)
}

// Action is what a build does to a model's relation, after any move.
type Action string

// The actions.
const (
	Create    Action = "create"
	Replace   Action = "replace"
	Increment Action = "increment"
	Replay    Action = "replay"
	Rebuild   Action = "rebuild"
	Stop      Action = "stop"
)

// Step is the plan for one selected model.
type Step struct {
	Model    string     `json:"model"`
	File     string     `json:"file"`
	Kind     model.Kind `json:"materialized"`
	Relation model.Name `json:"relation"`
	Action   Action     `json:"action"`
	Reason   string     `json:"reason"`
	// Move is the model's decision, where it has or had another name.
	Move *move.Decision `json:"move,omitempty"`
	// Blocked stops the whole build before anything is written.
	Blocked *diag.Refusal `json:"blocked,omitempty"`

	model   *model.Model
	lineage *move.Lineage
	record  built.Record // to be saved
}

// Plan is what a build would do, upstream first.
type Plan struct {
	Steps      []*Step
	Advisories []diag.Advisory

	set      *model.Set
	target   model.Target
	state    *built.State
	lineages map[*model.Model]*move.Lineage
	steps    map[*model.Model]*Step
}

// Preview plans a build in one read-only snapshot, in a fixed number of round trips.
func Preview(ctx context.Context, conn *pgx.Conn, set *model.Set, options Options) (plan *Plan, err error) {
	err = built.ReadOnly(ctx, conn, func(tx *built.Tx) { plan = makePlan(tx, set, options) })
	return plan, err
}

// Blocked is the first reason why the plan cannot run, or nil.
func (p *Plan) Blocked() error {
	for _, step := range p.Steps {
		if step.Blocked != nil {
			return step.Blocked
		}
	}
	return nil
}

func makePlan(tx *built.Tx, set *model.Set, options Options) *Plan {
	selected, err := set.Select(options.Select)
	tx.Fail(err)
	p := &Plan{set: set, target: options.Target, state: built.Read(tx, set.Schemas(options.Target)), steps: map[*model.Model]*Step{}}
	p.lineages = move.Decide(tx, set, p.target, p.state)
	for _, m := range set.Models {
		if !selected[m] {
			continue
		}
		l := p.lineages[m]
		step := &Step{Model: m.Name, File: m.File(), Kind: m.Kind, Relation: m.In(p.target), Move: l.Decision, Blocked: l.Blocked, model: m, lineage: l}
		step.record = built.Record{Name: step.Relation, Identity: l.Identity, Kind: m.Kind, Fingerprint: m.Fingerprint(),
			Upstream: move.UpstreamIdentities(m, p.lineages), Version: m.Version(p.version), Target: p.target.Name}
		if l.Decision != nil && l.Decision.Verdict == move.OriginMissing {
			step.record.Waived = l.Decision.Origin.String()
		}
		p.Steps, p.steps[m], p.Advisories = append(p.Steps, step), step, append(p.Advisories, l.Advisories...)
		if step.Blocked == nil {
			step.Blocked = p.obstacle(step)
		}
		p.chooseAction(step, options)
	}
	for _, name := range options.RebuildSnapshots {
		m, err := set.Find(name)
		if tx.Fail(err); err == nil && (p.steps[m] == nil || m.Kind != model.Snapshot && p.steps[m].Action != Rebuild) {
			tx.Fail(diag.Refuse(SnapshotKept, "--rebuild-snapshot names %s, which is no selected snapshot", name).WithHint("leave the flag out, or select the snapshot"))
		}
	}
	p.checkMoves(tx)
	for _, step := range p.Steps {
		if step.Blocked != nil {
			step.Action, step.Reason = Stop, step.Blocked.Message
		}
	}
	return p
}

// version is what a model will hold once this plan has run: for one left out, what it holds now.
func (p *Plan) version(m *model.Model) string {
	if step := p.steps[m]; step != nil {
		return step.record.Version
	}
	if prior := p.lineages[m].Prior; prior != nil {
		return prior.Version
	}
	return ""
}

func (p *Plan) obstacle(step *Step) *diag.Refusal {
	place := step.model.Place("materialized")
	if p.state.Exists(step.Relation) && !p.state.BuiltHere(step.Relation) && !step.lineage.Copies() {
		return diag.Refuse(NotBuiltHere, "%s is a %s that no build made, so it is not replaced", step.Relation, p.state.Relations[step.Relation].Kind).
			At(place).WithHint("give the model another name; to adopt the rows, rename the table and name it in migrate_from")
	}
	for _, upstream := range step.model.Upstream {
		if name := upstream.In(p.target); p.steps[upstream] == nil && p.lineages[upstream].Holder != name {
			return diag.Refuse(UpstreamMissing, "%s reads %s, which is not built and not selected", step.Model, name).
				At(place).WithHint("use --select +%s", step.Model)
		}
	}
	return nil
}

func (p *Plan) chooseAction(step *Step, options Options) {
	m, l := step.model, step.lineage
	choose := func(action Action, reason string, args ...any) {
		step.Action, step.Reason = action, fmt.Sprintf(reason, args...)
	}
	was := m.Kind // a move takes the origin's rows as the model's own
	if l.Prior != nil && !l.Copies() {
		was = l.Prior.Kind
	}
	named := slices.Contains(options.RebuildSnapshots, m.Name)
	switch {
	case !l.Copies() && !p.state.Exists(step.Relation):
		choose(Create, "first build under this name")
	case was == model.Snapshot && named:
		choose(Rebuild, "--rebuild-snapshot names it; its history is archived")
	case was == model.Snapshot && m.Kind != was && step.Blocked == nil:
		step.Blocked = diag.Refuse(SnapshotKept, "%s is a snapshot, whose history would not survive as a %s model", step.Relation, m.Kind).
			At(m.Place("materialized")).WithHint("to archive that history and go on, use --rebuild-snapshot %s", m.Name)
	case was == model.View && m.Kind.HoldsHistory(), was == model.Table && m.Kind == model.Snapshot:
		choose(Replace, "it was a %s", was)
	case was == model.Incremental && m.Kind != was:
		choose(Rebuild, "it was incremental; the old table is archived")
	case !m.Kind.HoldsHistory():
		choose(Replace, "a %s holds no history", m.Kind)
	case m.Kind == model.Snapshot:
		choose(Increment, "changed rows get a new version")
		if options.FullRefresh {
			p.Advisories = append(p.Advisories, diag.Note(SnapshotKept, "--full-refresh keeps the history of the snapshot %s", m.Name).
				WithHint("to start it afresh, use --rebuild-snapshot %s", m.Name))
		}
	case options.FullRefresh:
		choose(Rebuild, "--full-refresh; the old table is archived")
	case !step.changed():
		choose(Increment, "%s of new rows", m.Strategy)
	case m.Replay.Full:
		choose(Rebuild, "its logic changed, under replay_on_change full; the old table is archived")
	case m.Replay.Bound > 0:
		choose(Replay, "its logic changed, so the last %s is built again", m.Replay.Bound)
	default:
		choose(Increment, "its logic changed, which applies to new rows only")
	}
}

// changed reports whether the model's rows came from another query, its own or one upstream.
func (s *Step) changed() bool {
	prior := s.lineage.Prior
	return prior != nil && prior.Version != "" && prior.Version != s.record.Version
}
