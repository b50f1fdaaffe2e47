package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql/ddl"
)

// Clients queue behind a session that waits for a strong lock. So an online step waits only briefly, releases what it
// holds, and tries again. The waits are far shorter than deadlock_timeout, so no client is canceled for a deadlock.

// DefaultLockWait is how long an online step goes on trying for its locks.
const DefaultLockWait = "1min"

// NamedLock is a lock on a relation, which is named as SQL names it. It covers a table's partitions and child tables.
type NamedLock struct {
	Relation ddl.Text
	Lock     Lock
}

// LockRetry is work that is tried again until it gets its locks.
type LockRetry struct {
	// Wait is how long to go on trying, as a value of lock_timeout. "" means DefaultLockWait.
	Wait string
	// Locks may name relations that do not exist.
	Locks []NamedLock
	// WithViews also locks the views over them, which the oplog may lack.
	WithViews bool
	// Before and Locked are PL/pgSQL statements, each with its semicolon, that run before and under the locks. A failed try
	// undoes both. Either may ask for another try by raising lock_not_available.
	Before, Locked ddl.Text
}

// Step returns a step that takes the locks for the rest of its transaction.
func (r LockRetry) Step() Step {
	return Step{SQL: ddl.Housekeeping("", "\n    "+r.Block()), Purpose: "take the locks in short tries, so that no client queues for long"}
}

// Block returns a PL/pgSQL block, without its last semicolon.
func (r LockRetry) Block() ddl.Text {
	var w ddl.Writer
	wait := cmp.Or(r.Wait, DefaultLockWait)
	giveUp := w.If(wait != "0", `
        IF clock_timestamp() > _began + interval %v THEN
            RAISE lock_not_available USING MESSAGE = concat('gave up after ', %[1]v, ': ', coalesce('no lock on ' || _blocked::regclass, _cause)),
                DETAIL = concat('In the way: ', (SELECT coalesce(string_agg(DISTINCT concat('process ', l.pid, ' (' || nullif(application_name, '') || ')',
                    ', in a transaction since ' || xact_start), '; '), 'none now') FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
                    WHERE relation = _blocked AND granted AND l.pid IS DISTINCT FROM pg_backend_pid())),
                HINT = 'Run this again once that has ended, or write the script with a longer --lock-timeout.';
        END IF;`, ddl.Literal(wait))
	return w.F(`DECLARE _began timestamptz := clock_timestamp(); _former text := current_setting('lock_timeout');
        _pause float8 := 0.02; _blocked oid; _cause text;%v
    BEGIN LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';%v%v%v
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN _cause := SQLERRM; END;%v
        _pause := least(_pause * 1.5, 1);
        PERFORM pg_sleep(_pause);
    END LOOP;
    PERFORM set_config('lock_timeout', _former, true);
    END`, w.If(len(r.Locks) > 0, " _deadline timestamptz; _wanted record; _ahead text[];"), r.Before, r.locking(), r.Locked, giveUp)
}

// locking takes the locks within one deadline, starting with the one that failed last time.
//
// Autovacuum yields only to a session that has waited for deadlock_timeout. Waiting for SHARE UPDATE EXCLUSIVE holds up no
// client, so that comes first wherever another session has it. LOCK takes no sequence or materialized view, and on a view
// it would reach every table under it, so those get a change of owner that changes nothing.
//
// A foreign key locks a table on which the role may have no right to LOCK. There the try waits for the transactions that hold
// a conflicting lock now, so that the statement itself can meet only those that come later.
func (r LockRetry) locking() ddl.Text {
	if len(r.Locks) == 0 {
		return ""
	}
	var w ddl.Writer
	rows := ddl.List(r.Locks, func(l NamedLock) ddl.Text {
		return w.F("(%v, %v)", ddl.Literal(string(l.Relation)), ddl.Literal(l.Lock.String()))
	})
	return w.F(`
            _deadline := NULL;
            FOR _wanted IN WITH RECURSIVE wanted (id, mode) AS (
                    SELECT to_regclass(name)::oid, mode FROM (VALUES %v) named (name, mode)
                    UNION SELECT next, mode FROM wanted, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = id%v) related (next))
                SELECT id, patient, allowed, wanted.mode, CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE ONLY %%s IN %%s MODE', id::regclass, turn.mode)
                    ELSE format('ALTER TABLE %%s OWNER TO %%s', id::regclass, relowner::regrole) END AS statement
                FROM wanted JOIN pg_class ON oid = id, LATERAL (VALUES (true, 'SHARE UPDATE EXCLUSIVE'), (false, wanted.mode)) turn (patient, mode),
                    LATERAL (SELECT CASE WHEN relkind IN ('r', 'p') THEN has_table_privilege(id, 'UPDATE, DELETE, TRUNCATE') ELSE pg_has_role(relowner, 'USAGE') END) may (allowed)
                WHERE NOT patient OR allowed AND relkind = 'r' AND id IN (SELECT relation FROM pg_locks l WHERE l.mode = 'ShareUpdateExclusiveLock' AND granted)
                ORDER BY patient DESC, id IS DISTINCT FROM _blocked, relkind <> 'v', relkind = 'S', relispartition, id
            LOOP
                _blocked := _wanted.id;
                IF NOT _wanted.patient THEN _deadline := coalesce(_deadline, clock_timestamp() + interval '50ms'); END IF;
                PERFORM set_config('lock_timeout', ceil(1000 * greatest(0.001, extract(epoch FROM
                    coalesce(_deadline - clock_timestamp(), current_setting('deadlock_timeout')::interval + interval '1s'))))::text, true);
                IF _wanted.allowed THEN EXECUTE _wanted.statement; CONTINUE; END IF;
                _ahead := ARRAY(SELECT virtualtransaction FROM pg_locks l JOIN pg_database d ON d.oid = database AND datname = current_database()
                    WHERE relation = _blocked AND pid IS DISTINCT FROM pg_backend_pid() AND l.mode <> 'SIReadLock'
                        AND (_wanted.mode = 'ACCESS EXCLUSIVE' OR l.mode NOT IN ('AccessShareLock', 'RowShareLock')));
                WHILE EXISTS (SELECT FROM pg_locks WHERE relation = _blocked AND virtualtransaction = ANY (_ahead)) LOOP
                    IF clock_timestamp() > _deadline THEN RAISE lock_not_available; END IF;
                    PERFORM pg_sleep(0.002);
                END LOOP;
            END LOOP;
            _blocked := NULL;`, rows, w.If(r.WithViews, `
                        UNION SELECT ev_class FROM pg_depend JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) JOIN pg_class v ON v.oid = ev_class
                        WHERE (refclassid, refobjid, relkind, mode) = ('pg_class'::regclass, id, 'v', 'ACCESS EXCLUSIVE')`))
}

// Strongest keeps one lock for each relation.
func Strongest(locks []NamedLock) (kept []NamedLock) {
	at := map[ddl.Text]int{}
	for _, l := range locks {
		if i, seen := at[l.Relation]; seen {
			kept[i].Lock = max(kept[i].Lock, l.Lock)
		} else {
			at[l.Relation], kept = len(kept), append(kept, l)
		}
	}
	return kept
}
