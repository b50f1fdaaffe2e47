package core

import (
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// FuzzOpArguments gives op add any words, one a line. It must refuse them, or write a line that reads back and replays.
func FuzzOpArguments(f *testing.F) {
	base := writtenProject(f, "CreateType name=e values=x,y", "CreateTable name=t", "AddColumn in=t name=a type=serial", "AddColumn in=t name=b type=e",
		"AddColumn in=t name=c type=text", "AddPrimaryKey in=t columns=a", "CreateTable name=u", "AddColumn in=u name=a type=int", "AddForeignKey in=u columns=a references=t")
	kinds := OpKinds()
	for i := range kinds {
		for _, words := range []string{"on=t.c\nname=\"n \"\"*/\"", "in=t\nname=n\ntype=numeric(3,1)[]\ndefault='{1}'", "in=t\nexpr=b = 'x'", "on=t\n--into\nn=b,c", "on=t", "on=t.c"} {
			if takesAll(kinds[i], words) {
				f.Add(uint8(i), words)
			}
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, words string) {
		args, err := ops.ParseArgs(strings.Split(words, "\n"))
		if err != nil || strings.Contains(words, "\x00") || !utf8.ValidString(words) {
			return
		}
		d, err := base.AddOp(kinds[int(kind)%len(kinds)], args)
		if diag.Is(err, diag.Unexpected) {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		var logs []history.Log
		for _, schema := range d.Config().Schemas {
			written, _ := d.Files().Read(schema.Path)
			log, err := oplog.Parse(schema.Path, written)
			if err != nil {
				t.Fatal(err)
			}
			logs = append(logs, history.Log{Name: schema.Name, Engine: log.Engine(), Lines: log.Lines()})
		}
		if h := history.Replay(logs); len(h.Faults()) > 0 || len(h.Entries) != len(base.History().Entries)+1 {
			t.Fatalf("%+v does not replay", d.Added())
		}
		if _, err := d.ShowOp(d.Added()[0].ID.String()); err != nil {
			t.Fatal(err)
		}
	})
}

func takesAll(kind, words string) bool {
	args, _ := ops.ParseArgs(strings.Split(words, "\n"))
	op, _ := ops.New(kind)
	return checkSlotNames(op, args) == nil
}
