package ingest

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// onCommitOf returns "drop" or "delete" for a CREATE TABLE that has such an ON COMMIT clause, and otherwise "".
func onCommitOf(code syntax.Tokens, start int) string {
	at := code.Find(start, "on", "commit")
	if at >= 0 && at < code.Until(start, ";") && code.Get(at+2).IsAny("drop", "delete") {
		return code.Get(at + 2).Name()
	}
	return ""
}

func (im *importer) setOnCommit(table, action string) {
	changed := map[string]string{}
	maps.Copy(changed, im.onCommit)
	changed[table] = action
	if action == "" {
		delete(changed, table)
	}
	im.onCommit = changed
}

// createTemporary takes the temporary object that the current statement creates.
func (im *importer) createTemporary(name string) {
	im.temporary[name] = true
	action := onCommitOf(im.ts, 0)
	if action != "" && im.commitsEachStatement() && !im.isNested {
		// psql would drop or empty the table at once, so the file is probably meant for a runner that opens a transaction.
		if im.tracksSession() && (action == "delete" || im.find([]string{name}, schema.AnyRelation) != nil) {
			im.fail(diag.Refuse(Unsupported, "what ON COMMIT does to %s depends on whether the file runs in one transaction", name).
				WithHint(transactionHint))
		}
		action = ""
	}
	im.setOnCommit(name, action)
}

// noteTemporaryInCode takes a CREATE in a DO block or a routine.
func (im *importer) noteTemporaryInCode(code syntax.Tokens, start int) {
	at := start + 1
	for code.Get(at).IsAny("or", "replace", "local", "global") {
		at++
	}
	if !code.Get(at).IsAny("temp", "temporary") {
		return
	}
	at += 2
	if code.Match(at, "if", "not", "exists") {
		at += 3
	}
	action := onCommitOf(code, start)
	if action != "" && code.Get(at).IsName() {
		im.setOnCommit(last(code.Names(at)), action)
	}
	isDropped := false
	for i := at; i < code.Len(); i++ {
		isDropped = isDropped || code.Match(i, "drop", "table") && code.Get(code.Until(i, ";")-1).Name() == code.Get(at).Name()
	}
	im.hasUnlistedTemporary = im.hasUnlistedTemporary || action != "drop" && !isDropped
}

// runOnCommit drops and empties temporary tables as a commit does. Code that is not read may have dropped one already.
func (im *importer) runOnCommit() {
	if len(im.onCommit) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(im.onCommit)) {
		table := tempSchema + "." + pgsql.Ident(name)
		if im.onCommit[name] == "delete" {
			im.setAsideForSession("DO " + syntax.Dollar(" BEGIN IF to_regclass("+pgsql.Literal(table)+") IS NOT NULL THEN DELETE FROM "+table+"; END IF; END "))
			continue
		}
		im.setAsideForSession("DROP TABLE IF EXISTS " + table)
		im.setOnCommit(name, "")
		delete(im.temporary, name)
	}
}

func (im *importer) discardTemporary() {
	if len(im.temporary) > 0 || im.hasUnlistedTemporary {
		im.setAsideForSession("DISCARD TEMP")
	}
	im.temporary, im.onCommit, im.hasUnlistedTemporary = map[string]bool{}, nil, false
}

// shadowed returns the names under which a temporary relation hides a permanent one.
func (im *importer) shadowed() (names []string) {
	for name := range im.temporary {
		if im.find([]string{name}, schema.AnyRelation) != nil {
			names = append(names, name)
		}
	}
	return names
}
