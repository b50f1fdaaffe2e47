package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// settings are the parameters that decide what DDL and rows mean.
type settings struct {
	path                     []string
	role, tablespace, method string
	replicationRole          string
	pathIsDefault            bool
	// authorization is the role of SET SESSION AUTHORIZATION.
	authorization string
	// values decide how constants are read and written, and custom are those that only a query can read.
	values, custom data.Settings
	// given has every parameter whose value the source has given. Copies share it, so it is never changed in place.
	given map[string][]string
}

// session is what a connection remembers between the statements of one source.
type session struct {
	file, text string
	fromDump   bool
	mayBeDown  bool
	runner     runner.Name
	// database is the argument of the last \connect, and opsAtConnect how many ops there were then.
	database     string
	opsAtConnect int
	settings
	// initial are the settings that RESET goes back to, and ambiguousPath is a database's or role's default that may apply too.
	initial       settings
	ambiguousPath *sessionDefault
	// autocommitOff says that psql's AUTOCOMMIT is off.
	autocommitOff bool
	// blockSetsLocal says that the current DO block has a SET LOCAL, which ends with it.
	blockSetsLocal bool
	// lasting are the settings that outlive the transaction.
	lasting   settings
	temporary map[string]bool
	sessionState
	// autocommit says that nothing opens a transaction around the file, and commitLines are those before which its runner commits.
	autocommit  bool
	commitLines []int
	// tempBodies are those of the functions in pg_temp.
	tempBodies map[string]string
	savepoints []savepoint
	// locks are the LOCK statements of the transaction that no change to rows has followed yet.
	locks []*statement
}

func (im *importer) startSession(src source.Source) {
	if src.Continues && im.temporary != nil {
		im.file = src.Name
		if src.CommitLines != nil {
			im.commitLines = src.CommitLines
		}
		return
	}
	im.endSession()
	left, leftBy := im.lasting, im.file
	im.session = session{
		file: src.Name, text: src.Text, runner: src.Runner, mayBeDown: src.MayBeDown, fromDump: src.Live || src.IsDump(),
		tempBodies: map[string]string{}, autocommit: !src.InTransaction, commitLines: src.CommitLines,
	}
	im.openConnection("", "")
	im.inherit(left, leftBy, src.Inherits)
	im.findByColumns(src)
}

// pathFrom returns the search path of a session that starts in a schema.
func (im *importer) pathFrom(home string) []string {
	if im.onSupabase {
		return slices.Compact([]string{home, schema.Public, platform.ExtensionsSchema})
	}
	return slices.Compact([]string{home, schema.Public})
}

func (im *importer) resetSession() {
	im.settings, im.lasting, im.temporary = im.initial, im.initial, map[string]bool{}
}

func (im *importer) discard() {
	switch what := im.ts.Get(1); {
	case what.Is("all"):
		im.clearSession()
		im.resetSession()
	case what.IsAny("temp", "temporary"):
		im.discardTemporary()
	default:
		im.remark(noEffect, im.verb())
	}
}

// routineSettings are those that dumps and runners set for their own run, with no bearing on the result.
var routineSettings = []string{
	"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "transaction_timeout", "client_encoding",
	"standard_conforming_strings", "check_function_bodies", "xmloption", "client_min_messages", "row_security",
	"default_with_oids", "escape_string_warning", "transaction", "session characteristics",
}

func (im *importer) set(n *syntax.VariableSetStmt) {
	var values []string
	for _, arg := range n.Args {
		values = append(values, im.settingText(arg))
	}
	if n.Kind == syntax.VAR_RESET_ALL {
		// RESET ALL leaves the role.
		im.resetSettings(without(slices.Concat(im.localSettings, im.sessionSettings), data.Role)...)
		for _, s := range []*settings{&im.settings, &im.lasting} {
			old := *s
			*s = im.initial
			s.role, s.authorization = old.role, old.authorization
		}
	} else if n.Kind != syntax.VAR_SET_CURRENT {
		im.setting(strings.ToLower(n.Name), values, n.IsLocal)
	}
}

