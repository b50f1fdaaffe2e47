package rowcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// value is an expression on a source's row, under the names that the database has now.
type value struct {
	sql string
	// unknown is why there is no such expression.
	unknown string
	// standIn is why the expression only stands for the value: it is NULL where the value is, and equal where the values are.
	standIn string
}

// maxExpressionBytes stops the doubling that a chain of updates can bring.
const maxExpressionBytes = 1 << 16

// combine formats values into one expression, which is unknown if any of them is.
func combine(format string, parts ...value) value {
	var result value
	args := make([]any, len(parts))
	for i, part := range parts {
		args[i], result.unknown, result.standIn = part.sql, cmp.Or(result.unknown, part.unknown), cmp.Or(result.standIn, part.standIn)
	}
	result.sql = fmt.Sprintf(format, args...)
	return result
}

func join(parts []value, separator string) value {
	return combine(strings.TrimPrefix(strings.Repeat(separator+"%s", len(parts)), separator), parts...)
}

// exact makes a stand-in unknown, for uses that need the value itself.
func (v value) exact() value { return value{sql: v.sql, unknown: cmp.Or(v.unknown, v.standIn)} }

// uniqueValue stands for a value that is new in each row.
func uniqueValue(why string) value { return value{sql: "pg_catalog.gen_random_uuid()", standIn: why} }

// fails is a condition that never holds, but makes the server compute a value.
func (v value) fails() value { return combine("pg_catalog.pg_column_size(%s) < 0", v) }

// isNull does not look inside a composite value, as IS NULL would.
func (v value) isNull() value { return combine("pg_catalog.num_nulls(%s) = 1", v) }

// column returns a column's value in a table's rows.
func (s *simulation) column(t *table, id schema.ID) value {
	v, has := t.values[id]
	column := s.now.Last(id)
	if !has {
		return value{unknown: cmp.Or(t.unknown, "the values of "+s.now.PathOf(column)+" are not known")}
	}
	if changed := s.changedPart(ops.Underlying(s.now, s.now.TypeOf(column)).Element); changed != nil && s.target.Get(changed.ID) != nil {
		why := "the script changes " + s.now.Describe(changed)
		if changed.Kind == schema.KindEnum {
			v.standIn = cmp.Or(v.standIn, why)
		} else {
			v.unknown = cmp.Or(v.unknown, why)
		}
	}
	return v
}

func (s *simulation) columns(t *table, ids []schema.ID) []value {
	values := make([]value, len(ids))
	for i, id := range ids {
		values[i] = s.column(t, id)
	}
	return values
}

// changedPart returns a type, or one that it is built on, that the database lacks or has in another form; or nil.
func (s *simulation) changedPart(id schema.ID) *schema.Element {
	e := s.now.Last(id)
	if e == nil || e.Kind == schema.KindExtension {
		return nil
	}
	if s.changed[id] || s.target.Get(id) == nil {
		return e
	}
	for _, part := range append(s.now.Columns(id), e) {
		if def := part.Column(); def != nil {
			if changed := s.changedPart(def.Type.Element); changed != nil {
				return changed
			}
		}
	}
	return nil
}

// placeholder is a column's name in rendered SQL until its value takes the place. The queries that move rows keep it, for tables too.
func placeholder(id schema.ID) string { return "_c" + id.String() }

var uuidGenerators = []string{"gen_random_uuid", "uuid_generate_v1", "uuid_generate_v4", "uuidv4", "uuidv7"}

