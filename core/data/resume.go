package data

import (
	"fmt"
	"maps"
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Resume is what a database's ledger says of the records.
type Resume struct {
	// Start counts the entries that the database has, and Anchored are those of them whose records it may lack.
	Start    int
	Anchored []oplog.OpID
	// HasRun is asked about a record by its Name.
	HasRun func(anchor oplog.OpID, name string) bool
	// Reloads says that a record is due because its table lacks its rows, and whether that may have some of them.
	Reloads func(anchor oplog.OpID, name string) (due, upserts bool)
}

// Name tells a record from the others of its anchor.
func (r *Record) Name() string {
	return fmt.Sprintf("%d %s %s %t", r.Seq, r.Band, r.TableID, r.Removal)
}

func (r *Resume) owes() bool { return r != nil && len(r.Anchored) > 0 }

// withStart puts the database's last entry before a window, as the place of the records that are due at once.
func (r *Resume) withStart(window emit.Window) emit.Window {
	if !r.owes() {
		return window
	}
	return append(emit.Window{r.Start - 1}, window...)
}

func (r *Resume) takes(record *Record, inWindow bool) bool {
	if r == nil {
		return inWindow
	}
	return (inWindow || slices.Contains(r.Anchored, record.Anchor)) && !r.HasRun(record.Anchor, record.Name())
}

// ExcludedAnchors lists the anchors of the records that the plan leaves out.
func (p *Plan) ExcludedAnchors() (anchors []oplog.OpID) {
	for _, o := range p.Outcomes {
		if o.Verdict == Omitted && !slices.Contains(anchors, o.Anchor) {
			anchors = append(anchors, o.Anchor)
		}
	}
	return anchors
}

// Digests returns, for each anchor, a hash of the transition and cleanse records that it has.
func (s *Set) Digests() (map[oplog.OpID]string, error) {
	byAnchor, err := s.anchored()
	digests := map[oplog.OpID]string{}
	for anchor := range byAnchor {
		digests[anchor] = digestRecords([]oplog.OpID{anchor}, byAnchor)
	}
	return digests, err
}

// Bands returns the band of each anchor whose records are all of one.
func (s *Set) Bands() (map[oplog.OpID]Band, error) {
	bands, mixed := map[oplog.OpID]Band{}, map[oplog.OpID]bool{}
	for _, f := range s.Files {
		records, err := f.Records()
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			band, seen := bands[r.Anchor]
			bands[r.Anchor], mixed[r.Anchor] = f.Band, mixed[r.Anchor] || seen && band != f.Band
		}
	}
	maps.DeleteFunc(bands, func(anchor oplog.OpID, _ Band) bool { return mixed[anchor] })
	return bands, nil
}

// WritesOnlyNew reports whether all that a record changes is in tables or columns that a window makes before it.
// Nothing is then left of an earlier run of it.
func (o *Outcome) WritesOnlyNew(h *history.History, window emit.Window) bool {
	born := map[schema.ID]bool{}
	for _, i := range window {
		entry := &h.Entries[i]
		// Other ops make tables and columns out of the values that are there.
		if kind := entry.Kind(); i < o.at && (kind == "CreateTable" || kind == "CreatePartition" || kind == "AddColumn") {
			for _, change := range entry.Changes {
				born[change.Element().ID] = born[change.Element().ID] || change.Before == nil
			}
		}
	}
	if len(o.shapes) > 0 && born[o.TableID] || o.TableID == 0 && len(window) > 0 && window[0] == 0 {
		return true
	}
	isNew := map[string]bool{}
	for _, table := range o.shapes {
		for _, column := range table.columns {
			isNew[column.name] = isNew[column.name] || table.id == o.TableID && born[column.id]
		}
	}
	for stmt := range syntax.Statements(o.Body) {
		ts := syntax.Tokenize(stmt.Text)
		set := ts.Find(0, "set")
		if !ts.Get(0).Is("update") || set < 0 {
			return false
		}
		for _, item := range ts.Items(set+1, ts.Until(set, "where", "returning")) {
			if !isNew[ts.Get(item[0]).Name()] && (ts.Get(item[0]+1).IsAny("=", "[") || !ts.Get(item[0]).IsName() || item[0] < ts.Until(set, "from")) {
				return false
			}
		}
	}
	return true
}