// setting takes a parameter's new value; none resets it.
func (im *importer) setting(name string, values []string, local bool) {
	if !local {
		im.resetSettings(name)
	}
	if values == nil {
		values = im.initial.given[name]
	}
	value := strings.Join(values, ",")
	if local && im.commitsEachStatement() {
		im.setLocalOutsideTransaction(name)
	}
	change := func(alter func(s *settings)) {
		if !local {
			alter(&im.lasting)
		}
		// A runner wraps each file in a transaction, so SET LOCAL holds even with no BEGIN.
		alter(&im.settings)
	}
	change(func(s *settings) { s.given = withValue(s.given, name, values) })
	switch name {
	case "search_path":
		change(func(s *settings) {
			s.path, s.pathIsDefault = values, values == nil
			if s.pathIsDefault {
				s.path = im.initial.path
			}
		})
	case data.Role:
		im.presumed.Roles = values
		change(func(s *settings) { s.role = cmp.Or(unless(value, "none"), s.authorization) })
	case data.Authorization:
		im.presumed.Roles = values
		change(func(s *settings) { s.role, s.authorization = value, value })
	case "default_tablespace":
		change(func(s *settings) { s.tablespace = unless(value, "pg_default") })
	case "default_table_access_method":
		change(func(s *settings) { s.method = unless(value, "heap") })
	case data.ReplicationRole:
		change(func(s *settings) { s.replicationRole = unless(strings.ToLower(value), "origin") })
	default:
		if name == "standard_conforming_strings" && (value == "off" || value == "false") {
			im.unsupported("a script that turns standard_conforming_strings off")
		}
		if data.DecidesValues(name) {
			change(func(s *settings) { s.values = s.values.With(name, value) })
		} else if data.IsCustom(name) && !im.fromDump {
			change(func(s *settings) {
				s.custom = s.custom.With(name, "")
				if values != nil { // an empty value is not the same as none
					s.custom = append(s.custom, data.Setting{Name: name, Value: value})
				}
			})
		} else if !slices.Contains(routineSettings, name) {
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

// setConfig follows the calls of set_config in a SELECT that bear on how DDL and rows are read. It reports whether the query is no more than those.
func (im *importer) setConfig(n *syntax.SelectStmt) bool {
	followed := 0
	for _, target := range n.TargetList {
		call := target.GetResTarget().Val.GetFuncCall()
		if call == nil || last(syntax.Strings(call.Funcname)) != "set_config" || len(call.Args) != 3 {
			continue
		}
		name := strings.ToLower(constant(call.Args[0]))
		isComputed := call.Args[1].GetAConst() == nil || len(n.FromClause) > 0 || n.WhereClause != nil
		// The record of the query itself can set a custom parameter.
		if !decidesMeaning(name) || data.IsCustom(name) && (isComputed || len(n.TargetList) > 1) {
			continue
		}
		if isComputed {
			im.unsupported("a " + name + " that is computed")
		}
		values := []string{constant(call.Args[1])}
		if name == "search_path" {
			values = schemasIn(values[0])
		}
		im.setting(name, values, isTrue(constant(call.Args[2])))
		followed++
	}
	return followed > 0 && followed == len(n.TargetList)
}

func schemasIn(path string) []string {
	names := []string{}
	for token := range syntax.Scan(path) {
		if token.IsName() {
			names = append(names, token.Name())
		}
	}
	return names
}

// isTrue reads a boolean constant in any of its usual forms.
func isTrue(value string) bool {
	return slices.Contains([]string{"true", "t", "yes", "y", "on", "1"}, strings.ToLower(value))
}

// setsLastingPath reports whether code changes the search path for the rest of the session.
func setsLastingPath(ts syntax.Tokens) bool {
	for i, token := range ts.List {
		if startsStatement(ts, i) && (token.IsAny("set", "reset") && ts.Get(i+1).IsAny("search_path", "schema") || ts.Match(i, "set", "session", "search_path")) {
			return true
		}
		if ts.Match(i, "set_config", "(") && strings.EqualFold(ts.Get(i+2).Text, "'search_path'") && !isTrue(strings.Trim(ts.Get(ts.Next(i+1)-2).Text, "'")) {
			return true
		}
	}
	return false
}

// onlyLocks reports whether a query does nothing but take or release advisory locks.
func (im *importer) onlyLocks() bool {
	locks := false
	for i, t := range im.ts.List {
		switch name := t.Name(); {
		case t.IsAny("from", "with"):
			return false
		case !im.ts.Get(i + 1).Is("("):
		case strings.HasPrefix(name, "pg_advisory_"), strings.HasPrefix(name, "pg_try_advisory_"):
			locks = true
		case !t.IsAny("hashtext", "hashtextextended", "current_database", "current_schema"):
			return false
		}
	}
	return locks
}
