package core

import (
	"slices"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/schema"
)

// route is a history in the order that one database gets it: what it keeps, then a window, then the rest.
type route struct {
	history *history.History
	// start counts the entries that the database has.
	start  int
	window emit.Window
	// moot are the entries of the project's history that cannot run after those that the database has out of turn.
	moot []int
}

// stages numbers the entries for History.Staged: first those that the database has, and then the others by a rank from 0.
func (p *placement) stages(rank func(i int) int) []int {
	stages := make([]int, len(p.has))
	var times []time.Time
	ranAt := map[int]time.Time{}
	for _, l := range p.logs {
		for _, i := range l.own {
			if row := l.ledger.Done[p.history.Entries[i].ID]; p.inRunOrder && row != nil {
				ranAt[i], times = row.At, append(times, row.At)
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	for i, has := range p.has {
		at, ran := ranAt[i]
		switch {
		case !has:
			stages[i] = len(times) + 1 + rank(i)
		case ran:
			stages[i], _ = slices.BinarySearchFunc(times, at, time.Time.Compare)
		default:
			stages[i] = len(times)
		}
	}
	return stages
}

// bounded marks the entries of the selected logs that come after some opids. unnamed is for a log that has none of them.
func (p *placement) bounded(typed []string, unnamed bool) ([]bool, error) {
	selected, _ := p.draft.Selected() // the placement has checked it
	counts, err := p.draft.positions(selected, typed)
	after := make([]bool, len(p.has))
	for _, l := range p.logs {
		count, named := counts[l.name]
		for n, i := range l.own {
			after[i] = l.selected && (n >= count && (named || slices.Contains(typed, noOp)) || !named && unnamed)
		}
	}
	return after, err
}

// checkNotPassed refuses a --to that the database is beyond. It may have later ops out of turn, or ones that are still in question.
func (d *deployment) checkNotPassed() error {
	if len(d.options.To) == 0 || len(d.undecided) > 0 {
		return nil
	}
	beyond, err := d.bounded(d.options.To, false)
	if err != nil {
		return err
	}
	for _, l := range d.logs {
		_, leading := d.count(l)
		had := l.own[:leading]
		if slices.ContainsFunc(had, func(i int) bool { return beyond[i] && !d.history.Line(i).IsSeal() }) {
			to := pointAfter(d.history, had[:slices.IndexFunc(had, func(i int) bool { return beyond[i] })])
			return diag.Refuse(WindowInvalid, "the database is past --to %s: in %s it stands at %s", to.Op, l.name, pointAfter(d.history, had)).
				WithHint("to go back, use --down --from %s", to.Op)
		}
	}
	return nil
}

// up returns the route through the ops that the database lacks, up to some opids.
func (p *placement) up(to []string, repairs bool) (*route, error) {
	beyond, err := p.bounded(to, false)
	if err != nil {
		return nil, err
	}
	const begun, cleansing, wanted, later = 0, 1, 2, 3
	ranks, r := slices.Repeat([]int{later}, len(p.has)), &route{}
	for _, l := range p.logs {
		for _, i := range l.own {
			if l.selected && !beyond[i] {
				ranks[i] = wanted
			}
		}
		// An op that has made some of its change goes on before anything else can get in its way.
		for _, half := range l.ledger.Unfinished {
			if i, found := p.history.Find(half.Op); found && ranks[i] == wanted && half.Lasting() {
				ranks[i] = begun
			}
		}
	}
	cleanses, err := p.awaitedCleanses(func(i int) bool { return ranks[i] == wanted })
	if err != nil {
		return nil, err
	}
	for _, i := range cleanses {
		ranks[i] = cleansing
	}
	atEnd := make([]bool, len(p.has))
	for i, has := range p.has {
		atEnd[i] = has || ranks[i] != later
		if has {
			r.start++
		} else if atEnd[i] {
			r.window = append(r.window, i)
		}
	}
	if err := p.checkNeeds(r.window, atEnd); err != nil {
		return nil, err
	}
	r.history, r.window = p.history.Staged(p.stages(func(i int) int { return ranks[i] })), emit.Between(r.start, r.start+len(r.window))
	for _, i := range r.history.Faults() {
		at, _ := p.history.Find(r.history.Entries[i].ID)
		switch {
		case !atEnd[at] || p.history.Entries[at].Fault != nil:
		case repairs && i >= r.start && !p.leavesNoTrace(at):
			r.moot, r.window = append(r.moot, at), slices.DeleteFunc(r.window, func(other int) bool { return other == i })
		case !repairs || i >= r.start:
			return nil, refuseOrder("%s cannot run in the order that the database gets the ops: %s", p.history.Title(at), r.history.Refusal(i).Message)
		}
	}
	if !repairs {
		if want, differing := p.shortOf(r); len(differing) > 0 {
			return nil, refuseOrder("the database has ops that the oplog puts after some that it lacks, so %s would not end as the oplog has it", want.Describe(differing[0]))
		}
		if err := p.checkValueOrder(func(i int) bool { return atEnd[i] }); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// awaitedCleanses returns the anchors of the cleanse records that a half-done script may be waiting for. They can go first
// where the pending ops before them only check the rows, since those leave every name and value as the record expects.
func (p *placement) awaitedCleanses(wanted func(i int) bool) (anchors []int, err error) {
	if !slices.ContainsFunc(p.logs, func(l *placedLog) bool { return len(l.ledger.Unfinished) > 0 }) {
		return nil, nil
	}
	set, err := p.draft.dataFiles()
	if err != nil {
		return nil, err
	}
	bands, err := set.Bands()
	for i, has := range p.has {
		entry := &p.history.Entries[i]
		switch {
		case has || !wanted(i) || p.history.Line(i).IsSeal() || onlyChecksRows(entry):
		case bands[entry.ID].Purpose == data.Cleanse:
			anchors = append(anchors, i)
		default:
			return anchors, err
		}
	}
	return anchors, err
}

// onlyChecksRows is false for a foreign key, whose actions would follow a record's writes.
func onlyChecksRows(entry *history.Entry) bool {
	return slices.Contains([]string{"AddNotNull", "AddCheck", "AddUnique", "AddPrimaryKey", "CreateIndex", "ValidateConstraint"}, entry.Kind())
}

func refuseOrder(format string, args ...any) error {
	return diag.Refuse(reconcile.CodeOrdersDiffer, format, args...).WithHint("add --repair, which runs what can run and then makes up the difference")
}

func (r *route) end() int { return r.start + len(r.window) + len(r.moot) }

// shortOf returns the schema that the logs give for a route's ops, and the elements that the route leaves otherwise.
func (p *placement) shortOf(r *route) (*schema.Catalog, []*schema.Element) {
	if r.history.Catalog == p.history.Catalog {
		return nil, nil
	}
	stages := slices.Repeat([]int{1}, len(p.has))
	for i := range r.end() {
		at, _ := p.history.Find(r.history.Entries[i].ID)
		stages[at] = 0
	}
	inOrder := p.history.Staged(stages)
	if slices.ContainsFunc(inOrder.Faults(), func(i int) bool { return i < r.end() }) {
		return nil, nil // only the whole log says what those ops add up to
	}
	want := inOrder.CursorAt(r.end()).Seek(r.end())
	return want, schema.Differing(want, r.history.CursorAt(r.end()).Seek(r.end()))
}

// checkNeeds refuses to leave a database with one of some entries, and without an op of another log that it comes after.
func (p *placement) checkNeeds(entries []int, atEnd []bool) error {
	h := p.history
	for _, i := range entries {
		for _, need := range h.Entries[i].Needs {
			if at, found := h.Find(need); found && !atEnd[at] {
				return diag.Refuse(WindowInvalid, "%s comes after %s of the schema %s, which the database would lack", h.Title(i), need, h.Logs[h.Entries[at].Log].Name).
					At(h.Place(i)).WithHint("migrate the schemas together, and give --to or --from for each of them")
			}
		}
	}
	return nil
}

// down returns the route back through the ops that the database has after some opids. With none, it goes back
// only through the constraints that a script has added and not validated.
func (p *placement) down(from []string) (*route, error) {
	goes, err := p.bounded(from, false)
	if err != nil {
		return nil, err
	}
	for _, l := range p.logs {
		for _, half := range l.ledger.Unfinished {
			if i, found := p.history.Find(half.Op); found && l.selected && len(from) == 0 && p.onlyAwaitsValidation(half, i) {
				goes[i] = true
			}
		}
	}
	stages, r := p.stages(func(int) int { return 0 }), &route{}
	const afterAll = 1 << 28
	stays, going := slices.Clone(p.has), 0
	var staying []int
	for i, has := range p.has {
		switch {
		case !has:
			stages[i] += 2 * afterAll
		case goes[i]:
			stages[i], stays[i] = stages[i]+afterAll/2, false
			going++
		default:
			staying = append(staying, i)
		}
	}
	// What the database lacks already is none of this script's doing.
	for i, has := range p.has {
		stays[i] = stays[i] || !has
	}
	if err := p.checkNeeds(staying, stays); err != nil {
		return nil, err
	}
	r.history, r.start, r.window = p.history.Staged(stages), len(staying)+going, emit.Between(len(staying), len(staying)+going)
	for _, i := range r.history.Faults() {
		if at, _ := p.history.Find(r.history.Entries[i].ID); i < r.start && p.history.Entries[at].Fault == nil {
			return nil, diag.Refuse(WindowInvalid, "%s cannot stay without the ops that would be undone: %s", p.history.Title(at), r.history.Refusal(i).Message).
				WithHint("give an earlier op with --from")
		}
	}
	return r, nil
}

func (p *placement) onlyAwaitsValidation(half *ledger.Unfinished, i int) bool {
	return half.Rest != nil && !slices.ContainsFunc(p.history.Entries[i].Changes, func(change schema.Change) bool {
		return change.Before != nil || !change.After.Kind.Is(schema.AnyConstraint)
	})
}
