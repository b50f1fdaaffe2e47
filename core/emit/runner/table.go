package runner

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// Layout is all that retrofit knows of one migration runner: how to recognize and read its folder,
// which tables are its own, and how to write for it.
type Layout struct {
	Name Name
	// detect returns a file by which a folder is recognized as this runner's, or "".
	detect func(f *folder) string
	// rank decides between signs: a greater one wins, and equal ones are a conflict.
	rank rank
	// list returns the files that the runner applies to an empty database, in order. It is nil if import cannot read them.
	list func(f *folder) ([]entry, error)
	// marks matches a comment by which the runner divides a file.
	marks matcher
	// up returns what the runner sends to the server for a file, on the same lines where it can. Nil sends all of it.
	up func(s *script) error
	// hasPlaceholders says that the runner has its own rules for those, and leaves any others in a string as text.
	hasPlaceholders bool
	// keeps is what one file's session leaves to the next, in a run that applies both.
	keeps Carryover
	// tables record the runner's progress, and schema, if it has one, holds nothing else.
	tables []table
	schema string
	// output is how migrate --runner writes for it, if it does.
	output *Runner
}

// Carryover is what a file inherits from the session of the file before it.
type Carryover int

// A runner connects for each file or restores the session, runs RESET ALL, or just keeps its connection.
const (
	KeepsNothing Carryover = iota
	KeepsRole
	KeepsSettings
)

type rank int

const (
	// byConvention is a sign that other runners' folders may show too.
	byConvention rank = iota
	byComments
	byFileNames
	byManifest
)

// Plain is the name for SQL files that no runner's rules apply to.
const Plain Name = "none"

var (
	plain   = Layout{Name: Plain, list: listPlain}
	layouts []Layout
)

