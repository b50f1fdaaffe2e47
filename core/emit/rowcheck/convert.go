package rowcheck

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// castTo is the cast to a type's base, or "" where the database lacks that.
func (s *simulation) castTo(t schema.Type) string {
	base := ops.Underlying(s.now, t)
	if s.changedPart(base.Element) != nil {
		return ""
	}
	return "::" + pgsql.TypeName(s.target, base)
}

// lengthFunctions apply a type's length as an assignment does: a cast would cut a long value short instead.
var lengthFunctions = map[string]struct {
	name   string
	header int
}{"character varying": {`"varchar"`, 4}, "character": {"bpchar", 4}, "bit": {`"bit"`, 0}, "bit varying": {"varbit", 0}}

// convert returns a value as a column stores it, and checks that each one fits. Domains become their base type and checks.
func (s *simulation) convert(t *table, column *schema.Element, v value, where value, c check) value {
	def := column.Column()
	base := ops.Underlying(s.now, def.Type)
	parts, changed := base.Parts(), s.changedPart(base.Element)
	length, hasLength := lengthFunctions[parts.Base]
	size, err := strconv.Atoi(parts.Modifiers)
	switch {
	case v.standIn != "" && v.sql == uniqueValue("").sql && base.Parts().Base != "smallint" && !hasLength:
		return v
	case changed != nil && changed.Kind == schema.KindEnum && changed.ID == base.Element && !parts.Array:
		v = combine("(%s)::text", v.exact())
		s.add(t, c, only(where, combine("%s <> ALL (%s)", v, s.labels(changed))))
		// Its labels are those of this moment, and a later change to them is not followed.
		return value{sql: v.sql, unknown: v.unknown, standIn: "the target lacks " + s.now.Describe(changed) + " as the script has it"}
	case changed != nil:
		v = value{unknown: "the target lacks " + s.now.Describe(changed) + " as the script has it"}
	case hasLength && err == nil && parts.Array:
		v = value{unknown: "no query applies a length to an array as the script does"}
	case hasLength && err == nil:
		name := value{sql: "pg_catalog." + length.name}
		v = combine("%s((%s)::%[1]s, "+strconv.Itoa(size+length.header)+", false)", name, v.exact())
	default:
		v = combine("(%s)%s", v.exact(), value{sql: s.castTo(base)})
	}
	collation := s.collationOf(column)
	if collation != "" {
		v = combine("%s COLLATE %s", v, value{sql: collation})
	}
	violations := []value{v.fails()}
	for domain := s.now.Get(def.Type.Element); domain != nil && domain.Kind == schema.KindDomain; domain = s.now.Get(domain.Column().Type.Element) {
		if def.Type.IsArray() {
			violations = append(violations, value{unknown: "the column is an array of a domain"})
		}
		if domain.Column().NotNull {
			violations = append(violations, v.isNull())
		}
		for _, e := range s.now.Children(domain.ID, schema.KindCheck) {
			violations = append(violations, s.violatesDomainCheck(v, e))
		}
	}
	s.add(t, c, only(where, join(violations, " OR ")))
	return v
}

// collationOf returns a column's collation or else its domain's, and "" for the default.
func (s *simulation) collationOf(e *schema.Element) string {
	def := e.Column()
	domain := s.now.Last(def.Type.Element)
	if def.Collation != "" || domain == nil || domain.Kind != schema.KindDomain {
		return def.Collation
	}
	return s.collationOf(domain)
}

func isString(t schema.Type) bool {
	return slices.Contains([]string{"text", "character varying", "character", "bpchar"}, t.Parts().Base)
}

func (s *simulation) labels(enum *schema.Element) value {
	var labels []string
	for _, id := range enum.Enum().Values {
		labels = append(labels, pgsql.Literal(s.now.Get(id).Name))
	}
	return value{sql: "ARRAY[" + strings.Join(labels, ", ") + "]::text[]"}
}

func (s *simulation) violatesDomainCheck(v value, e *schema.Element) value {
	expr := s.render(e.Check().Expr, func(*schema.Element) string { return "" })
	return combine("(SELECT (%s\n) IS FALSE FROM (SELECT %s AS value) domain_value)", expr, v.exact())
}

// only limits a condition to the rows for which another holds, if there is one. The others are not even computed.
func only(where, condition value) value {
	if where == (value{}) {
		return condition
	}
	return combine("CASE WHEN %s THEN %s END", where, condition)
}

// withoutFinalCast takes a cast to a type that the database lacks off the end of an expression: convert does that part.
func (s *simulation) withoutFinalCast(expression string, to schema.Type) string {
	changed := s.changedPart(to.Element)
	if changed == nil || to.IsArray() {
		return expression
	}
	ts := syntax.Tokenize(expression)
	for i := ts.Len() - 1; i > 0; i-- {
		if !ts.Get(i).Is("::") {
			continue
		}
		named := ts.Get(ts.Len() - 1).Name()
		isOurs := slices.Contains([]string{s.now.Last(to.Element).Name, cmp.Or(s.now.Last(ops.Underlying(s.now, to).Element), changed).Name}, named)
		if isOurs && ts.NameEnd(i+1) == ts.Len() {
			return ts.Cut(0, i)
		}
		break
	}
	return expression
}
