package rowcheck

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// followPartition checks a table that has become a partition, and the default partition beside it.
func (s *simulation) followPartition(e *schema.Element, isNew bool) {
	parent, bound := e.Table().PartitionOf, e.Table().Bound
	if other := s.now.DefaultPartition(parent); other != nil && other.ID != e.ID {
		s.add(s.table(other.ID), breaks("the bound of "+s.now.PathOf(other)+", which no longer takes the rows of "+e.Name), s.within(other.ID, parent, bound))
	}
	if isNew {
		return
	}
	t := s.table(e.ID)
	var outside []value
	for member := e.ID; s.partitionOf(member) != 0; member = s.partitionOf(member) {
		outside = append(outside, s.outside(e.ID, s.now.Get(member)))
		for _, fk := range s.now.Children(s.partitionOf(member), schema.KindForeignKey) {
			s.checkConstraint(scope{table: e.ID, quiet: true}, s.now.CopiedTo(fk, e.ID))
		}
	}
	s.add(t, breaks("the bound of "+s.now.PathOf(e)), join(outside, " OR "))
	if !t.isEmpty() {
		s.forget(parent, "the script attaches "+e.Name+" to it")
	}
}

// outside holds for a table's rows that do not belong in a partition.
func (s *simulation) outside(id schema.ID, partition *schema.Element) value {
	parent := partition.Table().PartitionOf
	if !schema.IsDefaultBound(partition.Table().Bound) {
		return combine("NOT %s", s.within(id, parent, partition.Table().Bound))
	}
	return s.withinAny(id, parent)
}

// withinAny holds for a table's rows that belong in some partition other than the default.
func (s *simulation) withinAny(id, parent schema.ID) value {
	conditions := []value{{sql: "false"}}
	for _, sibling := range s.now.Partitions(parent) {
		if bound := sibling.Table().Bound; !schema.IsDefaultBound(bound) {
			conditions = append(conditions, s.within(id, parent, bound))
		}
	}
	return combine("(%s)", join(conditions, " OR "))
}

// within holds for the rows of a table that a bound takes. The table has the parent's columns, by name.
func (s *simulation) within(id, parent schema.ID, bound schema.SQL) value {
	partitioned := &schema.Element{Kind: schema.KindCheck, Parent: parent, Def: &schema.Check{Expr: s.now.Get(parent).Table().PartitionBy}}
	t, by := s.table(id), s.now.CopiedTo(partitioned, id).Check().Expr
	rendered, limits := s.expression(t, by), s.expression(t, bound)
	keys, ts := syntax.Tokenize(rendered.sql), syntax.Tokenize(limits.sql)
	// The key must be one expression, with no collation or operator class after it.
	open := keys.Until(2, "(")
	if keys.Next(open) != keys.Len()-1 || keys.Get(0).Is("hash") {
		return value{unknown: "only a range or a list of one key is checked"}
	}
	key := value{sql: keys.Inside(0), unknown: rendered.unknown}
	limit := func(word string) value { return value{sql: ts.Inside(ts.Until(0, word)), unknown: limits.unknown} }
	if keys.Get(0).Is("list") {
		takesNull := slices.ContainsFunc(ts.List, func(t syntax.Token) bool { return t.Is("null") })
		return combine("coalesce(%[1]s IN (%[2]s), %[1]s IS NULL AND %[3]s)", key, limit("in"), boolean(takesNull))
	}
	conditions := []value{combine("%s IS NOT NULL", key)}
	for _, end := range [][3]string{{"from", "minvalue", " >= "}, {"to", "maxvalue", " < "}} {
		if at := limit(end[0]); !syntax.Tokenize(at.sql).Get(0).Is(end[1]) {
			conditions = append(conditions, combine("%s"+end[2]+"(%s)", key, at))
		}
	}
	return combine("(%s)", join(conditions, " AND "))
}

func boolean(holds bool) value {
	if holds {
		return value{sql: "true"}
	}
	return value{sql: "false"}
}

// checkRouting checks that each row of a table that has been partitioned has a partition.
func (s *simulation) checkRouting(e *schema.Element) {
	for _, partition := range s.now.Partitions(e.ID) {
		s.table(partition.ID).unknown = "its rows come from " + e.Name + " in the script"
	}
	if s.now.DefaultPartition(e.ID) == nil {
		s.add(s.table(e.ID), breaks("the bounds of the partitions of "+s.now.PathOf(e)), combine("NOT %s", s.withinAny(e.ID, e.ID)))
	}
}
