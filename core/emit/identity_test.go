package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

func idOf(t *testing.T, h *history.History, name string) schema.ID {
	t.Helper()
	e, err := ops.Scope{Catalog: h.Catalog, Schema: h.Root(0)}.Resolve(name, schema.AnyKind)
	if err != nil {
		t.Fatal(err)
	}
	return e.ID
}

const directory = `
CREATE TABLE people (id int PRIMARY KEY, code int NOT NULL, name text, city text CONSTRAINT named CHECK (city <> ''));
CREATE TABLE cards (id int PRIMARY KEY, holder int CONSTRAINT held REFERENCES people, pin int);
CREATE TABLE logs (day int CONSTRAINT dated CHECK (day > 0)) PARTITION BY LIST (day);
CREATE TABLE first PARTITION OF logs FOR VALUES IN (1);`

func TestWhatKeepsItsIdentity(t *testing.T) {
	base := imported(t, 17, directory)
	// old=new is one element, and old/new is two.
	for op, pairs := range map[string]string{
		"ExtractTable on=people --into homes=city --rest persons":         "people=persons people.city=homes.city named=homes.named people_pkey=people_pkey held=held people.id/homes.id",
		"ExtractTable on=people --into names=code,name --into homes=city": "people/names people.id=names.id people.name=names.name people_pkey=names_pkey held=held",
		"MoveColumn on=cards.pin to=people":                               "cards.pin=people.pin",
		"CopyTable on=people name=twin":                                   "people=people people/twin people.id/twin.id",
		"SplitTable on=cards --into cards='pin > 0' --into rest":          "cards/cards cards.pin/cards.pin",
		"ChangePrimaryKey on=people columns=code":                         "cards.holder=cards.holder held/held people_pkey/people_pkey",
		"PartitionTable on=people by='HASH (id)'":                         "people=people people.id=people.id people_pkey=people_pkey held=held",
		"DepartitionTable on=logs":                                        "logs=logs logs.day=logs.day",
		"DetachPartition on=first":                                        "first=first first.day=first.day first.dated=first.dated",
	} {
		h, _ := extended(t, base, op)
		for pair := range strings.FieldsSeq(pairs) {
			at := strings.IndexAny(pair, "=/")
			if same := idOf(t, base, pair[:at]) == idOf(t, h, pair[at+1:]); same != (pair[at] == '=') {
				t.Errorf("%s: %s does not hold", op, pair)
			}
		}
	}
}

// revised replays a history whose last line has been edited.
func revised(t *testing.T, h *history.History, edit func(*string)) *history.History {
	log := h.Logs[0]
	log.Lines = append(log.Lines[:0:0], log.Lines...)
	edit(&log.Lines[len(log.Lines)-1].Payload)
	h = history.Replay([]history.Log{log})
	for _, i := range h.Faults() {
		t.Fatal(h.Refusal(i))
	}
	return h
}

func TestCarriedForeignKeysSurviveARevision(t *testing.T) {
	h, _ := extended(t, imported(t, 17, directory), "ChangePrimaryKey on=people columns=code")
	other := revised(t, h, func(payload *string) { *payload = strings.Replace(*payload, "people_pkey", "by_code", 1) })
	if idOf(t, h, "held") != idOf(t, other, "held") {
		t.Error("the foreign key has another id")
	}
}

func TestDetachPartitionMintsTheIDsThatItRecords(t *testing.T) {
	h, window := extended(t, imported(t, 17, directory), "DetachPartition on=first")
	day, dated := idOf(t, h, "first.day").String(), idOf(t, h, "first.dated").String()
	if payload := h.Line(window[0]).Payload; !strings.HasSuffix(payload, "column-ids=["+day+"], adjacent-ids=["+dated+"]") {
		t.Fatalf("the line holds %s", payload)
	}
	other := revised(t, h, func(payload *string) {
		*payload = strings.NewReplacer(day, "aaaaaaaaaaaa", dated, "bbbbbbbbbbbb").Replace(*payload)
	})
	check := other.Catalog.Get(idOf(t, other, "first.dated"))
	if check.ID.String() != "bbbbbbbbbbbb" || check.Uses()[0].String() != "aaaaaaaaaaaa" {
		t.Errorf("the check is %s, on %s", check.ID, check.Uses())
	}
	bare := revised(t, h, func(payload *string) { *payload, _, _ = strings.Cut(*payload, ",") })
	if idOf(t, bare, "first.day").String() != day {
		t.Error("a line with no lists gives other ids")
	}
}
