package project

import (
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

func TestParseRefusesWithTheLine(t *testing.T) {
	const one = "[[schema]]\nname = 'a'\npath = 'a.oplog'\n"
	for _, c := range []struct {
		source string
		code   diag.Code
		line   int
	}{
		{"\n[project]\nenvelop = 'own'", ConfigUnknown, 3},
		{"[project]\nenvelope = 'mine'", ConfigInvalid, 2},
		{"[janitor]\narchive_retention_days = 'x'", ConfigInvalid, 2},
		{one + "data_root = '../x'", PathOutside, 4},
		{one + "[[schema]]\nname = 'b'\npath = '/etc/b'", PathOutside, 6},
		{one + "[[schema]]\nname = 'A'\npath = 'b'", ConfigInvalid, 5},
		{one + "[[schema]]\nname = 'b'", ConfigInvalid, 4},
		{one + "[directory_scope]\n'x/y' = 'b'", ConfigInvalid, 5},
		{"default_schema = 'a'", ConfigInvalid, 1},
		{"\n[targets.json]\nurl = ''", ConfigInvalid, 2},
		{"[targets.a]\nuri = 'postgres://u:secret@h/d'", ConfigUnknown, 2},
	} {
		_, err := Parse(c.source)
		if !diag.Is(err, c.code) || diag.From(err).Line != c.line || strings.Contains(diag.From(err).Text, "secret") {
			t.Errorf("%q: got %#v, want %s at line %d", c.source, err, c.code, c.line)
		}
	}
}

func TestEditsKeepCommentsAndOrder(t *testing.T) {
	const before = `# ours
default_schema = "a" # pinned

[[schema]]
name = "a"
path = "a.oplog"

# billing
[[schema]]
name = "b"
ref_tables = [
  "x", # first
] # few
path = "b.oplog"

[targets.dev]
url = "u"`
	const after = `# ours
default_schema = "b" # pinned

# billing
[[schema]]
name = "b"
ref_tables = ["x", "y"] # few
path = "b.oplog"

[[schema]]
name = "c\"\u000A"
path = "c.oplog"

[targets.dev]
url = "u"

[directory_scope]
"src/b" = "b"
`
	for _, end := range []string{"\n", "\r\n"} {
		c, err := Parse(strings.ReplaceAll(before, "\n", end))
		for _, edit := range []func() (*Config, error){
			func() (*Config, error) { return c.WithSchema("c\"\n", "c.oplog") },
			func() (*Config, error) { return c.WithDefault("b") },
			func() (*Config, error) { return c.WithScope("src/a", "a") },
			func() (*Config, error) { return c.WithScope("src/b", "b") },
			func() (*Config, error) { return c.WithRefTables("B", []string{"x", "y"}) },
			func() (*Config, error) { return c.WithoutSchema("a") },
		} {
			if err == nil {
				c, err = edit()
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		if c.Text() != strings.ReplaceAll(after, "\n", end) {
			t.Errorf("got:\n%s", c.Text())
		}
	}
}

func TestTargetsExpandTheEnvironment(t *testing.T) {
	t.Setenv("RETROFIT_TEST_HOST", "h")
	got, err := Target{URL: "postgres://u:pa$s@${RETROFIT_TEST_HOST}/${RETROFIT_TEST_UNSET:-d}"}.Connection()
	if got != "postgres://u:pa$s@h/d" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := (Target{URL: "${RETROFIT_TEST_UNSET}"}).Connection(); !diag.Is(err, VariableMissing) {
		t.Errorf("got %v", err)
	}
}

func TestIgnores(t *testing.T) {
	c, err := Parse("[project]\nignore = ['tmp_*', 'audit.*']\n[[schema]]\nname = 'a'\npath = 'a'\nignore = ['old']")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"b.tmp_1": true, "audit.x": true, "audit.": true, "a.old": true, "b.old": false, "a.": false} {
		if schema, object, _ := strings.Cut(name, "."); c.Ignores(schema, object) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
