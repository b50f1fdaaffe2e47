package oplog

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

const header = "# retrofit-oplog-format: 1\n# retrofit-model-version: 1\n# engine-version: 17\n"

const padded = header + `CreateSchema(00000000000a, prev=000000000000, id=0000000000f1, name="shop")
CreateTable(00000000000b,  prev=00000000000a, in=0000000000f1,  id=0000000000f2, name="a b")

# the key
AddColumn(00000000000c,    prev=00000000000b, in=0000000000f2, id=0000000000f3, name="id", type="bigint")
`

func mustParse(t testing.TB, text string) *Log {
	t.Helper()
	log, err := Parse("test.oplog", text)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// sketch writes a log from words such as "b<a": op b follows op a. Other words stand as lines.
func sketch(words string) string {
	text := header
	for word := range strings.FieldsSeq(words) {
		if id, prev, ok := strings.Cut(word, "<"); ok && id != "" {
			word = fmt.Sprintf("Op(%012s, prev=%012s)", id, prev)
		}
		text += word + "\n"
	}
	return text
}

func order(log *Log) (ids string) {
	for _, line := range log.Lines() {
		ids += strings.TrimLeft(line.ID.String(), "0")
	}
	return ids
}

func TestUnchangedLinesKeepTheirBytes(t *testing.T) {
	added := "Op(00000000000d, prev=00000000000c, n=1)\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for text, want := range map[string]string{
		padded:                    padded + added,
		strings.TrimSpace(padded): padded + added,
		crlf(padded):              crlf(padded + added),
		padded + "\n":             padded + added + "\n",
	} {
		log := mustParse(t, text)
		if got := log.Append(Line{Kind: "Op", ID: 13, Payload: "n=1"}).String(); got != want {
			t.Errorf("appended to %q:\n%q", text, got)
		}
		if log.String() != text || log.Engine() != 17 || !log.Linear() {
			t.Errorf("the parsed log differs from %q", text)
		}
	}
}

func TestEditsRechain(t *testing.T) {
	log := mustParse(t, sketch("a<0 b<a c<b"))
	for want, edited := range map[string]*Log{
		"a<0 c<a":         log.Remove(1),
		"a<0 d<a b<d c<b": log.Insert(1, Line{Kind: "Op", ID: 13}),
		"d<0 b<d c<b":     log.Replace(0, Line{Kind: "Op", ID: 13}),
		"a<0":             log.Truncate(1),
		"":                New(17),
	} {
		if edited.String() != sketch(want) {
			t.Errorf("want %s, got\n%s", want, edited)
		}
	}
	if got := mustParse(t, padded).Remove(1).String(); !strings.Contains(got, "# the key\nAddColumn(00000000000c, prev=00000000000a,") {
		t.Errorf("a rewritten line lost its comment:\n%s", got)
	}
}

func TestChainErrorsAreData(t *testing.T) {
	for _, c := range []struct {
		file, order string
		trunk       int
		code        diag.Code
		want        chainErrors
	}{
		{"a<0 c<b b<a", "abc", 3, "", chainErrors{}},
		{"a<0 b<a c<b d<a", "abcd", 1, CodeForked, chainErrors{forks: []Fork{{10, []Block{{1, 3}, {3, 4}}, true}}}},
		{"a<0 b<0", "ab", 0, CodeForked, chainErrors{forks: []Fork{{0, []Block{{0, 1}, {1, 2}}, true}}}},
		{"a<0 b<a c<b d<a e<b", "abced", 1, CodeForked, chainErrors{forks: []Fork{
			{10, []Block{{1, 4}, {4, 5}}, false}, {11, []Block{{2, 3}, {3, 4}}, true},
		}}},
		{"a<0 b<a b<a c<b", "abbc", 1, CodeDuplicateOpid, chainErrors{doubled: []Doubled{{11, []int{1, 2}}}}},
		{"a<0 c<b d<c", "acd", 1, CodePrevMissing, chainErrors{orphans: []Orphan{{At: 1}}}},
		{"a<0 b<c c<b d<c", "abcd", 1, CodePrevMissing, chainErrors{orphans: []Orphan{{At: 1, Loop: true}}}},
		{"a<0 <<<<<<< b<a ||||||| e<a ======= >>>>>>>", "ab", 2, CodeConflictMarkers, chainErrors{}},
	} {
		log := mustParse(t, sketch(c.file))
		c.want.loose = log.Len() - c.trunk
		if order(log) != c.order || !reflect.DeepEqual(log.chainErrors, c.want) {
			t.Errorf("%s: order %s, chain errors %+v", c.file, order(log), log.chainErrors)
		}
		if err := log.Check(); (err != nil || c.code != "") && !diag.Is(err, c.code) {
			t.Errorf("%s: %v", c.file, err)
		}
	}
}

