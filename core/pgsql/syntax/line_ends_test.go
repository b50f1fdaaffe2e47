package syntax

import (
	"strings"
	"testing"
)

func TestWithLineFeeds(t *testing.T) {
	written := strings.NewReplacer("<", "\r", "|", "\n")
	for saved, want := range map[string]string{
		"SELECT 'a<|b';<|":                        "SELECT 'a|b';|",
		"SELECT 'a<|b'":                           "SELECT 'a|b'",
		"SELECT 'a<|b';|":                         "SELECT 'a<|b';|",
		"SELECT 'a<<|b<c';<|":                     "SELECT 'a<|b<c';|",
		"BEGIN;|DO $$<|x$$; -- c<|SELECT 'a<|';|": "BEGIN;|DO $$|x$$; -- c|SELECT 'a<|';|",
		"SELECT 1;|SELECT 'a<|b'":                 "SELECT 1;|SELECT 'a<|b'",
		"|SELECT 1;<|SELECT 'a<|b'":               "|SELECT 1;|SELECT 'a|b'",
		`COPY t FROM stdin CSV;|"a<|b"|\.|`:       `COPY t FROM stdin CSV;|"a<|b"|\.|`,
		`|COPY t FROM stdin;<|a\r<|\.<|`:          `|COPY t FROM stdin;|a\r|\.|`,
		"|SELECT 'never<|closed":                  "|SELECT 'never|closed",
	} {
		if got := WithLineFeeds(written.Replace(saved)); got != written.Replace(want) {
			t.Errorf("%s: got %q, want %s", saved, got, want)
		}
	}
}
