package build

import (
	"strings"
	"testing"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

func TestARenameWhileTheTargetsSchemaChanges(t *testing.T) {
	moved := Options{Target: model.Target{Name: "dev", Schema: "an"}}
	f := withHistory(t)
	f.only("b", readings("")).refusedWith(moved, move.HistoryElsewhere, "migrate_from dev.a")
	f.only("a", readings("")+" WHERE kwh > 0").refusedWith(moved, move.HistoryElsewhere, "migrate_from dev.a")
	f.only("c", otherReadings("migrate_from [b, a]")).refusedWith(moved, move.NoOrigin, "migrate_from dev.a")
	f.only("b", readings("migrate_from a")).refusedWith(moved, move.NoOrigin, "migrate_from dev.a")
	plan, err := Preview(f.Context(), f.conn, f.set(), moved)
	f.ok(err)
	if reason := plan.Steps[0].Move.Reason; reason != "an.a does not exist" {
		t.Error(reason)
	}
	f.only("b", readings("migrate_from dev.a")).buildWith(moved)
	f.kwh("an.b", "10 11 12 20")
}

func TestATakeOverThatFindsNothing(t *testing.T) {
	live := Options{Target: model.Target{Name: "live", Schema: "live"}, TakeOver: []string{"*"}}
	f := withHistory(t)
	f.refusedWith(live, move.HistoryElsewhere, "migrate_from dev.a")
	f.only("b", readings("")).refusedWith(live, move.HistoryElsewhere, "dev.a of the target dev")
	if advisories := f.only("a", readings("migrate_from dev.a")).buildWith(live).Advisories; len(advisories) > 0 {
		t.Error(advisories)
	}
	f.buildWith(Options{Target: live.Target})
	f.kwh("live.a", "10 11 12 20")
	f.advises(f.buildWith(live).Advisories, BadFlag, "takes nothing over")
}

func TestFollowingASourceColumnsRenameReplaysNothing(t *testing.T) {
	const header = "MODEL (materialized incremental, cursor at, replay_on_change full); "
	models := func(column string) []string {
		return []string{
			"plain", header + "SELECT at, " + column + " FROM feed",
			"computed", header + "SELECT f.at, f." + column + ` + 0 AS kwh FROM __source("public.feed") f WHERE ` + column + " > 0",
			"joined", header + "SELECT at, " + column + " AS kwh FROM feed JOIN meters ON id = meter",
			"aliasing", "MODEL (); SELECT at, " + column + " AS kwh FROM feed", "aliased", header + `SELECT at, kwh FROM __ref("aliasing")`,
			"star", "MODEL (); TABLE feed", "later", header + "SELECT at, " + column + ` AS kwh FROM __ref("star")`,
		}
	}
	f := newFixture(t, models("kwh")...)
	f.exec("CREATE TABLE meters AS SELECT generate_series(1, 2) AS id")
	f.build()
	f.exec("DELETE FROM feed WHERE kwh = 10; ALTER TABLE feed RENAME kwh TO energy")
	f.only(models("energy")...).buildWith(Options{Select: []string{"star", "aliasing"}})
	f.build()
	f.rows("SELECT energy FROM dev.plain ORDER BY 1", "10 11 20")
	for _, name := range []string{"computed", "joined", "aliased", "later"} {
		f.kwh("dev."+name, "10 11 20")
	}
	f.rows(archives, "0")

	// An edit beyond the rename is a change, and so is reading a new column under the old name.
	f.exec("ALTER TABLE feed RENAME energy TO e")
	f.only(models("e")...).with("plain", header+"SELECT at, e + 1 AS energy FROM feed").build()
	f.rows("SELECT energy FROM dev.plain ORDER BY 1", "12 21")
	f.exec("ALTER TABLE feed ADD kwh int DEFAULT 1")
	f.with("later", header+`SELECT at, kwh FROM __ref("star")`).build()
	f.kwh("dev.later", "1 1")
}

func TestARenameThatReusesItsNameIsRevertedAndMadeAgain(t *testing.T) {
	for name, entries := range map[string]string{"append": "cursor at", "merge": "incremental_strategy merge, unique_key [meter, at], cursor at"} {
		t.Run(name, func(t *testing.T) {
			before, after := selecting(entries, "meter, at, kwh"), selecting(entries+", renamed_columns [kwh old]", "meter, at, kwh AS old, -kwh AS kwh")
			f := newFixture(t, "a", before)
			f.build()
			f.exec("TRUNCATE feed")
			f.with("a", after).build()
			f.with("a", before).build()
			f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 12)")
			f.build()
			f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-04', 13)")
			f.with("a", after).plans("a: refilled old, added kwh")
			f.build()
			f.rows("SELECT old, kwh FROM dev.a ORDER BY 1", "10, 11, 12, 13,-13 20,")
			f.with("a", before).build()
			f.kwh("dev.a", "10 11 12 13 20")
		})
	}
}

func TestABoundedReplayIsPlannedInTheHeadersUnits(t *testing.T) {
	f := withHistory(t)
	for _, bound := range []string{"7d", "36h", "90s"} {
		if reason := f.only("a", otherReadings("replay_on_change bounded-"+bound)).decides().Steps[0].Reason; !strings.Contains(reason, "last "+bound+" is") {
			t.Error(reason)
		}
	}
}
