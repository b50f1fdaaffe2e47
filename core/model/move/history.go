package move

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// guard holds what guardHistory looks up for each model.
type guard struct {
	*decider
	claimed map[model.Name]*model.Model
	// byLogic has the records of tables with history that no move has taken or will take.
	byLogic map[logic][]*state.Record
	// byHash has those of them that no model continues, and byName those whose relation no model has.
	byHash, byName map[string][]*state.Record
	// byVersion has those whose model has left, or has another query, itself or upstream.
	byVersion map[string][]*state.Record
	// displaced are those whose name a view or a table is about to take.
	displaced []*state.Record
	// justLeft are those whose model has left the project since the last build.
	justLeft []*state.Record
	// claimedByOtherLogic has the records of origins that have left the project, and that a model with other logic declares.
	claimedByOtherLogic map[logic][]*state.Record
	// ofOtherTargets has other targets' records of history by name and by hash, if --take-over is given.
	ofOtherTargets map[string][]*state.Record
}

// guardHistory stops each model that would start its history afresh, or go on from a table that is not its latest.
func (d *decider) guardHistory(tx *state.Tx) {
	g := guard{decider: d, claimed: d.claimedOrigins(), byHash: map[string][]*state.Record{}, byName: map[string][]*state.Record{},
		byVersion: map[string][]*state.Record{}}
	records := sortedRecords(d.targetState, func(r *state.Record) bool {
		_, archived := d.targetState.NewestArchive(r.Name)
		return r.Kind.HoldsHistory() && d.targetState.Owns(r) && (archived || d.targetState.BuiltHere(r.Name)) && !d.targetState.MovedOn(r.Name) && g.claimed[r.Name] == nil
	})
	g.byLogic = indexByLogic(records)
	for _, r := range records {
		if d.models[r.Name] == nil {
			g.byName[r.Name.Name] = append(g.byName[r.Name.Name], r)
		} else if !d.models[r.Name].Kind.HoldsHistory() && d.targetState.BuiltHere(r.Name) && !d.StartFresh[d.models[r.Name]] {
			g.displaced = append(g.displaced, r)
		}
		m := d.models[r.Name]
		if m == nil && !r.Removed {
			g.justLeft = append(g.justLeft, r)
		}
		if m == nil || !g.hasLogic(r, m) {
			for _, hash := range recordedLogicHashes(r) {
				g.byHash[hash] = append(g.byHash[hash], r)
			}
		}
		if m == nil && !r.Removed || m != nil && !g.hasVersion(r, m) {
			g.byVersion[recordedVersion(r)] = append(g.byVersion[recordedVersion(r)], r)
		}
	}
	g.claimedByOtherLogic = indexByLogic(sortedRecords(d.targetState, func(r *state.Record) bool {
		mover := g.claimed[r.Name]
		return mover != nil && d.models[r.Name] == nil && r.Kind.HoldsHistory() && !d.targetState.MovedOn(r.Name) && !g.hasLogic(r, mover)
	}))
	g.ofOtherTargets = d.readOtherTargets(tx)
	g.noteMovedLogic(tx)
	g.noteLastBuilds()
	for _, m := range d.set.Models {
		l := d.lineages[m]
		if l.Blocked == nil {
			l.Blocked = g.check(m)
		}
		if l.Blocked != nil && l.Blocked.Code != OtherTarget && d.StartFreshIfStopped[m] {
			d.startFresh(m)
			l.Blocked = g.checkPendingMove(m)
		}
		if l.Blocked != nil && l.Decision != nil && l.Decision.Verdict == OriginMissing {
			l.Decision.Reason = l.Decision.Origin.String() + " does not exist"
		}
		if l.Blocked != nil { // the warnings say that it is built from scratch
			l.Advisories = slices.DeleteFunc(l.Advisories, func(a diag.Advisory) bool { return a.Code == NoOrigin || a.Code == Ambiguous })
		}
	}
}

func (g guard) check(m *model.Model) *diag.Refusal {
	l, name := g.lineages[m], m.In(g.target)
	own := g.targetState.Records[name]
	switch {
	case l.Copies():
		return g.checkDeclaredOrigin(m)
	case l.Fresh || l.Decision != nil && l.Decision.Verdict == Renamed:
		return g.checkPendingMove(m)
	case own != nil && (g.claimed[name] != nil || g.targetState.MovedOn(name)):
		return g.checkReusedName(m, own)
	case !m.Kind.HoldsHistory():
		return nil
	}
	if refusal := g.checkOwnTable(m, own); refusal != nil {
		return refusal
	}
	starts := l.Prior == nil || !l.Prior.Kind.HoldsHistory()
	if refusal := g.checkOtherTables(m, starts); refusal != nil || !starts {
		return refusal
	}
	return cmp.Or(g.checkClaimedHistory(m), g.checkOtherTargets(m))
}

