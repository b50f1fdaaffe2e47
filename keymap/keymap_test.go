package keymap

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
)

var update = flag.Bool("update", false, "rewrite the table of keys in the docs")

func TestTheTableHasNoClashAndOnlyRealKeys(t *testing.T) {
	if err := Default().check(); err != nil {
		t.Error(err)
	}
	for _, b := range Default() {
		for _, key := range b.Keys {
			if !keyName().MatchString(key) {
				t.Errorf("%s has the key %q", b.Name(), key)
			}
		}
	}
}

func TestAConfigMovesAndRemovesKeys(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	_ = os.Mkdir(filepath.Join(home, "retrofit"), 0o777)
	_ = os.WriteFile(filepath.Join(home, "retrofit", "config.toml"), []byte("\ufeff[keys]\r\nglobal.undo = [\"u\", \"f2\"]\r\ndrift.unanswer = []\r\n"), 0o666)
	m, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if action, _ := m.Action(Drift, "u"); action != Undo || m.Key(Drift, Unanswer) != "" || Default().Key(Global, Undo) != "z" {
		t.Fatalf("u is %s", action)
	}
}

func TestABadConfigIsRefused(t *testing.T) {
	for line, message := range map[string]string{
		`global.undoo = "u"`:       "no action global.undoo",
		`global.undo = "a"`:        "both oplog.add and global.undo",
		`global.undo = "Ctrl-U"`:   "is not a key",
		`global.undo = 5`:          "is not a key",
		`input.complete = "x"`:     "could no longer be typed",
		`dialog.confirm = "enter"`: "enter never writes",
		`undo = "u"`:               "toml",
		`[colours]`:                "missing",
	} {
		if _, err := Parse("[keys]\n" + line); !diag.Is(err, Invalid) || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestTheDocsListEveryKey(t *testing.T) {
	const page, marker = "../docs/tui.md", "<!-- The rest is generated: go test ./keymap -update -->\n"
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	current, _, _ := strings.Cut(string(content), marker)
	current += marker + "\n| keys | action | does |\n| --- | --- | --- |\n"
	for _, b := range Default() {
		current += fmt.Sprintf("| `%s` | `%s` | %s |\n", strings.Join(b.Keys, "` `"), b.Name(), b.Help)
	}
	if *update {
		err = os.WriteFile(page, []byte(current), 0o666)
	} else if current != string(content) {
		t.Errorf("%s is out of date: run go test ./keymap -update", page)
	}
	if err != nil {
		t.Fatal(err)
	}
}
