package release

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

func (r *Release) schemaNames() ddl.Text {
	return ddl.List(r.homes, func(home *schema.Element) ddl.Text { return ddl.Literal(r.schemaFor(home)) })
}

const openReleases = `SELECT split_part(description, E'\n', 1) FROM pg_namespace n JOIN pg_description ON (objoid, classoid) = (n.oid, n.tableoid)
        WHERE description LIKE '` + commentStart + `%'`

// expect stops the script unless this release is open and in one of some states. With none, there may also be no release.
func (r *Release) expect(mayBeNone bool, states ...State) ops.Step {
	headings := ddl.List(states, func(state State) ddl.Text { return ddl.Literal(r.Record(state).heading()) })
	return ops.Step{Purpose: "stop unless the release is where this script expects it", SQL: ddl.Housekeeping("_open text := ("+openReleases+" LIMIT 1);", ddl.Writer{}.F(`
    IF coalesce(_open NOT IN (%v), %v) THEN
        RAISE EXCEPTION USING ERRCODE = 'object_not_in_prerequisite_state', MESSAGE = coalesce(_open, 'no release is open') || %v,
            HINT = 'One release is open at a time, and each of its scripts is written for the same window. retrofit plan shows where the database stands.';
    END IF`, headings, !mayBeNone, ddl.Literal(", and this script expects that "+r.Record(states[0]).heading())))}
}

// createSchemas makes the release's schemas, with none of the default privileges. One that is not a release's stops the script.
func (r *Release) createSchemas() ops.Step {
	return ops.Step{Purpose: "make the release's schemas", Undo: r.dropSchemas().SQL, SQL: ddl.Housekeeping("home text; statement text;", ddl.Writer{}.F(`
    FOREACH home IN ARRAY ARRAY[%v] LOOP
        CONTINUE WHEN obj_description(to_regnamespace(quote_ident(home)), 'pg_namespace') LIKE '`+commentStart+`%%';
        EXECUTE format('CREATE SCHEMA %%I', home);
        FOR statement IN SELECT DISTINCT format('REVOKE ALL ON SCHEMA %%I FROM %%s', home, `+grantee+`) FROM pg_namespace, aclexplode(nspacl)
            WHERE nspname = home AND grantee <> nspowner
        LOOP EXECUTE statement; END LOOP;
    END LOOP`, r.schemaNames()))}
}

func (r *Release) setState(state State) ops.Step {
	return ops.Step{Purpose: "record that the release is " + string(state), SQL: ddl.Housekeeping("home text;", ddl.Writer{}.F(`
    FOR home IN SELECT nspname FROM pg_namespace WHERE nspname IN (%v)
    LOOP EXECUTE format('COMMENT ON SCHEMA %%I IS %%L', home, %v); END LOOP`, r.schemaNames(), ddl.Literal(r.Record(state).comment())))}
}

func (r *Release) copyUsage() ops.Step {
	var w ddl.Writer
	return ops.Step{Purpose: "open each schema to the roles that may use the one beside it", SQL: ddl.Housekeeping("statement text;", w.F(`
    FOR statement IN SELECT DISTINCT format('GRANT USAGE ON SCHEMA %%I TO %%s', own, `+grantee+`)
        FROM (VALUES %v) homes (source, own) JOIN pg_namespace ON nspname = source, aclexplode(coalesce(nspacl, acldefault('n', nspowner)))
        WHERE privilege_type = 'USAGE'
    LOOP EXECUTE statement; END LOOP`,
		ddl.List(r.homes, func(home *schema.Element) ddl.Text {
			return w.F("(%v, %v)", ddl.Literal(home.Name), ddl.Literal(r.schemaFor(home)))
		})))}
}

// dropStandIns never cascades, so it stops at anything that someone has built on one.
func (r *Release) dropStandIns() (steps []ops.Step) {
	clients := r.asClientsSeeIt()
	var drops ddl.Text
	for _, in := range slices.Backward(r.standIns) {
		if in.Routine() != nil {
			drops += clients.F("\n    DROP ROUTINE IF EXISTS %v;", ddl.Text(signature(clients, clients.Get(in.ID))))
		} else {
			drops += clients.F("\n    DROP VIEW IF EXISTS %v;", in.ID)
		}
	}
	if drops == "" {
		return nil
	}
	return []ops.Step{{SQL: ddl.Housekeeping("", "\n    SET LOCAL client_min_messages = warning;"+drops[:len(drops)-1]), Purpose: "drop what stood in for new clients"}}
}

// viewLocks come before the tables', as in a client's statement.
func (r *Release) viewLocks() (locks []ops.NamedLock) {
	clients := r.asClientsSeeIt()
	for _, in := range r.standIns {
		if in.Routine() == nil {
			locks = append(locks, ops.NamedLock{Relation: clients.F("%v", in.ID), Lock: ops.AccessExclusive})
		}
	}
	return locks
}

func (r *Release) dropSchemas() ops.Step {
	names := ddl.List(r.homes, func(home *schema.Element) ddl.Text { return ddl.Writer{}.F("%v", r.schemaFor(home)) })
	return ops.Step{SQL: ddl.Housekeeping("", "DROP SCHEMA IF EXISTS "+names), Purpose: "new clients' path falls through to the tables from here on"}
}
