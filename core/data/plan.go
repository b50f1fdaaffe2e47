package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// EmitOptions say which records a script carries, and what it may overlook.
type EmitOptions struct {
	Labels []string
	// AllowUnnamed are the labels that are left out on purpose; "*" is all.
	AllowUnnamed        []string
	AllowStale, Verbose bool
	// NoCopy formats COPY blocks as INSERT.
	NoCopy bool
	// Resume is set for a database that has run some of the records.
	Resume *Resume
}

// Plan is what the data records add to one script.
type Plan struct {
	Pieces     []emit.Data
	Outcomes   []*Outcome
	Advisories []diag.Advisory
}

// Into adds the plan's advisories and outcomes to the script that was made with its pieces.
func (p *Plan) Into(script *emit.Script, err error) (*emit.Script, error) {
	if err != nil {
		return nil, err
	}
	script.Advisories = append(script.Advisories, p.Advisories...)
	for _, o := range p.Outcomes {
		script.Records = append(script.Records, o.Summary())
	}
	return script, nil
}

// ForDown says which records a window holds, since going back does not undo them.
func (s *Set) ForDown(h *history.History, window emit.Window, options EmitOptions) (*Plan, error) {
	all, err := s.locate(h, func(f *File) bool { return f.optedIn(options.Labels) })
	p, count := &Plan{}, 0
	var titles remarks
	for _, r := range all {
		if _, inside := slices.BinarySearch(window, r.at); inside {
			count++
			titles.add("%s", r.outcome(Omitted, "").Title())
		}
	}
	if count > 0 {
		p.advise(diag.Warn(NotUndone, "this script does not undo the window's %s: %s", text.Count(count, "data record"), strings.Join(titles, ", ")).
			WithHint("their rows stay as they are, and going up again runs them again"), diag.Place{})
	}
	return p, err
}

// ForSnapshot renders the reference rows, and the seeds asked for, for the schema after the first n entries.
func (s *Set) ForSnapshot(h *history.History, n int, options EmitOptions) (*Plan, error) {
	loads := func(b Band) bool { return b.Purpose.isState() && b.optedIn(options.Labels) }
	all, err := s.locate(h, func(f *File) bool { return loads(f.Band) })
	if err != nil {
		return nil, err
	}
	// An empty database has no rows to remove, and a later capture may have added them again.
	taken := slices.DeleteFunc(slices.Clone(all), func(r located) bool { return r.at >= n || r.Removal })
	d, p := newDecider(s.timeline(h), taken, taken, options.Verbose), &Plan{}
	if err := p.take(s, d.timeline, []group{d.decide(taken, n, loads)}, options, nil); err != nil {
		return nil, err
	}
	return p, p.adviseLeftOut(s, d.timeline, n)
}

// ForWindow renders the records whose anchors are in a window, each for the end of its sub-window.
func (s *Set) ForWindow(h *history.History, window emit.Window, options EmitOptions) (*Plan, error) {
	loads := func(b Band) bool { return b.optedIn(options.Labels) }
	all, err := s.locate(h, func(f *File) bool { return loads(f.Band) })
	if err != nil {
		return nil, err
	}
	if len(all) > 0 && all[0].at < 0 {
		return nil, refuseUnanchored(all)
	}
	p, made, resume := &Plan{}, madeIn(h, window), options.Resume
	if len(window) == 0 && !resume.owes() {
		return p, s.checkLabels(options.Labels)
	}
	pending, window := window, resume.withStart(window)
	end := window[len(window)-1] + 1
	all = slices.DeleteFunc(all, func(r located) bool { return r.at >= end })
	var taken []located
	var behind []*Outcome
	for _, r := range all {
		if _, inside := slices.BinarySearch(pending, r.at); resume.takes(r.Record, inside) {
			taken = append(taken, r)
		} else {
			behind = append(behind, r.outcome(Omitted, Behind))
		}
	}
	d := newDecider(s.timeline(h), all, taken, options.Verbose)
	if resume.owes() {
		d.late = &lateness{d.timeline, resume, map[int]history.RowUse{}}
		d.whole = lastWhole(all) // a capture that has run supersedes those that the database still lacks
	}
	for _, o := range behind {
		d.loaded[o.chain()] = o.File
	}
	if resume == nil { // a ledger says that they have run
		p.adviseBehind(behind, options.Verbose)
	}
	return p, p.take(s, d.timeline, d.subWindows(taken, window, loads), options, made)
}

func refuseUnanchored(records []located) error {
	var files []string
	for _, r := range records {
		if r.at < 0 && !slices.Contains(files, r.Path) {
			files = append(files, r.Path)
		}
	}
	first := records[0].outcome(Refused, Unanchored)
	return diag.Refuse(AnchorUnresolved, "the oplog lacks the anchor of records in %s, so no window holds them", strings.Join(files, ", ")).
		At(first.Place()).WithHint("%s", first.Remedy())
}

func (s *Set) checkLabels(named []string) error {
	labels := s.Labels()
	for _, label := range named {
		if !slices.Contains(labels, label) {
			return diag.Refuse(LabelUnknown, "no data file has the label %q", label).WithHint("%s", text.Suggest(label, labels, "see retrofit data list"))
		}
	}
	return nil
}

func (p *Plan) take(s *Set, t *timeline, groups []group, options EmitOptions, made map[schema.ID]bool) error {
	if err := s.checkLabels(options.Labels); err != nil {
		return err
	}
	for _, g := range groups {
		p.Outcomes = append(p.Outcomes, g.outcomes...)
	}
	if err := p.refuseStale(options.AllowStale); err != nil {
		return err
	}
	counters := countersByRecord(t, groups)
	for _, g := range groups {
		p.Pieces = append(p.Pieces, g.pieces(t, options, made, counters)...)
	}
	p.adviseOutcomes()
	for _, label := range s.Labels() {
		if !slices.Contains(slices.Concat(options.Labels, options.AllowUnnamed), label) && !slices.Contains(options.AllowUnnamed, "*") {
			p.Advisories = append(p.Advisories, diag.Warn(LabelUnnamed, "the seed rows under the label %s are left out", label).
				WithHint("pass --label %s to load them, or --allow-unnamed-label to leave them out quietly", text.Command(label)))
		}
	}
	return nil
}

func (p *Plan) refuseStale(allowed bool) error {
	var lines []string
	var remedies remarks
	overridable := true
	for _, o := range p.Outcomes {
		if o.Verdict == Refused && (!allowed || o.Cause == Forked) {
			lines, overridable = append(lines, o.String()), overridable && o.Cause != Forked
			remedies.add("%s", o.Remedy())
		}
	}
	if lines == nil {
		return nil
	}
	if overridable {
		remedies.add("--allow-stale-dml emits it anyway")
	}
	return diag.Refuse(Stale, "%s cannot be repaired:\n%s", text.Count(len(lines), "data record"), strings.Join(lines, "\n")).
		WithHint("%s", strings.Join(remedies, "; "))
}
