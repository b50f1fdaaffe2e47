package rehearse

import (
	"slices"
	"strings"

	"example.com/retrofit/core/server/scratch"
)

// A script makes routines with check_function_bodies off, since a body may name what comes after it. This recreates
// each with the check on, and rolls back. A caller may have any schema on its path.
const checkBodies = `BEGIN;
CREATE TEMP TABLE broken (routine oid, name text, message text);
DO $$ DECLARE r record; BEGIN
    FOR r IN SELECT p.oid, p.oid::regprocedure::text AS name, pg_get_functiondef(p.oid) AS definition, pronamespace
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE lanname NOT IN ('c', 'internal') AND prosqlbody IS NULL AND prokind IN ('f', 'p') AND p.oid >= 16384
            AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (p.tableoid, p.oid) AND deptype = 'e')
    LOOP
        PERFORM set_config('search_path', string_agg(oid::regnamespace::text, ', ' ORDER BY oid <> r.pronamespace, nspname <> 'public', nspname), true)
        FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema';
        BEGIN
            SET LOCAL check_function_bodies = on;
            EXECUTE r.definition;
        EXCEPTION WHEN OTHERS THEN
            INSERT INTO pg_temp.broken VALUES (r.oid, r.name, SQLERRM);
        END;
    END LOOP;
END $$;
SELECT replace(name || ': ' || message, E'\n', ' ') FROM pg_temp.broken ORDER BY name;
ROLLBACK;`

// brokenBodies lists the routines whose bodies the server refuses, each with the reason.
func (r *rehearsal) brokenBodies(db *scratch.Database) ([]string, error) {
	rows, err := db.Psql(r.ctx, checkBodies)
	return slices.Collect(strings.Lines(rows)), err
}

// compareBodies fails for a body that was not broken in the same way at the window's start.
func (r *rehearsal) compareBodies() error {
	broken, err := r.brokenBodies(r.db)
	broken = slices.DeleteFunc(broken, func(line string) bool { return slices.Contains(r.brokenBefore, line) })
	if err != nil || len(broken) == 0 {
		return err
	}
	return finding(strings.TrimSuffix(strings.Join(broken, ""), "\n"))
}
