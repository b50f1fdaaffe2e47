package move

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// declared decides the move of a model that has migrate_from.
func (d *decider) declared(m *model.Model, empty bool) {
	l, destination, place := d.lineages[m], m.In(d.target), m.Place("migrate_from")
	l.Blocked = m.CheckOrigins()
	if l.Blocked != nil {
		return
	}
	origin, ok := d.chooseOrigin(m)
	if !ok {
		return
	}
	decide := func(verdict Verdict, reason string, args ...any) {
		d.decide(m, Decision{Verdict: verdict, Origin: origin, Discovery: Manual, Reason: fmt.Sprintf(reason, args...)})
	}
	advise := func(advisory diag.Advisory) {
		advisory.Place = place
		l.Advisories = append(l.Advisories, advisory)
	}
	usable := !d.belongsToLaterModel(origin, m)
	present := usable && d.targetState.Exists(origin)
	latest := d.movedOn(origin)
	stale := latest.Name != "" && latest != destination
	newest := d.targetState.Newest(destination)
	switch {
	case d.done(m, origin):
		decide(Done, "the move was recorded at %s", newest.At.UTC().Format("2006-01-02 15:04:05 UTC"))
		advise(diag.Note(MoveFinished, "%s has moved to %s, so migrate_from can be removed", origin, destination).
			WithHint("keep it until every target that needs the move has built"))
	case !present && (!usable || !d.everBuilt(origin)) && !d.everBuilt(destination) && !d.targetState.Exists(destination):
		decide(OriginMissing, "neither name was ever built here, so this is a first run")
		advise(diag.Warn(NoOrigin, "%s does not exist, so %s is built from scratch", origin, destination).
			WithHint("if this target should have history, correct migrate_from before building"))
	case !present && d.waived(m):
		decide(OriginMissing, "the first run here did without it")
	case !present:
		decide(OriginMissing, "%s does not exist", origin)
		l.Blocked = d.refuseMissingOrigin(m, origin).At(place)
	case stale && !d.Resume[m]:
		decide(Conflict, "the rows of %s have moved on", origin)
		l.Blocked = cmp.Or(l.Blocked, d.refuseStaleOrigin(m, origin).At(place))
	case !d.targetState.Exists(destination):
		decide(Migrate, "%s does not exist yet", destination)
	case d.superseded(destination):
		decide(SupersededReplace, "%s was moved to %s and has not been built since", destination, newest.Destination)
	case empty:
		decide(Redo, "%s exists, with no recorded move, no build history and no rows", destination)
	case m.MigrateForce && d.targetState.Relations[destination].Kind != state.Other:
		decide(ForcedReplace, "%s has contents of its own, and migrate_force is true", destination)
	default:
		decide(Conflict, "%s has contents of its own", destination)
		l.Blocked = cmp.Or(l.Blocked, diag.Refuse(Conflicting, "%s already exists with contents of its own, so %s cannot move there", destination, origin).At(place).
			WithHint("add migrate_force true to archive it and move anyway, or remove migrate_from to keep it"))
	}
	if l.Copies() && stale {
		l.Identity = newIdentity() // the old one went with the rows
	}
}

// chooseOrigin picks the first name in migrate_from that has the model's latest rows on this target. If none has,
// it picks the one that gives the most useful error. It returns false where there is nothing to move.
func (d *decider) chooseOrigin(m *model.Model) (model.Name, bool) {
	destination, prior := m.In(d.target), d.lineages[m].Prior
	var stale, others, missing []model.Name
	keepsOwnTable := false
	for _, origin := range m.DeclaredOrigins(d.target) {
		has := (d.targetState.Exists(origin) || d.everBuilt(origin)) && !d.belongsToLaterModel(origin, m)
		switch {
		case d.done(m, origin):
			return origin, true
		case origin == destination:
			keepsOwnTable = keepsOwnTable || has && !d.targetState.MovedOn(origin)
		case prior != nil && slices.Contains(prior.Declined, origin.String()) && !d.targetState.MovedOn(destination):
			keepsOwnTable = true
		case keepsOwnTable:
		case !has:
			missing = append(missing, origin)
		case d.targetState.OtherOwner(origin) != "" && !d.TakeOver[m]:
			others = append(others, origin)
		case d.movedOn(origin).Name != "":
			stale = append(stale, origin)
		default:
			return origin, true
		}
	}
	if rest := slices.Concat(stale, others, missing); !keepsOwnTable && len(rest) > 0 {
		return rest[0], true
	}
	return model.Name{}, false
}

