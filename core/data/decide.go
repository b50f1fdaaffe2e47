package data

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
)

// group is the records that run together, after the entry before point.
type group struct {
	point int
	// after is that entry's op, where more of the window follows it.
	after    oplog.OpID
	outcomes []*Outcome
}

// decider gives each record of a run its verdict.
type decider struct {
	*timeline
	verbose  bool
	forked   map[*File]*File
	repeated map[*Record]*File
	// whole is, for each chain, the last capture in the run that has all its rows.
	whole map[chain]located
	// loaded is, for each chain, the first file whose rows the database has by now.
	loaded map[chain]*File
	// late is nil unless the database lacks records from before its position.
	late *lateness
}

func newDecider(t *timeline, all, taken []located, verbose bool) *decider {
	return &decider{t, verbose, forks(t.History, all), repeats(all), lastWhole(taken), map[chain]*File{}, nil}
}

func lastWhole(records []located) map[chain]located {
	whole := map[chain]located{}
	for _, r := range records {
		if r.Whole && r.isChained() {
			whole[r.chain()] = r
		}
	}
	return whole
}

// decide renders records, which are in source order, for one point. loads says whether the run has a band's rows.
func (d *decider) decide(records []located, point int, loads func(Band) bool) group {
	g := group{point: point}
	// A capture runs in the place of the first record that it supersedes, since other records may need those rows by then.
	turns, blocks := map[*File]int{}, map[oplog.OpID]*File{}
	// A capture whose rows depend on their order moves as a whole, and one of its files represents it.
	mover := func(r located) *File {
		if r.Purpose.isState() {
			return cmp.Or(blocks[r.Anchor], r.File)
		}
		return r.File
	}
	hasAlready := func(r located) bool {
		first := d.loaded[r.chain()]
		return r.Copies != Band{} && loads(r.Copies) || r.Unmatched && first != nil && first != r.File
	}
	for _, r := range records {
		whole, hasWhole := d.whole[r.chain()]
		superseded := hasWhole && r.isChained() && r.at < whole.at && r.File != whole.File
		var o *Outcome
		switch other := d.forked[r.File]; {
		case other != nil:
			o = r.outcome(Refused, Forked, "it and "+other.Path+" each claim the table, and neither follows the other")
		case d.repeated[r.Record] != nil:
			o = d.render(r, point, d.verbose)
			if o.Verdict != Omitted {
				o.Verdict, o.Cause = Refused, Repeated
				o.Reasons = append(o.Reasons, d.repeated[r.Record].Path+" has the same statements from another branch, so they would run twice")
			}
		case hasAlready(r) && !d.late.reloads(r):
			o = r.outcome(Omitted, AlreadyLoaded)
		case superseded && whole.at < point && !hasAlready(whole):
			o = r.outcome(Omitted, Superseded)
			if _, known := blocks[whole.Anchor]; !known {
				blocks[whole.Anchor] = d.orderedFile(records, whole.Anchor)
			}
			if _, taken := turns[mover(whole)]; !taken {
				turns[mover(whole)] = len(g.outcomes)
			}
		default:
			o = d.render(r, point, d.verbose)
			if missed := d.late.missed(r); missed != "" && o.Verdict != Omitted {
				o.Verdict, o.Reasons = Refused, append(o.Reasons, missed)
			}
			d.late.upsert(o, point)
			if superseded && o.Verdict == Refused {
				o = r.outcome(Omitted, Superseded)
			}
		}
		if o.Verdict != Omitted && d.loaded[r.chain()] == nil {
			d.loaded[r.chain()] = r.File
		}
		turn, early := turns[mover(r)]
		if !early || o.Verdict == Omitted || r.Removal {
			g.outcomes = append(g.outcomes, o)
			continue
		}
		g.outcomes = slices.Insert(g.outcomes, turn, o)
		for file, other := range turns {
			if other >= turn {
				turns[file]++
			}
		}
	}
	return g
}

// orderedFile returns a file of one capture whose rows depend on what runs before them, or nil.
func (d *decider) orderedFile(records []located, anchor oplog.OpID) *File {
	for _, r := range records {
		if r.Anchor == anchor && r.Purpose.isState() && dependsOnOrder(d.Catalog, r.SearchPath, r.Body) {
			return r.File
		}
	}
	return nil
}

// Check gives every record of some files the verdict that matters to it, in source order: reference rows and
// seeds as a snapshot of the head would take them, and the rest as a migration from nothing would.
func (s *Set) Check(h *history.History, takes func(*File) bool) ([]*Outcome, error) {
	all, err := s.locate(h, func(f *File) bool { return takes(f) || f.Purpose.runsAtAnchor() })
	if err != nil || len(all) == 0 {
		return nil, err
	}
	var outcomes []*Outcome
	var state, changes []located
	for _, r := range all {
		switch {
		case r.at < 0:
			outcomes = append(outcomes, r.outcome(Refused, Unanchored, "its anchor "+r.Anchor.String()+" is not in the oplog"))
		case r.Purpose.isState():
			state = append(state, r)
		default:
			changes = append(changes, r)
		}
	}
	d, never := newDecider(s.timeline(h), all, state, false), func(Band) bool { return false }
	for _, g := range append(d.subWindows(changes, emit.Between(0, len(h.Entries)), never), d.decide(state, len(h.Entries), never)) {
		outcomes = append(outcomes, g.outcomes...)
	}
	for _, o := range outcomes {
		o.body = ""
	}
	slices.SortStableFunc(outcomes, func(a, b *Outcome) int { return inSourceOrder(a.located, b.located) })
	return outcomes, nil
}
