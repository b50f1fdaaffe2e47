package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// sessionDefault is what ALTER DATABASE or ALTER ROLE sets for the sessions that start later.
type sessionDefault struct {
	// database and role are "" where it holds for any.
	database, role string
	// ofUser says that it is for the role that runs the source.
	ofUser bool
	// name is "" where it is set by code that is not read.
	name   string
	values []string
	place  diag.Place
}

// rank orders defaults as PostgreSQL does: a role's beats a database's.
func (d sessionDefault) rank() int {
	rank := min(len(d.database), 1)
	if d.role != "" || d.ofUser {
		rank += 2
	}
	return rank
}

func decidesMeaning(name string) bool {
	return slices.Contains([]string{"search_path", "role", "default_tablespace", "default_table_access_method", data.ReplicationRole}, name) || data.DecidesValues(name) || data.IsCustom(name)
}

func (im *importer) setRoleDefault(n *syntax.AlterRoleSetStmt) {
	d := sessionDefault{database: n.Database}
	if n.Role != nil {
		d.role = im.roleOf(n.Role)
		d.ofUser = d.role == ""
	}
	im.setSessionDefault(d, n.Setstmt)
}

func (im *importer) setSessionDefault(d sessionDefault, n *syntax.VariableSetStmt) {
	im.leaveToCluster()
	d.name, d.place = strings.ToLower(n.Name), diag.Place{File: im.file, Line: im.Line}
	im.sessionDefaults = slices.DeleteFunc(slices.Clone(im.sessionDefaults), func(old sessionDefault) bool {
		return old.database == d.database && old.role == d.role && old.ofUser == d.ofUser && (old.name == d.name || n.Kind == syntax.VAR_RESET_ALL)
	})
	// A custom setting of a database or role is in force for the scripts too, and often a secret.
	if im.fromDump || !decidesMeaning(d.name) || data.IsCustom(d.name) {
		return
	}
	for _, arg := range n.Args {
		d.values = append(d.values, im.settingText(arg))
	}
	if n.Kind == syntax.VAR_SET_CURRENT {
		d.values = im.currentValue(d.name)
	}
	if d.values != nil {
		im.sessionDefaults = append(im.sessionDefaults, d)
		slices.SortStableFunc(im.sessionDefaults, func(a, b sessionDefault) int { return a.rank() - b.rank() })
	}
}

var setsDefaultPath = text.Pattern(`(?i)\balter\s+(?:database|role|user)\b[^;]*\bset\s+search_path`)

// noticeDefaultPath remembers that code which is not read may set the path of later sessions.
func (im *importer) noticeDefaultPath() {
	if setsDefaultPath().MatchString(im.Text) {
		im.sessionDefaults = append(slices.Clip(im.sessionDefaults), sessionDefault{place: diag.Place{File: im.file, Line: im.Line}})
	}
}

// openConnection gives a session its settings. database and user are "" where the source does not name them.
func (im *importer) openConnection(database, user string) {
	im.initial, im.ambiguousPath = settings{path: im.pathFrom(im.Home), pathIsDefault: true}, nil
	im.resetSession()
	if im.Observer != nil {
		im.backlog = append(im.backlog, Step{SearchPath: im.path})
	}
	// A runner may keep its connection, and then sees a new default only from its next run.
	reconnects := im.runner == "" || im.runner == runner.Plain
	for _, d := range im.sessionDefaults {
		switch {
		case im.fromDump, cmp.Or(d.database, database) != cmp.Or(database, d.database), cmp.Or(d.role, user) != cmp.Or(user, d.role):
		case d.name == "" || !reconnects || d.role != "" && user == "":
			im.remarkAt(d.place, defaultLeft, d.place.String())
			if d.name == "search_path" {
				im.ambiguousPath = &d
			}
		default:
			im.remarkAt(d.place, defaultTaken, d.name)
			im.startWith(d.name, d.values)
		}
	}
	im.initial = im.settings
}

// startWith gives a session a setting that none of its own statements has set.
func (im *importer) startWith(name string, values []string) {
	im.setting(name, values, false)
	if im.Observer != nil {
		im.backlog = append(im.backlog, Step{SQL: "SET " + name + " TO " + literals(values)})
	}
}

// inherit takes over the settings that decide where objects go and who owns them, as a file has left them on its runner's connection.
func (im *importer) inherit(left settings, file string, kept runner.Carryover) {
	take := func(name string, values ...string) {
		if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			im.remarkAt(diag.Place{File: file}, inherited, name)
			im.startWith(name, values)
		}
	}
	if kept == runner.KeepsNothing {
		return
	}
	take(data.Authorization, left.authorization)
	take(data.Role, unless(left.role, left.authorization))
	if kept == runner.KeepsRole {
		return
	}
	// A dump leaves the path empty. A later file can only have run in a new session, or be indifferent to the path.
	if !left.pathIsDefault && !slices.Equal(left.path, im.path) {
		take("search_path", left.path...)
	}
	take("default_tablespace", left.tablespace)
	take("default_table_access_method", left.method)
}

// refuseAmbiguousSchema refuses a new object whose schema depends on whether a default path holds.
func (im *importer) refuseAmbiguousSchema(name, home string) {
	if im.ambiguousPath == nil || !slices.Equal(im.path, im.initial.path) || im.pathIsDefault != im.initial.pathIsDefault {
		return
	}
	path := im.ambiguousPath.values
	at := slices.IndexFunc(path, func(other string) bool {
		return other == schema.Public || other == im.Home || im.FindSchema(other) != nil || im.outside[other] != nil
	})
	if at >= 0 && path[at] != home && (path[at] != schema.Public || home != im.Home) {
		im.fail(diag.Refuse(Unsupported, "%s goes to schema %s if the search_path from %s holds for this file, and otherwise to %s", name, path[at], im.ambiguousPath.place, home).
			WithHint("SET search_path in this file, or import the database that the migrations built"))
	}
}
