package emit_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// odd would break out of an unescaped name, string, comment, dollar quote, format or array. It also holds a psql command and
// variable.
const odd = "'\"$$*/%s\n\\q\n--,{:USER.\x1b\\"

var givenName = regexp.MustCompile(`\b((?:name|rest)="\w*)"`)

// TestNamesStayNames runs a case of each file after giving everything an odd name. Ops refer by identity, so they still apply.
func TestNamesStayNames(t *testing.T) {
	for _, s := range suites(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			c := s.cases[slices.IndexFunc(s.cases, func(c scenario) bool { return c.says("refused")+c.says("aborts")+c.says("engine") == "" })]
			db := newServer(t)
			plain := imported(t, db.engine(), s.schema)
			renamed, renames := withOddNames(t, plain)
			h, window := c.after(t, plain, renamed)
			db.build(plain)
			db.exec(s.rows + c.says("first"))
			db.exec(migration(t, renamed, renames, emit.Options{}).Text())
			rows := db.contents(tables)
			db.psql(onlineIfPossible(t, h, window, emit.Options{Envelope: emit.Independent, Online: true}))
			down := migration(t, h, window, emit.Options{Down: true})
			db.psql(down)
			if c.says("loses") == "" {
				requireSame(t, "the rows on the way back", rows, db.contents(tables), down)
			}
			db.build(h)
		})
	}
}

func withOddNames(t *testing.T, plain *history.History) (*history.History, emit.Window) {
	a := plain.Author()
	a.Engine = plain.Logs[0].Engine
	for _, home := range plain.Catalog.Children(0, schema.KindSchema) {
		for e := range plain.Catalog.Tree(home.ID) {
			if op := ops.Renaming(e, e.Name[:min(len(e.Name), 30)]+odd); op != nil && e.Kind != schema.KindSchema {
				_, _ = a.Append(op) // what is inherited takes its parent's name
			}
		}
	}
	return reread(t, plain, a)
}

// after returns a history with the case's ops, which were written for the plain names, and their window.
func (c scenario) after(t *testing.T, plain, renamed *history.History) (*history.History, emit.Window) {
	written, _ := extended(t, plain, c.ops...)
	logs := slices.Clone(written.Logs)
	var spans []emit.Span
	for i, log := range logs {
		added := log.Lines
		logs[i].Lines = nil
		if i < len(plain.Logs) {
			added, logs[i].Lines = added[len(plain.Logs[i].Lines):], slices.Clone(renamed.Logs[i].Lines)
		}
		spans = append(spans, emit.Span{Log: i, From: len(logs[i].Lines), To: len(logs[i].Lines) + len(added)})
		for _, line := range added {
			if !strings.HasSuffix(line.Kind, "Extension") {
				line.Payload = givenName.ReplaceAllStringFunc(line.Payload, func(slot string) string { return slot[:len(slot)-1] + strconv.Quote(odd)[1:] })
			}
			logs[i].Lines = append(logs[i].Lines, line)
		}
	}
	h := history.Replay(logs)
	for _, i := range h.Faults() {
		t.Fatal(h.Refusal(i))
	}
	return h, emit.WindowOf(h, spans...)
}
