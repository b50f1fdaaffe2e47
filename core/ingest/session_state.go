package ingest

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// sessionState is what data statements have left in the session. Savepoints share it, so it is never changed in place.
type sessionState struct {
	// onCommit is "drop" or "delete" for each temporary table with such a clause.
	onCommit map[string]string
	// hasUnlistedTemporary says that a DO block or a routine may have created a temporary object.
	hasUnlistedTemporary bool
	// localSettings and sessionSettings are the parameters that the records set themselves.
	localSettings, sessionSettings []string
	prepared                       []string
	// queuedTriggers are the deferred constraint triggers that may be waiting for the commit.
	queuedTriggers  []schema.ID
	setsConstraints bool
}

func with[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

func without(list []string, item string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == item })
}

// tracksSession is false where no records are kept, and for a dump, which leaves nothing behind.
func (im *importer) tracksSession() bool { return im.SetAside != nil && !im.fromDump }

// commitsEachStatement reports whether the current statement is a transaction of its own.
func (im *importer) commitsEachStatement() bool { return im.autocommit && len(im.savepoints) == 0 }

// noteEffects records what a data statement leaves in the session. reached are the routines that it may run.
func (im *importer) noteEffects(reached map[schema.ID]bool) {
	if !im.tracksSession() {
		return
	}
	switch tree := im.Stmt.Tree; {
	case tree.GetConstraintsSetStmt() != nil:
		im.setsConstraints = true
	case tree.GetPrepareStmt() != nil:
		im.prepared = with(im.prepared, tree.GetPrepareStmt().Name)
	case tree.GetDeallocateStmt() != nil && tree.GetDeallocateStmt().Name == "":
		im.prepared = nil
	case tree.GetDeallocateStmt() != nil:
		im.prepared = without(im.prepared, tree.GetDeallocateStmt().Name)
	}
	// Most statements are plain rows, and have none of these.
	if im.Stmt.Tree.GetInsertStmt() == nil || strings.Contains(strings.ToLower(im.Text), "set_config") {
		im.noteSessionChanges(im.ts, false)
	}
	if len(reached) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(reached)) {
		im.noteSessionChanges(syntax.Tokenize(im.Get(id).Routine().Body), true)
		for _, trigger := range im.Dependents(id, schema.KindTrigger) {
			if trigger.Trigger().InitiallyDeferred {
				im.queuedTriggers = with(im.queuedTriggers, trigger.ID)
			}
		}
	}
	// The runner's transaction is recorded, or the triggers would fire before the file's next DDL.
	if len(im.queuedTriggers) > 0 && !im.autocommit && len(im.savepoints) == 0 {
		im.save("")
		im.savepoints[0].byRunner = true
	}
}

// noteSessionChanges looks for the parameters that some code sets, and the temporary objects that it creates.
func (im *importer) noteSessionChanges(code syntax.Tokens, inRoutine bool) {
	if !im.tracksSession() {
		return
	}
	for i, token := range code.List {
		switch {
		case token.Kind == syntax.StringToken && (code.Get(0).Is("do") || code.Get(i-1).Is("execute") || code.Match(i-3, "execute", "format", "(")):
			im.noteSessionChanges(syntax.Tokenize(syntax.StringValue(token)), inRoutine)
		case token.Kind != syntax.WordToken:
		case token.Is("set_config") && code.Get(i+1).Is("(") && code.Get(i+2).Kind == syntax.StringToken:
			isLocal := isTrue(strings.Trim(code.Get(code.Next(i+1)-2).Text, "'"))
			im.noteSetting(strings.ToLower(syntax.StringValue(code.Get(i+2))), isLocal, inRoutine)
		case !token.IsAny("set", "create") || !startsStatement(code, i):
		case code.Match(i, "set", "constraints"):
			im.setsConstraints = true
		case token.Is("set") && code.Get(i+1).IsAny("local", "session"):
			im.noteSetting(strings.Join(code.Names(i+2), "."), code.Get(i+1).Is("local"), inRoutine)
		case token.Is("set"):
			im.noteSetting(strings.Join(code.Names(i+1), "."), false, inRoutine)
		case i > 0: // createTemporary sees those that stand by themselves
			im.noteTemporaryInCode(code, i)
		}
	}
}

// noteSetting takes a parameter that a data statement sets. From there on, records do not carry its value.
func (im *importer) noteSetting(name string, isLocal, inRoutine bool) {
	// A routine's SET may never run, and resetting these two can need privileges that the script lacks.
	if !data.IsCustom(name) && (inRoutine || name != data.Role && name != data.ReplicationRole) {
		return
	}
	if name == data.Role && im.role != "" || name == data.ReplicationRole && im.replicationRole != "" {
		im.unsupported("a statement that changes " + name + " while an earlier SET of it holds")
	}
	if value, isCarried := im.custom.ByName()[name]; isCarried {
		im.refuseStoredPassword(im.custom)
		im.custom = im.custom.With(name, "")
		im.setAsideForSession(data.Settings{{Name: name, Value: value}}.After(nil)[0])
		if !isLocal {
			im.lasting.custom = im.lasting.custom.With(name, "")
		}
	}
	switch {
	case !isLocal:
		im.sessionSettings, im.localSettings = with(im.sessionSettings, name), without(im.localSettings, name)
	case !slices.Contains(im.sessionSettings, name):
		im.localSettings = with(im.localSettings, name)
	case !inRoutine && im.ts.Get(0).Is("select"):
		im.unsupported("a local value of " + name + " over a computed one for the session")
	}
}

// resetSettings undoes what the records have set.
func (im *importer) resetSettings(names ...string) {
	for _, name := range names {
		if slices.Contains(im.localSettings, name) || slices.Contains(im.sessionSettings, name) {
			im.setAsideForSession("RESET " + pgsql.ParameterName(name))
			im.localSettings, im.sessionSettings = without(im.localSettings, name), without(im.sessionSettings, name)
		}
	}
}
