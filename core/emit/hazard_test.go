package emit_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
)

// checkHazards runs each op in a transaction of its own, and compares what its steps state with pg_locks and relfilenode.
func checkHazards(t *testing.T, db *server, h *history.History, window emit.Window) {
	for _, i := range window {
		script := migration(t, h, emit.Window{i}, emit.Options{Envelope: emit.Caller})
		names, files := map[string]string{}, map[string]string{}
		for _, line := range db.rows(`SELECT c.oid, relfilenode, format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE relkind IN ('r', 'p') AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid) AND ` + ownSchemas) {
			cells := strings.SplitN(line, "|", 3)
			files[cells[0]], names[cells[0]] = cells[1], cells[2]
		}
		db.exec("BEGIN;" + script.Text())
		held := db.rows("SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation IS NOT NULL")
		now := db.rows("SELECT oid, relfilenode FROM pg_class WHERE relkind IN ('r', 'p')")
		db.exec("COMMIT")
		if history.Is[*ops.RunRawScript](&h.Entries[i]) {
			continue
		}
		for oid, name := range names {
			stated, rewrites, moves := statedFor(script, name)
			if taken := strongest(held, oid); taken != stated && max(taken, stated) >= ops.Share {
				t.Errorf("%s takes %q on %s, and states %q:\n%s", h.Title(i), taken, name, stated, script.Text())
			}
			exists := slices.ContainsFunc(now, func(line string) bool { return strings.HasPrefix(line, oid+"|") })
			// An UPDATE writes every row again within the same file, and a partitioned table has none.
			if rewritten := !slices.Contains(now, oid+"|"+files[oid]); exists && rewritten != rewrites && (rewritten || !moves && files[oid] != "0") {
				t.Errorf("%s: %s is rewritten: %v; stated: %v:\n%s", h.Title(i), name, rewritten, rewrites, script.Text())
			}
		}
	}
}

func statedFor(script *emit.Script, table string) (lock ops.Lock, rewrites, updates bool) {
	for _, step := range script.Steps {
		if step.Table == table {
			lock, rewrites, updates = max(lock, step.Lock), rewrites || step.Rewrites, updates || strings.HasPrefix(step.SQL, "UPDATE")
		}
		for _, hazard := range step.Hazards {
			for other := ops.Share; other <= ops.AccessExclusive; other++ {
				if hazard.Kind == emit.Locks && strings.HasPrefix(hazard.Message, other.String()+" on "+table+" ") {
					lock = max(lock, other)
				}
			}
		}
	}
	return lock, rewrites, updates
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

func TestANewbornTableHasNoHazards(t *testing.T) {
	h, window := extended(t, imported(t, 17, "CREATE TABLE old (id int PRIMARY KEY, note text)"),
		"CreateTable name=fresh", "AddColumn in=fresh name=id type=int", "AddColumn in=fresh name=old_id type=int", "CreateType name=pause values=a",
		"CastColumn on=fresh.id type=smallint", "AddNotNull on=fresh.id", "RenameColumn on=fresh.id name=key", "DropColumn on=fresh.old_id", "DropTable on=fresh")
	if script := migration(t, h, window, emit.Options{}); slices.ContainsFunc(script.Steps, func(s emit.Step) bool { return len(s.Hazards) > 0 }) {
		t.Errorf("there are hazards in:\n%s", script.Text())
	}
}

func TestRowsMovedIntoANewTableCanStillBeLost(t *testing.T) {
	h, window := extended(t, imported(t, 17, "CREATE TABLE old (id int PRIMARY KEY, note text, other text)"),
		"ExtractTable on=old --into notes=note", "DropTable on=notes")
	if script := migration(t, h, window, emit.Options{}); script.Count(emit.Loss) != 1 {
		t.Errorf("want one loss in:\n%s", script.Text())
	}
}
