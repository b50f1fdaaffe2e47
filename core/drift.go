package core

import (
	"context"
	"maps"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ops"
)

// DriftOptions says what a comparison of the selected schemas with a source leaves out and takes for the same.
// With no source, they are the options for two catalogs of the project's own.
func (d *Draft) DriftOptions(source *Source) (drift.Options, error) {
	var options drift.Options
	if source != nil {
		options = source.options
	}
	if !d.all {
		name, err := d.selectedSchemaName()
		if err != nil {
			return options, err
		}
		options.Schemas = []string{name}
	}
	isModel, isUnmanaged := options.LeavesOut, func(_, name string) bool { return runner.OwnsTable(name, nil) }
	if source != nil {
		isUnmanaged = ingest.Unmanaged(d.History().Catalog, source.Catalog, source.prelude)
	}
	options.LeavesOut = func(schema, name string) bool {
		return d.config.Ignores(schema, name) || isUnmanaged(schema, name) || isModel != nil && isModel(schema, name)
	}
	options.Equivalent = map[string]bool{}
	entries := d.History().Entries
	for i := range entries {
		if mark, ok := history.As[*ops.MarkEquivalent](&entries[i]); ok {
			options.Equivalent[mark.Forms] = true
		}
	}
	return options, nil
}

// Drift compares the selected schemas with a source, under some answers.
// A database that is behind is compared with the ops that it has.
func (d *Draft) Drift(ctx context.Context, source *Source, answers drift.Answers) (drift.Result, error) {
	base, err := d.driftBase(ctx, source, answers)
	if err != nil {
		return drift.Result{}, err
	}
	result, err := drift.Compare(base.history, source.Catalog, base.options, base.answers)
	return base.withQuestion(result), err
}

// Converge appends the ops that give the selected schemas a source's shape. It refuses while questions are open.
func (d *Draft) Converge(ctx context.Context, source *Source, answers drift.Answers) (*Draft, error) {
	next, _, err := d.Resolve(ctx, source, answers)
	return next, err
}

// Resolve is Converge that also returns what the comparison found, even with a refusal.
func (d *Draft) Resolve(ctx context.Context, source *Source, answers drift.Answers) (*Draft, drift.Result, error) {
	answers.Given = maps.Clone(answers.Given)
	// The decision may be made again later, on another goroutine; only the first result is wanted.
	results := make(chan drift.Result, 1)
	next, err := d.Decide(Decision{Apply: func(e *Edit) error {
		base, err := e.driftBase(context.WithoutCancel(ctx), source, answers)
		if err != nil {
			return err
		}
		return e.Append(func(author *history.Author) error {
			result, err := base.converge(e, author, source)
			select {
			case results <- result:
			default:
			}
			if err != nil {
				return err
			}
			e.Advise(append(losses(result), result.Warnings()...)...)
			return result.Refusal()
		})
	}})
	var result drift.Result
	if len(results) > 0 {
		result = <-results
	}
	if err == nil {
		next.decisions[len(next.decisions)-1].Command = driftCommand(source, result, answers)
	}
	return next, result, err
}

func losses(result drift.Result) (warnings []diag.Advisory) {
	for _, difference := range result.Differences {
		if difference.Loses != "" {
			warnings = append(warnings, diag.Warn(LosesRows, "when it is applied, this loses %s", difference.Loses))
		}
	}
	return warnings
}

func driftCommand(source *Source, result drift.Result, answers drift.Answers) []string {
	command := []string{"drift", source.Name}
	if source.observed {
		command = append(command, "--observe")
	}
	command = append(command, fileFlags(source.files)...)
	for _, q := range result.Questions {
		if _, given := answers.Given[q.ID]; given {
			command = append(command, "--answer", q.ID+"="+q.Answer)
		}
	}
	if skip := source.options.Skip; len(skip) > 0 {
		command = append(command, "--skip", strings.Join(skip, ","))
	}
	if answers.Assume != "" {
		command = append(command, "--assume", string(answers.Assume))
	}
	return command
}

// Skipping returns the source as one that does not describe some kinds.
func (s *Source) Skipping(skip drift.Skip) *Source {
	skipping := *s
	skipping.options.Skip = skip
	return &skipping
}

// leaveOutForTarget adds what a target's own ignore and ignore_roles leave out to the options of a source that was read from it.
func (d *Draft) leaveOutForTarget(name string, options *drift.Options) {
	target, isTarget := d.config.Targets[name]
	if !isTarget {
		return
	}
	others := options.LeavesOut
	options.IgnoreRoles = target.IgnoreRoles
	options.LeavesOut = func(schema, name string) bool {
		return target.Ignores(schema, name) || others != nil && others(schema, name)
	}
}
