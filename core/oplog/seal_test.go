package oplog

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

func mustSeal(t testing.TB, log *Log, at int) *Log {
	t.Helper()
	sealed, err := log.Seal(at, NewOpID(), "")
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

// The digest is worked out here as docs/oplog-format.md tells a second reader to.
func TestDigestIsTheDocumentedMerkleRoot(t *testing.T) {
	hash := func(parts ...string) string {
		sum := sha256.Sum256([]byte(strings.Join(parts, "")))
		return string(sum[:])
	}
	a := hash("\x00", `CreateSchema(00000000000a,prev=000000000000,id=0000000000f1,name="shop")`)
	b := hash("\x00", `CreateTable(00000000000b,prev=00000000000a,in=0000000000f1,id=0000000000f2,name="a b")`)
	c := hash("\x00", `AddColumn(00000000000c,prev=00000000000b,in=0000000000f2,id=0000000000f3,name="id",type="bigint")`)
	want := Seal{From: 10, To: 12, Ops: 3, Digest: fmt.Sprintf("sha256:%x", hash("\x01", hash("\x01", a, b), c))}
	if got, err := ParseSeal(mustSeal(t, mustParse(t, padded), 2).Lines()[3]); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyPaddingAndLineEndsMayChangeUnderASeal(t *testing.T) {
	log := mustParse(t, padded).Append(Line{Kind: "Op", ID: 13, Payload: `text="\\", more="\" x"`})
	text := mustSeal(t, log, 3).String()
	for edit, broken := range map[[2]string]bool{
		{"\n", "\r\n"}: false, {", id=", " ,\tid = "}: false, {"# the key", ""}: false, {", more", ",more"}: false,
		{"a b", "ab"}: true, {`" x`, `"x`}: true, {"bigint", "BIGINT"}: true, {"ops=4", "ops=3"}: true, {"digest=", "sum="}: true,
	} {
		err := mustParse(t, strings.ReplaceAll(text, edit[0], edit[1])).Verify()
		if (err != nil) != broken || broken && !diag.Is(err, CodeSealBroken) {
			t.Errorf("%q: %v", edit, err)
		}
	}
}

func TestEverySealedLineIsGuarded(t *testing.T) {
	log := mustSeal(t, mustSeal(t, mustParse(t, sketch("a<0 b<a c<b d<c e<d")), 1), 5)
	rows := strings.SplitAfter(strings.TrimPrefix(log.String(), header), "\n")
	intact := func(text string) bool {
		log := mustParse(t, text)
		return log.Check() == nil && log.Verify() == nil
	}
	if !intact(log.String()) || log.Sealed() != 7 {
		t.Fatalf("sealed to %d:\n%s", log.Sealed(), log)
	}
	for at := range log.Len() - 1 {
		moved, changed := slices.Clone(rows), log.Lines()[at]
		moved[at], moved[at+1], changed.ID = moved[at+1], moved[at], 99
		for _, text := range []string{
			header + strings.Join(moved, ""),
			header + strings.Join(slices.Delete(slices.Clone(rows), at, at+1), ""),
			log.Remove(at).String(), log.Replace(at, changed).String(), log.Insert(at, changed).String(),
		} {
			if intact(text) {
				t.Errorf("an edit of op %d passes:\n%s", at, text)
			}
		}
		if !diag.Is(log.CheckUnsealed(at), CodeSealed) {
			t.Errorf("op %d counts as unsealed", at)
		}
	}
	if _, err := log.Seal(6, NewOpID(), ""); !diag.Is(err, CodeNothingToSeal) {
		t.Errorf("sealing twice: %v", err)
	}
}

func BenchmarkVerifyMillionOps(b *testing.B) {
	log := mustSeal(b, millionOps(), 999_999)
	for b.Loop() {
		if err := log.verify(); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheDocumentedLogVerifies(t *testing.T) {
	page, err := os.ReadFile("../../docs/oplog-format.md")
	if err != nil {
		t.Fatal(err)
	}
	log := mustParse(t, strings.Split(string(page), "```")[1])
	if err := log.Verify(); err != nil || log.Sealed() != 3 {
		t.Errorf("sealed to %d: %v", log.Sealed(), err)
	}
}
