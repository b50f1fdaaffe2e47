package ingest

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// settings are the parameters that decide what DDL means.
type settings struct {
	path                     []string
	role, tablespace, method string
	pathIsDefault            bool
}

// session is what a connection remembers between the statements of one source.
type session struct {
	file     string
	fromDump bool
	// database is the argument of the last \connect, and opsAtConnect how many ops there were then.
	database     string
	opsAtConnect int
	settings
	// lasting are the settings that outlive the transaction.
	lasting   settings
	temporary map[string]bool
	// tempBodies are those of the functions in pg_temp.
	tempBodies map[string]string
	savepoints []savepoint
}

type savepoint struct {
	name                 string
	ops, pending, handed int
	settings, lasting    settings
	temporary            map[string]bool
}

func (im *importer) startSession(source Source) {
	if im.file = source.Name; source.Continues && im.temporary != nil {
		return
	}
	start := im.startingSettings()
	im.session = session{
		file: source.Name, fromDump: source.Live || source.IsDump(),
		settings: start, lasting: start, temporary: map[string]bool{}, tempBodies: map[string]string{},
	}
	if im.Observer != nil {
		im.backlog = append(im.backlog, Step{SearchPath: start.path})
	}
}

func (im *importer) startingSettings() settings {
	return settings{path: slices.Compact([]string{im.Home, schema.Public}), pathIsDefault: true}
}

// routineSettings are those that dumps and runners set for their own run, with no bearing on the result.
var routineSettings = []string{
	"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "transaction_timeout", "client_encoding",
	"standard_conforming_strings", "check_function_bodies", "xmloption", "client_min_messages", "row_security",
	"default_with_oids", "escape_string_warning", "transaction", "session characteristics",
}

func (im *importer) set(n *pgsql.VariableSetStmt) {
	var values []string
	for _, arg := range n.Args {
		values = append(values, constant(arg))
	}
	if n.Kind == pgsql.VAR_RESET_ALL {
		im.settings, im.lasting = im.startingSettings(), im.startingSettings()
	} else if n.Kind != pgsql.VAR_SET_CURRENT {
		im.setting(strings.ToLower(n.Name), values, n.IsLocal)
	}
}

// setting takes a parameter's new value; none resets it.
func (im *importer) setting(name string, values []string, local bool) {
	value := strings.Join(values, ",")
	change := func(alter func(s *settings)) {
		if !local {
			alter(&im.lasting)
		}
		// A runner wraps each file in a transaction, so SET LOCAL holds even with no BEGIN.
		alter(&im.settings)
	}
	switch name {
	case "search_path":
		change(func(s *settings) {
			if s.path, s.pathIsDefault = values, values == nil; s.pathIsDefault {
				s.path = im.startingSettings().path
			}
		})
	case "role", "session_authorization":
		im.presumed.Roles = values
		change(func(s *settings) { s.role = unless(value, "none") })
	case "default_tablespace":
		change(func(s *settings) { s.tablespace = unless(value, "pg_default") })
	case "default_table_access_method":
		change(func(s *settings) { s.method = unless(value, "heap") })
	case "timezone", "datestyle", "intervalstyle":
		// These decide what a cast makes of existing rows.
		im.do(&ops.RunRawScript{In: im.anyHome(), SQL: im.Text, Down: im.Text})
	case "session_replication_role":
		im.setAside(im.Text)
	default:
		if name == "standard_conforming_strings" && (value == "off" || value == "false") {
			im.unsupported("a script that turns standard_conforming_strings off")
		}
		if !slices.Contains(routineSettings, name) {
			im.remark(noEffect, "SET "+name)
		}
	}
}

// unless returns "" for the value that is the default.
func unless(value, usual string) string {
	if value == usual {
		return ""
	}
	return value
}

