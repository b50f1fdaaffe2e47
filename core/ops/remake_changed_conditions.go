package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// expectedCondition is a condition on a table's rows, as the oplog has it.
type expectedCondition struct {
	description string
	table       schema.ID
	recorded    schema.SQL
	// actual selects the database's condition as a pg_node_tree. It gives no row if the object is absent.
	actual ddl.Text
}

// stopAtChangedPolicies stops the script at a policy that has been given other roles, commands or conditions by hand.
func (w *Script) stopAtChangedPolicies(policies []*schema.Element) {
	var kinds []ddl.Text
	var conditions []expectedCondition
	letters := map[string]string{"": "*", "select": "r", "insert": "a", "update": "w", "delete": "d"}
	for _, e := range policies {
		def, name := e.Policy(), "policy "+e.Name+" on "+w.Path(e.Parent)
		from := w.F("FROM pg_policy WHERE polrelid = %v AND polname = %v", w.regclassOrNull(e.Parent), ddl.Literal(e.Name))
		kinds = append(kinds, w.F("(%v, (SELECT polcmd = %v AND polpermissive = %v %v))", ddl.Literal("the command or kind of "+name), ddl.Literal(letters[def.Command]), !def.Restrictive, from))
		conditions = append(conditions,
			expectedCondition{"the USING condition of " + name, e.Parent, def.Using, "SELECT polqual " + from},
			expectedCondition{"the WITH CHECK condition of " + name, e.Parent, def.Check, "SELECT polwithcheck " + from})
	}
	w.stopUnlessAll(kinds, schema.IDs(policies), "stop at a policy that has been made again by hand")
	w.stopAtChangedConditions(conditions, schema.IDs(policies))
	w.stopAtUnrecordedRoles(policies)
}

// stopAtChangedConditions stops the script at a condition that has been edited by hand.
//
// Only the server can say whether two texts are one condition, so it prints each as the WHERE of a view.
// A view, unlike a second policy, blocks no client. It is dropped, never rolled back: DDL in an aborted subtransaction can leave
// a replication slot unable to decode the rest of the transaction. Some expressions, such as IN on a varchar, print in
// another way once they have been read back, so each is read until it stays the same.
func (w *Script) stopAtChangedConditions(conditions []expectedCondition, about []schema.ID) {
	if len(conditions) == 0 {
		return
	}
	rows := ddl.Join(conditions, "\n        UNION ALL ", func(c expectedCondition) ddl.Text {
		recorded := ddl.Text("NULL")
		if !c.recorded.IsZero() {
			recorded = ddl.Literal(string(w.F("%v", c.recorded)))
		}
		return w.F("SELECT %v, %v, %v, * FROM (%v) actual", ddl.Literal(c.description), w.regclassOrNull(c.table), recorded, c.actual)
	})
	step := w.step(nil, ddl.Housekeeping("c record; probe text; forms text[]; former text; lacking text;", w.F(`
    FOR c IN SELECT description, id, ARRAY[recorded, pg_get_expr(tree, id)] AS texts FROM (
        %v) conditions (description, id, recorded, tree)
    LOOP
        forms := c.texts;
        IF forms[1] <> forms[2] THEN
            probe := CASE WHEN has_database_privilege(current_database(), 'TEMP') THEN 'pg_temp'
                ELSE (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = c.id) END || '._retrofit_condition';
            FOR i IN 1..2 LOOP
                forms[i] := format(E'SELECT FROM %%s WHERE (%%s\n)', c.id, forms[i]);
                FOR _round IN 1..5 LOOP
                    former := forms[i];
                    EXECUTE format('CREATE OR REPLACE VIEW %%s AS %%s', probe, former);
                    forms[i] := pg_get_viewdef(probe::regclass);
                    EXIT WHEN forms[i] = former;
                END LOOP;
            END LOOP;
            EXECUTE 'DROP VIEW ' || probe;
        END IF;
        IF forms[1] IS DISTINCT FROM forms[2] THEN lacking := concat_ws(', ', lacking, c.description); END IF;
    END LOOP;`, rows)+raiseIfAny(oplogLacks+"and this change would lose it", recordOrRemove)))
	step.About, step.Purpose = about, "stop at a condition that has been changed by hand"
}

func (w *Script) regclassOrNull(id schema.ID) ddl.Text {
	return w.F("to_regclass(%v)", ddl.Literal(string(w.Name(w.Get(id)))))
}
