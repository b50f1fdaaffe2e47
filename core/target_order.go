package core

import (
	"regexp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// checkValueOrder refuses to run a pending entry after one that its log puts later, where that order gives other rows than the log's.
func (p *placement) checkValueOrder(pending func(i int) bool) error {
	for _, l := range p.logs {
		var passed, ahead []int
		for _, i := range l.own {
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
	access := map[int]history.RowAccess{}
	for _, i := range slices.Concat(passed, ahead) {
		access[i] = rowAccessAt(h, set, i)
	}
	for _, later := range ahead {
		for _, i := range passed {
			if i > later {
				break
			}
			shared := access[i].Contested(h.Catalog, access[later])
			if shared == nil {
				shared = nameTakenFromScript(h, i, access[i], later)
			}
			if shared != nil {
				return diag.Refuse(reconcile.CodeOrdersDiffer, "the database has %s and lacks %s, which the oplog puts first; in that order %s may end with other values",
					pointAfter(h, []int{later}), pointAfter(h, []int{i}), h.Catalog.Describe(shared)).
					WithHint("restore it, or go back with --down --from %s, and deploy again; or add --repair to accept the rows that this order gives", h.Line(i).Prev)
			}
		}
	}
	return nil
}

// rowAccessAt takes a raw script to read and write every column of the tables that it names.
func rowAccessAt(h *history.History, set *data.Set, i int) (access history.RowAccess) {
	entry := &h.Entries[i]
	if history.Is[*ops.MarkData](entry) {
		return set.RowAccess(entry.ID, nil)
	}
	raw, isRaw := history.As[*ops.RunRawScript](entry)
	if !isRaw {
		return entry.RowAccess(h.Catalog)
	}
	c := h.CursorAt(i).Seek(i)
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, table := range c.Children(home.ID, schema.KindTable) {
			if !mentions(raw.SQL, table.Name) {
				continue
			}
			access.Reads = append(access.Reads, table.ID)
			for _, column := range c.Columns(table.ID) {
				access.Updates = append(access.Updates, column.ID)
			}
		}
	}
	return access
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
		if mentions(raw.SQL, was.Name) && (was.Kind != schema.KindColumn || slices.Contains(access.Reads, was.Parent)) {
			return h.Catalog.Last(was.ID)
		}
	}
	return nil
}

// mentions looks in strings too, where a block or dynamic SQL has its names.
func mentions(sql, name string) bool {
	return name != "" && regexp.MustCompile(`(?i)(^|[^\pL\pN_])`+regexp.QuoteMeta(name)+`($|[^\pL\pN_])`).MatchString(sql)
}
