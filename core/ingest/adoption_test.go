package ingest_test

import (
	"testing"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

func TestAnOpWithoutAdoptsKeepsItsMeaning(t *testing.T) {
	h := imported(t, 17, `CREATE TABLE p (r int PRIMARY KEY) PARTITION BY LIST (r); CREATE INDEX ON p (r);
		CREATE TABLE q (r int NOT NULL); CREATE INDEX descending ON q (r DESC); ALTER TABLE q ADD UNIQUE (r)`, false)
	for adopts, want := range map[bool]string{false: "q_r_key", true: "descending"} {
		author := h.Author()
		find := func(name string) *schema.Element {
			return author.Catalog.Find(author.Catalog.FindSchema(schema.Public).ID, schema.ClassNames, name)
		}
		if _, err := author.Append(&ops.AttachPartition{On: find("q").ID, To: find("p").ID, Bound: schema.SQL{Text: "DEFAULT"}, Adopts: adopts}); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"q_r_key", "descending"} {
			if attached := find(name).AttachedTo != 0; attached != (name == want) {
				t.Errorf("with adopts=%v, %s is attached: %v", adopts, name, attached)
			}
		}
	}
}