func TestMarkersNameTheirSides(t *testing.T) {
	log := mustParse(t, strings.Replace(sketch("a<0 <<<<<<< b<a ======= c<a d<c >>>>>>>"), ">\n", "> billing\n", 1))
	if sides := log.Markers()[0].Sides; sides[1].Label != "billing" || len(sides[0].Lines) != 1 || len(sides[1].Lines) != 2 {
		t.Errorf("sides: %+v", sides)
	}
	if got := log.WithLines(log.Lines()).String(); got != sketch("a<0 b<a c<a d<c") {
		t.Errorf("without markers:\n%s", got)
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct {
		text string
		code diag.Code
		line int
	}{
		{"", CodeMalformed, 1},
		{"CREATE TABLE t ();\n", CodeMalformed, 1},
		{strings.Replace(padded, "format: 1", "format: 2", 1), CodeFormatNewer, 1},
		{strings.Replace(padded, "model-version: 1", "model-version: 2", 1), CodeFormatNewer, 2},
		{header + "# engine-version: 16\n", CodeMalformed, 4},
		{header + "Op(00000000000a, prev=000000000000\n", CodeMalformed, 4},
		{header + "Op(00000000000ab, prev=000000000000)\n", CodeMalformed, 4},
		{sketch("a<0 0<a"), CodeMalformed, 5},
		{sketch("a<0 <<<<<<< ||||||| b<a"), CodeMalformed, 5},
	} {
		_, err := Parse("test.oplog", c.text)
		if !diag.Is(err, c.code) || diag.From(err).Line != c.line || diag.From(err).Hint == "" {
			t.Errorf("%q: %#v", c.text, err)
		}
	}
}

func TestFindTakesAUniquePrefix(t *testing.T) {
	log := mustParse(t, sketch("abcd10000000<0 abcd20000000<abcd10000000"))
	if at, err := log.Find("ABCD2"); at != 1 || err != nil {
		t.Errorf("got %d, %v", at, err)
	}
	for text, code := range map[string]diag.Code{"abcd": CodeOpidAmbiguous, "abc": CodeOpidUnknown, "zzzz": CodeOpidUnknown} {
		if _, err := log.Find(text); !diag.Is(err, code) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(padded)
	f.Add(sketch("a<0 <<<<<<< b<a ======= c<a b<c >>>>>>> d<e"))
	f.Add(header + `Op(00000000000a,prev=000000000000,a=[[1,"\"x"],[]] , b="\u00e9")`)
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Parse("fuzz.oplog", text)
		if err != nil {
			return
		}
		_, _ = log.ChainErrors(), log.Verify()
		again := mustParse(t, log.WithLines(log.Lines()).String())
		if again.Len() != log.Len() || len(again.Markers()) > 0 {
			t.Fatalf("written again it is\n%s", again)
		}
		for at, line := range log.Lines() {
			if reread, err := ParseLine(line.String()); err != nil || reread.String() != again.Lines()[at].String() {
				t.Fatalf("%s reads back as %s, %v", line, reread, err)
			}
			if fields, err := ParsePayload(line.Payload, nil); err == nil {
				if same, err := ParsePayload(FormatPayload(fields), nil); err != nil || !reflect.DeepEqual(same, fields) {
					t.Fatalf("%s reads back as %v, %v", line.Payload, same, err)
				}
			}
		}
	})
}

func millionOps() *Log {
	lines := make([]Line, 1_000_000)
	for i := range lines {
		lines[i] = Line{Kind: "AddColumn", ID: NewOpID(), Payload: `in=0000000000f2, id=0000000000f3, name="created_at", type="timestamptz"`}
	}
	return New(17).Append(lines...)
}

func BenchmarkParseMillionOps(b *testing.B) {
	text := millionOps().String()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		mustParse(b, text)
	}
}
