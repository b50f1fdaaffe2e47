package build

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

var prod = model.Target{Name: "prod", Schema: "prod"}

// sweep runs the janitor, and lists what it did, as in "archive a".
func (f *fixture) sweep(target model.Target, retention time.Duration) (did []string) {
	f.Helper()
	janitor := move.Janitor{Set: f.set(), Target: target, Others: []model.Target{prod}, Retention: retention}
	var chores []move.Chore
	f.ok(state.ReadOnly(f.Context(), f.conn, func(tx *state.Tx) { chores = janitor.Chores(tx) }))
	session, err := state.Open(f.Context(), f.db.Connect, janitor.Schemas(chores), state.Options{})
	f.ok(err)
	defer session.Close()
	done, err := janitor.Sweep(f.Context(), session, chores)
	f.ok(err)
	for _, chore := range done {
		_, name := model.SplitArchiveName(chore.Relation.Name)
		if chore.OnlyCopy {
			name += " for good"
		}
		did = append(did, fmt.Sprint(chore.Action, " ", name))
	}
	return did
}

// sweeps runs the janitor on dev, and requires what it did, as in "archive a, keep b".
func (f *fixture) sweeps(retention time.Duration, want string) {
	f.Helper()
	if got := strings.Join(f.sweep(dev, retention), ", "); got != want {
		f.Fatalf("the janitor did %q, want %q", got, want)
	}
}

func TestJanitor(t *testing.T) {
	const day = 24 * time.Hour
	f := withHistory(t).with("z", `MODEL (); TABLE __ref("a")`, "theirs", "MODEL (); SELECT 1")
	f.build()
	f.exec(`DROP VIEW dev.theirs; CREATE TABLE dev.theirs (); CREATE TABLE dev.by_hand ();
		CREATE TABLE dev._sqb_archive__20200101t000000z__migration_stage__abandoned ()`)
	f.only("b", readings("migrate_from a")).sweeps(day, "keep a, archive z, drop abandoned")
	f.build()
	f.sweeps(day, "archive a")
	f.sweeps(day, "")
	f.kwh(f.archive("a"), "10 11 12 20")

	f.exec("CREATE VIEW mine AS TABLE " + f.archive("z"))
	f.sweeps(-time.Minute, "keep z, keep a")
	f.exec("DROP VIEW mine")
	f.sweeps(-time.Minute, "drop z, drop a")
	f.rows("SELECT relname FROM pg_class WHERE relnamespace = 'dev'::regnamespace AND relkind <> 'i' AND relname !~ '^_sqlbuild' ORDER BY 1", "b by_hand theirs")
	f.build()
}

func TestJanitorLeavesOtherTargetsAlone(t *testing.T) {
	f := withHistory(t).with("v", "MODEL (); SELECT 1", "theirs", readings("schema dev"))
	f.buildWith(Options{Target: prod})
	f.buildWith(Options{Target: prod, FullRefresh: true})
	f.only("v", "MODEL (); SELECT 1", "shared", "MODEL (schema prod); SELECT 2", "b", readings("migrate_from dev.a")).build()
	f.sweeps(-time.Minute, "keep a")
	f.buildWith(Options{Target: prod, Select: []string{"b"}, TakeOver: []string{"b"}, Resume: []string{"b"}})
	f.kwh("prod.b", "10 11 12 20")
	f.sweeps(time.Hour, "archive a")
	f.kwh(f.archive("theirs"), "12")
}
