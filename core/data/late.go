package data

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// lateness is what a database has done with rows after the anchors of the records that it still lacks.
type lateness struct {
	*timeline
	resume *Resume
	uses   map[int]history.RowUse
}

// missed says which step has run without the rows of a record that comes before it, or is empty. No step runs twice.
func (l *lateness) missed(r located) string {
	if l == nil || r.Purpose.runsAtAnchor() || r.Removal {
		return ""
	}
	load := history.RowAccess{Adds: []schema.ID{r.table}}.Use(l.Catalog)
	for i := r.at; i < l.resume.Start; i++ {
		if table := load.ChangedRows(l.Catalog, l.use(i, r)); table != nil {
			return fmt.Sprintf("the database has run %s (%s) since its anchor, which would miss these rows", l.Entries[i].ID, l.Title(i))
		}
	}
	return ""
}

// reloads reports whether a record is due because its table lacks its rows. Promoted rows then go without the records that they were taken from.
func (l *lateness) reloads(r located) bool {
	if l == nil {
		return false
	}
	due, _ := l.resume.Reloads(r.Anchor, r.Name())
	return due
}

// upsert keeps a record from colliding with those of its rows that the database has.
func (l *lateness) upsert(o *Outcome, point int) {
	if l == nil || o.Verdict == Omitted {
		return
	}
	_, upserts := l.resume.Reloads(o.Anchor, o.Name())
	c := l.at(point)
	if table := c.Get(o.table); upserts && table != nil {
		o.body, _ = asUpserts(c, table, o.body) // as written, a row that is there stops the script
	}
}

func (l *lateness) use(i int, r located) history.RowUse {
	entry := &l.Entries[i]
	if !slices.Contains([]string{"MarkData", "RunRawScript", "CopyTable", "FillColumn"}, entry.Kind()) {
		return history.RowUse{}
	}
	if use, known := l.uses[i]; known && i != r.at {
		return use
	}
	use := entry.RowUse(l.seek(&l.then, i), func() history.RowAccess {
		var scan accessScan
		for _, b := range l.backfills() {
			if b.at == i && (i > r.at || b.Seq > r.Seq) && !l.resume.takes(b.Record, false) {
				scan.record(b.Record, nil)
			}
		}
		return scan.access
	})
	if history.Is[*ops.FillColumn](entry) {
		use.Reads = nil // repair judges the column that it fills
	}
	if i != r.at {
		l.uses[i] = use
	}
	return use
}
