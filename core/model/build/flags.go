package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

// overrides resolves the flags that name models. Each must name one that is selected.
func (o Options) overrides(set *model.Set, selected map[*model.Model]bool) (move.Overrides, error) {
	var faults []error
	resolve := func(flag string, patterns []string) map[*model.Model]bool {
		matched := map[*model.Model]bool{}
		for _, pattern := range patterns {
			models, err := set.Match(pattern)
			models = slices.DeleteFunc(models, func(m *model.Model) bool { return !selected[m] })
			if err == nil && len(models) == 0 {
				err = diag.Refuse(BadFlag, "%s names %s, which is not selected", flag, pattern).WithHint("leave the flag out, or select the model")
			}
			faults = append(faults, err)
			for _, m := range models {
				matched[m] = true
			}
		}
		return matched
	}
	overrides := move.Overrides{StartFresh: map[*model.Model]bool{}, StartFreshIfStopped: resolve("--start-fresh", o.StartFresh),
		TakeOver: resolve("--take-over", o.TakeOver), Resume: resolve("--resume", o.Resume)}
	for _, m := range set.Models {
		overrides.StartFresh[m] = slices.Contains(o.StartFresh, m.Name)
		if overrides.StartFresh[m] && slices.Contains(o.Resume, m.Name) {
			faults = append(faults, diag.Refuse(BadFlag, "--start-fresh and --resume both name %s", m.Name).WithHint("leave one of them out"))
		}
	}
	return overrides, cmp.Or(faults...)
}

// warnOfUnusedTakeOvers warns of each --take-over that matches no relation of another target.
func (p *Plan) warnOfUnusedTakeOvers() {
	for _, pattern := range p.options.TakeOver {
		models, _ := p.set.Match(pattern) // overrides has refused a bad one
		if !slices.ContainsFunc(models, func(m *model.Model) bool {
			l := p.lineages[m]
			// A refusal has its own hint, which may ask for the flag.
			return p.steps[m] != nil && (l.Blocked != nil || l.TakenFrom != "" || (l.Copies() || p.steps[m].renames()) && p.targetState.OtherOwner(l.Decision.Origin) != "")
		}) {
			p.Advisories = append(p.Advisories, diag.Warn(BadFlag, "--take-over %s takes nothing over, since no other target owns the relation or the origin of a model that it matches", pattern).
				WithHint("leave the flag out; if the rows are in another schema, name their table in migrate_from"))
		}
	}
}

// checkFlags refuses a flag that would do nothing.
func (p *Plan) checkFlags() error {
	for _, name := range p.options.RebuildSnapshots {
		m, err := p.set.Find(name)
		if err != nil {
			return err
		}
		if p.steps[m] == nil || m.Kind != model.Snapshot && p.steps[m].action != Rebuild {
			return diag.Refuse(SnapshotKept, "--rebuild-snapshot names %s, which is no selected snapshot", name).WithHint("leave the flag out, or select the snapshot")
		}
	}
	switch {
	case p.options.Since == "":
	case p.options.Select == nil:
		return diag.Refuse(BadFlag, "--since needs --select").WithHint("name the models to load again: --select MODEL")
	case p.options.FullRefresh:
		return diag.Refuse(BadFlag, "--since keeps the rows that --full-refresh would archive").WithHint("leave one of them out")
	case !slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.model.Cursor != "" }):
		return diag.Refuse(BadFlag, "--since is a value of a cursor, and no selected model has one").WithHint("select an incremental model with a cursor")
	}
	return nil
}
