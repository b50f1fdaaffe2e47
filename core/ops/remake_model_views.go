package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A model's view is in no oplog, and each target has its own. So the script finds those that are in the way by itself:
// a view is a model's if its schema's state table lists it.

const (
	modelViewsSetting ddl.Text = "'retrofit.model_views'"
	savedModelViews            = "views jsonb := coalesce(nullif(current_setting(" + modelViewsSetting + ", true), ''), '[]');"
)

// findBuiltModel sets the variable built for a record v, which has a view's relname and its schema's state table.
const findBuiltModel ddl.Text = "EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE model_name = $1 AND relation_oid <> 0)', v.state) INTO built USING v.relname"

// modelStateOf finds the state table beside a row c of pg_class.
func modelStateOf(stateTable string) ddl.Text {
	return "(SELECT oid::regclass FROM pg_class WHERE relnamespace = c.relnamespace AND relname = " + ddl.Literal(stateTable) + ")"
}

var onlyRelations = []grantTarget{{kind: "TABLE"}}

// ReferencedRows lists some elements as rows of pg_depend's refclassid and refobjid, and a column's name or an empty one.
// It is empty if no view can depend on any of them.
func ReferencedRows(c *schema.Catalog, ids []schema.ID) ddl.Text {
	w := newScript(c)
	var rows []ddl.Text
	for _, id := range ids {
		if e := c.Get(id); e != nil {
			target, has := w.grantTarget(e)
			class, lookup := ddl.Text("pg_class"), ddl.Text("to_regclass")
			switch target.kind {
			case "ROUTINE":
				class, lookup = "pg_proc", "to_regprocedure"
			case "TYPE":
				class, lookup = "pg_type", "to_regtype"
			case "STATISTICS":
				continue
			}
			if has {
				rows = append(rows, w.F("('%v'::regclass, %v(%v)::oid, %v)", class, lookup, ddl.Literal(target.name), ddl.Literal(target.column)))
			}
		}
	}
	return ddl.List(rows, func(row ddl.Text) ddl.Text { return row })
}

// DropModelViews returns the step that notes and drops the models' views over some elements, if views can read any.
// One with a trigger or rule of its own is left, and so stops the script.
func DropModelViews(c *schema.Catalog, ids []schema.ID, stateTable string) []Step {
	rows := ReferencedRows(c, ids)
	if rows == "" {
		return nil
	}
	sql := ddl.Housekeeping("v record; built boolean; "+savedModelViews, `
    FOR v IN WITH RECURSIVE readers (class, id, col, depth) AS (
            SELECT *, 0 FROM (VALUES `+rows+`) changed
            UNION SELECT 'pg_class', ev_class, '', depth + 1 FROM readers
            JOIN pg_depend ON (refclassid, refobjid) = (class, id) AND (col = '' OR refobjsubid = (SELECT attnum FROM pg_attribute WHERE attrelid = id AND attname = col))
            JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) AND ev_class <> id WHERE depth < 1000)
        SELECT c.oid, relname, reloptions, format('%s.%I', relnamespace::regnamespace, relname) AS name,
            `+modelStateOf(stateTable)+` AS state
        FROM (SELECT id, max(depth) AS depth FROM readers WHERE depth > 0 GROUP BY id) reader JOIN pg_class c ON c.oid = id
        WHERE relkind = 'v' AND NOT relhastriggers AND (SELECT count(*) FROM pg_rewrite WHERE ev_class = c.oid) = 1 ORDER BY depth DESC
    LOOP
        CONTINUE WHEN v.state IS NULL;
        `+findBuiltModel+`;
        CONTINUE WHEN NOT built;
        views := jsonb_build_object('n', v.oid::bigint, 'name', v.name, 'sql', concat(
            'CREATE VIEW ', v.name, ' WITH (' || array_to_string(v.reloptions, ', ') || ')', ' AS ', pg_get_viewdef(v.oid),
            (SELECT string_agg(format('COMMENT ON %s IS %L;', coalesce('COLUMN ' || v.name || '.' || quote_ident(attname), 'VIEW ' || v.name), description), '')
                FROM pg_description LEFT JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid) WHERE (classoid, objoid) = ('pg_class'::regclass, v.oid)),
            format('UPDATE %s SET relation_oid = %L::regclass WHERE relation_oid = %s', v.state, v.name, v.oid)),
            'privileges', (SELECT jsonb_agg(held) FROM (`+privilegesQuery("SELECT v.oid::bigint, 'TABLE', v.name, ''", onlyRelations)+`) held)) || views;
        EXECUTE 'DROP VIEW ' || v.name;
    END LOOP;
    PERFORM set_config(`+modelViewsSetting+`, views::text, true)`)
	return []Step{{SQL: sql, Purpose: "note and drop the models' views that are in the way"}}
}

// CreateModelViews returns the step that makes again all that DropModelViews has dropped in its transaction.
func CreateModelViews() []Step {
	const objects = "SELECT n, 'TABLE', name, '' FROM jsonb_to_recordset(views) AS (n bigint, name text)"
	sql := ddl.Housekeeping("statement text; "+savedModelViews, `
    FOR statement IN SELECT jsonb_array_elements(views) ->> 'sql' LOOP EXECUTE statement; END LOOP;
    `+restoringPrivileges("jsonb_path_query_array(views, '$[*].privileges[*]')", objects, onlyRelations)+`;
    PERFORM set_config(`+modelViewsSetting+`, '', true)`)
	return []Step{{SQL: sql, Purpose: "make the models' views again"}}
}
