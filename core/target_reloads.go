package core

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// reloads are records from before a database's position that its script is to run, by anchor and then by name.
type reloads map[oplog.OpID]map[string]reload

// reload is how such a record runs.
type reload int

const (
	// withItsSources is for an empty table that gets all its records, of which promoted rows are only a copy.
	withItsSources reload = iota
	// asWritten is for an empty table that gets only its reference rows.
	asWritten
	// asUpserts is for a table that has rows.
	asUpserts
)

func (r reloads) add(how reload, records ...*data.Record) {
	for _, record := range records {
		if r[record.Anchor] == nil {
			r[record.Anchor] = map[string]reload{}
		}
		r[record.Anchor][record.Name()] = how
	}
}

func (r reloads) has(record *data.Record) bool {
	_, found := r[record.Anchor][record.Name()]
	return found
}

// recordsByAnchor lists the records of the data files.
func (p *placement) recordsByAnchor() (map[oplog.OpID][]*data.Record, error) {
	set, err := p.draft.dataFiles()
	if err != nil {
		return nil, err
	}
	return set.ByAnchor()
}

// reloadRepaired makes due the reference rows of the tables and columns that a repair makes again, since those come back empty.
func (d *deployment) reloadRepaired() error {
	if d.drifted == nil || len(d.drifted.Added()) == 0 || d.options.Down || d.options.preview {
		return nil
	}
	set, err := d.draft.dataFiles()
	if err != nil {
		return err
	}
	had := d.route.history.First(d.route.start)
	references, err := set.References(had)
	if err != nil {
		return err
	}
	tables, columns := map[schema.ID]bool{}, map[schema.ID][]string{}
	for _, entry := range d.drifted.Added() {
		for _, change := range entry.Changes {
			switch e := had.Catalog.Get(change.Element().ID); {
			case e == nil || change.After != nil:
			case references[e.ID] != nil:
				tables[e.ID] = true
			case e.Kind == schema.KindColumn && references[e.Parent] != nil && references[e.Parent].MayGive(e.Name):
				columns[e.Parent] = append(columns[e.Parent], e.Name)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(references)) {
		ref := references[id]
		switch {
		case !tables[id] && columns[id] == nil:
		case tables[id]:
			d.reloads.add(asWritten, ref.Records...)
		case ref.Upserts && !slices.ContainsFunc(columns[id], ref.IsInKey):
			d.reloads.add(asUpserts, ref.Records...)
		default:
			return refuseReload(ref).WithHint("add its lost columns and their values by hand; or drop the table, which --repair then makes and loads again")
		}
	}
	return nil
}

func refuseReload(ref *data.Reference) *diag.Refusal {
	return diag.Refuse(emit.MayHaveRun, "the reference rows of %s cannot be loaded beside the rows that it has, which takes literal rows and a primary or unique key to match them by",
		ref.Records[0].Table)
}

// openReloads has the ledger say that the reloads are due, so that they still are if the script fails before them.
func (d *deployment) openReloads() error {
	if len(d.reloads) == 0 {
		return nil
	}
	records, err := d.recordsByAnchor()
	for _, op := range slices.Sorted(maps.Keys(d.reloads)) {
		at, _ := d.history.Find(op)
		log := d.history.Entries[at].Log
		if d.ledgers[log] == nil {
			continue
		}
		halfDone := slices.Contains(anchoredIn(d.ledgers[log]), op)
		anchored := d.foundRow(at)
		anchored.Event, anchored.Detail.Reloads = ledger.Anchored, map[string]bool{}
		var skipped []ledger.Row
		for _, r := range records[op] {
			reload, due := d.reloads[op][r.Name()]
			if due && reload != withItsSources {
				anchored.Detail.Reloads[r.Name()] = reload == asUpserts
			}
			if !due && (!halfDone || d.hasRun(op, r.Name())) {
				skipped = append(skipped, ledger.Row{Op: op, Event: ledger.Skipped, Title: d.history.Title(at), Step: r.Name(), Detail: ledger.Detail{Record: r.Name()}})
			}
		}
		if halfDone {
			d.open(log, d.foundRow(at)) // forgets which of its records have run
		}
		d.open(log, append([]ledger.Row{anchored}, skipped...)...)
	}
	return err
}

// isReload is data.Resume's Reloads.
func (d *deployment) isReload(anchor oplog.OpID, record string) (due, upserts bool) {
	at, _ := d.history.Find(anchor)
	l := d.ledgers[d.history.Entries[at].Log]
	if l == nil {
		return false, false
	}
	for _, row := range slices.Backward(l.Rows) {
		if row.Op != anchor {
			continue
		}
		upserts, due = row.Detail.Reloads[record]
		if due || row.Event == ledger.Ran || row.Event == ledger.Undone || row.Event == ledger.Missing {
			break
		}
	}
	return due, upserts
}
