// Package move carries a model's rows across a rename: it decides each move, runs it through a
// staging table, and retires what is left behind.
package move

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// The codes of moves.
const (
	MoveFinished diag.Code = "M101"
	NoOrigin     diag.Code = "M102"
	Conflicting  diag.Code = "M103"
	Incompatible diag.Code = "M104"
	Failed       diag.Code = "M106"
	Ambiguous    diag.Code = "M107"
)

// The codes of a build that would mix or restart history.
const (
	OtherTarget      diag.Code = "model-of-other-target"
	HistoryMoved     diag.Code = "model-history-moved"
	HistoryMissing   diag.Code = "model-history-missing"
	HistoryElsewhere diag.Code = "model-history-elsewhere"
	HistoryLeft      diag.Code = "model-history-left"
)

// Verdict is the name of a decision.
type Verdict string

// The verdicts, in the order in which they are tried.
const (
	Renamed           Verdict = "renamed"
	Done              Verdict = "done"
	OriginMissing     Verdict = "origin missing"
	Migrate           Verdict = "migrate"
	SupersededReplace Verdict = "superseded replace"
	Redo              Verdict = "redo"
	ForcedReplace     Verdict = "forced replace"
	Conflict          Verdict = "conflict"
)

// Abandoned is recorded where a model goes on without the relation that its rows had moved to.
const Abandoned Verdict = "abandoned"

// Copies reports whether the origin's rows are moved.
func (v Verdict) Copies() bool {
	return v == Migrate || v == SupersededReplace || v == Redo || v == ForcedReplace
}

// How an origin was found.
const (
	Manual    = "manual"
	Automatic = "automatic"
)

