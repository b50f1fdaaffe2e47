package platform

import (
	"fmt"
	"strings"
)

// The SQL here is for a throwaway server. Each piece leaves alone what is there already.

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// TableStandIn returns SQL that makes a table with at least some columns. The first keys of them are unique, and with
// isPrimary its primary key.
func TableStandIn(schema, name string, columns []Column, keys int, isPrimary bool) string {
	table := quoted(schema) + "." + quoted(name)
	sql := fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s;\nCREATE TABLE IF NOT EXISTS %s ();\n", quoted(schema), table)
	var added, key []string
	for i, c := range columns {
		definition := "ADD IF NOT EXISTS " + quoted(c.Name) + " " + c.Type
		if c.Type == "" {
			definition += "text"
		}
		if c.Default != "" {
			definition += " DEFAULT " + c.Default
		}
		added = append(added, definition)
		if i < keys {
			key = append(key, quoted(c.Name))
		}
	}
	sql += "ALTER TABLE " + table + " " + strings.Join(added, ", ") + ";\n"
	kind := "UNIQUE"
	if isPrimary {
		kind = "PRIMARY KEY"
	}
	return sql + unlessThere(fmt.Sprintf("ALTER TABLE %s ADD %s (%s)", table, kind, strings.Join(key, ", ")))
}

// PublicationStandIn returns SQL that makes an empty publication.
func PublicationStandIn(name string) string { return unlessThere("CREATE PUBLICATION " + quoted(name)) }

func unlessThere(sql string) string {
	return "DO $stand_in$ BEGIN " + sql + "; EXCEPTION WHEN duplicate_object OR invalid_table_definition THEN NULL; END $stand_in$;\n"
}

// SupabaseStandIn returns SQL that makes enough of Supabase for a project's migrations to run. It leaves out the schemas that are the project's own.
func SupabaseStandIn(isOwn func(schema string) bool) string {
	var sql strings.Builder
	for _, role := range Roles() {
		sql.WriteString(unlessThere("CREATE ROLE " + role))
	}
	for _, schema := range supabaseSchemas {
		if !isOwn(schema) {
			sql.WriteString("CREATE SCHEMA IF NOT EXISTS " + quoted(schema) + ";\n")
		}
	}
	for _, t := range Tables {
		if !isOwn(t.Schema) {
			sql.WriteString(TableStandIn(t.Schema, t.Name, t.Columns(), 1, true))
		}
	}
	for _, f := range Functions {
		if !isOwn(f.Schema) {
			fmt.Fprintf(&sql, "CREATE OR REPLACE FUNCTION %s.%s(%s) RETURNS %s LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN %s; END $$;\n", f.Schema, f.Name, f.Params, f.Result, f.Value)
		}
	}
	if !isOwn(ExtensionsSchema) {
		sql.WriteString(`CREATE EXTENSION IF NOT EXISTS pgcrypto SCHEMA extensions;
CREATE EXTENSION IF NOT EXISTS "uuid-ossp" SCHEMA extensions;
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = "$user", public, extensions', current_database()); END $$;
`)
	}
	// An extension that the server lacks is entered in the catalog with no members, so that statements on it run.
	// So are those whose schemas have stand-ins.
	fmt.Fprintf(&sql, `INSERT INTO pg_catalog.pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
SELECT pg_nextoid('pg_extension', 'oid', 'pg_extension_oid_index'), name, to_regrole(current_user), 'pg_catalog'::regnamespace, false, '0'
FROM unnest('{%s}'::name[]) name
WHERE name NOT IN (SELECT extname FROM pg_extension)
  AND (name NOT IN (SELECT name FROM pg_available_extensions) OR name IN ('pg_net', 'pg_cron', 'supabase_vault'));
`, strings.Join(hosted, ","))
	return sql.String() + PublicationStandIn(Realtime)
}
