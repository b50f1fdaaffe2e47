package rowcheck

import (
	"fmt"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// checkBounds looks for a counter that has gone past a sequence's new last value. The script restarts one that is short of its first.
func (s *simulation) checkBounds(old *schema.Sequence, e *schema.Element) {
	now, stored := e.Sequence(), s.target.Get(e.ID)
	var past string
	switch {
	case stored == nil:
		return
	case now.Increment > 0 && now.Max < old.Max:
		past = fmt.Sprintf("%s.last_value > %d", rowAlias, now.Max)
	case now.Increment < 0 && now.Min > old.Min:
		past = fmt.Sprintf("%s.last_value < %d", rowAlias, now.Min)
	default:
		return
	}
	// A role that reads the tables often cannot read the sequences. pg_sequences then has NULL, where the sequence would raise an error.
	from := fmt.Sprintf("(SELECT last_value FROM pg_catalog.pg_sequences WHERE schemaname = %s AND sequencename = %s)",
		pgsql.Literal(s.target.SchemaOf(e.ID).Name), pgsql.Literal(stored.Name))
	counter, c := &table{source: &source{from: from, name: s.target.Path(e.ID)}}, breaks("the bounds of "+s.now.Describe(e))
	c.quiet = true
	s.add(counter, c, value{sql: past})
	c.unlessNone = "the role cannot read its counter"
	s.add(counter, c, value{sql: "NOT pg_catalog.has_sequence_privilege(" + pgsql.Literal(pgsql.Name(s.target, e.ID)) + ", 'SELECT, USAGE')"})
}
