package core

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/impact"
	"example.com/retrofit/core/schema"
)

// The codes for op changes that break models.
const (
	BreaksModel     diag.Code = "breaks-model"
	ModelsUnchecked diag.Code = "models-unchecked"
)

// BrokenModels lists the models that the renames and drops in History().Entries[since:] leave broken.
// since may be impact.Unknown.
func (d *Draft) BrokenModels(since int) ([]impact.Broken, error) {
	h := d.History()
	if !impact.Disturbed(h.Entries[max(since, 0):]) {
		return nil, nil
	}
	set, err := d.Models()
	if err != nil {
		return nil, err
	}
	return impact.Find(h, set, since, d.modelSearchPath()), nil
}

func (d *Draft) modelSearchPath() []string {
	return []string{schema.Public, cmp.Or(d.config.DefaultSchema, schema.Public)}
}

// ModelWarnings is BrokenModels as advisories, each with the way to repair the model.
func (d *Draft) ModelWarnings(since int) []diag.Advisory {
	all, err := d.BrokenModels(since)
	if err != nil {
		refusal := diag.From(err)
		warning := diag.Warn(ModelsUnchecked, "cannot tell whether this breaks any model: %s", refusal.Message)
		warning.Place, warning.Hint = refusal.Place, refusal.Hint
		return []diag.Advisory{warning}
	}
	var warnings []diag.Advisory
	for _, broken := range all {
		warning := diag.Warn(BreaksModel, "%s", broken).WithHint("change the model's query")
		warning.Place = broken.Place
		if broken.Edit != nil {
			warning = warning.WithHint("to rewrite it and keep its rows and column names: retrofit model rewrite --from %s", broken.After)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// RewriteModels rewrites the models that renames have broken. They keep their column names and their
// fingerprints, so nothing replays. from is the last op that they were written for; it may be empty.
func (d *Draft) RewriteModels(from string) (*Draft, error) {
	command := []string{"model", "rewrite"}
	if from != "" {
		command = append(command, "--from", from)
	}
	return d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		since := impact.Unknown
		h, err := e.SelectAll().ValidHistory()
		if err != nil {
			return err
		}
		if from != "" {
			name, at, err := e.findIn(e.config.Schemas, from)
			if err != nil {
				return err
			}
			i, _ := h.Find(h.Logs[e.indexOf(name)].Lines[at].ID)
			since = i + 1
		}
		all, err := e.BrokenModels(since)
		var edits []model.Edit
		for _, broken := range all {
			if broken.Edit != nil {
				edits = append(edits, *broken.Edit)
			}
		}
		e.editModels(edits) // which makes e.Draft a copy of its own
		e.advisories = slices.DeleteFunc(slices.Clone(e.advisories), func(a diag.Advisory) bool { return a.Code == BreaksModel })
		if err == nil {
			e.Advise(e.ModelWarnings(since)...)
		}
		return err
	}})
}
