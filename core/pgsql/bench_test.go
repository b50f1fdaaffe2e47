package pgsql

import (
	"strings"
	"testing"

	"example.com/retrofit/core/schema"
)

func BenchmarkBind(b *testing.B) {
	binder := Binder{Catalog: schema.NewCatalog(), SearchPath: []string{"public"}}
	binder.Catalog.Put(&schema.Element{ID: 1, Kind: schema.KindSchema, Name: "public", Def: &schema.Schema{}})
	binder.Catalog.Put(&schema.Element{ID: 2, Kind: schema.KindTable, Parent: 1, Name: "t", Def: &schema.Table{}})
	for i, column := range []string{"quantity integer", "status varchar(10)", "created timestamptz"} {
		name, typ, _ := strings.Cut(column, " ")
		binder.Catalog.Put(&schema.Element{ID: schema.ID(3 + i), Kind: schema.KindColumn, Parent: 2, Name: name, Def: &schema.Column{Type: schema.Type{Text: typ}}})
	}
	for _, c := range []struct {
		site Site
		text string
	}{
		{Site{Type: schema.Type{Text: "text"}}, "'new'::text"},
		{Site{Type: schema.Type{Text: "integer"}}, "0"},
		{Site{Type: schema.Type{Text: "timestamptz"}}, "now()"},
		{Site{Clause: IndexKeys, On: 2}, "status, created DESC"},
		{Site{Clause: RowExpr, On: 2}, "quantity >= 0"},
		{Site{Clause: RowExpr, On: 2}, "char_length(status) <= 255"},
		{Site{Clause: RowExpr, On: 2}, "status IN ('a', 'b')"},
		{Site{Clause: Query}, "SELECT status, sum(quantity) FROM t WHERE created < now() GROUP BY 1"},
	} {
		b.Run(c.text, func(b *testing.B) {
			for b.Loop() {
				if _, err := binder.Bind(c.site, c.text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, text := range []string{"bigint", "character varying(100)", "timestamp with time zone"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := binder.Type(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