// checkPendingMove stops a model from replacing a relation whose rows are due to move to a model that is not selected.
func (g guard) checkPendingMove(m *model.Model) *diag.Refusal {
	mover := g.claimed[m.In(g.target)]
	if mover == nil || g.selected[mover] || !g.lineages[mover].Copies() {
		return nil
	}
	return diag.Refuse(HistoryMoved, "%s has the rows of %s, which have yet to move", m.In(g.target), mover.Name).
		At(m.Place("materialized")).WithHint("select %s too", mover.Name)
}

// checkReusedName checks a model under a name whose rows have moved to another name, or are about to.
func (g guard) checkReusedName(m *model.Model, own *state.Record) *diag.Refusal {
	l, name := g.lineages[m], m.In(g.target)
	latest := g.targetState.MovedTo(name)
	if mover := g.claimed[name]; mover != nil {
		latest = mover.In(g.target)
	}
	successor, there := g.models[latest], g.targetState.Records[latest]
	history := own.Kind.HoldsHistory() || successor == nil && there != nil && there.Kind.HoldsHistory()
	if m.Kind.HoldsHistory() && !g.Resume[m] {
		if refusal := g.checkOtherTables(m, true); refusal != nil && (successor != nil || !history || !slices.Contains(l.candidates, latest)) {
			return refusal
		}
	}
	switch {
	case !m.Kind.HoldsHistory() || !history:
		l.Fresh, l.Prior, l.Identity = true, nil, newIdentity()
		return g.checkPendingMove(m)
	case g.Resume[m] && l.Prior != nil && successor != nil:
		l.Identity = newIdentity()
		return g.checkPendingMove(m)
	case g.Resume[m] && l.Prior != nil:
		l.Abandons = latest
		return nil
	case successor != nil:
		return diag.Refuse(HistoryMoved, "the rows that were built as %s are the history of %s now, so the model %s cannot go on from them", name, successor.Name, m.Name).
			At(m.Place("materialized")).WithHint("if it is a new model, build it with --start-fresh %s; if both are to go on from those rows, with --resume %[1]s", m.Name)
	}
	return diag.Refuse(HistoryMoved, "the rows of %s moved on to %s, so what is built under the old name would miss all that came since", name, latest).
		At(m.Place("materialized")).WithHint("%s, or do without them with --start-fresh %s", g.keepRowsHint(m, latest), m.Name)
}

// checkOwnTable stops a model whose own table is archived or gone, or holds another kind's or another model's rows.
func (g guard) checkOwnTable(m *model.Model, own *state.Record) *diag.Refusal {
	l, name, place := g.lineages[m], m.In(g.target), m.Place("materialized")
	if own == nil || g.targetState.Exists(name) && l.Prior == nil {
		return nil
	}
	archive, archived := g.targetState.NewestArchive(name)
	kept := g.targetState.RecordOf(archive)
	// A model that was a view or a table in between finds its history in an archive too.
	interrupted := archived && kept != nil && kept.Kind.HoldsHistory() && kept.Identity == own.Identity
	switch {
	case own.Kind.HoldsHistory() && l.Prior == nil && archived, !own.Kind.HoldsHistory() && interrupted:
		return diag.Refuse(HistoryMissing, "the history of %s is in the archive %s, so a build would start it afresh", name, archive).
			At(place).WithHint("%s, or do without it with --start-fresh %s", g.keepRowsHint(m, archive), m.Name)
	case own.Kind.HoldsHistory() && l.Prior == nil:
		again := ""
		if l.Decision != nil && l.Decision.Verdict == Done && g.targetState.Exists(l.Decision.Origin) {
			l.candidates, again = []model.Name{l.Decision.Origin}, "move "+l.Decision.Origin.String()+" again with --resume "+m.Name+", "
		}
		return diag.Refuse(HistoryMissing, "%s was built here and is gone, so a build would start its history afresh", name).
			At(place).WithHint("restore the table under another name and give that in migrate_from, %sor build with --start-fresh %s", again, m.Name)
	case own.Kind == model.Incremental && m.Kind == model.Snapshot:
		return RefuseOtherKind(m, name, own.Kind)
	case own.Removed && own.Kind.HoldsHistory() && !g.builtFrom(own, m) && !g.Resume[m]:
		return diag.Refuse(HistoryElsewhere, "%s has the rows of a model that left the project, and %s has other logic", name, m.Name).
			At(place).WithHint("if it is the same model, build it with --resume %s; if it is a new one, with --start-fresh %[1]s", m.Name)
	}
	return nil
}

// hasLogic reports whether a record has the model's query and header. It ignores which models the query refers to.
func (g guard) hasLogic(r *state.Record, m *model.Model) bool {
	return slices.ContainsFunc(recordedLogicHashes(r), func(hash string) bool { return slices.Contains(g.logicHashes[m], hash) })
}

// builtFrom reports whether a record has the model's logic, and read the same models or ones with the same queries.
func (g guard) builtFrom(r *state.Record, m *model.Model) bool {
	return g.hasLogic(r, m) && (g.hasVersion(r, m) || slices.Equal(r.Upstream, UpstreamIdentities(m, g.lineages)))
}

