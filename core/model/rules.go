package model

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
)

// complete fills in the strategy, and refuses keys that do not fit together.
func (c *Config) complete(s source, h header) error {
	for _, e := range h.entries {
		if kinds := settings[e.key].kinds; kinds != nil && !slices.Contains(kinds, c.Kind) {
			return diag.Refuse(BadHeader, "%s does not apply to a model that is materialized as %s", e.key, c.Kind).
				At(s.place(e.start)).WithHint("remove it, or set materialized to one of %v", kinds)
		}
	}
	_, checks := h.find("check_columns")
	_, strategyStated := h.find("incremental_strategy")
	switch {
	case c.Kind == Incremental:
		c.Strategy = cmp.Or(c.Strategy, Append)
	case c.Kind == Snapshot && checks:
		c.Strategy = cmp.Or(c.Strategy, ByCheck)
	case c.Kind == Snapshot:
		c.Strategy = cmp.Or(c.Strategy, ByTimestamp)
	}
	cursor, key := c.Cursor != "", len(c.UniqueKey) > 0
	for _, rule := range []struct {
		broken         bool
		key, why, hint string
	}{
		{c.Kind == Incremental && key && !strategyStated, "unique_key", "an incremental model with a unique_key must state its incremental_strategy",
			"add incremental_strategy merge to keep one row for each key, or incremental_strategy append to keep every version of it"},
		{c.Strategy == Append && !cursor, "incremental_strategy", "append needs a cursor", "add cursor COLUMN"},
		{c.Strategy == Merge && !key, "incremental_strategy", "merge needs a unique_key", "add unique_key [COLUMN]"},
		{c.Strategy == DeleteInsert && !key && !cursor, "incremental_strategy", "delete_insert needs a unique_key or a cursor", "add either"},
		{c.Lookback != Lookback{} && !cursor, "lookback", "lookback needs a cursor", "add cursor COLUMN"},
		{c.Kind == Incremental && c.Replay.Bound > 0 && !cursor, "replay_on_change", "a bounded replay needs a cursor", "add cursor COLUMN"},
		{c.Kind == Snapshot && !key, "snapshot_strategy", "a snapshot needs a unique_key", "add unique_key [COLUMN]"},
		{c.Strategy == ByTimestamp && c.UpdatedAt == "", "snapshot_strategy", "the timestamp strategy needs updated_at", "add updated_at COLUMN"},
		{c.Strategy == ByCheck && !checks, "snapshot_strategy", "the check strategy needs check_columns", "add check_columns [*]"},
		{c.Strategy == ByTimestamp && checks, "check_columns", "the timestamp strategy does not use check_columns", "remove it, or use snapshot_strategy check"},
		{c.Strategy == ByCheck && c.UpdatedAt != "", "updated_at", "the check strategy does not use updated_at", "remove it, or use snapshot_strategy timestamp"},
		{c.Kind == Snapshot && c.Replay != Replay{}, "replay_on_change", "a snapshot is never replayed", "remove replay_on_change"},
	} {
		if rule.broken {
			at, written := h.find(rule.key)
			if !written {
				at, _ = h.find("materialized")
			}
			return diag.Refuse(BadHeader, "%s", rule.why).At(s.place(at.start)).WithHint("%s", rule.hint)
		}
	}
	return nil
}

// Tracked lists the columns by which a build tells new rows from those that it has.
func (c *Config) Tracked() []string {
	columns := append(slices.Clone(c.UniqueKey), c.Cursor, c.UpdatedAt)
	return slices.DeleteFunc(columns, func(name string) bool { return name == "" })
}