// setConfig takes SELECT set_config('name', 'value', is_local), and reports whether the query is that.
func (im *importer) setConfig(n *pgsql.SelectStmt) bool {
	if len(n.TargetList) != 1 || len(n.FromClause) > 0 {
		return false
	}
	call := n.TargetList[0].GetResTarget().Val.GetFuncCall()
	if call == nil || last(pgsql.Strings(call.Funcname)) != "set_config" || len(call.Args) != 3 || constant(call.Args[0]) != "search_path" {
		return false
	}
	if call.Args[1].GetAConst() == nil {
		im.unsupported("a search path that is computed")
	}
	path := []string{}
	for token := range pgsql.Scan(constant(call.Args[1])) {
		if token.IsName() {
			path = append(path, token.Name())
		}
	}
	im.setting("search_path", path, constant(call.Args[2]) == "true")
	return true
}

func (im *importer) transaction(n *pgsql.TransactionStmt) {
	named := slices.IndexFunc(im.savepoints, func(s savepoint) bool { return s.name == n.SavepointName })
	switch n.Kind {
	case pgsql.TRANS_STMT_BEGIN, pgsql.TRANS_STMT_START:
		if named < 0 {
			im.save("")
		}
	case pgsql.TRANS_STMT_SAVEPOINT:
		im.save(n.SavepointName)
	case pgsql.TRANS_STMT_COMMIT, pgsql.TRANS_STMT_ROLLBACK:
		if n.Kind == pgsql.TRANS_STMT_ROLLBACK && named >= 0 {
			im.rollBack(im.savepoints[named])
		}
		if im.settings, im.savepoints = im.lasting, nil; n.Chain {
			im.save("")
		}
	case pgsql.TRANS_STMT_RELEASE, pgsql.TRANS_STMT_ROLLBACK_TO:
		if named < 0 {
			im.invalid("there is no savepoint %s", n.SavepointName)
		}
		if n.Kind == pgsql.TRANS_STMT_ROLLBACK_TO {
			im.rollBack(im.savepoints[named])
			named--
		}
		im.savepoints = im.savepoints[named+1:]
	default:
		im.unsupported("a prepared transaction")
	}
}

// save puts the newest savepoint first.
func (im *importer) save(name string) {
	point := savepoint{name, len(im.author.Added()), len(im.pending), im.handed, im.settings, im.lasting, maps.Clone(im.temporary)}
	im.savepoints = append([]savepoint{point}, im.savepoints...)
}

func (im *importer) rollBack(to savepoint) {
	if to.handed != im.handed {
		im.unsupported("a ROLLBACK of DDL that follows changes to rows")
	}
	im.author.Rewind(to.ops)
	im.pending, im.settings, im.lasting, im.temporary = im.pending[:to.pending], to.settings, to.lasting, maps.Clone(to.temporary)
}

// harmlessCommands only change what psql prints, or guard a dump's restore.
var harmlessCommands = []string{"restrict", "unrestrict", "echo", "qecho", "warn", "timing", "pset", "encoding", "x", "t", "a"}

func (im *importer) psqlCommand() {
	words := append(strings.Fields(im.Text[1:]), "", "")
	switch command := words[0]; {
	case slices.Contains(harmlessCommands, command), command == "set" && words[1] == strings.ToUpper(words[1]):
	case command == "connect" || command == "c":
		im.connect(strings.Join(words[1:], ""))
	case command == "copy" && im.Rows != "":
		im.setAside(strings.TrimSuffix(im.Text[1:], ";"))
	default:
		im.unsupported(`psql's \` + command)
	}
}

func (im *importer) connect(database string) {
	if im.database != "" && database != im.database && len(im.author.Added()) > im.opsAtConnect {
		im.fail(diag.Refuse(Unsupported, "the source goes on in a second database, and a project describes one").
			WithHint("dump one database with pg_dump, and import that"))
	}
	if database != im.database {
		im.database, im.opsAtConnect = database, len(im.author.Added())
	}
	im.settings, im.lasting, im.temporary = im.startingSettings(), im.startingSettings(), map[string]bool{}
}
