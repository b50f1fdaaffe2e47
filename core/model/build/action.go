package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
)

// chooseAction sets the step's action and reason. It returns a refusal if that action is not allowed.
func (p *Plan) chooseAction(step *Step) *diag.Refusal {
	m, l := step.model, step.lineage
	choose := func(action Action, reason string, args ...any) {
		step.Action, step.action, step.Reason = action, action, fmt.Sprintf(reason, args...)
	}
	was := m.Kind // a move takes the origin's rows as the model's own
	if own := p.targetState.RecordOf(step.Relation); own != nil && !l.Copies() {
		was = own.Kind
	}
	switch {
	case l.Like.Name != "":
		choose(Create, "first build under this name; it gets the indexes, grants and policies of %s, which was built with its query", l.Like)
	case !l.Copies() && !p.targetState.Exists(step.Relation):
		choose(Create, "first build under this name")
	case (l.Fresh || step.renames() && !l.Copies()) && was.HoldsHistory():
		choose(Rebuild, "it starts afresh; the old table is archived")
	case l.Fresh:
		choose(Replace, "it starts afresh")
	case was == model.Snapshot && slices.Contains(p.options.RebuildSnapshots, m.Name):
		choose(Rebuild, "--rebuild-snapshot names it; its history is archived")
	case was == model.Snapshot && m.Kind != was:
		choose(Rebuild, "it was a snapshot")
		return diag.Refuse(SnapshotKept, "%s is a snapshot, whose history would not survive as a %s model", step.Relation, m.Kind).
			At(m.Place("materialized")).WithHint("to archive that history and go on, use --rebuild-snapshot %s", m.Name)
	case !was.HoldsHistory() && m.Kind.HoldsHistory() && (was == model.View || m.Kind == model.Snapshot || step.changed()):
		choose(Replace, "it was a %s", was)
	case was == model.Incremental && m.Kind != was:
		choose(Rebuild, "it was incremental; the old table is archived")
	case !m.Kind.HoldsHistory():
		choose(Replace, "a %s holds no history", m.Kind)
	case step.switchesStrategy(model.ByCheck, model.ByTimestamp):
		choose(Increment, "snapshot_strategy was check; a new version starts at its %s, or at the build where that is not after the last one's start", m.UpdatedAt)
	case step.switchesStrategy(model.ByTimestamp, model.ByCheck):
		choose(Increment, "snapshot_strategy was timestamp; a new version starts at the build that sees the change")
	case m.Kind == model.Snapshot && step.changed() && m.Strategy == model.ByCheck:
		choose(Increment, "its logic changed; changed rows get a new version, also where only the edit changes them")
	case m.Kind == model.Snapshot && step.changed():
		choose(Increment, "its logic changed; changed rows get a new version once their %s advances", m.UpdatedAt)
	case m.Kind == model.Snapshot:
		choose(Increment, "changed rows get a new version")
	case p.options.FullRefresh:
		choose(Rebuild, "--full-refresh; the old table is archived")
	case !step.changed():
		choose(Increment, "%s of new rows", m.Strategy)
	case m.Replay.Full && p.options.Since != "":
		choose(Rebuild, "its logic changed")
		return diag.Refuse(BadFlag, "the logic of %s changed, so replay_on_change full would rebuild it, and --since is to keep its rows", m.Name).
			At(m.Place("replay_on_change")).WithHint("build without --since, or set replay_on_change forward")
	case m.Replay.Full:
		choose(Rebuild, "its logic changed, under replay_on_change full; the old table is archived")
	case m.Replay.Bound > 0:
		choose(Replay, "its logic changed, so the last %s is built again", model.FormatSpan(m.Replay.Bound))
	default:
		choose(Increment, "its logic changed, which applies to new rows only")
	}
	if step.keepsRows() && m.Cursor != "" && p.options.Since != "" {
		step.Reason += "; loaded again from " + p.options.Since
	}
	return nil
}

func (s *Step) switchesStrategy(from, to model.Strategy) bool {
	return s.lineage.Prior != nil && s.lineage.Prior.Strategy == from && s.model.Strategy == to
}

// keepsRows reports whether the build keeps the table's rows and adds to them.
func (s *Step) keepsRows() bool { return s.action == Increment || s.action == Replay }
