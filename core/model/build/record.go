package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// newRecord starts the record that a step's build will store. fitTable adds the parts that depend on the compiled query.
func (p *Plan) newRecord(step *Step) state.Record {
	m, l := step.model, step.lineage
	r := state.Record{
		Name: step.Relation, Identity: l.Identity, Kind: m.Kind, Fingerprint: m.Fingerprint(),
		Upstream: move.UpstreamIdentities(m, p.lineages), Target: p.target.Name,
		Details: state.Details{
			TargetSchema: p.target.Schema, Project: p.targetState.Builder(),
			Outline: m.Outline(), Renames: m.RenamedColumns, Strategy: m.Strategy, Key: m.UniqueKey, Cursor: m.Cursor,
			LoadedAt: p.targetState.Now, TimeZone: p.TimeZone,
		},
	}
	if own := p.targetState.Records[step.Relation]; own != nil {
		r.FormerTargets = own.FormerTargets
	}
	if l.TakenFrom != "" && !slices.Contains(r.FormerTargets, l.TakenFrom) {
		r.FormerTargets = append(slices.Clip(r.FormerTargets), l.TakenFrom)
	}
	if l.Decision != nil && l.Decision.Verdict == move.OriginMissing {
		r.Waived = l.Decision.Origin.String()
	}
	continuesOwnTable := l.Prior != nil && l.StoredIn == step.Relation
	if continuesOwnTable {
		r.NotOriginOf = l.Prior.NotOriginOf
	} else {
		r.NotOriginOf = l.FormerModels
	}
	for _, origin := range m.DeclaredOrigins(p.target) {
		if l.Fresh || continuesOwnTable && slices.Contains(l.Prior.Declined, origin.String()) {
			r.Declined = append(r.Declined, origin.String())
		}
	}
	return r
}

// inherited is the previous build's record under the model's present name. A move saves it with the rows.
func (s *Step) inherited() state.Record {
	r := state.Record{Fingerprint: s.record.Fingerprint}
	if prior := s.lineage.Prior; prior != nil {
		r = *prior
		r.LoadedAt = cmp.Or(r.LoadedAt, r.BuiltAt)
	}
	r.Name, r.Identity, r.Kind, r.Upstream, r.Waived = s.Relation, s.record.Identity, s.Kind, s.record.Upstream, ""
	r.Target, r.TargetSchema, r.FormerTargets = s.record.Target, s.record.TargetSchema, s.record.FormerTargets
	r.Project = s.record.Project
	r.Removed, r.NotOriginOf, r.Declined = false, s.record.NotOriginOf, nil
	return r
}

// setVersion sets the record's version hashes. Version stays as it was if only names have changed.
func (p *Plan) setVersion(step *Step, names *columnMatch) {
	m, r, prior := step.model, &step.record, step.lineage.Prior
	r.QueryVersion, r.BodyVersion = m.Version(p.version), m.BodyVersion(p.version)
	r.Version = r.QueryVersion
	if prior == nil || prior.Version == "" {
		return
	}
	sameBody := r.BodyVersion == prior.BodyVersion || step.former != nil && m.BodyVersionOf(*step.former, p.version) == prior.BodyVersion
	onlyNames := names != nil && (sameBody && names.keepsSelectList() ||
		prior.Columns == nil && len(names.renamed) > 0 && names.explainsVersion(nil))
	if r.QueryVersion == prior.QueryVersion || onlyNames || m.VersionOverTables(p.version) == cmp.Or(prior.QueryVersion, prior.Version) {
		r.Version = prior.Version
	}
}

// changed reports whether the model's rows came from another query, its own or one upstream.
func (s *Step) changed() bool {
	prior := s.lineage.Prior
	return prior != nil && prior.Version != "" && prior.Version != s.record.Version
}

// redefined reports whether the model's rows may have come from another query or header.
func (s *Step) redefined() bool {
	prior := s.lineage.Prior
	return prior == nil || prior.Version != s.record.Version ||
		prior.Fingerprint != s.record.Fingerprint && prior.Outline != s.record.Outline && len(s.fit.renamed) == 0
}

// abandonment is the event which records that a model no longer uses the relation that its rows had moved to.
func (s *Step) abandonment() state.Event {
	return state.Event{Target: s.record.Target, Origin: s.lineage.Abandons, Destination: s.Relation, Discovery: move.Manual, Decision: string(move.Abandoned)}
}

// recordedColumns are those of a model's last build, or of the planned one.
func (p *Plan) recordedColumns(m *model.Model) []state.RecordedColumn {
	if step := p.steps[m]; step != nil {
		return step.record.Columns
	}
	if prior := p.lineages[m].Prior; prior != nil {
		return prior.Columns
	}
	return nil
}
