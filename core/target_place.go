package core

import (
	"context"
	"slices"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/drift/position"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
)

// placement is the set of ops that a database has. Its ledgers propose the set, and its catalog has the last word.
type placement struct {
	draft   *Draft
	history *history.History
	source  *Source
	options drift.Options
	// has is by entry of the history. A log that does not concern the selection counts as whole.
	has  []bool
	logs []*placedLog
	// inRunOrder says that the ops give the database's schema only in the order in which it got them.
	inRunOrder bool
	// unsure says, of the ops that leave no trace in the catalog and count as pending, why they may have run.
	unsure map[oplog.OpID]string
	// recordDigests are by anchor.
	recordDigests map[oplog.OpID]string
	// loads has each anchor's ledger.Detail.Loads.
	loads map[oplog.OpID][]string
	// assumed are by anchor.
	assumed map[oplog.OpID][]assumedLoad
}

// placedLog is one log's part of a placement.
type placedLog struct {
	name     string
	index    int
	selected bool
	// own are the indexes of its entries, and from counts those that the user says the database has, or is -1.
	own  emit.Window
	from int
	// ledger has no rows where the database has none, or the role cannot read it.
	ledger *ledger.Ledger
	// inRelease says that an open release tells which of its ops the database has.
	inRelease bool
	// differences are what the set does not account for, and fits the points that the catalog cannot tell apart.
	differences []drift.Difference
	fits        []Point
	// reused is a name that the ledger's point and the catalog's give to different elements.
	reused string
	// byNameOnly are the entries that were found out of turn, if they give one element's name to another.
	byNameOnly map[int]bool
}

func (l *placedLog) hasLedger() bool { return len(l.ledger.Rows) > 0 }

