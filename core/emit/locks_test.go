package emit_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
)

// checkHazards runs each op by itself, up and down, plain and online, and compares what its steps state with what the server did.
func checkHazards(t *testing.T, db *server, h *history.History, window emit.Window) {
	for _, online := range []bool{false, true} {
		if online && slices.Equal(statements(migration(t, h, window, emit.Options{})), statements(onlineIfPossible(t, h, window, emit.Options{Online: true}))) {
			return
		}
		check := func(i int, down bool) {
			script := onlineIfPossible(t, h, emit.Window{i}, emit.Options{Down: down, Online: online})
			if usesShadow(script) { // the relations that its steps name are replaced on the way
				script = migration(t, h, emit.Window{i}, emit.Options{Down: down})
			}
			for _, part := range script.Parts() {
				if step := part.Steps[0]; step.Alone && (step.Table == "" || strings.HasPrefix(step.SQL, "DO ")) {
					db.exec(step.SQL)
				} else if step.Alone {
					db.checkAlone(part.Steps[0])
				} else {
					effects := db.effectsOf(part)
					if !history.Is[*ops.RunRawScript](&h.Entries[i]) {
						compareEffects(t, part, effects, db.engine())
					}
				}
			}
		}
		for _, i := range window {
			check(i, false)
		}
		for _, i := range slices.Backward(window) {
			check(i, true)
		}
	}
}

func statements(script *emit.Script) (all []string) {
	for _, step := range script.Steps {
		if !strings.HasPrefix(step.Purpose, "take the locks") {
			all = append(all, step.SQL)
		}
	}
	return all
}

// effect is what a transaction did to a relation that was there before it.
type effect struct {
	name string
	// family is its name and those of its ancestors, whose hazards cover it too.
	family             []string
	lock               ops.Lock
	scanned, rewritten bool
	// stored is false for a relation that is gone, or keeps no rows itself.
	stored bool
}

func (s *server) effectsOf(part *emit.Script) []effect {
	s.t.Helper()
	caller := *part
	caller.Envelope = emit.Caller
	before := s.rows(`BEGIN; WITH RECURSIVE named AS (
			SELECT c.oid, relfilenode, format('%I.%I', nspname, relname) AS name FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE relkind IN ('r', 'p', 'v', 'm') AND ` + ownSchemas + `
		), above (oid, parent) AS (SELECT oid, oid FROM named UNION SELECT oid, inhparent FROM above JOIN pg_inherits ON inhrelid = parent)
		SELECT oid, relfilenode, pg_stat_get_xact_numscans(oid), name,
			(SELECT string_agg(p.name, '|') FROM above JOIN named p ON p.oid = parent WHERE above.oid = named.oid) FROM named`)
	s.exec(caller.Text())
	held := s.rows("SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation IS NOT NULL")
	after := map[string][]string{}
	for _, line := range s.rows("SELECT oid, relfilenode, pg_stat_get_xact_numscans(oid) FROM pg_class WHERE oid >= 16384; COMMIT") {
		cells := strings.Split(line, "|")
		after[cells[0]] = cells
	}
	var effects []effect
	for _, line := range before {
		was := strings.Split(line, "|")
		e := effect{name: was[3], family: was[4:], lock: strongest(held, was[0])}
		if now := after[was[0]]; now != nil && was[1] != "0" {
			e.stored, e.rewritten, e.scanned = true, now[1] != was[1], now[2] != was[2]
		}
		effects = append(effects, e)
	}
	return effects
}

func compareEffects(t *testing.T, part *emit.Script, effects []effect, engine int) {
	t.Helper()
	for _, e := range effects {
		own, inherited := statedFor(part, e.name), statedFor(part, e.family...)
		// The weaker locks block no client, and are no hazard. PostgreSQL 14 takes fewer when a partition arrives.
		if e.lock >= ops.Share && e.lock > inherited.lock || own.lock >= ops.Share && own.lock > e.lock && engine > 14 {
			t.Errorf("%s is locked %q, and the script states %q:\n%s", e.name, e.lock, inherited.lock, part.Text())
		}
		// An UPDATE writes every row again within the same file.
		if e.rewritten && !inherited.rewrites || e.stored && own.rewrites && !e.rewritten && !own.updates {
			t.Errorf("%s is rewritten: %v, and the script states the opposite:\n%s", e.name, e.rewritten, part.Text())
		}
		if e.scanned && e.lock >= ops.Share && !inherited.reads {
			t.Errorf("%s is read whole under a lock, and the script does not say so:\n%s", e.name, part.Text())
		}
	}
}

type stated struct {
	lock                     ops.Lock
	reads, rewrites, updates bool
}

func statedFor(script *emit.Script, tables ...string) (s stated) {
	for _, step := range script.Steps {
		for _, table := range tables {
			if step.Table == table {
				s.lock, s.rewrites, s.updates = max(s.lock, step.Lock), s.rewrites || step.Rewrites, s.updates || strings.Contains(step.SQL, "UPDATE ")
				s.reads = s.reads || step.Scans || step.Rewrites
			}
			for _, hazard := range step.Hazards {
				s.reads = s.reads || hazard.Message == "reads every row of "+table
				for other := ops.Share; other <= ops.AccessExclusive; other++ {
					if hazard.Kind == emit.Locks && strings.HasPrefix(hazard.Message, other.String()+" on "+table+" ") {
						// A table that is locked besides the step's own is one that its work may read.
						s.lock, s.reads = max(s.lock, other), s.reads || step.Scans || step.Rewrites
					}
				}
			}
		}
	}
	return s
}

func strongest(held []string, oid string) ops.Lock {
	for lock := ops.AccessExclusive; lock > ops.NoLock; lock-- {
		mode := oid + "|" + strings.ReplaceAll(lock.String(), " ", "") + "Lock"
		if slices.ContainsFunc(held, func(line string) bool { return strings.EqualFold(line, mode) }) {
			return lock
		}
	}
	return ops.NoLock
}

// checkAlone blocks a step that cannot run in a transaction, to see which lock it waits for.
func (s *server) checkAlone(step emit.Step) {
	s.t.Helper()
	other, err := s.Connect(context.Background())
	s.require(err, "")
	defer other.Close(context.Background())
	// A materialized view takes no LOCK TABLE.
	s.exec("BEGIN; ALTER TABLE " + step.Table + " RESET (fillfactor)")
	done := make(chan error, 1)
	go func() {
		_, err := other.Exec(context.Background(), step.SQL)
		done <- err
	}()
	var wanted []string
	for len(wanted) == 0 && len(done) == 0 {
		wanted = s.rows("SELECT 0, mode FROM pg_locks, pg_sleep(0.001) WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())")
	}
	s.exec("ROLLBACK")
	s.require(<-done, step.SQL)
	if lock := strongest(wanted, "0"); lock != step.Lock {
		s.t.Errorf("%s waits for %q, and states %q", step.SQL, lock, step.Lock)
	}
}
