package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// expectedSQL is a condition on a table's rows, or a view's query, as the oplog has it.
type expectedSQL struct {
	description string
	relation    schema.ID
	recorded    schema.SQL
	// actual selects the database's text. It gives no row if the object is absent.
	actual ddl.Text
}

// stopAtChangedPolicies stops the script at a policy that has been given other roles, commands or conditions by hand.
func (w *Script) stopAtChangedPolicies(policies []*schema.Element) {
	var kinds []ddl.Text
	var conditions []expectedSQL
	letters := map[string]string{"": "*", "select": "r", "insert": "a", "update": "w", "delete": "d"}
	for _, e := range policies {
		def, name := e.Policy(), "policy "+e.Name+" on "+w.Path(e.Parent)
		from := w.F("FROM pg_policy WHERE polrelid = %v AND polname = %v", w.regclassOrNull(e.Parent), ddl.Literal(e.Name))
		kinds = append(kinds, w.F("(%v, (SELECT polcmd = %v AND polpermissive = %v %v))", ddl.Literal("the command or kind of "+name), ddl.Literal(letters[def.Command]), !def.Restrictive, from))
		conditions = append(conditions,
			expectedSQL{"the USING condition of " + name, e.Parent, def.Using, "SELECT pg_get_expr(polqual, polrelid) " + from},
			expectedSQL{"the WITH CHECK condition of " + name, e.Parent, def.Check, "SELECT pg_get_expr(polwithcheck, polrelid) " + from})
	}
	w.stopUnlessAll(kinds, schema.IDs(policies), "stop at a policy that has been made again by hand")
	w.stopAtChangedConditions(conditions, schema.IDs(policies))
	w.stopAtUnrecordedRoles(policies)
}

// stopAtChangedConditions stops the script at a condition that has been edited by hand.
func (w *Script) stopAtChangedConditions(conditions []expectedSQL, about []schema.ID) {
	w.stopAtChangedSQL(conditions, comparison{form: asCondition}, about, "stop at a condition that has been changed by hand")
}

// comparison says how the server compares two texts.
type comparison struct {
	// form makes a query with no columns out of the relation and the SQL.
	form string
	// ignoresCasts is for what outlasts an ALTER COLUMN TYPE, and so keeps casts that the oplog's text need not have.
	ignoresCasts bool
}

const asCondition = "SELECT FROM %s WHERE (%s)"

// stopAtChangedSQL stops the script where the database's SQL is not the recorded one.
//
// Only the server can say whether two texts mean the same, so it reads each into a view, and the views' trees are compared.
// A view, unlike a second policy, blocks no client. It is dropped, never rolled back: DDL in an aborted subtransaction can leave
// a replication slot unable to decode the rest of the transaction. Some expressions, such as IN on a varchar, print in
// another way once they have been read back, so each is read until it stays the same.
func (w *Script) stopAtChangedSQL(expected []expectedSQL, how comparison, about []schema.ID, purpose string) {
	if len(expected) == 0 {
		return
	}
	rows := ddl.Join(expected, "\n        UNION ALL ", func(x expectedSQL) ddl.Text {
		home := ddl.Literal(pgsql.Ident(w.SchemaOf(w.Get(x.relation).Parent).Name))
		return w.F("SELECT %v, %v, %v, %v, * FROM (%v) actual", ddl.Literal(x.description), w.regclassOrNull(x.relation), home, w.asText(x.recorded), x.actual)
	})
	alike := ddl.Text("")
	read := w.F("(SELECT regexp_replace(ev_action::text, %v, '', 'g') FROM pg_rewrite WHERE ev_class = probe::regclass)", spellingInTree)
	if how.ignoresCasts {
		alike, read = w.F("\n        CONTINUE WHEN %v = %v;", withoutCasts("c.texts[1]"), withoutCasts("c.texts[2]")), withoutCasts("forms[i]")
	}
	step := w.step(nil, ddl.Housekeeping("c record; probe text; forms text[]; former text; lacking text;", w.F(`
    FOR c IN SELECT description, id, home, ARRAY[recorded, actual] AS texts FROM (
        %v) expected (description, id, home, recorded, actual)
    LOOP%v
        forms := c.texts;
        IF forms[1] <> forms[2] THEN
            probe := CASE WHEN has_database_privilege(current_database(), 'TEMP') THEN 'pg_temp' ELSE c.home END || '._retrofit_condition';
            FOR i IN 1..2 LOOP
                forms[i] := format(%v, c.id, forms[i] || chr(10));
                FOR _round IN 1..5 LOOP
                    former := forms[i];
                    EXECUTE format('CREATE OR REPLACE VIEW %%s AS %%s', probe, former);
                    forms[i] := pg_get_viewdef(probe::regclass);
                    EXIT WHEN forms[i] = former;
                END LOOP;
                forms[i] := %v;
            END LOOP;
            EXECUTE 'DROP VIEW ' || probe;
        END IF;
        IF forms[1] IS DISTINCT FROM forms[2] THEN lacking := concat_ws(', ', lacking, c.description); END IF;
    END LOOP;`, rows, alike, ddl.Literal(how.form), read)+raiseIfAny(oplogLacks+"and this change would lose it", recordOrRemove)))
	step.About, step.Purpose = about, purpose
}

// spellingInTree is a pattern for the parts of a pg_node_tree that only say how the query was written: aliases, which the server
// and the oplog choose differently after a rename, places in the text, and the syntax of a call or cast.
const spellingInTree ddl.Text = `E'<>|[{]ALIAS (\\\\.|[^\\\\}])*[}]|:(usingClause|ctecolnames|aliascolnames) [(](\\\\.|[^\\\\)])*[)]|:(usingClause|ctecolnames|aliascolnames) '
                    '|:resname (\\\\.|[^\\\\ ])+|:[a-z_]*(location|stmt_len|list_start|list_end|format) -?[0-9]+'`

// withoutCasts takes the casts out of SQL as the server prints it, with the parentheses, spaces and quotes that come and go with them.
// Strings and quoted names keep theirs.
func withoutCasts(sql ddl.Text) ddl.Text {
	return `translate(regexp_replace(` + sql + `, '(''[^'']*''|"[^"]*")|::("[^"]*"|[a-z0-9_.$ ]|[(][0-9,-]+[)]|[[][]])+|[()[:space:]]', E'\\1', 'g'), chr(39), '')`
}

// asText is an expression that gives some SQL as text, or NULL if there is none.
func (w *Script) asText(sql schema.SQL) ddl.Text {
	if sql.IsZero() {
		return "NULL"
	}
	text := string(w.F("%v", sql))
	if built, open := pgsql.CloseLists(text); open {
		return ddl.Text(built)
	}
	return ddl.Literal(text)
}

func (w *Script) regclassOrNull(id schema.ID) ddl.Text {
	return w.F("to_regclass(%v)", ddl.Literal(string(w.Name(w.Get(id)))))
}
