package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

type setting struct {
	kinds []Kind // none stands for all
	list  bool
	// An item is one word, unless words or calls says otherwise; expects then describes it.
	words   int
	calls   bool
	expects string
	set     func(c *Config, values []string) error
}

var (
	incrementalOnly = []Kind{Incremental}
	snapshotOnly    = []Kind{Snapshot}
	withHistory     = []Kind{Incremental, Snapshot}
)

const keepsKey = "keeps_fingerprint"

var settings = map[string]setting{
	"materialized": {set: func(c *Config, v []string) error { return choose(&c.Kind, v, View, Table, Incremental, Snapshot) }},
	"schema":       {set: func(c *Config, v []string) error { return name(&c.Schema, v) }},
	"incremental_strategy": {kinds: incrementalOnly, set: func(c *Config, v []string) error {
		return choose(&c.Strategy, v, Append, DeleteInsert, Merge)
	}},
	"unique_key":        {kinds: withHistory, list: true, set: func(c *Config, v []string) error { return names(&c.UniqueKey, v) }},
	"cursor":            {kinds: incrementalOnly, set: func(c *Config, v []string) error { return name(&c.Cursor, v) }},
	"lookback":          {kinds: incrementalOnly, set: setLookback},
	"snapshot_strategy": {kinds: snapshotOnly, set: func(c *Config, v []string) error { return choose(&c.Strategy, v, ByTimestamp, ByCheck) }},
	"updated_at":        {kinds: snapshotOnly, set: func(c *Config, v []string) error { return name(&c.UpdatedAt, v) }},
	"check_columns": {kinds: snapshotOnly, list: true, set: func(c *Config, v []string) error {
		if len(v) == 1 && unquote(v[0]) == "*" {
			return nil
		}
		return names(&c.CheckColumns, v)
	}},
	"invalidate_hard_deletes": {kinds: snapshotOnly, set: func(c *Config, v []string) error {
		return toggle(&c.InvalidateHardDeletes, v, "true", "false")
	}},
	"on_schema_change": {set: func(c *Config, v []string) error {
		return choose(&c.OnSchemaChange, v, AppendNewColumns, SyncAllColumns, IgnoreChange, FailOnChange)
	}},
	"replay_on_change": {set: setReplay},
	"table_type":       {set: func(c *Config, v []string) error { return toggle(&c.Unlogged, v, "unlogged", "permanent") }},
	"migrate_from":     {kinds: withHistory, list: true, set: setMigrateFrom},
	"migrate_force":    {set: func(c *Config, v []string) error { return toggle(&c.MigrateForce, v, "true", "false") }},
	"renamed_columns":  {list: true, words: 2, expects: "an old name and a new one", set: setRenamedColumns},
	"audits":           {list: true, calls: true, expects: "an audit such as not_null(id)", set: setAudits},
	keepsKey: {list: true, set: func(c *Config, v []string) error {
		if len(v) != 3 {
			return errors.New("the three values that model rewrite gave it")
		}
		c.keeps = keptFingerprint{v[0], v[1], v[2]}
		return nil
	}},
}

func readConfig(s source, h header) (Config, error) {
	c := Config{Kind: View, OnSchemaChange: AppendNewColumns}
	for _, e := range h.entries {
		refuse := func(format string, args ...any) *diag.Refusal {
			return diag.Refuse(BadHeader, format, args...).At(s.place(e.start))
		}
		setting, known := settings[e.key]
		first, _ := h.find(e.key)
		switch {
		case !known:
			keys := slices.Sorted(maps.Keys(settings))
			return c, refuse("unknown key %q", e.key).WithHint("%s", text.Suggest(e.key, keys, "the keys are "+strings.Join(keys, ", ")))
		case first.start != e.start:
			return c, refuse("%s is given twice", e.key).WithHint("keep one")
		case len(e.values) > 1 && !setting.list:
			return c, refuse("%s takes one value", e.key).WithHint("give it without a list")
		}
		if err := setting.set(&c, e.values); err != nil {
			return c, refuse("%s cannot be %s", e.key, strings.Join(e.values, ", ")).WithHint("it takes %v", err)
		}
	}
	return c, c.complete(s, h)
}

func choose[T ~string](into *T, values []string, choices ...T) error {
	*into = T(strings.ToLower(unquote(values[0])))
	if slices.Contains(choices, *into) {
		return nil
	}
	return fmt.Errorf("one of %v", choices)
}

func toggle(into *bool, values []string, on, off string) error {
	var choice string
	err := choose(&choice, values, on, off)
	*into = choice == on
	return err
}

func name(into *string, values []string) error {
	*into = identifier(values[0])
	if *into == "" || *into == "*" || len(*into) > longestName {
		return fmt.Errorf("names of 1 to %d bytes", longestName)
	}
	return nil
}

func names(into *[]string, values []string) error {
	*into = make([]string, len(values))
	for i := range values {
		if err := name(&(*into)[i], values[i:]); err != nil {
			return err
		}
	}
	return nil
}

var (
	spanPattern = text.Pattern(`^(\d{1,9})([dhms])$`)
	spanUnits   = map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

func span(text string) (time.Duration, bool) {
	const longest = 250 * 365 * 24 * time.Hour
	match := spanPattern().FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	count, err := strconv.Atoi(match[1])
	unit := spanUnits[match[2]]
	return time.Duration(count) * unit, err == nil && time.Duration(count) <= longest/unit
}

// FormatSpan writes a time as a header does, in the largest unit that divides it.
func FormatSpan(d time.Duration) string {
	unit := "s"
	for _, larger := range []string{"m", "h", "d"} {
		if d%spanUnits[larger] == 0 {
			unit = larger
		}
	}
	return strconv.FormatInt(int64(d/spanUnits[unit]), 10) + unit
}

func setLookback(c *Config, values []string) (err error) {
	text := strings.ToLower(unquote(values[0]))
	if back, isTime := span(text); isTime {
		c.Lookback.Time = back
		return nil
	}
	c.Lookback.Number, err = strconv.ParseUint(text, 10, 63)
	if err != nil {
		return errors.New("a time such as 3d, 12h, 30m or 45s, or a whole number for a numeric cursor")
	}
	return nil
}

func setReplay(c *Config, values []string) error {
	text := strings.ToLower(unquote(values[0]))
	rest, bounded := strings.CutPrefix(text, "bounded-")
	bound, isTime := span(rest)
	if text != "forward" && text != "full" && (!bounded || !isTime) {
		return errors.New("forward, full, or a bound such as bounded-7d (d, h, m, s)")
	}
	c.Replay = Replay{Full: text == "full", Bound: bound}
	return nil
}

func setMigrateFrom(c *Config, values []string) error {
	for _, value := range values {
		text := unquote(value)
		schema, relation, qualified := strings.Cut(text, ".")
		origin := Name{schema, relation}
		if !qualified {
			origin = Name{Name: text}
		}
		if schema == "" || origin.Name == "" || strings.Contains(relation, ".") || slices.Contains(c.MigrateFrom, origin) {
			return errors.New("the old model's name, or schema.name in the same database, or a list of different ones with the newest first")
		}
		c.MigrateFrom = append(c.MigrateFrom, origin)
	}
	return nil
}

func setRenamedColumns(c *Config, values []string) error {
	var columns []string
	if err := names(&columns, values); err != nil {
		return err
	}
	for pair := range slices.Chunk(columns, 2) {
		if pair[0] == pair[1] {
			return errors.New("pairs of an old name and another, as in [tier plan, at seen_at]")
		}
		c.RenamedColumns = append(c.RenamedColumns, Renaming{pair[0], pair[1]})
	}
	return nil
}
