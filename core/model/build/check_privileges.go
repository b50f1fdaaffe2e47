package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// checkPrivileges does nothing for a role that cannot create relations, since that role only plans.
func (p *Plan) checkPrivileges(tx *state.Tx) {
	if !state.Value[bool](tx, `SELECT coalesce((SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = $1),
		has_database_privilege(current_database(), 'CREATE'))`, p.target.Schema) {
		return
	}
	p.checkRunnable(tx)
	p.checkWritable(tx)
}

// checkRunnable finds the queries that the role lacks the privileges to run. It skips views that no build reads.
func (p *Plan) checkRunnable(tx *state.Tx) {
	read := map[*model.Model]bool{}
	var steps []*Step
	var queries []string
	for _, step := range slices.Backward(p.Steps) {
		if m := step.model; step.fit != nil && (m.Kind != model.View || m.Audits != nil || read[m]) {
			steps, queries = append(steps, step), append(queries, p.futureQuery(m))
			for _, needed := range m.Needs {
				read[needed] = true
			}
		}
	}
	for i, err := range state.Runnable(tx, queries...) {
		if err != nil {
			steps[i].Failure = cmp.Or(steps[i].Failure, compileFailure(steps[i].model, err))
		}
	}
}

// checkWritable fails a step where the role may not replace its relation, or not read all the rows that it keeps and add to them.
func (p *Plan) checkWritable(tx *state.Tx) {
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return step.fit == nil || step.lineage.StoredIn.Name == "" })
	oids := make([]uint32, len(steps))
	for i, step := range steps {
		oids[i] = p.targetState.Relations[step.lineage.StoredIn].OID
	}
	type rights struct{ owns, writes, restricted bool }
	all := make([]rights, len(steps))
	var i int
	var r rights
	tx.Scan([]any{&i, &r.owns, &r.writes, &r.restricted}, func() { all[i] = r }, `
		SELECT i - 1, pg_has_role(relowner, 'USAGE'), has_any_column_privilege(oid, 'SELECT') AND has_any_column_privilege(oid, 'INSERT, UPDATE'), row_security_active(oid)
		FROM unnest($1::oid[]) WITH ORDINALITY stored (oid, i) JOIN pg_class USING (oid)`, oids)
	for i, step := range steps {
		stored, r := step.lineage.StoredIn, all[i]
		keepsRows := step.keepsRows() || step.lineage.Copies()
		replaces := !keepsRows && stored == step.Relation
		var why, hint string
		switch {
		case keepsRows && r.restricted:
			why, hint = "row security hides rows of "+stored.String()+" from the role", "connect as a role with BYPASSRLS, or as the table's owner with NO FORCE ROW LEVEL SECURITY"
		case keepsRows && !r.writes:
			why, hint = "the role may not read and write "+stored.String(), "connect as its owner, or give it to the target's role"
		case replaces && !r.owns && (!r.writes || p.swaps(step, nil) || step.Kind == model.View || !move.HasUnmovableDependents(tx, stored)):
			why, hint = "the role does not own "+stored.String(), "connect as its owner, or give it to the target's role"
		default:
			continue
		}
		step.Failure = cmp.Or(step.Failure, diag.Refuse(QueryFailed, "%s: %s", step.Model, why).At(diag.Place{File: step.File}).WithHint("%s", hint))
	}
}
