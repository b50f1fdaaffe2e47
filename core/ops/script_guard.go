package ops

import (
	"strconv"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// guard stops the transaction if a query finds a row.
type guard struct {
	table   schema.ID
	query   schema.SQL
	message string
}

func (g guard) write(w *Script) {
	w.rows.Guards = append(w.rows.Guards, Guard{g.table, g.query, g.message})
	w.abortIf(w.F("EXISTS (%v)", g.query), g.message).scanning(g.table)
}

func (w *Script) abortIf(condition ddl.Text, message string) *Step {
	return w.step(nil, ddl.Block(w.F("\n    IF %v THEN\n        RAISE EXCEPTION USING MESSAGE = %v;\n    END IF", condition, ddl.Literal(message))))
}

func (s *Step) scanning(table schema.ID) { s.Table, s.Lock, s.Scans = table, AccessShare, true }

func (w *Script) regclass(id schema.ID) ddl.Text {
	return ddl.Literal(string(w.F("%v", id))) + "::regclass"
}

// unmatched finds the rows of a table that have no match in another, among those for which a predicate holds, if one is given.
func unmatched(table, other schema.ID, on link, among schema.SQL) schema.SQL {
	out := new(pgsql.Composer).Write("SELECT FROM ").Relation(table).Write(" t WHERE ")
	if !among.IsZero() {
		out.EmbedRow(among, ownAlias).Write(" AND ")
	}
	return on.equal(out.Write("NOT EXISTS (SELECT FROM ").Relation(other).Write(" t2 WHERE "), ownAlias, "t2").Write(")").SQL()
}

func nonNullTest(column schema.ID) schema.SQL {
	return new(pgsql.Composer).Column(column).Write(" IS NOT NULL").SQL()
}

// nonNulls compares how many of some columns are not NULL, as in "> 0". IS NOT NULL would look inside a composite value.
func nonNulls(columns []schema.ID, comparison string) schema.SQL {
	return listed(new(pgsql.Composer).Write("num_nonnulls("), columns).Write(") " + comparison).SQL()
}

// grouped finds the values of some columns, none of them NULL, whose rows meet a condition.
func grouped(table schema.ID, by []schema.ID, having schema.SQL) schema.SQL {
	out := new(pgsql.Composer).Write("SELECT FROM ").Relation(table).Write(" WHERE ").Embed(nonNulls(by, "= "+strconv.Itoa(len(by))))
	return listed(out.Write(" GROUP BY "), by).Write(" HAVING ").Embed(having).SQL()
}

func listed(out *pgsql.Composer, columns []schema.ID) *pgsql.Composer {
	for i, id := range columns {
		if i > 0 {
			out.Write(", ")
		}
		out.Column(id)
	}
	return out
}

// IfPresent is IF EXISTS for the statements that have no such clause.
func IfPresent(sql ddl.Text) ddl.Text {
	const absent = "invalid_schema_name OR undefined_table OR undefined_column OR undefined_object"
	return ddl.Text("DO " + syntax.Dollar(" BEGIN "+string(sql)+"; EXCEPTION WHEN "+absent+" THEN NULL; END "))
}