// staysWithItsModel reports whether the model under a record's name fits that record at least as well as m does.
func (g guard) staysWithItsModel(r *state.Record, m *model.Model) bool {
	current := g.models[r.Name]
	return current != nil && g.builtFrom(r, current) && (g.hasVersion(r, current) || !g.hasVersion(r, m))
}

// resembles reports whether a record has the model's logic, or one of its earlier names, or its name and a column with the same source.
func (g guard) resembles(r *state.Record, m *model.Model) bool {
	return g.hasLogic(r, m) || slices.ContainsFunc(m.MigrateFrom, func(origin model.Name) bool { return origin.Name == r.Name.Name }) ||
		r.Name.Name == m.Name && slices.ContainsFunc(r.Columns, func(c state.RecordedColumn) bool { return c.Lineage == m.Columns().Column(c.Name).Lineage })
}

// hasVersion reports whether a record was built from the model's query and those upstream, whatever their identities.
func (d *decider) hasVersion(r *state.Record, m *model.Model) bool {
	return d.versions[m] == recordedVersion(r)
}

func recordedVersion(r *state.Record) string { return cmp.Or(r.QueryVersion, r.Version) }

// upstreamHasLeft reports whether a record read a model that the project no longer has. That may have been renamed and changed at once.
func (d *decider) upstreamHasLeft(r *state.Record) bool {
	return slices.ContainsFunc(r.Upstream, func(identity string) bool { return !d.identities[identity] })
}

// checkOtherTables looks for the model's history under another name. starts is set where it has none under its own.
func (g guard) checkOtherTables(m *model.Model, starts bool) *diag.Refusal {
	l, name := g.lineages[m], m.In(g.target)
	unedited := !starts && l.TakenFrom == "" && g.builtFrom(l.Prior, m)
	if l.candidates != nil || !starts && g.Resume[m] || unedited && g.hasVersion(l.Prior, m) {
		return nil
	}
	originMissing := starts && l.Decision != nil && l.Decision.Verdict == OriginMissing
	var found []*state.Record
	for _, hash := range g.logicHashes[m] {
		if !unedited {
			found = append(found, g.byLogic[g.logic(m, hash)]...)
		}
		for _, r := range g.byHash[hash] {
			if originMissing || g.hasVersion(r, m) || starts && g.upstreamHasLeft(r) {
				found = append(found, r)
			}
		}
	}
	for _, r := range g.byVersion[g.versions[m]] {
		// A model that takes over another's query often gets a new header with it.
		if g.hasLogic(r, m) || r.Kind == m.Kind && g.models[r.Name] != m && (starts && g.models[r.Name] != nil || !starts && !g.hasVersion(l.Prior, m)) {
			found = append(found, r)
		}
	}
	if starts {
		found = slices.Concat(found, g.byName[m.Name], g.displaced)
	}
	if originMissing {
		for _, origin := range m.MigrateFrom {
			found = append(found, g.byName[origin.Name]...)
		}
		found = append(found, g.builtWithOrigin(l.Decision.Origin)...)
	}
	for _, r := range found {
		// Outside the project's schemas, it may be another project that has a target of the same name.
		ours := g.targetState.InProject(r.Name.Schema) || r.TargetSchema == g.target.Schema || g.resembles(r, m)
		inUse := g.staysWithItsModel(r, m) && !originMissing
		// A model that left in an earlier build was not renamed together with an edit upstream.
		if r.Name == name || !ours || inUse || !starts && !g.targetState.BuiltHere(r.Name) || unedited && r.Removed {
			continue
		}
		return g.refuseElsewhere(m, r.Name, starts, originMissing)
	}
	return nil
}

func (g guard) refuseElsewhere(m *model.Model, other model.Name, starts, originMissing bool) *diag.Refusal {
	name, hint := m.In(g.target), g.keepRowsHint(m, other)
	switch {
	case originMissing:
		return diag.Refuse(NoOrigin, "%s cannot migrate from %s, which does not exist, and %s seems to hold its history", name, g.lineages[m].Decision.Origin, other).
			At(m.Place("migrate_from")).WithHint("%s, or do without them with --start-fresh %s", hint, m.Name)
	case starts:
		return diag.Refuse(HistoryElsewhere, "%s would start afresh, though %s seems to hold its history", name, other).
			At(m.Place("materialized")).WithHint("%s, or do without them with --start-fresh %s", hint, m.Name)
	}
	return diag.Refuse(HistoryElsewhere, "%s now has the logic that %s was built with, so the rows of %s may be another model's", m.Name, other, name).
		At(m.Place("materialized")).WithHint("%s; or keep its own with --resume %s", hint, m.Name)
}

// startFresh gives a model a new identity with no history.
func (d *decider) startFresh(m *model.Model) {
	l, name := d.lineages[m], m.In(d.target)
	*l = Lineage{Identity: newIdentity(), Fresh: true, TakenFrom: l.TakenFrom}
	if d.targetState.Exists(name) {
		l.StoredIn = name
	}
	if latest := d.targetState.MovedTo(name); d.targetState.MovedOn(name) && d.models[latest] == nil {
		l.Abandons = latest
	}
}
