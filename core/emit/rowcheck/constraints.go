package rowcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// scope is the rows that a constraint is checked on, and how that is reported.
type scope struct {
	table schema.ID
	// where, if set, holds for the rows that a statement writes.
	where      value
	quiet      bool
	unlessNone string
}

func (sc scope) check(rule string) check {
	c := breaks(rule)
	c.quiet, c.unlessNone = sc.quiet, sc.unlessNone
	return c
}

func (s *simulation) checkNotNull(sc scope, column *schema.Element) {
	t := s.table(sc.table)
	s.add(t, sc.check("NOT NULL on "+s.now.PathOf(column)), only(sc.where, s.column(t, column.ID).isNull()))
}

// checkConstraint checks a constraint or an index.
func (s *simulation) checkConstraint(sc scope, e *schema.Element) {
	t, c := s.table(sc.table), sc.check(s.now.Describe(e))
	switch {
	case e.Kind == schema.KindCheck:
		s.add(t, c, only(sc.where, combine("(%s) IS FALSE", s.expression(t, e.Check().Expr))))
	case e.Kind == schema.KindForeignKey:
		s.checkForeignKey(sc, c, e.ForeignKey())
	case e.Kind == schema.KindExclusion, e.Key() != nil && e.Key().WithoutOverlaps:
		s.add(t, c, value{unknown: "only an index can compare the rows in reasonable time"})
	case e.Key() != nil:
		keys := s.columns(t, e.Key().Columns)
		s.checkUnique(t, c, keys, value{sql: "true"}, e.Key().NullsNotDistinct)
		s.checkEntrySize(t, e, keys, slices.Concat(e.Key().Columns, e.Key().Include), e.Key().Include, value{})
	default:
		s.checkIndex(t, c, e)
	}
}

func (s *simulation) checkIndex(t *table, c check, e *schema.Element) {
	def := e.Index()
	keys, where := s.keys(t, def.Keys), value{sql: "true"}
	if !def.Where.IsZero() {
		where = combine("(%s) IS TRUE", s.expression(t, def.Where))
	}
	if def.Keys.PlainColumns() == nil || !def.Where.IsZero() {
		computed := breaks("the expressions of " + s.now.Describe(e))
		computed.quiet = true
		s.add(t, computed, only(where, combine("ROW(%s)", join(keys, ", ")).fails()))
	}
	if def.Unique {
		s.checkUnique(t, c, keys, where, def.NullsNotDistinct)
	}
	if def.Method == "" {
		var columns []schema.ID
		if plain := def.Keys.PlainColumns(); plain != nil {
			columns = slices.Concat(plain, def.Include)
		}
		s.checkEntrySize(t, e, keys, columns, def.Include, where)
	}
}

// keys returns the values of an index's or a partition's keys, each with its collation.
func (s *simulation) keys(t *table, list schema.SQL) []value {
	if plain := list.PlainColumns(); plain != nil && syntax.Tokenize(list.Text).Find(0, "collate") < 0 {
		return s.columns(t, plain)
	}
	rendered := s.expression(t, list)
	ts := syntax.Tokenize(rendered.sql)
	var keys []value
	for _, item := range ts.Items(0, ts.Len()) {
		// With its columns in parentheses, each key ends with its first group.
		end := item[0]
		for end < item[1] && !ts.Get(end).Is("(") {
			end++
		}
		end = ts.Next(end)
		if ts.Get(end).Is("collate") {
			end = ts.NameEnd(end + 1)
		}
		keys = append(keys, value{sql: ts.Cut(item[0], min(end, item[1])), unknown: rendered.unknown})
	}
	if keys == nil {
		return []value{rendered}
	}
	return keys
}

func (s *simulation) checkUnique(t *table, c check, keys []value, where value, nullsEqual bool) {
	counted := combine("(%s)", where)
	if t.filter != "" {
		counted = only(value{sql: t.filter}, counted)
	}
	guarded := make([]value, len(keys))
	for i, key := range keys {
		guarded[i] = only(counted, key)
	}
	list := join(guarded, ", ")
	if !nullsEqual {
		counted = combine("%s AND pg_catalog.num_nulls(%s) = 0", counted, list)
	}
	c.readsOtherRows = true
	s.add(t, c, combine("%[1]s AND count(*) FILTER (WHERE %[1]s) OVER (PARTITION BY %[2]s) > 1", counted, list))
}

// safeEntryBytes is a size that always fits a B-tree page. Whether more does depends on how well it compresses.
const safeEntryBytes = 2600

