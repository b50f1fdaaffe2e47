package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

func TestANewListKeepsWhatWasPublishedByHand(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	const (
		tables   = "CREATE TABLE a (id int PRIMARY KEY, n int, m int); CREATE TABLE b (id int); CREATE TABLE c (id int); CREATE TABLE child () INHERITS (c);"
		filtered = "a (n, id) WHERE (id > 0)"
		alter    = "ALTER PUBLICATION feed "
	)
	for _, c := range []struct {
		engine                        int
		recorded, byHand, list, stops string
	}{
		{14, "a", "ADD TABLE b", "a, c", "table b in publication feed"},
		{14, "a", "ADD TABLE b", "a, ONLY (b)", ""},
		{14, "a, c", "SET (publish = insert)", "a", ""},
		{14, "ONLY c", "ADD TABLE child", "ONLY c, a", "table child in publication feed"},
		{15, "a", "ADD TABLES IN SCHEMA public", "a, b", "schema public in publication feed"},
		{15, "a, TABLES IN SCHEMA public", "SET (publish = insert)", "a", ""},
		{15, "a", "SET TABLE a WHERE (id > 1)", "a, b", "a row filter or column list"},
		{15, filtered, "SET (publish = insert)", filtered + ", b", ""},
		{15, filtered, "SET TABLE a (id, n) WHERE (id > 1)", filtered + ", b", "the row filter of publication feed"},
		{15, filtered, "SET TABLE a (id) WHERE (id > 0)", filtered + ", b", "a row filter or column list"},
	} {
		if c.engine > db.engine() {
			continue
		}
		base := imported(t, db.engine(), tables+"CREATE PUBLICATION feed FOR TABLE "+c.recorded)
		h, window := extendedBySQL(t, base, alter+"SET TABLE "+c.list)
		db.build(base)
		db.exec(alter + c.byHand)
		err := db.Try(migration(t, h, window, emit.Options{Envelope: emit.Independent}).Text())
		if (err == nil) != (c.stops == "") || err != nil && !strings.Contains(err.Error(), c.stops) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
