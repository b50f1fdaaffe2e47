package oplog

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestQuotingIsGos(t *testing.T) {
	pieces := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom([]string{`"`, `\`, "\n", "\x7f", "\xff", "\u2028", "é", "ab"}), rapid.String()))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		quoted := string(appendQuoted(nil, text))
		if quoted != strconv.Quote(text) {
			t.Fatalf("got %s, want %q", quoted, text)
		}
		if value, rest, ok := cutQuoted(quoted + `, "x"`); !ok || value != text || rest != `, "x"` {
			t.Fatalf("%s: got %q and %q", quoted, value, rest)
		}
	})
	for _, broken := range []string{`"a`, `"a\"`, `"\q"`, `"\x1"`, `"a\`} {
		if value, _, ok := cutQuoted(broken); ok {
			t.Errorf("%s: got %q", broken, value)
		}
	}
}
