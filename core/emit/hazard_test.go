package emit_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

func TestANewTableHasNoHazards(t *testing.T) {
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

func TestAPartitionsOwnCheckIsSaidToGo(t *testing.T) {
	h, window := extended(t, imported(t, 17, `CREATE TABLE old (id int) PARTITION BY LIST (id);
		CREATE TABLE rest PARTITION OF old (CHECK (id > 0)) DEFAULT`), "DepartitionTable on=old")
	if script := migration(t, h, window, emit.Options{}); !strings.Contains(script.Text(), "weakens: check rest.rest_id_check goes") {
		t.Errorf("no hazard names the check in:\n%s", script.Text())
	}
}
