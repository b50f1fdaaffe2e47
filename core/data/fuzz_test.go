package data

import (
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
)

// storedSample captures some statements, then changes their table, and returns the file and the history.
func storedSample(t testing.TB, statements ...string) (string, *history.History) {
	t.Helper()
	author := history.NewAuthor()
	add := func(commands ...string) {
		for _, command := range commands {
			words := strings.Fields(command)
			args, _ := ops.ParseArgs(words[1:])
			scope := ops.Scope{Catalog: author.Catalog}
			if home := author.Catalog.FindSchema("public"); home != nil {
				scope.Schema = home.ID
			}
			op, err := scope.Author(words[0], args)
			if err == nil {
				_, err = author.Append(op)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// The ids are given so that a saved input means the same on every run.
	add("CreateSchema name=public id=00000000000a", "CreateType name=e values=x,y id=00000000000b", "CreateTable name=t id=00000000000c",
		"AddColumn in=t name=a type=int id=00000000000d", "AddColumn in=t name=b type=text id=00000000000e", "AddColumn in=t name=c type=e id=00000000000f")
	capture := NewCapture(Options{Purpose: Ref}, nil)
	capture.marker, capture.anchor = &ops.MarkData{In: schema.ID(0xa)}, 1
	for _, text := range statements {
		if err := capture.Add(author, Statement{Text: text, SearchPath: []string{"public"}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := capture.Anchor(author); err != nil {
		t.Fatal(err)
	}
	add("RenameColumn on=t.a name=n", "DropColumn on=t.b", "RenameEnumValue on=e.x name=z", "AddPrimaryKey in=t columns=n", "RenameTable on=t name=u")
	h := author.Finish()
	files, _, err := capture.Files(h, &project.Config{Schemas: []project.Schema{{Name: "public", DataRoot: "data"}}}, &Set{})
	if err != nil {
		t.Fatal(err)
	}
	return files[0].Text, h
}

var sampleStatements = []string{
	"INSERT INTO t VALUES (1, 'a', 'x'), (-2, E'\\n', NULL);",
	"INSERT INTO t AS r (a, b) OVERRIDING SYSTEM VALUE VALUES (3, (SELECT max(b) FROM t)) ON CONFLICT (a) DO UPDATE SET b = r.b;",
	"COPY t (c, b, a) FROM stdin;\nx\t\\N\t4\n\\.",
	"INSERT INTO t (a, b) SELECT a + 10, b FROM t;",
	"UPDATE t SET b = 'q', c = 'x' WHERE a = 1;",
	"DELETE FROM t WHERE a = 3;",
	"WITH w AS (SELECT * FROM t) UPDATE t SET a = 1;",
	"DO $$ BEGIN DELETE FROM t; END $$;",
}

// FuzzDataFile takes any text through the parser, repair and the fold. A fault must be a refusal, never a panic.
func FuzzDataFile(f *testing.F) {
	var h *history.History
	for _, statement := range sampleStatements {
		var stored string
		stored, h = storedSample(f, sampleStatements[0], statement)
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f.data.sql", text)
		if err == nil {
			set := &Set{Files: []*File{file}}
			_, _ = set.fold(set.timeline(h), h.Catalog.Get(0xc), func(Band) bool { return true }, true)
			_, err = set.ForSnapshot(h, len(h.Entries), EmitOptions{AllowStale: true, Verbose: true, NoCopy: true})
		}
		if err != nil && !diag.Is(err, FileInvalid) {
			t.Errorf("got %v", err)
		}
	})
}
