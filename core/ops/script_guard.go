package ops

import (
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// guard stops the transaction if a table has a bad row.
type guard struct {
	badRows
	message string
}

// badRows are the rows of a table that meet a condition, which calls the table ownAlias.
type badRows struct {
	table schema.ID
	where schema.SQL
	// other is the table in which the condition looks for a match, if any. The link's here is in table.
	other schema.ID
	on    link
	// by groups the rows, and having then picks the bad groups.
	by     []schema.ID
	having schema.SQL
}

// query finds them. among is empty, or a condition on bare column names that limits the search.
func (b badRows) query(among ddl.Text) schema.SQL {
	out := new(pgsql.Composer).Write("SELECT FROM ").Relation(b.table)
	if b.by == nil {
		out.Write(" " + ownAlias)
	}
	out.Write(" WHERE ")
	if among != "" {
		out.Write(string(among) + " AND ")
	}
	out.Embed(b.where)
	if b.by != nil {
		listed(out.Write(" GROUP BY "), b.by).Write(" HAVING ").Embed(b.having)
	}
	return out.SQL()
}

func (g guard) describe() Guard { return Guard{g.table, g.query(""), g.message} }

func (g guard) write(w *Script) {
	w.rows.Guards = append(w.rows.Guards, g.describe())
	w.abortIf(w.F("EXISTS (%v)", g.query("")), g.message).scanning(g.table)
}

func (w *Script) abortIf(condition ddl.Text, message string) *Step {
	return w.step(nil, ddl.Block(w.F("\n    IF %v THEN\n        RAISE EXCEPTION USING MESSAGE = %v;\n    END IF", condition, ddl.Literal(message))))
}

func (s *Step) scanning(table schema.ID) { s.Table, s.Lock, s.Scans = table, AccessShare, true }

func (w *Script) regclass(id schema.ID) ddl.Text {
	return ddl.Literal(string(w.F("%v", id))) + "::regclass"
}

// stopAtHiddenEquality stops the script if an index compares one of some columns by an operator that the search path lacks.
// PostgreSQL would find another = through a cast, as from citext to text, and read the whole table for each search.
func (w *Script) stopAtHiddenEquality(table schema.ID, columns []schema.ID) {
	var names []ddl.Text
	for _, id := range columns {
		// The path has the schema of every extension that an oplog holds.
		if column := w.Get(id); strings.Contains(Underlying(w.Catalog, column.Column().Type).Text, ".") {
			names = append(names, ddl.Literal(column.Name))
		}
	}
	if len(names) == 0 {
		return
	}
	w.step(nil, stopIfAny(w.F(`SELECT string_agg(DISTINCT format('%%s, for %%s.%%I', oprnamespace::regnamespace, indrelid::regclass, attname), '; ') INTO lacking
    FROM pg_index CROSS JOIN unnest(indkey::int2[], indclass::oid[]) keys (position, class) JOIN pg_attribute ON (attrelid, attnum) = (indrelid, position)
    JOIN pg_opclass c ON c.oid = class JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype) = (opcfamily, opcintype, opcintype) JOIN pg_operator o ON o.oid = amopopr
    WHERE indrelid = %v AND attname IN (%v) AND oprname = '=' AND NOT pg_operator_is_visible(o.oid)`, w.regclass(table), commas(names)),
		"rows cannot be found by their index, since the search_path lacks the schema of its = operator",
		"Import that schema, and write the script again with --all-schemas."))
}

// unmatched finds the rows of a table that have no match in another, among those for which a predicate holds, if one is given.
func unmatched(table, other schema.ID, on link, among schema.SQL) badRows {
	out := new(pgsql.Composer)
	if !among.IsZero() {
		out.EmbedRow(among, ownAlias).Write(" AND ")
	}
	on.equal(out.Write("NOT EXISTS (SELECT FROM ").Relation(other).Write(" t2 WHERE "), ownAlias, "t2").Write(")")
	return badRows{table: table, where: out.SQL(), other: other, on: on}
}

func nonNullTest(column schema.ID) schema.SQL {
	return new(pgsql.Composer).Column(column).Write(" IS NOT NULL").SQL()
}

// nonNulls compares how many of some columns are not NULL, as in "> 0". IS NOT NULL would look inside a composite value.
func nonNulls(columns []schema.ID, comparison string) schema.SQL {
	return listed(new(pgsql.Composer).Write("num_nonnulls("), columns).Write(") " + comparison).SQL()
}

// grouped finds the values of some columns, none of them NULL, whose rows meet a condition.
func grouped(table schema.ID, by []schema.ID, having schema.SQL) badRows {
	return badRows{table: table, where: nonNulls(by, "= "+strconv.Itoa(len(by))), by: by, having: having}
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
