package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/drift/position"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// write makes the script: the repair of any drift, the route's window, and the repair of what its order leaves.
func (d *deployment) write() error {
	if !d.options.preview {
		d.keepLedgers()
	}
	r, unfinished := d.route, d.unfinished()
	var scripts []*emit.Script
	if d.options.Repair {
		// What an earlier repair has left is in no log, and may be in the way of this one.
		inLog := func(half emit.Unfinished) bool { _, found := d.history.Find(half.Op); return found }
		repair, err := d.undoDrift(slices.DeleteFunc(slices.Clone(unfinished), inLog))
		if err != nil {
			return err
		}
		scripts, unfinished = append(scripts, repair), slices.DeleteFunc(unfinished, func(half emit.Unfinished) bool { return !inLog(half) })
	}
	options := d.options.MigrateOptions
	options.deploy = &emit.Deploy{Writer: d.writer, Start: r.start, Digest: d.digest, Loads: d.loads, Unfinished: unfinished, Unsure: d.options.Unsure, LeftOut: d.leftOut, Forces: d.options.Repair}
	options.deploy.Opening = d.counterSteps()
	if resume := options.Data.Resume; resume != nil {
		options.deploy.Anchored = resume.Anchored
	}
	main, err := d.draft.MigrateWindow(r.history, r.window, options)
	if err != nil {
		return err
	}
	d.Script, scripts = &emit.Script{Title: main.Title, Envelope: main.Envelope, Remade: main.Remade, Dropped: main.Dropped}, append(scripts, main)
	if d.options.Repair && !d.options.Down {
		repair, err := d.makeUpForOrder()
		if err != nil {
			return err
		}
		scripts = append(scripts, repair)
	}
	for _, script := range scripts {
		d.Script.Append(script)
	}
	return nil
}

// keepLedgers starts the writer, with the rows that correct each ledger.
func (d *deployment) keepLedgers() {
	r := d.route
	d.writer = ledger.NewWriter(len(d.history.Logs))
	end := r.end()
	if d.options.Down {
		end = r.start - len(r.window)
	}
	now, final := schemaNames(r.history, r.start), schemaNames(r.history, end)
	for _, l := range d.logs {
		if !l.selected {
			continue
		}
		d.writer.Keep(l.index, l.ledger, now[l.index], final[l.index])
		d.writer.Add(l.index, d.opening[l.index]...)
		var had []oplog.OpID
		for _, i := range l.own {
			if l.ledger.Denied && d.has[i] && !d.history.Line(i).IsSeal() {
				had = append(had, d.history.Entries[i].ID)
			}
		}
		d.writer.Assume(l.index, had)
	}
}

// counterSteps moves the counters of the ops that only the catalog shows. A first deploy has none: its ops may be years old.
func (d *deployment) counterSteps() []emit.Step {
	var found []int
	for _, l := range d.logs {
		for _, i := range l.own {
			if l.selected && !d.options.preview && d.isFound(l, i) {
				at, _ := d.route.history.Find(d.history.Entries[i].ID)
				found = append(found, at)
			}
		}
	}
	return emit.CounterSteps(d.route.history, d.route.start, found)
}

// schemaNames returns what each log's schema is called after the first n entries, or "" where it has none.
func schemaNames(h *history.History, n int) []string {
	names := make([]string, len(h.Logs))
	for i := range n {
		for _, change := range h.Entries[i].Changes {
			switch {
			case change.Element().Kind != schema.KindSchema:
			case change.After == nil:
				names[h.Entries[i].Log] = ""
			case change.Before == nil || change.Before.Name != change.After.Name:
				names[h.Entries[i].Log] = change.After.Name
			}
		}
	}
	return names
}

// comparing returns the options that compare the selected schemas under any name that they have had,
// and leave out the indexes that a half-done script has built.
func (p *placement) comparing() drift.Options { return p.comparingFor(drift.Added) }