// place finds what a database has of the selected logs and those tied to them. typed holds the opids of --from.
func (d *Draft) place(ctx context.Context, source *Source, typed []string) (*placement, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, err
	}
	selected, _ := d.Selected() // ValidHistory has checked it
	from, err := d.startPositions(selected, typed)
	if err != nil {
		return nil, err
	}
	p := &placement{draft: d, history: h, source: source, has: slices.Repeat([]bool{true}, len(h.Entries)), unsure: map[oplog.OpID]string{}}
	p.options, err = d.SelectAll().DriftOptions(source)
	if err != nil {
		return nil, err
	}
	for _, s := range slices.Concat(selected, d.tiedTo(selected)) {
		l := &placedLog{name: s.Name, index: d.indexOf(s.Name), from: -1}
		l.selected = slices.ContainsFunc(selected, func(own project.Schema) bool { return own.Name == s.Name })
		if count, given := from[s.Name]; given || slices.Contains(typed, noOp) {
			l.from = count
		}
		search := position.Search{History: h, Log: l.index}
		l.own, l.ledger = search.Own(), p.ledgerOf(search)
		p.logs = append(p.logs, l)
		if l.hasLedger() {
			p.takeLedger(l)
		}
		l.inRelease = p.takeRelease(l)
	}
	for _, l := range p.logs {
		switch {
		case l.hasLedger():
		case l.inRelease:
			p.compare(l)
		default:
			err = p.placeByCatalog(ctx, l)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, l := range p.logs {
		if l.hasLedger() {
			err = p.placeByLedger(ctx, l)
		}
		if err != nil {
			return nil, err
		}
		if len(l.differences) > 0 {
			p.takeHotfixes(ctx, l)
		}
	}
	return p, ctx.Err()
}

// take sets what the database has of a log. A seal has no step, so one that was put in between those ops counts as applied.
func (p *placement) take(l *placedLog, has func(i int) bool) {
	last := -1
	for _, i := range l.own {
		p.has[i] = has(i)
		if p.has[i] {
			last = i
		}
	}
	for _, i := range l.own {
		if i > last || !p.has[i] && !p.history.Line(i).IsSeal() {
			break
		}
		p.has[i] = true
	}
}

func (p *placement) takeLedger(l *placedLog) {
	p.take(l, func(i int) bool { return p.inLedger(l, i) || p.history.Entries[i].Position < l.from })
}

func (p *placement) inLedger(l *placedLog, i int) bool {
	return l.ledger.Done[p.history.Entries[i].ID] != nil
}

// takeFirst takes so many of a log's ops, in a search's order.
func (p *placement) takeFirst(l *placedLog, search position.Search, count int) {
	first := map[oplog.OpID]bool{}
	for _, i := range search.Own()[:count] {
		first[search.History.Entries[i].ID] = true
	}
	p.take(l, func(i int) bool { return first[p.history.Entries[i].ID] })
}

// count returns how many of a log's ops the database has, and how many of those follow each other from the first.
func (p *placement) count(l *placedLog) (all, leading int) {
	for n, i := range l.own {
		if p.has[i] {
			all++
		}
		if all == n+1 {
			leading = all
		}
	}
	return all, leading
}

// inOrder reports whether the database has each log up to some op, and nothing after it.
func (p *placement) inOrder() bool {
	return !slices.ContainsFunc(p.logs, func(l *placedLog) bool {
		all, leading := p.count(l)
		return all != leading
	})
}

// search looks at a log with the ops that the database has first.
func (p *placement) search(l *placedLog) position.Search {
	h := p.history
	if !p.inOrder() {
		h = h.Staged(p.stages(func(int) int { return 0 }))
	}
	return position.Search{History: h, Log: l.index, Target: p.source.Catalog, Expected: p.expected(l)}
}

func (p *placement) compare(l *placedLog) {
	all, _ := p.count(l)
	l.differences = p.search(l).At(all, p.options).Differences
}

// locate takes the point that the catalog fits, if there is one.
func (p *placement) locate(ctx context.Context, l *placedLog, search position.Search) (position.Found, error) {
	h := search.History
	found, err := search.Locate(ctx, p.options, func(window emit.Window) (*emit.Script, error) {
		return p.draft.MigrateWindow(h, window, MigrateOptions{})
	})
	if err != nil || len(found.Fits) == 0 {
		return found, err
	}
	l.differences = nil
	p.takeFirst(l, search, found.Fits[len(found.Fits)-1])
	if len(found.Fits) > 1 {
		for _, fit := range found.Fits {
			l.fits = append(l.fits, pointAfter(h, search.Own()[:fit]))
		}
	}
	return found, nil
}

func (p *placement) placeByCatalog(ctx context.Context, l *placedLog) error {
	search := position.Search{History: p.history, Log: l.index, Target: p.source.Catalog}
	if l.from >= 0 {
		p.takeFirst(l, search, l.from)
		l.differences = search.At(l.from, p.options).Differences
		return nil
	}
	found, err := p.locate(ctx, l, search)
	if err != nil || len(found.Fits) > 0 {
		return err
	}
	l.differences = found.Differences
	count := found.Nearest
	for count > 0 && p.leavesNoTrace(l.own[count-1]) {
		count--
	}
	for n := count; n < len(l.own) && p.leavesNoTrace(l.own[n]); n++ {
		p.markUnsure(l.own[n], "the database has drifted, and has no ledger to say so")
	}
	p.takeFirst(l, search, found.Nearest)
	p.take(l, func(i int) bool { return p.has[i] && p.unsure[p.history.Entries[i].ID] == "" })
	return nil
}

// placeByLedger keeps the ledger's set if the catalog fits it. Otherwise the database has been moved by other means.
func (p *placement) placeByLedger(ctx context.Context, l *placedLog) error {
	p.compare(l)
	if len(l.differences) > 0 && !p.inOrder() && !p.inRunOrder {
		inLogOrder := l.differences
		p.inRunOrder = true
		p.compare(l)
		if len(l.differences) >= len(inLogOrder) {
			p.inRunOrder, l.differences = false, inLogOrder
		}
	}
	if len(l.differences) == 0 {
		return nil
	}
	searches := []position.Search{p.search(l)}
	all, _ := p.count(l)
	shown := searches[0].FirstShown(all, l.differences)
	inLogOrder := searches[0]
	inLogOrder.History = p.history
	if l.from >= 0 && len(inLogOrder.At(l.from, p.options).Differences) == 0 {
		p.takeFirst(l, inLogOrder, l.from)
		l.differences, searches = nil, nil
	} else if !p.inOrder() {
		searches = append(searches, inLogOrder)
	}
	for _, search := range searches {
		had, differences := slices.Clone(p.has), l.differences
		_, leading := p.count(l)
		found, err := p.locate(ctx, l, search)
		if err != nil {
			return err
		}
		moved := slices.DeleteFunc(slices.Clone(l.own), func(i int) bool { return had[i] == p.has[i] })
		if e := position.ReusedName(p.history, moved); e != nil {
			// A change by hand to anything else can make the catalog fit that point, so only --from can tell.
			l.reused = p.history.Catalog.Describe(e)
			if l.from == leading {
				p.has, l.differences, l.fits = had, differences, nil
				return nil
			}
			l.fits = []Point{pointAfter(p.history, l.own[:leading])}
			for _, fit := range found.Fits {
				l.fits = append(l.fits, pointAfter(search.History, search.Own()[:fit]))
			}
			slices.SortStableFunc(l.fits, func(a, b Point) int { return a.Ops - b.Ops })
		} else if len(found.Fits) == 1 {
			p.markLeadingUnsure(l, shown)
		}
		if len(found.Fits) > 0 {
			break
		}
	}
	for _, i := range l.own {
		if !p.has[i] && p.inLedger(l, i) && (p.changesOnlyRows(i) || p.recodes(i)) {
			p.unsure[p.history.Entries[i].ID] = "the ledger has it, but the catalog is that of an earlier point"
		}
	}
	return nil
}

// pointAfter returns the point after some of a log's entries.
func pointAfter(h *history.History, entries emit.Window) Point {
	if len(entries) == 0 {
		return Point{Title: "empty"}
	}
	last := entries[len(entries)-1]
	return Point{h.Entries[last].Position + 1, h.Entries[last].ID, h.Title(last)}
}
