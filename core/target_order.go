package core

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// checkValueOrder refuses to run a pending entry after one that its log puts later, where that order gives other rows than the log's.
func (p *placement) checkValueOrder(pending func(i int) bool) error {
	if err := p.draft.checkRowOrder(p.history, func(i int) bool { return !p.has[i] && pending(i) }); err != nil {
		return err
	}
	var groups [][]int
	var anchors []int
	for _, l := range p.logs {
		groups = append(groups, l.own)
		anchors = append(anchors, slices.DeleteFunc(slices.Clone(l.own), func(i int) bool { return !history.Is[*ops.MarkData](&p.history.Entries[i]) })...)
	}
	if len(groups) > 1 {
		// Seals keep two logs' backfills from being reconciled, and other databases get them as the logs replay.
		groups = append(groups, slices.Sorted(slices.Values(anchors)))
	}
	for _, entries := range groups {
		var passed, ahead []int
		for _, i := range entries {
			switch {
			case p.has[i] && len(passed) > 0:
				ahead = append(ahead, i)
			case !p.has[i] && pending(i) && p.unsure[p.history.Entries[i].ID] == "": // --if-unsure decides about the others
				passed = append(passed, i)
			}
		}
		if len(ahead) == 0 {
			continue
		}
		set, err := p.draft.dataFiles()
		if err != nil {
			return err
		}
		if err := checkCommute(p.history, set, passed, ahead); err != nil {
			return err
		}
	}
	return nil
}

// checkCommute compares each entry that a database lacks with the later ones that it has.
func checkCommute(h *history.History, set *data.Set, passed, ahead []int) error {
	access, records, cursor := map[int]history.RowUse{}, asBackfills(set), h.CursorAt(passed[0])
	for _, i := range slices.Sorted(slices.Values(slices.Concat(passed, ahead))) {
		if h.FillsRows(passed[0], i) {
			access[i] = h.Entries[i].FillUse(cursor.Seek(i))
			continue
		}
		access[i] = h.Entries[i].RowUse(cursor.Seek(i), func() history.RowAccess { return records.RowAccess(h.Entries[i].ID, nil) })
	}
	for _, later := range ahead {
		for _, i := range passed {
			if i > later {
				break
			}
			shared := cmp.Or(access[i].Contested(h.Catalog, access[later].RowAccess), nameTakenFromScript(h, i, access[i].RowAccess, later),
				access[i].RedefinedBy(h.Catalog, &h.Entries[later]), access[later].RedefinedBy(h.Catalog, &h.Entries[i]),
				access[i].ChangedRows(h.Catalog, access[later]), access[later].ChangedRows(h.Catalog, access[i]),
				access[i].RenamedText(h.Catalog, &h.Entries[later]), access[later].RenamedText(h.Catalog, &h.Entries[i]),
				cmp.Or(access[i].SharedCounters(h.Catalog, access[later])...))
			if shared != nil {
				back := h.Line(i).Prev
				if h.Entries[i].Log != h.Entries[later].Log {
					back = h.Line(later).Prev
				}
				return diag.Refuse(reconcile.CodeOrdersDiffer, "the database has %s and lacks %s, which the oplog puts first; in that order %s may end with other values",
					pointAfter(h, []int{later}), pointAfter(h, []int{i}), h.Catalog.DescribeWithSchema(shared)).
					WithHint("restore it, or go back with --down --from %s, and deploy again; or add --repair to accept the rows that this order gives", back)
			}
		}
	}
	return nil
}

// asBackfills returns the records that every target gets, labelled so that Set.RowAccess reads them all.
func asBackfills(set *data.Set) *data.Set {
	all := &data.Set{}
	for _, f := range set.Files {
		if f.Label == "" {
			backfill := *f
			backfill.Purpose = data.Transition
			all.Files = append(all.Files, &backfill)
		}
	}
	return all
}

// nameTakenFromScript returns an element that a raw script names, and that a later entry renames or drops. The script follows neither.
func nameTakenFromScript(h *history.History, script int, access history.RowAccess, later int) *schema.Element {
	raw, isRaw := history.As[*ops.RunRawScript](&h.Entries[script])
	if !isRaw {
		return nil
	}
	for _, change := range h.Entries[later].Changes {
		was, now := change.Before, change.After
		if was == nil || now != nil && now.Name == was.Name && now.Parent == was.Parent {
			continue
		}
		if pgsql.HasWord(raw.SQL, was.Name) && (was.Kind != schema.KindColumn || slices.Contains(access.Reads, was.Parent)) {
			return h.Catalog.Last(was.ID)
		}
	}
	return nil
}