// comparingFor leaves out an index if a half-done script accounts for that change to it.
func (p *placement) comparingFor(change string) drift.Options {
	options := p.options
	options.Schemas = nil
	for _, l := range p.logs {
		if l.selected {
			options.Schemas = append(options.Schemas, position.Search{History: p.history, Log: l.index}.SchemaNames()...)
		}
	}
	options.LeavesOut = func(home, name string) bool {
		return p.options.LeavesOut(home, name) || name != "" && slices.ContainsFunc(p.logs, func(l *placedLog) bool {
			expected := p.expected(l)
			return expected != nil && expected(drift.Difference{Change: change, Kind: schema.KindIndex, Name: name})
		})
	}
	return options
}

// findDrift works out the ops that drift would record for the database.
func (d *deployment) findDrift() error {
	if !d.options.Repair {
		return nil
	}
	d.drifted = d.route.history.First(d.route.start).Author()
	result, err := drift.Converge(d.drifted, d.source.Catalog, d.comparingFor(drift.Dropped), d.options.Answers)
	d.Questions = forRepair(result.Questions)
	if err != nil {
		return err
	}
	if err := result.Refusal(); err != nil {
		refusal := diag.From(err)
		return refusal.WithHint("%s", strings.TrimSuffix(refusal.Hint, drift.OpenInPane))
	}
	return nil
}

// undoDrift goes down through those ops.
func (d *deployment) undoDrift(unfinished []emit.Unfinished) (*emit.Script, error) {
	for i := range unfinished {
		unfinished[i].Parts = slices.DeleteFunc(slices.Clone(unfinished[i].Parts), isWholeIndex)
	}
	return d.repair(d.drifted, true, unfinished)
}

// isWholeIndex reports whether a part has built an index under its own name. A repair compares that like any other, and so must not clear it.
func isWholeIndex(part ledger.Row) bool {
	return part.Event == ledger.Stepped && part.Detail.Builds != "" && !strings.Contains(part.Detail.Builds, "."+schema.WorkingPrefix)
}

// forRepair words drift's questions for a script that goes the other way: it drops what drift would add.
func forRepair(questions []drift.Question) []drift.Question {
	questions = slices.Clone(questions)
	for i := range questions {
		questions[i].Choices = slices.Clone(questions[i].Choices)
		for n := range questions[i].Choices {
			choice := &questions[i].Choices[n]
			if len(choice.Ops) > 0 {
				choice.Ops = []string{"undo " + strings.Join(choice.Ops, "; ")}
			}
			if choice.Key == string(drift.AssumeDropAdd) && choice.Loses != "" {
				choice.Loses = "the values of what is new, which the repair drops; " + questions[i].Subject + " comes back without them"
			}
		}
	}
	return questions
}

// makeUpForOrder gives the database what the logs' own order would have, where that of the route ends otherwise.
func (d *deployment) makeUpForOrder() (*emit.Script, error) {
	want, differing := d.shortOf(d.route)
	if len(differing) == 0 {
		return &emit.Script{}, nil
	}
	author := d.route.history.First(d.route.end()).Author()
	if _, err := drift.Converge(author, want, drift.Options{ByID: true}, drift.Answers{}); err != nil {
		return nil, err
	}
	return d.repair(author, false, nil)
}

// repair returns the script of the ops that an author has appended, which are in no log.
func (d *deployment) repair(author *history.Author, down bool, unfinished []emit.Unfinished) (*emit.Script, error) {
	added := len(author.Added())
	if added+len(unfinished) == 0 {
		return &emit.Script{}, nil
	}
	h, options := author.Finish(), d.options.MigrateOptions
	options.Down = down
	options.deploy = &emit.Deploy{Writer: d.writer, Start: len(h.Entries) - added, Unfinished: unfinished, Repairs: true, Forces: true}
	return emit.Migrate(h, emit.Between(len(h.Entries)-added, len(h.Entries)), d.draft.emitOptions(options))
}
