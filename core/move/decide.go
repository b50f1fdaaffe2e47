// Package move carries a model's rows across a rename: it decides each move, runs it through a
// staging table, and retires what is left behind.
package move

import (
	"crypto/rand"
	"fmt"
	"strings"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
)

// The codes of moves.
const (
	CanGo        diag.Code = "M101"
	NoOrigin     diag.Code = "M102"
	Conflicting  diag.Code = "M103"
	Incompatible diag.Code = "M104"
	Failed       diag.Code = "M106"
	Ambiguous    diag.Code = "M107"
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
	// Prior is the record that the next build continues from, and Holder the relation that now
	// has the model's rows. Either may be missing.
	Prior      *built.Record
	Holder     model.Name
	Decision   *Decision
	Blocked    *diag.Refusal
	Advisories []diag.Advisory

	candidates []model.Name // of an ambiguous discovery
}

type decider struct {
	set      *model.Set
	target   model.Target
	state    *built.State
	lineages map[*model.Model]*Lineage
}

// Decide gives every model its lineage on a target. It takes at most one round trip.
func Decide(tx *built.Tx, set *model.Set, target model.Target, state *built.State) map[*model.Model]*Lineage {
	d := decider{set, target, state, make(map[*model.Model]*Lineage, len(set.Models))}
	empty := d.emptyDestinations(tx)
	for _, m := range set.Models {
		l := &Lineage{Identity: strings.ToLower(rand.Text())}
		d.lineages[m] = l
		d.continueFrom(l, m.In(target))
		if origin, ok := m.DeclaredOrigin(target); ok {
			d.declared(m, origin, empty[m.In(target)])
		}
	}
	d.discover()
	d.blockOverlaps()
	return d.lineages
}

func (d *decider) continueFrom(l *Lineage, name model.Name) {
	l.Prior, l.Holder = nil, model.Name{}
	if record := d.state.Records[name]; record != nil {
		l.Identity = record.Identity
	}
	if d.state.BuiltHere(name) {
		l.Prior = d.state.Records[name]
	}
	if d.state.Exists(name) {
		l.Holder = name
	}
}

// emptyDestinations finds the tables that could be redone: no event, no build history and no rows.
func (d *decider) emptyDestinations(tx *built.Tx) map[model.Name]bool {
	var names []model.Name
	var probes []string
	for _, m := range d.set.Models {
		name := m.In(d.target)
		if m.MigrateFrom.Name != "" && d.state.Relations[name].Kind == built.Table && !d.everBuilt(name) {
			names, probes = append(names, name), append(probes, "NOT EXISTS (SELECT FROM "+name.SQL()+")")
		}
	}
	empty := map[model.Name]bool{}
	if names != nil {
		for i, is := range built.Value[[]bool](tx, "SELECT ARRAY["+strings.Join(probes, ", ")+"]") {
			empty[names[i]] = is
		}
	}
	return empty
}

func (d *decider) everBuilt(name model.Name) bool {
	return d.state.Records[name] != nil || d.state.Newest(name) != nil
}

// superseded reports a rename back: the name's rows were moved away, and it has not been built since.
func (d *decider) superseded(name model.Name) bool {
	newest := d.state.Newest(name)
	return newest != nil && newest.Origin == name && d.state.MovedOn(name)
}