// expression returns SQL on a table's row as a value.
func (s *simulation) expression(t *table, sql schema.SQL) value {
	ts := syntax.Tokenize(sql.Text)
	if end := ts.NameEnd(0); ts.Match(end, "(", ")") && end+2 == ts.Len() && slices.Contains(uuidGenerators, ts.Get(end-1).Name()) {
		return uniqueValue("the values are random")
	}
	columns := map[string]value{}
	rendered := s.render(new(pgsql.Composer).EmbedRow(sql, rowAlias).SQL(), func(e *schema.Element) string {
		if e.Kind != schema.KindColumn {
			return ""
		}
		columns[placeholder(e.ID)] = s.column(t, e.ID).exact()
		return placeholder(e.ID)
	})
	result, done := value{unknown: rendered.unknown}, 0
	ts = syntax.Tokenize(rendered.sql)
	for i, token := range ts.List {
		v, isColumn := columns[token.Text]
		switch {
		case isColumn:
			start := token.At
			if ts.Match(i-2, rowAlias, ".") {
				start = ts.Get(i - 2).At
			}
			result.sql, done = result.sql+ts.Text[done:start]+"("+v.sql+")", token.End()
			result.unknown = cmp.Or(result.unknown, v.unknown)
		case token.Is(rowAlias) && !strings.HasPrefix(ts.Get(i+2).Text, "_c"):
			result.unknown = "the expression reads a whole row"
		}
	}
	// The text may end in a comment.
	if last := ts.Get(ts.Len() - 1).End(); last > done {
		result.sql += ts.Text[done:last]
	}
	if len(result.sql) > maxExpressionBytes {
		return value{unknown: "the expression has grown too long"}
	}
	return result
}

// render writes bound SQL under the database's names. replace gives the text for a table or one of its columns, or "" for its name.
func (s *simulation) render(sql schema.SQL, replace func(*schema.Element) string) value {
	var unknown string
	rendered := pgsql.RenderWith(s.target, sql, func(id schema.ID) string {
		e := s.now.Last(id)
		if e.Kind.Is(schema.AnyRelation) || e.Kind == schema.KindColumn && s.now.Last(e.Parent).Kind.Is(schema.AnyRelation) {
			if replaced := replace(e); replaced != "" {
				return replaced
			}
		}
		unknown = cmp.Or(unknown, s.whyUnusable(e))
		return ""
	})
	return value{sql: rendered, unknown: cmp.Or(unknown, volatileCall(sql))}
}

// whyUnusable says why the database cannot stand in for an element as the script will have it, or "" if it can.
func (s *simulation) whyUnusable(e *schema.Element) string {
	switch {
	case e.Kind == schema.KindExtension:
		return "" // the server says so if it lacks what is used
	case s.target.Get(e.ID) == nil:
		return "the target has no " + s.now.Describe(e) + " yet"
	case e.Kind == schema.KindSequence:
		return "the values come from " + s.now.Describe(e)
	case e.Kind.Is(schema.AnyRoutine) && !slices.Contains(e.Routine().Traits, "IMMUTABLE"):
		return s.now.Describe(e) + " is not IMMUTABLE"
	case e.Kind.Is(schema.AnyRoutine|schema.KindVerbatim) && s.routinesChanged:
		return "the script changes a routine that " + s.now.Describe(e) + " may rely on"
	case e.Kind.Is(schema.AnyType) && s.changedPart(e.ID) != nil:
		return "the script changes " + s.now.Describe(s.changedPart(e.ID))
	}
	return ""
}

// volatileCall names a call of a function that no oplog holds, and that may give another value in the script.
func volatileCall(sql schema.SQL) string {
	ts := syntax.Tokenize(sql.Text)
	for i := 0; i < ts.Len(); i++ {
		t := ts.Get(i)
		if t.IsAny("::", "as") {
			i = ts.TypeEnd(i+1) - 1
		}
		if i == 0 && t.IsAny("range", "list") {
			continue // a partition key
		}
		isBound := slices.ContainsFunc(sql.Refs, func(ref schema.Ref) bool { return ref.At <= t.At && t.At < ref.At+ref.Len })
		if t.IsName() && ts.Get(i+1).Is("(") && !isBound && pgsql.Ident(t.Name()) == t.Name() && typing.MayBeVolatile(t.Name()) {
			return t.Name() + "() may be volatile"
		}
	}
	return ""
}

// bind reads an expression on a table's row, written under the current names.
func (s *simulation) bind(t *table, id schema.ID, text string, path []string) value {
	sql, err := pgsql.Binder{Catalog: s.now, SearchPath: path}.Bind(pgsql.Site{Clause: pgsql.RowExpr, On: id}, text)
	if err != nil {
		return value{unknown: "the expression reads more than its own row"}
	}
	return s.expression(t, sql)
}
