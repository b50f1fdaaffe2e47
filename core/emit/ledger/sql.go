package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
)

// Tag begins each statement that runs outside a transaction. No lock covers such a statement: one of the session
// would stay behind in a pooler. So a script that resumes looks for the tag in pg_stat_activity.
const Tag = "/* retrofit deploy */"

const writeAgain = `'Run retrofit migrate --target again: it writes what is left.'`

// A deploy that waited for the lock would hold a snapshot, and so deadlock with the other's CREATE INDEX CONCURRENTLY.
// The key is "retrofit" in ASCII.
const tryLock = `
    IF NOT pg_try_advisory_xact_lock(8243122740552362356) THEN
        RAISE EXCEPTION 'another deploy is running' USING ERRCODE = 'lock_not_available', HINT = ` + writeAgain + `;
    END IF;`

// With ON_ERROR_ROLLBACK, psql goes on in a transaction whose check has failed, and would undo a SET TRANSACTION READ ONLY too.
// A cursor WITH HOLD runs its query at the commit, so one whose query fails stops that until it is closed.
const (
	forbidCommit = `
    EXECUTE 'DECLARE _retrofit_unchecked CURSOR WITH HOLD FOR SELECT current_setting(''the check of the ledger has failed, so nothing is committed'')';`
	allowCommit = `
    EXECUTE 'CLOSE _retrofit_unchecked';`
)

// The server goes on with a statement whose client was killed.
const stopWhileRunning = `
    DECLARE running integer := (SELECT min(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND state = 'active' AND leader_pid IS NULL AND strpos(query, '/* retrofit ' || 'deploy */') > 0);
    BEGIN
        IF running IS NOT NULL THEN
            RAISE EXCEPTION 'another deploy is running, in the process %', running USING ERRCODE = 'lock_not_available',
                HINT = 'Wait for it, or stop it with pg_cancel_backend. Then run retrofit migrate --target again.';
        END IF;
    END;`

const columns = "entry bigint PRIMARY KEY, state text NOT NULL, op text, event text NOT NULL, digest text, title text, step text, detail jsonb, " +
	"at timestamptz NOT NULL, role text NOT NULL"

func stop(schema, why string) string {
	return fmt.Sprintf("RAISE EXCEPTION USING ERRCODE = 'object_not_in_prerequisite_state', MESSAGE = %s, HINT = %s;", pgsql.Literal(nameIn(schema)+" "+why), writeAgain)
}

const moved = "has changed since this script was written"

// check stops unless the table is as the script has left it, or found it.
func (t *table) check() string {
	schema := cmp.Or(t.schema, t.final)
	switch {
	case schema == "":
		return ""
	case t.state != "":
		return fmt.Sprintf(`
    IF (SELECT state FROM %s ORDER BY entry DESC LIMIT 1) IS DISTINCT FROM '%s' THEN
        %s
    END IF;`, nameIn(schema), t.state, stop(schema, moved))
	case t.read.Denied:
		return t.checkAssumed()
	}
	return fmt.Sprintf(`
    IF to_regclass(%s) IS NOT NULL THEN
        IF EXISTS (SELECT FROM %s) THEN
            %s
        END IF;
    END IF;`, pgsql.Literal(nameIn(schema)), nameIn(schema), stop(schema, moved))
}

// checkAssumed compares the ledger with the ops that the catalog showed. It takes the lock first, since it has no state to hold on to.
func (t *table) checkAssumed() string {
	ops := make([]string, len(t.assumed))
	for i, op := range t.assumed {
		ops[i] = op.String()
	}
	slices.Sort(ops)
	return tryLock + fmt.Sprintf(`
    IF (SELECT coalesce(string_agg(CASE WHEN event IN ('ran', 'found') AND detail -> 'rest' IS NULL THEN op ELSE 'half done' END, ' ' ORDER BY op COLLATE "C"), '')
        FROM (SELECT DISTINCT ON (op) op, CASE WHEN event = 'finished' THEN 'ran' ELSE event END AS event, detail, title
            FROM %s WHERE op IS NOT NULL ORDER BY op, entry DESC) latest
        WHERE event NOT IN ('undone', 'missing', 'cleared', 'repaired') AND title NOT LIKE 'Seal%%') <> '%s' THEN
        %s
    END IF;`, nameIn(t.schema), strings.Join(ops, " "), stop(t.schema, "does not say what this script assumes; write the script as a role that can read it"))
}

// checkOnce is what only a script's first transaction checks.
func (t *table) checkOnce() string {
	schema := cmp.Or(t.schema, t.final)
	switch {
	case len(t.read.Unfinished) > 0:
		return stopWhileRunning
	case t.read.Schema != "" || schema == "":
		return ""
	}
	// A subscriber halts at the first change to a table that it lacks.
	return fmt.Sprintf(`
    DECLARE publication name := (SELECT min(pubname::text) FROM pg_publication WHERE puballtables);
    BEGIN
        IF publication IS NULL AND to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL THEN
            SELECT pubname INTO publication FROM pg_publication p JOIN pg_publication_namespace ON pnpubid = p.oid WHERE pnnspid = to_regnamespace(%s);
        END IF;
        IF publication IS NOT NULL AND to_regclass(%s) IS NULL THEN
            RAISE EXCEPTION 'the publication %% would take in the new table %%, and its subscribers would halt', publication, %[2]s USING HINT = %s;
        END IF;
    END;`, pgsql.Literal(pgsql.Ident(schema)), pgsql.Literal(nameIn(schema)),
		pgsql.Literal("Make the table on each subscriber, and then here: CREATE TABLE "+nameIn(schema)+" ("+columns+")"))
}

// createTable takes away what default privileges grant, except from the roles that they let only read, such as that of a backup.
func createTable(schema string) string {
	return fmt.Sprintf(`
    IF to_regclass(%[2]s) IS NULL THEN
        CREATE TABLE %[1]s (%[3]s);
    END IF;
    DECLARE writer text;
    BEGIN
        FOR writer IN SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM pg_class, aclexplode(relacl)
            WHERE oid = to_regclass(%[2]s) AND grantee <> relowner AND privilege_type <> 'SELECT'
        LOOP EXECUTE format('REVOKE ALL ON %%s FROM %%s', %[2]s, writer); END LOOP;
    END;`, nameIn(schema), pgsql.Literal(nameIn(schema)), columns)
}

func dropTable(schema string) string {
	return fmt.Sprintf(`
    IF to_regclass(%s) IS NOT NULL THEN DROP TABLE %s; END IF;`, pgsql.Literal(nameIn(schema)), nameIn(schema))
}

// insertRows numbers the rows on from the state that was checked. If another deploy has got in since, the primary key stops this one.
func (t *table) insertRows(schema, after, rows string) string {
	last := "0"
	if t.state != "" {
		last = fmt.Sprintf("(SELECT entry FROM %s WHERE state = '%s' ORDER BY entry DESC LIMIT 1)", nameIn(schema), t.state)
	} else if t.read.Denied {
		last = fmt.Sprintf("(SELECT coalesce(max(entry), 0) FROM %s)", nameIn(schema))
	}
	return fmt.Sprintf(`
    INSERT INTO %s SELECT %s + n, '%s', op, event, digest, title, step, detail, coalesce(at, now()), coalesce(role, session_user)
    FROM ROWS FROM (json_to_recordset(%s)
        AS (op text, event text, digest text, title text, step text, detail jsonb, at timestamptz, role text)) WITH ORDINALITY added (op, event, digest, title, step, detail, at, role, n);`,
		nameIn(schema), last, after, pgsql.Literal(rows))
}
