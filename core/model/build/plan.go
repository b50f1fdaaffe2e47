// Package build plans and runs the build of a project's models on one target.
package build

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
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
	RowsUnclear     diag.Code = "model-rows-unclear"
	SourceRenamed   diag.Code = "model-source-renamed"
	TableUnclear    diag.Code = "model-table-name-unclear"
	AuditFailed     diag.Code = "model-audit-failed"
	ColumnUnclear   diag.Code = "model-column-unclear"
	TrackingEdited  diag.Code = "model-tracking-edited"
	CursorRetyped   diag.Code = "model-cursor-retyped"
	TimeZoneChanged diag.Code = "model-timezone-changed"
	BadFlag         diag.Code = "build-flag-unusable"
)

// Options say what to build.
type Options struct {
	Target model.Target
	Select []string
	// FullRefresh rebuilds the selected incremental models. A snapshot is rebuilt only by name.
	FullRefresh      bool
	RebuildSnapshots []string
	// Since is a cursor value from which the selected incremental models are loaded again.
	Since string
	// StartFresh, TakeOver and Resume are names, folders or globs; see move.Overrides.
	StartFresh, TakeOver, Resume []string
	// CheckPrivileges says that a plan is made through the connection that would build it.
	CheckPrivileges bool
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
	Fail      Action = "fail"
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
	// Columns are the changes to a relation that has been built before, and Views the other views that it affects.
	Columns []state.ColumnChange `json:"columns,omitempty"`
	Views   []AffectedView       `json:"views,omitempty"`
	// LeftBehind describes the other objects that stay with the old relation, such as triggers and functions.
	LeftBehind []string `json:"left_behind,omitempty"`
	// Blocked stops the whole build before anything is written. Failure stops only this model and those that read it.
	Blocked *diag.Refusal `json:"blocked,omitempty"`
	Failure *diag.Refusal `json:"failure,omitempty"`

	model   *model.Model
	lineage *move.Lineage
	record  state.Record // to be saved
	action  Action       // even where it is blocked or will fail
	// storedColumns are those of the relation that has the model's rows, and selects those of its query.
	storedColumns, selects state.Columns
	reused                 []reusedName
	// former is the query traced with the names that its sources' columns had at the last build, if any has changed.
	former *pgsql.ModelTrace
	// fit is nil until the query has compiled.
	fit *tableFit
}

// Problem is why the step cannot be built, or nil.
func (s *Step) Problem() *diag.Refusal { return cmp.Or(s.Blocked, s.Failure) }

// Plan is what a build would do, upstream first.
type Plan struct {
	Steps      []*Step
	Advisories []diag.Advisory
	// TimeZone is the one that the build runs in.
	TimeZone string

	set         *model.Set
	options     Options
	target      model.Target
	overrides   move.Overrides
	targetState *state.State
	lineages    map[*model.Model]*move.Lineage
	steps       map[*model.Model]*Step
	models      map[model.Name]*model.Model
	// relations has the OID of each relation that a build made.
	relations map[uint32]bool
	// sourceViews says, by OID, which sources of the selected models are views.
	sourceViews map[string]bool
	// asBuilt keeps the results of columnsAsBuilt.
	asBuilt map[*model.Model]pgsql.ModelColumns
}