func (d *decider) declared(m *model.Model, origin model.Name, empty bool) {
	l, destination, place := d.lineages[m], m.In(d.target), m.Place("migrate_from")
	decide := func(verdict Verdict, reason string, args ...any) {
		d.decide(m, Decision{Verdict: verdict, Origin: origin, Discovery: Manual, Reason: fmt.Sprintf(reason, args...)})
	}
	advise := func(advisory diag.Advisory) {
		advisory.Place = place
		l.Advisories = append(l.Advisories, advisory)
	}
	switch newest := d.state.Newest(destination); {
	case origin == destination && m.MigrateFrom.Schema == "":
		l.Blocked = diag.Refuse(model.BadHeader, "migrate_from names %s itself", m.Name).At(place).
			WithHint("name the model's old name, or its old schema as in migrate_from SCHEMA.%s", m.Name)
	case origin == destination: // another target's move ends here
	case newest != nil && newest.Origin == origin && newest.Destination == destination:
		decide(Done, "the move was recorded at %s", newest.At.UTC().Format("2006-01-02 15:04:05 UTC"))
		advise(diag.Note(CanGo, "%s has moved to %s, so migrate_from can be removed", origin, destination).
			WithHint("keep it until every target that needs the move has built"))
	case !d.state.Exists(origin) && !d.everBuilt(origin) && !d.everBuilt(destination) && !d.state.Exists(destination):
		decide(OriginMissing, "neither name was ever built here, so this is a first run")
		advise(diag.Warn(NoOrigin, "%s does not exist, so %s is built from scratch", origin, destination).
			WithHint("if this target should have history, correct migrate_from before building"))
	case !d.state.Exists(origin) && !d.everBuilt(origin) && l.Prior != nil && l.Prior.Waived == origin.String():
		decide(OriginMissing, "the first run here did without it")
	case !d.state.Exists(origin):
		decide(OriginMissing, "%s does not exist", origin)
		l.Blocked = diag.Refuse(NoOrigin, "%s cannot migrate from %s, which does not exist", destination, origin).At(place).
			WithHint("correct migrate_from, restore the origin, or remove migrate_from to build without its history")
	case !d.state.Exists(destination):
		decide(Migrate, "%s does not exist yet", destination)
	case d.superseded(destination):
		decide(SupersededReplace, "%s was moved to %s and has not been built since", destination, newest.Destination)
	case empty:
		decide(Redo, "%s exists, with no recorded move, no build history and no rows", destination)
	case m.MigrateForce && d.state.Relations[destination].Kind != built.Other:
		decide(ForcedReplace, "%s has contents of its own, and migrate_force is true", destination)
	default:
		decide(Conflict, "%s has contents of its own", destination)
		l.Blocked = diag.Refuse(Conflicting, "%s already exists with contents of its own, so %s cannot move there", destination, origin).At(place).
			WithHint("add migrate_force true to archive it and move anyway, or remove migrate_from to keep it")
	}
}

func (d *decider) decide(m *model.Model, decision Decision) {
	l, origin := d.lineages[m], d.state.Relations[decision.Origin]
	decision.Destination = m.In(d.target)
	l.Decision = &decision
	if decision.Verdict.Copies() || decision.Verdict == Renamed {
		d.continueFrom(l, decision.Origin)
	}
	if !decision.Verdict.Copies() {
		return
	}
	if origin.Kind != built.Table {
		l.Blocked = diag.Refuse(Incompatible, "%s is a %s, which has no rows of its own to move to %s", decision.Origin, origin.Kind, decision.Destination).
			At(m.Place("migrate_from")).WithHint("remove migrate_from")
		return
	}
	decision.Bytes = origin.Bytes
	decision.How = fmt.Sprintf("physical copy, %s -> %s, promote by swap", tableType(origin.Unlogged), tableType(m.Unlogged))
	if d.state.Exists(decision.Destination) {
		decision.How += ", archive the old destination"
	}
}

func tableType(unlogged bool) string {
	if unlogged {
		return "unlogged"
	}
	return "permanent"
}

// blockOverlaps stops a move whose origin another move replaces, since their order would decide its rows.
func (d *decider) blockOverlaps() {
	replaced := map[model.Name]bool{}
	for _, l := range d.lineages {
		if l.Copies() {
			replaced[l.Decision.Destination] = true
		}
	}
	for m, l := range d.lineages {
		if l.Copies() && replaced[l.Decision.Origin] {
			l.Blocked = diag.Refuse(Conflicting, "%s is the origin of %s and the destination of another move", l.Decision.Origin, m.Name).
				At(m.Place("migrate_from")).WithHint("build one rename, then make the other")
		}
	}
}

// Copies reports whether a move is due.
func (l *Lineage) Copies() bool { return l.Decision != nil && l.Decision.Verdict.Copies() }
