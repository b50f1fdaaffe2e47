package text

import (
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

func TestDecodeGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"é\r\n", "\xef\xbb\xbfé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\r\x00\n"} {
		if got, err := Decode("f", strings.NewReader(saved), 0); got != "é\r\n" || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for saved, cause := range map[string]string{
		"\x1f\x8b\x08\x00": "gzip", "PGDMP\x01\x00": "pg_dump archive", "a\x00b\x00": "UTF-16 with no byte order mark", "ok\ncaf\xe9": "not UTF-8",
	} {
		_, err := Decode("f", strings.NewReader(saved), 0)
		if !diag.Is(err, NotText) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", saved, err, cause)
		}
	}
	if _, err := Decode("f", strings.NewReader("ok\ncaf\xe9"), 0); diag.From(err).Line != 2 {
		t.Errorf("got %+v, want line 2", diag.From(err))
	}
	if _, err := Decode("f", nil, MaxSize+1); !diag.Is(err, TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestShowing(t *testing.T) {
	for _, c := range [][2]string{
		{Escape("a\x1b[31m\n\té\r\u009b\u202e\xff"), `a\x1b[31m` + "\n\t" + `é\r\u009b\u202e\xff`},
		{EscapeLine("a\nb\t"), `a\nb\t`},
		{Redact("cannot reach postgres://me:p@ss/w@host/db now"), "cannot reach postgres://me:***@host/db now"},
		{Redact("postgres://me@host:5432/db?password=x&a=b"), "postgres://me@host:5432/db?password=***&a=b"},
		{Redact(`host=h password='a \' b' user=u`), "host=h password=*** user=u"},
		{Redact("password='never closed dbname=x"), "password=***"},
		{Redact("Host=h;Password=a b;Database=d is no file"), "Host=h;Password=***;Database=d is no file"},
		{Redact(`Server=h;Pwd="a;b" is no file`), "Server=h;Pwd=*** is no file"},
		{Redact("me:p@ss@host:5432/db is no file"), "me:***@host:5432/db is no file"},
		{Redact("a.sql:3: SELECT 'mailto:me@host'"), "a.sql:3: SELECT 'mailto:me@host'"},
		{Command("op", "add", "expr=a >= 'b'", "", "$x"), `op add expr='a >= '\''b'\''' '' '$x'`},
		{Suggest("emial", []string{"id", "email"}, "none"), "did you mean email?"},
		{Suggest("x", []string{"id", "y"}, "none"), "none"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
