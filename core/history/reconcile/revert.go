package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// InverseAtHead fits the inverse of the entry at an index to the end of a history, so that it takes back that entry's edit alone.
// It refuses where a later op's edit would go too.
func InverseAtHead(h *history.History, i int, inverse []ops.Op) ([]ops.Op, error) {
	var own edits
	own.add(Op{}, h.Entries[i].Changes)
	after := h.CursorAt(i + 1).Seek(i + 1)
	scope := ops.Scope{Catalog: h.Catalog.Clone(), Schema: h.Root(h.Entries[i].Log)}
	tx := ops.NewTx(scope.Catalog, h.Logs[h.Entries[i].Log].Engine)
	inverse, merged := slices.Clone(inverse), map[schema.ID]bool{}
	for n, op := range inverse {
		if id := history.RestatedBy(op); after.Get(id) != nil && scope.Catalog.Get(id) != nil {
			merge := definitionMerge{base: Definition(after, after.Get(id)), earlier: Definition(scope.Catalog, scope.Catalog.Get(id))}
			if fitted := merge.into(scope, tx.Engine, ops.Act{Op: op}, [2]string{"head", "revert"}); fitted != nil {
				inverse[n] = fitted
			}
			if merge.failed {
				return nil, undoesLater(h, i, id, func(property string) bool { return statedByOp(after.Get(id), property) })
			}
			merged[id] = true
		}
		if _, err := tx.Replay(inverse[n]); err != nil {
			return nil, err
		}
	}
	for _, id := range own.ids {
		e, head, result := own.byID[id], h.Catalog.Get(id), scope.Catalog.Get(id)
		if e.before == nil || e.after == nil || head == nil || result == nil {
			continue
		}
		lost := slices.DeleteFunc(schema.Overwritten(e.after, head, e.before, result), func(property string) bool { return merged[id] && statedByOp(head, property) })
		if len(lost) > 0 {
			return nil, undoesLater(h, i, id, func(property string) bool { return slices.Contains(lost, property) })
		}
	}
	return inverse, nil
}

// undoesLater is the refusal that names the last op after an entry to change some properties of an element.
func undoesLater(h *history.History, i int, id schema.ID, lost func(property string) bool) error {
	later := len(h.Entries) - 1
	sets := func(c schema.Change) bool {
		return c.Element().ID == id && (c.Before == nil || c.After == nil || slices.ContainsFunc(schema.ChangedProperties(c.Before, c.After), lost))
	}
	for later > i+1 && !slices.ContainsFunc(h.Entries[later].Changes, sets) {
		later--
	}
	return diag.Refuse(CodeEditConflicts, "reverting %s would also undo the later %s (op %s)", h.Title(i), h.Title(later), h.Entries[later].ID).
		At(h.Place(later)).WithHint("revert op %s first, or state what you want with `retrofit import` or `retrofit op add`", h.Entries[later].ID)
}