var fixedSizeTypes = []string{
	"smallint", "integer", "bigint", "real", "double precision", "boolean", "uuid", "date", "interval", "inet",
	"timestamp with time zone", "timestamp without time zone", "time without time zone",
}

// checkEntrySize looks for values too long for a B-tree. columns is nil for an index on expressions.
func (s *simulation) checkEntrySize(t *table, e *schema.Element, keys []value, columns, included []schema.ID, where value) {
	mayBeLong := func(id schema.ID) bool {
		base := ops.Underlying(s.now, s.now.TypeOf(s.now.Get(id)))
		isEnum := base.Element != 0 && s.now.Last(base.Element).Kind == schema.KindEnum
		return base.IsArray() || !isEnum && !slices.Contains(fixedSizeTypes, base.Parts().Base)
	}
	if columns != nil && !slices.ContainsFunc(columns, mayBeLong) {
		return
	}
	c := breaks("the size limit of " + s.now.Describe(e))
	c.quiet, c.unlessNone = true, "some values are longer than "+strconv.Itoa(safeEntryBytes)+" bytes, and may not compress enough"
	entry := join(slices.Concat(keys, s.columns(t, included)), ", ")
	s.add(t, c, only(where, combine("pg_catalog.pg_column_size(ROW(%s)) > "+strconv.Itoa(safeEntryBytes), entry)))
}

func (s *simulation) checkForeignKey(sc scope, c check, fk *schema.ForeignKey) {
	t, parent := s.table(sc.table), s.table(fk.Table)
	own, referenced := s.columns(t, fk.Columns), s.columns(parent, fk.References)
	nulls := combine("pg_catalog.num_nulls(%s)", join(own, ", "))
	missing := value{sql: "true"}
	if !parent.isEmpty() {
		alias := "referenced_" + strconv.Itoa(len(s.checks))
		var selected, equal []value
		for i := range own {
			name := value{sql: "key_" + strconv.Itoa(i)}
			selected = append(selected, combine("%s AS %s", referenced[i].exact(), name))
			equal = append(equal, combine(alias+".%s = %s", name, only(cmp.Or(filterOf(t), value{sql: "true"}), own[i].exact())))
		}
		keys, on := join(selected, ", "), join(equal, " AND ")
		c.joins, c.readsOtherRows = fmt.Sprintf(" LEFT JOIN %s %s ON %s", parent.subquery("DISTINCT "+keys.sql), alias, on.sql), true
		missing = value{sql: alias + ".key_0 IS NULL", unknown: cmp.Or(parent.unknown, keys.unknown, on.unknown)}
	}
	condition := combine("%s = 0 AND %s", nulls, missing)
	if fk.MatchFull {
		condition = combine("%s OR %s BETWEEN 1 AND "+strconv.Itoa(len(own)-1), condition, nulls)
	}
	if fk.Period {
		condition.unknown = "a period may be covered by several rows"
	}
	s.add(t, c, only(sc.where, condition))
}

func filterOf(t *table) value { return value{sql: t.filter} }

const constraintKinds = schema.AnyConstraint | schema.KindIndex

func usesAny(e *schema.Element, columns []schema.ID) bool {
	return slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return slices.Contains(columns, id) })
}

// recheck checks what relies on columns whose values have all been rewritten. exact says that each kept its value.
func (s *simulation) recheck(id schema.ID, columns []schema.ID, exact bool) {
	sc := scope{table: id, quiet: true}
	for _, column := range columns {
		if e := s.now.Get(column); e.Column().NotNull && !exact {
			s.checkNotNull(sc, e)
		}
	}
	for _, e := range s.now.Children(id, constraintKinds) {
		computes := e.Kind == schema.KindCheck || e.Index() != nil && (e.Index().Keys.PlainColumns() == nil || !e.Index().Where.IsZero())
		if e.IsEnforced() && usesAny(e, columns) && (!exact || computes) && !s.isPartitionCopy(e) {
			s.checkConstraint(sc, e)
		}
	}
	for _, e := range s.now.Dependents(id, schema.KindForeignKey) {
		if e.Parent != id && e.IsEnforced() && usesAny(e, columns) && !exact {
			s.checkConstraint(scope{table: e.Parent, quiet: true}, e)
		}
	}
}

// isPartitionCopy reports whether checking the partitioned table's counterpart covers an element.
func (s *simulation) isPartitionCopy(e *schema.Element) bool {
	return s.partitionOf(e.Parent) != 0 && len(s.now.Origins(e)) > 0
}
