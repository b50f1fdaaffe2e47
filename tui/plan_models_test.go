package tui

import (
	"fmt"
	"testing"

	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestAModelsColumnIsRenamedPlannedAndBuilt(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), pgtest.New(t)
	write(t, dir, "retrofit.toml", fmt.Sprintf("default_target = \"dev\"\n[targets.dev]\nurl = %q\nschema = \"dev\"\n[targets.prod]\nurl = %[1]q\nschema = \"prod\"\n", db.URL))
	write(t, dir, "models/readings.sql", "MODEL (materialized incremental, cursor id);\nSELECT * FROM feed\n")
	db.Exec("CREATE TABLE feed AS SELECT 1 AS id, 10 AS kwh")
	s := open(t, dir, 160, 40).send("4", "b", "y").see("Built 1 model").send("esc")
	db.Exec("TRUNCATE feed; CREATE VIEW dashboard AS SELECT kwh FROM dev.readings")

	s.send("M", "readings", "enter", "kwh", "enter", "id", "enter").see("already has a column id").send("ctrl+u", "energy", "enter")
	s.send("]", "]").see("renamed kwh -> energy (manual)", "view follows public.dashboard")
	s.send("v").see("renamed kwh -> energy", "view follows public.dashboard", "create")
	s.send("w", "y").see("model rename-column readings kwh energy").send("b").see("renamed kwh -> energy").send("y").see("Built 1 model")
	if got := db.Query("SELECT energy FROM dev.readings"); got != "10" {
		t.Fatal(got)
	}

	write(t, dir, "models/readings.sql", "MODEL (materialized incremental, cursor id);\nSELECT id, nope FROM feed\n")
	s.send("esc", "R").see("✗ fails", `"nope" does not exist`)
}
