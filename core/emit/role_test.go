package emit_test

import (
	"testing"

	"example.com/retrofit/core/emit"
)

func TestAScriptMeansTheSameUnderARolesSettings(t *testing.T) {
	db := newServer(t)
	h := imported(t, db.engine(), `CREATE TABLE t (path text DEFAULT 'c:\né' CHECK (path !~ '\d'))`)
	db.build(h)
	want := db.dump()
	db.exec("DROP TABLE t")
	script := migration(t, h, emit.Between(0, len(h.Entries)), emit.Options{})
	db.Exec("SET standard_conforming_strings = off; SET client_encoding = latin1; SET search_path = '';\n" + script.Text())
	requireSame(t, "the schema", want, db.dump(), script)
}
