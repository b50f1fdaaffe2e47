package emit

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

const checkAll = "SET CONSTRAINTS ALL IMMEDIATE;"

// checkDeferred runs the deferred checks after data records, since a later ALTER TABLE would fail on pending trigger
// events.
func checkDeferred(steps []Step) []Step {
	last := steps[len(steps)-1]
	return append(steps, Step{Op: last.Op, Title: last.Title, SQL: checkAll})
}

// transactionGoesOn reports whether the action after the one being rendered is in the same authored transaction.
func (m *migration) transactionGoesOn(a *action) bool {
	return a.transaction != 0 && m.rendered+1 < len(m.actions) && m.actions[m.rendered+1].transaction == a.transaction
}

// checkAtTransactionEnd runs the deferred checks after the last op of an authored transaction, if its records left
// any.
func (m *migration) checkAtTransactionEnd(a *action) {
	if !m.hasUnchecked || m.transactionGoesOn(a) {
		return
	}
	m.hasUnchecked = false
	a.steps = append(a.steps, Step{Op: m.history.Entries[a.first].ID, Title: m.title(a), SQL: checkAll})
}

// deferAgain defers the INITIALLY DEFERRED constraints again after each such check, since SET CONSTRAINTS lasts to the end of the
// transaction.
func (s *Script) deferAgain(c *schema.Catalog) {
	var checks []*Step
	for i := range s.Steps {
		if s.Steps[i].SQL == checkAll && !s.Steps[i].touchesRows { // a record may have the same text
			checks = append(checks, &s.Steps[i])
		}
	}
	if len(checks) == 0 || !defersAny(c) {
		return
	}
	again := ddl.Housekeeping("name text;", `
    FOR name IN SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint
        WHERE has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace) GROUP BY connamespace, conname HAVING bool_and(condeferred)
    LOOP EXECUTE format('SET CONSTRAINTS %s DEFERRED', name); END LOOP`)
	for _, step := range checks {
		step.SQL += "\n" + string(again) + ";"
	}
}

func defersAny(c *schema.Catalog) bool {
	for e := range c.Tree(0) {
		if deferral := e.Deferral(); deferral != nil && deferral.InitiallyDeferred {
			return true
		}
	}
	return false
}