// movedOn is the name that a relation's or an archive's rows were moved to. It is empty if they were not moved.
func (d *decider) movedOn(origin model.Name) model.Name {
	if d.targetState.MovedOn(origin) {
		return d.targetState.MovedTo(origin)
	}
	if latest := d.targetState.MovedTo(d.targetState.ArchivedFrom(origin)); d.targetState.RecordOf(origin) != nil && d.targetState.Records[latest] != nil {
		if d.targetState.RecordOf(origin).Identity == d.targetState.Records[latest].Identity {
			return latest
		}
	}
	return model.Name{}
}

// done reports whether the move from origin is recorded, and the origin has not been built again since.
func (d *decider) done(m *model.Model, origin model.Name) bool {
	destination := m.In(d.target)
	newest := d.targetState.Newest(destination)
	if newest == nil || newest.Origin != origin || newest.Destination != destination || newest.Decision == string(Abandoned) {
		return false
	}
	if d.Resume[m] && !d.targetState.Exists(destination) {
		return false
	}
	from, to := d.targetState.RecordOf(origin), d.targetState.RecordOf(destination)
	wentOn := from != nil && to != nil && from.Identity == to.Identity && d.models[origin] == nil && !d.targetState.MovedOn(origin)
	return !wentOn || d.targetState.Owns(to) && (from.Run == to.Run || from.BuiltAt.Before(to.BuiltAt))
}

// belongsToLaterModel reports whether a relation was created by another model that took the name after m was renamed.
func (d *decider) belongsToLaterModel(origin model.Name, m *model.Model) bool {
	record := d.targetState.Records[origin]
	return record != nil && slices.ContainsFunc(record.NotOriginOf, func(name string) bool {
		return name == m.Name || slices.ContainsFunc(m.MigrateFrom, func(earlier model.Name) bool { return earlier.Name == name })
	})
}

// waived reports whether the model's first build went ahead although one of its origins was missing.
func (d *decider) waived(m *model.Model) bool {
	prior := d.lineages[m].Prior
	return prior != nil && slices.ContainsFunc(m.DeclaredOrigins(d.target), func(origin model.Name) bool { return origin.String() == prior.Waived })
}

func (d *decider) refuseMissingOrigin(m *model.Model, origin model.Name) *diag.Refusal {
	l, destination := d.lineages[m], m.In(d.target)
	refusal := diag.Refuse(NoOrigin, "%s cannot migrate from %s, which does not exist", destination, origin)
	if latest := d.movedOn(origin); latest.Name != "" && latest != destination {
		return refusal.WithHint("its rows moved on to %s: %s, or do without them with --start-fresh %s", latest, d.keepRowsHint(m, latest), m.Name)
	}
	if archive, ok := d.targetState.NewestArchive(origin); ok {
		l.candidates = []model.Name{archive}
		return refusal.WithHint("its rows are archived: set %s, or do without them with --start-fresh %s", d.migrateFrom(m, archive), m.Name)
	}
	if l.Prior != nil && !d.targetState.MovedOn(destination) {
		return refusal.WithHint("correct migrate_from or restore the origin; to go on from %s as it is, remove migrate_from or add %s to its list", destination, m.Name)
	}
	return refusal.WithHint("correct migrate_from, restore the origin, or build without its history with --start-fresh %s", m.Name)
}

func (d *decider) refuseStaleOrigin(m *model.Model, origin model.Name) *diag.Refusal {
	latest := d.movedOn(origin)
	refusal := diag.Refuse(Conflicting, "the rows of %s have already moved on to %s, so they are not the latest history of %s", origin, latest, m.Name)
	if other := d.models[latest]; other != nil {
		return refusal.WithHint("they are the history of %s: remove migrate_from, or copy the old table all the same with --resume %s", other.Name, m.Name)
	}
	return refusal.WithHint("%s, or move the old table all the same with --resume %s", d.keepRowsHint(m, latest), m.Name)
}
