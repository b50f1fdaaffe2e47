// Package platform knows what Supabase and well-known extensions put into a database, which a project may refer to and does not manage.
package platform

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
)

// Supabase is the name of the one platform that is known.
const Supabase = "supabase"

// ExtensionsSchema holds Supabase's extensions, and is on the search path there.
const ExtensionsSchema = "extensions"

// Owner is the role that runs a project's migrations.
const Owner = "postgres"

// Admin is the role that owns what Supabase provides.
const Admin = "supabase_admin"

var supabaseSchemas = strings.Fields(`auth storage realtime extensions graphql graphql_public vault pgbouncer net cron pgmq pgmq_public
	pgsodium pgsodium_masks supabase_functions supabase_migrations _analytics _realtime _supavisor`)

// HasSchema reports whether Supabase provides a schema.
func HasSchema(name string) bool { return slices.Contains(supabaseSchemas, name) }

// IsAPIRole reports whether a role is one of those that Supabase's API acts as. By default privileges that are in no
// migration, they may be granted everything in the public schema.
func IsAPIRole(role string) bool { return slices.Contains(APIRoles(), role) }

// APIRoles lists the roles that Supabase's API acts as.
func APIRoles() []string { return []string{"anon", "authenticated", "service_role"} }

// Roles are those that migrations for Supabase name.
func Roles() []string {
	return strings.Fields("anon authenticated service_role authenticator dashboard_user supabase_admin supabase_auth_admin supabase_storage_admin supabase_functions_admin")
}

// Realtime is the publication that projects add their tables to.
const Realtime = "supabase_realtime"

// HasPublication reports whether Supabase provides a publication.
func HasPublication(name string) bool { return strings.HasPrefix(name, Realtime) }

// Preinstalls reports whether a new Supabase database has, or once had, an extension.
func Preinstalls(extension string) bool {
	return slices.Contains(strings.Fields("pgcrypto uuid-ossp pg_stat_statements pgjwt pg_graphql pgsodium supabase_vault pg_net"), extension)
}

// Hosts reports whether an extension is one that Supabase has and a common build of PostgreSQL does not.
func Hosts(extension string) bool { return slices.Contains(hosted, extension) }

var hosted = strings.Fields(`pgjwt pg_graphql pgsodium supabase_vault pg_net pg_cron http pgmq pg_jsonschema pg_hashids wrappers
	pgaudit pg_stat_monitor hypopg index_advisor pg_repack pgtap plpgsql_check safeupdate`)

// TakesPolicies reports whether projects put policies and triggers on the tables of one of Supabase's schemas, and dumps show them.
func TakesPolicies(schema string) bool {
	return schema == "auth" || schema == "storage" || schema == "realtime"
}

// Column is one of a table that is provided. Default is SQL.
type Column struct{ Name, Type, Default string }

// Table is one that is provided, with the columns that projects use. The first is its primary key.
type Table struct {
	Schema, Name string
	columns      string
}

const times = ", created_at timestamptz now(), updated_at timestamptz now()"

// Tables are Supabase's.
var Tables = []Table{
	{"auth", "users", "id uuid, instance_id uuid, aud varchar, role varchar, email varchar, phone text, encrypted_password varchar, " +
		"email_confirmed_at timestamptz, phone_confirmed_at timestamptz, confirmed_at timestamptz, invited_at timestamptz, last_sign_in_at timestamptz, " +
		"confirmation_token varchar, confirmation_sent_at timestamptz, recovery_token varchar, recovery_sent_at timestamptz, email_change varchar, " +
		"email_change_token_new varchar, email_change_token_current varchar, email_change_sent_at timestamptz, phone_change text, " +
		"raw_app_meta_data jsonb, raw_user_meta_data jsonb, is_super_admin boolean, is_sso_user boolean, is_anonymous boolean, " +
		"banned_until timestamptz, deleted_at timestamptz" + times},
	{"auth", "identities", "id uuid gen_random_uuid(), user_id uuid, provider text, provider_id text, identity_data jsonb, email text, last_sign_in_at timestamptz" + times},
	{"auth", "sessions", "id uuid, user_id uuid, factor_id uuid, not_after timestamptz, refreshed_at timestamp, user_agent text, ip inet" + times},
	{"auth", "mfa_factors", "id uuid, user_id uuid, friendly_name text, factor_type ?, status ?" + times},
	{"auth", "refresh_tokens", "id bigint, token varchar, user_id varchar, revoked boolean, session_id uuid" + times},
	{"auth", "audit_log_entries", "id uuid, instance_id uuid, payload json, created_at timestamptz, ip_address varchar"},
	{"auth", "sso_providers", "id uuid, resource_id text" + times},
	{"storage", "buckets", "id text, name text, owner uuid, owner_id text, public boolean false, avif_autodetection boolean false, " +
		"file_size_limit bigint, allowed_mime_types text[]" + times},
	{"storage", "objects", "id uuid gen_random_uuid(), bucket_id text, name text, owner uuid, owner_id text, metadata jsonb, user_metadata jsonb, " +
		"path_tokens text[], version text, last_accessed_at timestamptz" + times},
	{"realtime", "messages", "id uuid gen_random_uuid(), topic text, extension text, payload jsonb, event text, private boolean, inserted_at timestamp, updated_at timestamp"},
	{"vault", "secrets", "id uuid gen_random_uuid(), name text, description text, secret text, key_id uuid" + times},
	{"vault", "decrypted_secrets", "id uuid gen_random_uuid(), name text, description text, secret text, decrypted_secret text, key_id uuid" + times},
	{"cron", "job", "jobid bigint, schedule text, command text, database text, username text, active boolean, jobname text"},
	{"cron", "job_run_details", "runid bigint, jobid bigint, command text, status text, return_message text, start_time timestamptz, end_time timestamptz"},
}