// Preview plans a build in one read-only snapshot. The number of round trips depends only on the longest chain of models whose columns change.
func Preview(ctx context.Context, conn *pgx.Conn, set *model.Set, options Options) (plan *Plan, err error) {
	err = state.ReadOnly(ctx, conn, func(tx *state.Tx) { plan = makePlan(tx, set, options) })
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

func makePlan(tx *state.Tx, set *model.Set, options Options) *Plan {
	selected, err := set.Select(options.Select)
	tx.Fail(err)
	p := &Plan{set: set, options: options, target: options.Target, targetState: state.Read(tx, options.Target, set.Schemas(options.Target)),
		steps: map[*model.Model]*Step{}, models: map[model.Name]*model.Model{}, relations: map[uint32]bool{}, asBuilt: map[*model.Model]pgsql.ModelColumns{}}
	for name := range p.targetState.Records {
		p.relations[p.targetState.Relations[name].OID] = true
	}
	p.TimeZone, p.Advisories = p.targetState.UseTimeZone(tx)
	p.overrides, err = options.overrides(set, selected)
	tx.Fail(err)
	p.lineages = move.Decide(tx, set, selected, p.target, p.targetState, p.overrides)
	for _, m := range set.Models {
		p.models[m.In(p.target)] = m
		if selected[m] {
			p.steps[m] = p.newStep(m)
			p.Steps, p.Advisories = append(p.Steps, p.steps[m]), append(p.Advisories, p.lineages[m].Advisories...)
		}
	}
	for _, step := range p.Steps {
		step.Blocked = cmp.Or(step.Blocked, p.checkHistoryUpstream(step))
	}
	p.checkSources(tx)
	tx.Exec("SET LOCAL row_security = on") // or a query would not even compile for a role that policies restrict
	p.compile(tx)
	tx.Fail(p.checkFlags())
	p.compileChecks(tx)
	p.checkSamples(tx)
	p.checkLocks(tx)
	p.checkCollations(tx)
	tx.Exec("SET LOCAL row_security = off")
	if options.CheckPrivileges {
		p.checkPrivileges(tx)
	}
	for _, step := range p.Steps {
		if step.fit != nil && step.Problem() == nil {
			step.Blocked = p.checkTracking(tx, step, step.lineage.StoredIn)
		}
	}
	p.findAffectedViews(tx)
	p.checkChangedColumns(tx)
	p.checkPolicies(tx)
	p.checkInheritedColumns(tx)
	p.checkReplicaIdentities(tx)
	p.checkTableTypes(tx)
	p.checkNewViews(tx)
	p.checkNewTables(tx)
	p.checkNewSnapshots(tx)
	p.warnOfHistoryLeft()
	p.warnOfUnusedTakeOvers()
	for _, step := range p.Steps {
		p.finalize(step)
	}
	return p
}

func (p *Plan) newStep(m *model.Model) *Step {
	l := p.lineages[m]
	step := &Step{Model: m.Name, File: m.File(), Kind: m.Kind, Relation: m.In(p.target), Move: l.Decision, model: m, lineage: l}
	step.record = p.newRecord(step)
	step.Blocked = cmp.Or(l.Blocked, p.checkBuildable(step))
	return step
}

// finalize sets the action and reason that the plan shows, once all checks have run.
func (p *Plan) finalize(step *Step) {
	if step.lineage.Copies() && step.Blocked == nil { // no rows move to a model that cannot be built
		step.Blocked, step.Failure = step.Failure, nil
	}
	switch {
	case step.Blocked != nil:
		step.Action, step.Reason = Stop, step.Blocked.Message
	case step.Failure != nil:
		step.Action, step.Reason = Fail, step.Failure.Message
	case step.fit == nil && p.firstProblem(step) == nil:
		step.Reason += "; compiled by the build, once the models that it reads have their new columns"
	case step.fit == nil:
		step.Reason += "; not compiled, since a model that it reads cannot be built"
	default:
		p.Advisories = append(p.Advisories, step.fit.advisories...)
		for _, change := range step.describeHeaderChanges() {
			step.Reason += "; " + change
		}
		if step.fit.archives {
			step.Reason += "; the table is archived first"
		}
	}
}

// viewMayStay reports whether a view may be left on an old relation: this build replaces it, or it is waiting for the janitor.
func (p *Plan) viewMayStay(view model.Name) bool {
	if m := p.models[view]; m != nil {
		return p.steps[m] != nil
	}
	return model.Internal(view.Name) || p.targetState.BuiltHere(view) && p.targetState.Owns(p.targetState.Records[view])
}

// version is a model's version hash after this plan has run. For a model that is not selected, it is the stored one.
func (p *Plan) version(m *model.Model) string {
	if step := p.steps[m]; step != nil {
		return step.record.Version
	}
	if prior := p.lineages[m].Prior; prior != nil {
		return prior.Version
	}
	return ""
}

// hasUnbuiltEdit reports whether a model is not selected although its file has changed since its last build.
func (p *Plan) hasUnbuiltEdit(m *model.Model) bool {
	last := p.lineages[m].Prior
	return p.steps[m] == nil && (last == nil || cmp.Or(last.QueryVersion, last.Version) != m.Version(p.version))
}

// checkBuildable refuses a step whose name is reserved, or taken by a type or by a relation that no build made,
// or whose upstream cannot be read as it is.
func (p *Plan) checkBuildable(step *Step) *diag.Refusal {
	place := step.model.Place("materialized")
	if strings.HasPrefix(step.Relation.Schema, "pg_") {
		return diag.Refuse(model.BadHeader, "%s cannot be built: PostgreSQL reserves the schemas that begin with pg_", step.Relation).
			At(step.model.Place("schema")).WithHint("name another schema in the header or the target")
	}
	if p.targetState.Types[step.Relation] {
		return diag.Refuse(NotBuiltHere, "%s is a type, so no relation can have that name", step.Relation).At(place).WithHint("give the model another name or schema")
	}
	if p.targetState.Exists(step.Relation) && !p.targetState.BuiltHere(step.Relation) && !step.lineage.Copies() {
		return diag.Refuse(NotBuiltHere, "%s is a %s that no build made, so it is not replaced", step.Relation, p.targetState.Relations[step.Relation].Kind).
			At(place).WithHint("give the model another name; to adopt the rows, rename the table and name it in migrate_from")
	}
	return p.checkUpstream(step)
}

// newlyRemoved lists the tables whose models have left the project since the last build, and that no move takes.
func (p *Plan) newlyRemoved() (names []model.Name) {
	origins := map[model.Name]bool{}
	for _, l := range p.lineages {
		if l.Copies() {
			origins[l.Decision.Origin] = true
		}
	}
	for _, r := range move.Removed(p.set, p.target, p.targetState) {
		if r.Kind != model.View && !r.Removed && !origins[r.Name] && !p.targetState.MovedOn(r.Name) {
			names = append(names, r.Name)
		}
	}
	return names
}

// warnOfHistoryLeft warns where one model with history is removed and another is new. That may be a rename
// with an edit, which discovery cannot detect.
func (p *Plan) warnOfHistoryLeft() {
	i := slices.IndexFunc(p.Steps, func(s *Step) bool {
		return s.action == Create && s.Kind.HoldsHistory() && s.Blocked == nil && !s.lineage.Fresh
	})
	newlyRemoved := slices.DeleteFunc(p.newlyRemoved(), func(name model.Name) bool { return !p.targetState.Records[name].Kind.HoldsHistory() })
	if i >= 0 && len(newlyRemoved) > 0 && !slices.ContainsFunc(p.Advisories, func(a diag.Advisory) bool { return a.Code == move.Ambiguous }) {
		p.Advisories = append(p.Advisories, diag.Warn(move.HistoryLeft, "%s has left the project with its history, and %s starts with none", newlyRemoved[0], p.Steps[i].Relation).
			WithHint("if that is a rename, declare migrate_from %s; after a build, with migrate_force true", newlyRemoved[0].Name))
	}
}