// Decision is what happens between a model and the relation that it used to be.
type Decision struct {
	Verdict     Verdict    `json:"decision"`
	Origin      model.Name `json:"origin"`
	Destination model.Name `json:"destination"`
	Discovery   string     `json:"discovery"`
	Reason      string     `json:"reason"`
	// How says how a move will run, and Bytes roughly how much it will copy.
	How   string `json:"how,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
}

// Lineage ties a model to what was built of it before, under whatever name.
type Lineage struct {
	Identity string
	// Prior is the record that the next build continues from, and StoredIn the relation that now
	// has the model's rows. Either may be missing.
	Prior      *state.Record
	StoredIn   model.Name
	Decision   *Decision
	Blocked    *diag.Refusal
	Advisories []diag.Advisory

	// Fresh says that the model starts with no history, and that any relation under its name is replaced.
	Fresh bool
	// Abandons is the relation that the model's rows had moved to, if the model now continues without them.
	Abandons model.Name
	// TakenFrom is the target whose relation this one takes over.
	TakenFrom string
	// LogicMovedTo names the view or table model that now has the query which this model's relation was built with.
	LogicMovedTo string
	// Like is the relation that was built with the logic of this new view or table, and whose name another model keeps.
	// It is no origin, but the model starts with its indexes, grants and policies.
	Like model.Name
	// LastBuiltAs is the relation that a view or a table was last built as, if the one under its name is older or another model's.
	LastBuiltAs model.Name
	// FormerModels names the other models that had this one's name before.
	FormerModels []string

	candidates []model.Name // that may hold the model's history
}

// Overrides are the flags that let a build continue where it would stop, each with the models that it applies to.
type Overrides struct {
	// StartFresh has the models that --start-fresh names, and StartFreshIfStopped those that its patterns match.
	StartFresh, StartFreshIfStopped, TakeOver, Resume map[*model.Model]bool
}

type decider struct {
	Overrides
	set         *model.Set
	selected    map[*model.Model]bool
	target      model.Target
	targetState *state.State
	lineages    map[*model.Model]*Lineage
	// models has each model by its relation. logicHashes has the hashes that identify a record as that model's.
	models      map[model.Name]*model.Model
	logicHashes map[*model.Model][]string
	versions    map[*model.Model]string
	// identities are those of the project's models, once discovery has matched them.
	identities map[string]bool
}

// Decide gives every model its lineage on a target, for a build of the selected ones. It takes a fixed number of round trips.
func Decide(tx *state.Tx, set *model.Set, selected map[*model.Model]bool, target model.Target, targetState *state.State, overrides Overrides) map[*model.Model]*Lineage {
	d := decider{Overrides: overrides, set: set, selected: selected, target: target, targetState: targetState,
		lineages: map[*model.Model]*Lineage{}, models: map[model.Name]*model.Model{}, logicHashes: map[*model.Model][]string{},
		versions: map[*model.Model]string{}, identities: map[string]bool{}}
	for _, m := range set.Models {
		d.models[m.In(target)], d.logicHashes[m] = m, logicHashesOf(m)
		d.versions[m] = m.Version(func(upstream *model.Model) string { return d.versions[upstream] })
	}
	empty := d.emptyDestinations(tx)
	for _, m := range set.Models {
		l := &Lineage{Identity: newIdentity()}
		d.lineages[m] = l
		d.continueFrom(l, m.In(target))
		switch {
		case !d.claim(m):
		case d.StartFresh[m]:
			d.startFresh(m)
		case m.MigrateFrom != nil:
			d.declared(m, empty[m.In(target)])
		}
	}
	d.discover()
	d.blockSharedOrigins()
	d.blockOverlaps()
	d.guardHistory(tx)
	for _, m := range set.Models {
		for _, origin := range m.DeclaredOrigins(target) {
			if current := d.models[origin]; current != nil && current != m {
				d.lineages[current].FormerModels = append(d.lineages[current].FormerModels, m.Name)
			}
		}
	}
	return d.lineages
}

func newIdentity() string { return strings.ToLower(rand.Text()) }

func (d *decider) continueFrom(l *Lineage, name model.Name) {
	l.Prior, l.StoredIn = d.targetState.RecordOf(name), model.Name{}
	if record := cmp.Or(l.Prior, d.targetState.Records[name]); record != nil {
		l.Identity = record.Identity
	}
	if d.targetState.Exists(name) {
		l.StoredIn = name
	}
}

// emptyDestinations finds the tables that could be redone: no event, no build history and no rows.
func (d *decider) emptyDestinations(tx *state.Tx) map[model.Name]bool {
	var names []model.Name
	var probes []string
	for _, m := range d.set.Models {
		name := m.In(d.target)
		if m.MigrateFrom != nil && d.targetState.Relations[name].Kind == state.Table && !d.everBuilt(name) {
			names, probes = append(names, name), append(probes, "NOT EXISTS (SELECT FROM "+name.SQL()+")")
		}
	}
	empty := map[model.Name]bool{}
	if names != nil {
		for i, is := range state.Value[[]bool](tx, "SELECT ARRAY["+strings.Join(probes, ", ")+"]") {
			empty[names[i]] = is
		}
	}
	return empty
}

func (d *decider) everBuilt(name model.Name) bool {
	return d.targetState.Records[name] != nil || d.targetState.Newest(name) != nil
}

// superseded reports a rename back: the name's rows were moved away, and it has not been built since.
func (d *decider) superseded(name model.Name) bool {
	newest := d.targetState.Newest(name)
	return newest != nil && newest.Origin == name && d.targetState.MovedOn(name)
}

func (d *decider) decide(m *model.Model, decision Decision) {
	l, origin := d.lineages[m], d.targetState.Relations[decision.Origin]
	decision.Destination = m.In(d.target)
	l.Decision = &decision
	if decision.Verdict.Copies() || decision.Verdict == Renamed {
		d.continueFrom(l, decision.Origin)
	}
	if owner := d.targetState.OtherOwner(decision.Origin); owner != "" && decision.Verdict != Done && decision.Verdict != OriginMissing && !d.TakeOver[m] {
		l.Blocked = d.refuseOtherTarget(m, decision.Origin, owner).At(m.Place("migrate_from"))
		return
	}
	if !decision.Verdict.Copies() {
		return
	}
	if origin.Kind != state.Table {
		l.Blocked = diag.Refuse(Incompatible, "%s is a %s, which has no rows of its own to move to %s", decision.Origin, origin.Kind, decision.Destination).
			At(m.Place("migrate_from")).WithHint("remove migrate_from")
		return
	}
	if l.Prior != nil && (l.Prior.Kind == model.Snapshot) != (m.Kind == model.Snapshot) {
		l.Blocked = RefuseOtherKind(m, decision.Origin, l.Prior.Kind)
		return
	}
	decision.Bytes = origin.Bytes
	decision.How = fmt.Sprintf("physical copy, %s -> %s, promote by swap", tableType(origin.Unlogged), tableType(m.Unlogged))
	if d.targetState.Exists(decision.Destination) {
		decision.How += ", archive the old destination"
	}
}

// RefuseOtherKind is the refusal of a move between a snapshot and another kind of model.
func RefuseOtherKind(m *model.Model, origin model.Name, kind model.Kind) *diag.Refusal {
	return diag.Refuse(Incompatible, "%s was materialized as %s and %s is as %s, and rows do not move between a snapshot and another kind", origin, kind, m.Name, m.Kind).
		At(m.Place("materialized")).WithHint("keep it materialized as %s, or build it without those rows with --start-fresh %s", kind, m.Name)
}

func tableType(unlogged bool) string {
	if unlogged {
		return "unlogged"
	}
	return "permanent"
}

// blockSharedOrigins stops two models that would both take the same relation's rows.
func (d *decider) blockSharedOrigins() {
	claimedBy := map[model.Name]*model.Model{}
	for _, m := range d.set.Models {
		l := d.lineages[m]
		if l.Decision == nil || l.Decision.Verdict == Done || l.Decision.Verdict == OriginMissing && l.Prior != nil {
			continue
		}
		if other := claimedBy[l.Decision.Origin]; other != nil {
			l.Blocked = model.RefuseSharedOrigin(m, other, l.Decision.Origin.String())
			d.lineages[other].Blocked = model.RefuseSharedOrigin(other, m, l.Decision.Origin.String())
		}
		claimedBy[l.Decision.Origin] = m
	}
}

// blockOverlaps stops a move whose destination is another move's origin, since the result would depend on their order.
func (d *decider) blockOverlaps() {
	for _, m := range d.set.Models {
		l := d.lineages[m]
		if !l.Copies() {
			continue
		}
		if next := d.models[l.Decision.Origin]; next != nil && d.lineages[next].Decision != nil && d.lineages[next].Decision.Verdict.replaces() {
			d.lineages[next].Blocked = diag.Refuse(Conflicting, "%s is the origin of %s and the destination of another move", l.Decision.Origin, m.Name).
				At(next.Place("migrate_from")).WithHint("build --select %s first; to swap two names, go through a third", m.Name)
		}
	}
}

func (v Verdict) replaces() bool { return v.Copies() || v == Conflict }

// Copies reports whether a move is due.
func (l *Lineage) Copies() bool { return l.Decision != nil && l.Decision.Verdict.Copies() }