// Columns returns a table's columns. A Type is empty where it is one of the platform's own.
func (t Table) Columns() (columns []Column) {
	for written := range strings.SplitSeq(t.columns, ", ") {
		words := append(strings.Fields(written), "")
		columns = append(columns, Column{words[0], strings.TrimPrefix(words[1], "?"), words[2]})
	}
	return columns
}

// FindTable returns one of Supabase's tables.
func FindTable(schema, name string) (Table, bool) {
	at := slices.IndexFunc(Tables, func(t Table) bool { return t.Schema == schema && t.Name == name })
	if at < 0 {
		return Table{}, false
	}
	return Tables[at], true
}

// Function is one that Supabase provides. Params are as in CREATE FUNCTION, and Value is SQL for what a stand-in returns.
type Function struct{ Schema, Name, Params, Result, Value string }

const (
	claims  = "nullif(current_setting('request.jwt.claims', true), '')::jsonb"
	request = "params jsonb = NULL, headers jsonb = NULL, timeout_milliseconds integer = NULL"
)

// Functions are those that migrations call, or that PostgreSQL looks up when it makes a policy, default, view or trigger.
var Functions = []Function{
	{"auth", "uid", "", "uuid", "(" + claims + " ->> 'sub')::uuid"},
	{"auth", "role", "", "text", claims + " ->> 'role'"},
	{"auth", "email", "", "text", claims + " ->> 'email'"},
	{"auth", "jwt", "", "jsonb", claims},
	{"storage", "foldername", "name text", "text[]", "trim_array(string_to_array(name, '/'), 1)"},
	{"storage", "filename", "name text", "text", "split_part(name, '/', -1)"},
	{"storage", "extension", "name text", "text", "split_part(name, '.', -1)"},
	{"storage", "operation", "", "text", "NULL"},
	{"realtime", "topic", "", "text", "NULL"},
	{"supabase_functions", "http_request", "", "trigger", "NEW"},
	{"net", "http_get", "url text, " + request, "bigint", "0"},
	{"net", "http_post", "url text, body jsonb = NULL, " + request, "bigint", "0"},
	{"cron", "schedule", "schedule text, command text", "bigint", "0"},
	{"cron", "schedule", "job_name text, schedule text, command text", "bigint", "0"},
	{"cron", "unschedule", "job_name text", "boolean", "true"},
	{"cron", "unschedule", "job_id bigint", "boolean", "true"},
	{"vault", "create_secret", "new_secret text, new_name text = NULL, new_description text = NULL", "uuid", "gen_random_uuid()"},
	{"extensions", "jsonb_matches_schema", "schema json, instance jsonb", "boolean", "true"},
	{"extensions", "json_matches_schema", "schema json, instance json", "boolean", "true"},
}

var (
	member       = text.Pattern(`^"?\s*\.\s*"?(users|uid|jwt|role|objects|buckets)\b`)
	createsTable = text.Pattern(`(?i)create\s+table\s+(if\s+not\s+exists\s+)?"?$`)
	createsOwn   = text.Pattern(`(?i)create\s+schema\s+(if\s+not\s+exists\s+)?"?$`)
)

// Signs are the evidence in some SQL that it was written for Supabase.
type Signs struct {
	// Refers says that it names one of the best-known objects, and Creates that it makes one of their tables itself.
	Refers, Creates bool
	// Whole says that it makes the schemas that only Supabase has, as a dump of such a database does.
	Whole bool
}

// Look adds the signs of one script.
func (s *Signs) Look(sql string) {
	before := func(at int) string { return sql[max(at-64, 0):at] }
	for _, schema := range []string{"auth", "storage", "graphql_public", "supabase_migrations", "supabase_functions"} {
		for from := 0; ; {
			at := strings.Index(sql[from:], schema)
			if at < 0 {
				break
			}
			at += from
			from = at + len(schema)
			switch {
			case at > 0 && isWordByte(sql[at-1]) || from < len(sql) && isWordByte(sql[from]):
			case !TakesPolicies(schema):
				s.Whole = s.Whole || createsOwn().MatchString(before(at))
			case member().MatchString(sql[from:min(from+32, len(sql))]) && !inLineComment(sql, at):
				s.Refers, s.Creates = true, s.Creates || createsTable().MatchString(before(at))
			}
		}
	}
	s.Refers = s.Refers || strings.Contains(sql, Realtime)
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func inLineComment(sql string, at int) bool {
	line := sql[max(at-200, 0):at]
	return strings.Contains(line[strings.LastIndexByte(line, '\n')+1:], "--")
}
