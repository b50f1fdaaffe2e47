package rowcheck

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/retrofit/core/ops"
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
	counter, c := &table{source: &source{from: from, name: s.target.Path(e.ID)}}, s.breaksBounds(e)
	s.add(counter, c, value{sql: past})
	c.unlessNone = "the role cannot read its counter"
	s.add(counter, c, value{sql: "NOT pg_catalog.has_sequence_privilege(" + pgsql.Literal(pgsql.Name(s.target, e.ID)) + ", 'SELECT, USAGE')"})
}

func (s *simulation) breaksBounds(sequence *schema.Element) check {
	c := breaks("the bounds of " + s.now.Describe(sequence))
	c.quiet = true
	return c
}

// checkAdvance looks for values that an op would move a counter to, and that are past the sequence's last.
func (s *simulation) checkAdvance(op ops.Op, steps []ops.Step) {
	sequence, column := ops.Counter(s.now, op)
	if sequence == nil || !slices.ContainsFunc(steps, func(step ops.Step) bool { return step.OnlyForRows && step.On == column.ID }) {
		return
	}
	def := sequence.Sequence()
	limit, _ := schema.IntegerLimit(ops.Underlying(s.now, column.Column().Type).Parts().Base)
	past, canPass := fmt.Sprintf("(%%s) > %d", def.Max), def.Max < limit
	if def.Increment < 0 {
		past, canPass = fmt.Sprintf("(%%s) < %d", def.Min), def.Min > -limit
	}
	for _, id := range s.withChildTables(column.Parent) {
		if canPass && (id == column.Parent || s.partitionOf(id) == 0) {
			t := s.table(id)
			s.add(t, s.breaksBounds(sequence), combine(past, s.column(t, s.now.Child(id, schema.KindColumn, column.Name).ID).exact()))
		}
	}
}

// checkCapacity counts the rows for which a new column's sequence has no value left. One with billions is not worth a scan.
func (s *simulation) checkCapacity(t *table, sequence *schema.Element) {
	def := sequence.Sequence()
	span, step := uint64(def.Max-def.Start), uint64(def.Increment)
	if def.Increment < 0 {
		span, step = uint64(def.Start-def.Min), uint64(-def.Increment)
	}
	if def.Cycle || span/step >= math.MaxInt32/2 {
		return
	}
	c := s.breaksBounds(sequence)
	c.readsOtherRows = true
	s.add(t, c, value{sql: fmt.Sprintf("(%[1]s) AND count(*) FILTER (WHERE %[1]s) OVER (ROWS UNBOUNDED PRECEDING) > %[2]d", cmp.Or(t.filter, "true"), span/step+1)})
}