// The table is filled in init because its functions refer back to it.
func init() {
	layouts = []Layout{
		{Name: "atlas", keeps: KeepsSettings, detect: atlasSign, list: listAtlas, marks: atlasMark, up: atlasUp, tables: named("atlas_schema_revisions"), schema: "atlas_schema_revisions"},
		{Name: "dbmate", keeps: KeepsSettings, detect: commented(dbmateMark), rank: byComments, list: listDbmate, marks: dbmateMark, up: dbmateUp, tables: named("schema_migrations"), output: &dbmateOutput},
		{Name: "diesel", keeps: KeepsSettings, detect: fileLike("/up.", dieselUp), rank: byFileNames, list: listDiesel, tables: named("__diesel_schema_migrations")},
		{Name: "drizzle", keeps: KeepsSettings, detect: drizzleSign, rank: byManifest, list: listDrizzle, up: drizzleUp, tables: named("__drizzle_migrations"), schema: "drizzle"},
		{
			Name: "flyway", detect: flywaySign, rank: byFileNames, list: listFlyway, up: flywayUp, hasPlaceholders: true, output: &flywayOutput,
			tables: []table{{name: "flyway_schema_history"}, {name: "schema_version", some: "installed_rank checksum success"}},
		},
		{Name: "golang-migrate", keeps: KeepsSettings, detect: golangMigrateSign, rank: byFileNames, list: listGolangMigrate, tables: named("schema_migrations"), output: &golangMigrateOutput},
		{Name: "goose", keeps: KeepsSettings, detect: commented(gooseMark), rank: byComments, list: listGoose, marks: gooseMark, up: gooseUp, hasPlaceholders: true, tables: named("goose_db_version"), output: &gooseOutput},
		{Name: "graphile-migrate", keeps: KeepsSettings, detect: commented(graphileMark), rank: byComments, list: listGraphile, up: graphileUp, schema: "graphile_migrate"},
		{Name: "liquibase", detect: liquibaseSign, rank: byManifest, list: listLiquibase, marks: liquibaseMark, up: liquibaseUp, hasPlaceholders: true, tables: named("databasechangelog", "databasechangeloglock")},
		{Name: "node-pg-migrate", keeps: KeepsSettings, detect: nodeSign, rank: byComments, list: listNode, marks: nodeMark, up: nodeUp, tables: named("pgmigrations")},
		{Name: "paired", detect: pairedSign, list: listPaired, up: pairedUp},
		{Name: "postgrator", keeps: KeepsSettings, detect: fileLike("do.", postgratorFile), rank: byFileNames, list: listPostgrator, tables: []table{{name: "schemaversion", some: "version md5 run_at"}}},
		{Name: "prisma", keeps: KeepsSettings, detect: prismaSign, rank: byFileNames, list: listPrisma, tables: named("_prisma_migrations")},
		{Name: "sqitch", detect: sqitchSign, rank: byManifest, list: listSqitch, schema: "sqitch"},
		{Name: "sql-migrate", keeps: KeepsSettings, detect: commented(sqlMigrateMark), rank: byComments, list: listSQLMigrate, marks: sqlMigrateMark, up: sqlMigrateUp, tables: named("gorp_migrations")},
		{Name: "sqlx", keeps: KeepsSettings, detect: sqlxSign, rank: byFileNames, list: listSqlx, tables: named("_sqlx_migrations")},
		{Name: "supabase", keeps: KeepsRole, detect: supabaseSign, rank: byManifest, list: listSupabase, schema: "supabase_migrations"},
		{Name: "tern", keeps: KeepsRole, detect: ternSign, rank: byComments, list: listTern, marks: ternMark, up: ternUp, hasPlaceholders: true, tables: []table{{name: "schema_version", only: "version"}}},

		// These runners' migrations are programs, so only their tables are listed.
		{Name: "alembic", tables: named("alembic_version")},
		{Name: "django", tables: named("django_migrations")},
		{Name: "entity-framework", tables: named("__EFMigrationsHistory")},
		{Name: "knex", tables: named("knex_migrations", "knex_migrations_lock")},
		{Name: "kysely", tables: named("kysely_migration", "kysely_migration_lock")},
		{Name: "laravel", tables: []table{{name: "migrations", only: "id migration batch"}}},
		{Name: "mikro-orm", tables: named("mikro_orm_migrations")},
		{Name: "rails", tables: named("schema_migrations", "ar_internal_metadata")},
		{Name: "refinery", tables: named("refinery_schema_history")},
		{Name: "sea-orm", tables: named("seaql_migrations")},
		{Name: "sequelize", tables: named("SequelizeMeta")},
		{Name: "typeorm", tables: []table{{name: "migrations", only: "id timestamp name"}, {name: "typeorm_metadata"}}},
	}
}

func namesOf(has func(Layout) bool) (names []Name) {
	for _, layout := range layouts {
		if has(layout) {
			names = append(names, layout.Name)
		}
	}
	return names
}

// Names lists the runners that migrate --runner writes for.
func Names() []Name { return namesOf(func(layout Layout) bool { return layout.output != nil }) }

// Readable lists the layouts that import reads.
func Readable() []Name {
	return append(namesOf(func(layout Layout) bool { return layout.list != nil }), Plain)
}

func layoutNamed(name Name) *Layout {
	if strings.EqualFold(string(name), string(Plain)) {
		return &plain
	}
	at := slices.IndexFunc(layouts, func(layout Layout) bool { return strings.EqualFold(string(layout.Name), string(name)) })
	if at < 0 {
		return nil
	}
	return &layouts[at]
}

// Find returns how to write for a runner, by its name in any letter case.
func Find(name Name) (Runner, error) {
	const hint = "use golang-migrate, goose, dbmate or flyway"
	switch layout := layoutNamed(name); {
	case layout == nil:
		return Runner{}, diag.Refuse(Unknown, "there is no runner %q", string(name)).WithHint(hint)
	case layout.output == nil:
		return Runner{}, diag.Refuse(Unknown, "migrate writes no files for %s", layout.Name).
			WithHint(hint + ", or put the output of migrate --envelope caller into a new migration")
	default:
		return *layout.output, nil
	}
}
