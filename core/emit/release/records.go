package release

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// DataRecord is one of the window's, as it was captured.
type DataRecord struct {
	Anchor oplog.OpID
	Body   string
	// Computes says that it derives values from the rows that it finds, as a backfill does.
	Computes bool
}

// checkRecords refuses a record that would give other rows in expand than in the order of the logs.
// A record that is repaired follows renames, but nothing converts its values.
func (s *splitter) checkRecords() *fault {
	for _, record := range s.records {
		n := slices.Index(s.Ops, record.Anchor)
		if n < 0 || !s.members[n].stage.InExpand() {
			continue
		}
		if record.Computes {
			s.Advisories = append(s.Advisories, diag.Warn(RunsOnce, "the data record at %s runs once, in expand, and does not reach what old clients write afterwards", record.Anchor).
				WithHint("FillColumn, and CastColumn with using= and down=, keep up with them"))
		}
		c := s.logs.CursorAt(s.first + n + 1).Seek(s.first + n + 1)
		has := func(word string) bool { return pgsql.HasWord(record.Body, word) }
		mayUse := func(id schema.ID) bool {
			e := c.Get(id)
			return e != nil && (e.Kind == schema.KindTable && has(e.Name) ||
				e.Kind == schema.KindColumn && has(c.Get(e.Parent).Name) && (has(e.Name) || !has("update") && !has("delete") || strings.Contains(record.Body, ".*")))
		}
		for i, m := range s.members {
			for _, cast := range m.Casts() {
				if i < n && !m.stage.InExpand() && mayUse(cast.On) {
					return &fault{record.Anchor, "its records are written for the new values of " + c.Path(cast.On) + ", which the column has only after contract"}
				}
			}
			for _, change := range m.Changes {
				id := change.Element().ID
				if i > n && record.Computes && change.After == nil && s.start.Get(id) != nil && mayUse(id) && has(c.Get(id).Name) {
					return &fault{m.ID, "a data record reads " + c.Path(id) + " once, and would miss what old clients write there afterwards; FillColumn keeps up with them"}
				}
			}
		}
	}
	return nil
}
